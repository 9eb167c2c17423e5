"""Where a task runs: its folder, its threads and its GPU."""

import contextlib
import dataclasses
import functools
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator

import ray

from frameweft._errors import Error, UnsupportedError


@functools.cache
def _nvidia_uuids() -> dict[str, str]:
    """By index. Ray counts NVIDIA's cards through the same library as this program."""
    words = ["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return {}
    rows = (line.partition(",") for line in listing.splitlines())
    return {index.strip(): uuid.strip() for index, _, uuid in rows}


def _gpus_of_this_node() -> float:
    here = ray.get_runtime_context().get_node_id()
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    return float(sum(node["Resources"].get("GPU", 0) for node in nodes if node["NodeID"] == here))


def given_gpu() -> str | None:
    """The device for the GPU that Ray gave this task.

    Ray says which through CUDA_VISIBLE_DEVICES. Vulkan ignores that, and numbers cards in another
    order, but both know a card by the same UUID. A guess could take another task's card.
    """
    given = [str(each) for each in ray.get_gpu_ids()]
    if not given:
        return None
    if uuid := given[0] if given[0].startswith("GPU-") else _nvidia_uuids().get(given[0]):
        return f"vulkan:{uuid}"
    if given == ["0"] and _gpus_of_this_node() == 1:
        return "vulkan"
    raise UnsupportedError(
        f"Ray gave this task GPU {given[0]} of {socket.gethostname()}, but nvidia-smi does not list"
        " it, so there is no telling which Vulkan device that is"
    )


@dataclasses.dataclass(frozen=True)
class Place:
    """What a task takes from the process that started it."""

    threads: int
    device: str
    """For a task with no GPU. Never "auto", which might take one."""
    folder: str = dataclasses.field(default_factory=os.getcwd)

    def chosen_device(self) -> str:
        return given_gpu() or self.device

    def words(self) -> list[str]:
        """They go last, where they override the user's."""
        return ["--threads", str(self.threads), "--device", self.chosen_device()]

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """A worker runs one task at a time, so the folder is the task's to change.

        A machine without the folder can still serve absolute paths. Relative ones must then fail,
        and not find other files.
        """
        if os.path.isdir(self.folder):
            with contextlib.chdir(self.folder):
                yield
            return
        with tempfile.TemporaryDirectory() as empty, contextlib.chdir(empty):
            try:
                yield
            except Error as error:
                hint = f"{socket.gethostname()} has no folder {self.folder} for relative paths"
                error.args = (f"{error}\nhint: {hint}; work in a folder that all machines share",)
                raise
