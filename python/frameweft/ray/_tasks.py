"""Finding or starting Ray, handing it jobs, and hearing how they ended."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import ray

from frameweft import _errors
from frameweft._errors import Error, InvalidError
from frameweft._running import Request, Run
from frameweft.ray._places import Place

_TICK = 0.2
_FEWEST_AHEAD, _AHEAD_PER_CPU = 256, 32
_PATIENCE = 5.0  # For cancelled tasks to remove their files.


def connect(options: Mapping[str, Any]) -> None:
    """Joins the cluster that `ray.init()` finds, or starts Ray on this machine."""
    if ray.is_initialized():
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(include_dashboard=False)
    # A cluster may grow, but a Ray of our own would wait for ever.
    node = ray._private.worker.global_worker.node
    if node and node.is_head():
        have = ray.cluster_resources()
        needs = {"CPU": options["num_cpus"], "GPU": options["num_gpus"]}
        for name, amount in (needs | dict(options.get("resources") or {})).items():
            if amount > have.get(name, 0):
                ray.shutdown()
                raise InvalidError(
                    f"each task needs {amount:g} {name}, but there is no cluster, and this machine"
                    f" has {have.get(name, 0):g}"
                )


def place_for(device: str | None, options: Mapping[str, Any]) -> Place:
    if options["num_cpus"] <= 0 or not 0 <= options["num_gpus"] <= 1:
        raise InvalidError("a task needs num_cpus above 0, and can use at most one GPU")
    if options["num_gpus"] and device not in (None, "auto", "vulkan"):
        raise InvalidError(f"with num_gpus, Ray chooses the device, so it cannot be {device}")
    if not options["num_gpus"] and device and device.startswith(("vulkan", "d3d11")):
        raise InvalidError(f"the device {device} is not a task's to take; ask Ray with num_gpus")
    threads = max(math.floor(options["num_cpus"]), 1)
    return Place(threads, device if device and device != "auto" else "cpu")


def option_in(words: Sequence[str], name: str) -> str | None:
    """The last value of one of our own options."""
    for at in reversed(range(len(words))):
        if words[at].startswith(f"{name}="):
            return words[at].partition("=")[2]
        if words[at] == name and at + 1 < len(words):
            return words[at + 1]
    return None


@dataclasses.dataclass
class Outcome:
    """A job's failure is a task's result, so that Ray does not try a bad file again."""

    status: int = 0
    message: str = ""
    report: str | None = None
    warnings: list[str] = dataclasses.field(default_factory=list)


class _TaskRun(Run):
    def __init__(self, words: list[str], chunk: int | None, outcome: Outcome) -> None:
        super().__init__(Request(words, is_typed=True))
        self._chunk, self._outcome = chunk, outcome

    def _log(self, level: int, message: str) -> None:
        if level == _errors.WARNING:
            self._outcome.warnings.append(message)

    def _perform(self) -> str:
        if self._chunk is None:
            return super()._perform()
        self._job.run_chunk(self._chunk)
        return ""


def run_job(place: Place, words: list[str], chunk: int | None) -> Outcome:
    """The task. A second try may find the first one's output, or the hidden start of it."""
    outcome = Outcome()
    try:
        with place.entered(), _TaskRun([*words, *place.words()], chunk, outcome) as job:
            outcome.report = job.finish() or None
    except Error as error:
        outcome.status, outcome.message = _errors.status_of(error), str(error)
    return outcome


def _outcome_of(task: Any) -> Outcome:
    try:
        outcome: Outcome = ray.get(task)
    except (
        ray.exceptions.WorkerCrashedError,
        ray.exceptions.NodeDiedError,
        ray.exceptions.LocalRayletDiedError,
        ray.exceptions.OutOfMemoryError,
    ) as death:
        return Outcome(1, f"its worker died at every try: {str(death).splitlines()[0]}")
    return outcome


class Tasks:
    """Jobs that Ray is running, each under a number. Leaving the context cancels the rest."""

    def __init__(self, place: Place, options: Mapping[str, Any]) -> None:
        connect(options)
        self._place = place
        self._function = ray.remote(**options)(run_job)
        self._running: dict[Any, int] = {}

    def room(self) -> int:
        """How many more keep every core busy, and leave an autoscaler some that are waiting."""
        cpus = ray.cluster_resources().get("CPU", 0)
        return max(_FEWEST_AHEAD, int(_AHEAD_PER_CPU * cpus)) - len(self._running)

    def submit(self, number: int, name: str, words: list[str], chunk: int | None = None) -> None:
        task = self._function.options(name=name).remote(self._place, words, chunk)
        self._running[task] = number

    def outcomes(self, tick: Callable[[], object]) -> Iterator[tuple[int, Outcome]]:
        """`tick` may submit more, and is called once more when the last has ended."""
        while True:
            tick()
            if not self._running:
                return
            ready, _ = ray.wait([*self._running], num_returns=len(self._running), timeout=_TICK)
            for task in ready:
                yield self._running.pop(task), _outcome_of(task)

    def __enter__(self) -> "Tasks":
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()

    def cancel(self) -> None:
        if not self._running or not ray.is_initialized():
            return
        # The last first, or each that is cancelled would make way for one that is about to be.
        for task in reversed(self._running):
            ray.cancel(task)
        ray.wait([*self._running], num_returns=len(self._running), timeout=_PATIENCE)
        self._running.clear()


def look_again(folder: str) -> None:
    """NFS remembers that a file was missing until its folder is opened again."""
    with contextlib.suppress(OSError):
        os.scandir(folder or ".").close()
