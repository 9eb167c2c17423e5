"""The part of `read_frames` that Ray Data calls."""

import functools
import inspect
from collections.abc import Iterator
from typing import Any

import ray.data
from ray.data.block import Block, BlockAccessor, BlockMetadata

from frameweft.ray._frames import Piece, Reading


def _blocks(reading: Reading, pieces: list[Piece]) -> Iterator[Block]:
    for columns in reading.read(pieces):
        yield BlockAccessor.batch_to_block(columns)


def check_options(options: dict[str, Any]) -> None:
    """Ray would take an unknown one for the source's own, and ignore it."""
    for name in options.keys() - inspect.signature(ray.data.read_datasource).parameters.keys():
        raise TypeError(f"{name}= is not an option of Ray Data's reading tasks")


def _bytes_of(pieces: list[Piece]) -> int:
    return sum(piece.frames * piece.frame_bytes for piece in pieces)


class FrameSource(ray.data.Datasource):
    def __init__(self, reading: Reading, pieces: list[Piece]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._reading = reading
        # Short files go together, as far as a task's worth of frames.
        self._groups: list[list[Piece]] = []
        room = 0
        for piece in pieces:
            if piece.frames * reading.step > room:
                self._groups.append([])
                room = reading.task_frames
            self._groups[-1].append(piece)
            room -= piece.frames * reading.step

    def get_name(self) -> str:
        return "Frames"

    def estimate_inmemory_data_size(self) -> int:
        return sum(map(_bytes_of, self._groups))

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ray.data.ReadTask]:
        tasks = []
        for pieces in self._groups:
            # Ray believes a count of rows without reading them, so it gets none that may be wrong.
            is_exact = not self._reading.skips_bad_files and all(piece.stop for piece in pieces)
            about = BlockMetadata(
                num_rows=sum(piece.frames for piece in pieces) if is_exact else None,
                size_bytes=_bytes_of(pieces),
                exec_stats=None,
                input_files=tuple(dict.fromkeys(piece.path for piece in pieces)),
            )
            read = functools.partial(_blocks, self._reading, pieces)
            tasks.append(ray.data.ReadTask(read, about, per_task_row_limit=per_task_row_limit))
        return tasks

    def dataset(self, options: dict[str, Any]) -> ray.data.Dataset:
        options = {"override_num_blocks": max(len(self._groups), 1)} | options
        dataset: ray.data.Dataset = ray.data.read_datasource(self, **options)
        # Ray gathers what a task gives until it has this much.
        context, most = dataset.context, self._reading.block_bytes
        context.target_max_block_size = min(context.target_max_block_size or most, most)
        return dataset
