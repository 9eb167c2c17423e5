"""Decoded and filtered frames as a Ray dataset."""

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import ray

import frameweft as fw
from frameweft import _errors
from frameweft._batching import Plan
from frameweft._frames import check_is_one_array
from frameweft.ray._places import Place
from frameweft.ray._tasks import connect, place_for

if TYPE_CHECKING:
    import ray.data

Path = str | os.PathLike[str]
Columns = dict[str, Any]

_SURVEYED_AT_ONCE = 64
_ONLY_FOR_DATASETS = {"compute", "concurrency", "override_num_blocks"}


@dataclasses.dataclass(frozen=True)
class Piece:
    """Frames of one file. With no `stop` it is the whole file, which is read in order."""

    path: str
    frames: int
    """That it gives: exactly if it has a `stop`, or else by the container's word."""
    frame_bytes: int
    start: int = 0
    stop: int | None = None


@dataclasses.dataclass(frozen=True)
class Reading:
    """What is done with each file. Its methods run in tasks."""

    place: Place
    filter: str
    step: int
    block_bytes: int
    task_frames: int
    skips_bad_files: bool
    options: dict[str, Any]

    def _open(self, path: str) -> fw.Media:
        device = self.place.chosen_device()
        return fw.open(path, threads=self.place.threads, device=device, **self.options)

    def _pieces(self, path: str) -> list[Piece]:
        with self._open(path) as media:
            video = media.video.filter(self.filter)
            frame_bytes = np.asarray(fw.Batch([*itertools.islice(video, 1)])).nbytes
            guess = round((media.duration or 0) * (video.rate or 25))
            # Cutting a stream that cannot be sought would decode its start once for each piece.
            if 0 < guess <= self.task_frames or not video._reading.can_seek():
                return [Piece(path, max(guess // self.step, 1), frame_bytes)]
            count = len(video)
        span = max(self.task_frames // self.step, 1) * self.step
        ranges = [range(at, min(at + span, count), self.step) for at in range(0, count, span)]
        return [Piece(path, len(each), frame_bytes, each.start, each.stop) for each in ranges]

    def survey(self, paths: list[str]) -> list[Piece | fw.Error]:
        found: list[Piece | fw.Error] = []
        for path in paths:
            try:
                with self.place.entered():
                    found += self._pieces(path)
            except fw.Error as error:
                found.append(error)
        return found

    def _runs(self, video: fw.VideoStream, piece: Piece) -> Iterator[Sequence[fw.Frame]]:
        """Frames of one size that fit in a block."""
        if piece.stop is not None:
            span = max(self.block_bytes // piece.frame_bytes, 1) * self.step
            starts = range(piece.start, piece.stop, span)
            slices = (video[at : min(at + span, piece.stop) : self.step] for at in starts)
            frames: Iterable[fw.Frame] = itertools.chain.from_iterable(slices)
        else:
            frames = itertools.islice(video, 0, None, self.step)
        for _, alike in itertools.groupby(frames, lambda frame: (frame.width, frame.height)):
            for first in alike:
                more = max(self.block_bytes // np.from_dlpack(first).nbytes - 1, 0)
                yield [first, *itertools.islice(alike, more)]  # noqa: B031

    def _columns(self, piece: Piece) -> Iterator[Columns]:
        with self._open(piece.path) as media:
            index = piece.start
            for frames in self._runs(media.video.filter(self.filter), piece):
                yield {
                    "path": [piece.path] * len(frames),
                    "index": index + self.step * np.arange(len(frames)),
                    "time": np.array([frame.time for frame in frames]),
                    "frame": np.asarray(fw.Batch(frames)),
                }
                index += self.step * len(frames)

    def read(self, pieces: list[Piece]) -> Iterator[Columns]:
        """The folder is left between blocks, since the dataset's next step may run there."""
        for piece in pieces:
            with contextlib.closing(self._columns(piece)) as blocks:  # type: ignore[type-var]
                try:
                    while block := self._next(blocks):
                        yield block
                except fw.DamagedError as error:
                    if not self.skips_bad_files:
                        raise
                    _errors.warn(f"frames are left out: {error}")

    def _next(self, blocks: Iterator[Columns]) -> Columns | None:
        with self.place.entered():
            return next(blocks, None)


def _find(paths: Path | Iterable[Path], filter: str) -> list[str]:
    """A batch that is never run finds the files, and refuses a filter that is wrong."""
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    words = [f"./{name}" if name.startswith("-") else name for name in map(os.fsdecode, names)]
    if not words:
        raise fw.InvalidError("there are no paths to read")
    plan = Plan(["--dry-run", "-i", *words, "-vf", filter, "-f", "null", "-"])
    return [file.input for file in plan.files()]


def _survey(reading: Reading, paths: list[str], options: dict[str, Any]) -> list[Piece]:
    kept = {name: options[name] for name in options.keys() - _ONLY_FOR_DATASETS}
    survey = ray.remote(**kept)(Reading.survey)
    cpus = ray.cluster_resources().get("CPU", 1)
    size = min(int(len(paths) // cpus) + 1, _SURVEYED_AT_ONCE)
    tasks = [survey.remote(reading, paths[at : at + size]) for at in range(0, len(paths), size)]
    found = [*itertools.chain.from_iterable(ray.get(tasks))]
    pieces = [each for each in found if isinstance(each, Piece)]
    for error in (each for each in found if isinstance(each, fw.Error)):
        if not (reading.skips_bad_files and pieces):
            raise error
        _errors.warn(f"a file is left out: {error}")
    return pieces


def read_frames(
    paths: Path | Iterable[Path],
    filter: str | None = None,
    *,
    format: str = "rgb24",
    step: int = 1,
    block_bytes: int = 32 << 20,
    task_frames: int = 1000,
    skip_bad_files: bool = False,
    open_options: dict[str, Any] | None = None,
    num_cpus: float = 1,
    num_gpus: float = 0,
    **options: Any,
) -> "ray.data.Dataset":
    """A dataset with a row for every `step`-th frame: "path", "index", "time" and "frame".

    `paths` are files, folders and globs, as a batch takes them. Each frame has been through
    `filter`, as `-vf` takes it, and is an array in `format`. Blocks have about `block_bytes` of
    frames, and at least one. A long file is shared out in spans of `task_frames`.
    `open_options` are for `frameweft.open`, and the rest for `ray.data.read_datasource`.
    """
    from frameweft.ray import _source  # Ray Data takes seconds to import.

    check_is_one_array(format)
    _source.check_options(options)
    if min(step, block_bytes, task_frames) < 1:
        raise fw.InvalidError("step, block_bytes and task_frames must each be at least 1")
    options |= {"num_cpus": num_cpus, "num_gpus": num_gpus}
    place = place_for(None, options)
    chain = f"{filter},format={format}" if filter else f"format={format}"
    reading = Reading(
        place, chain, step, block_bytes, task_frames, skip_bad_files, open_options or {}
    )
    files = _find(paths, chain)
    connect(options)
    return _source.FrameSource(reading, _survey(reading, files, options)).dataset(options)
