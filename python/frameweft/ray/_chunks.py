"""One job's chunks as tasks. This process holds the output's lock, and joins them."""

import json
import os
import time
from collections.abc import Sequence
from typing import Any

from frameweft import _errors
from frameweft._batching import BatchProgressOption
from frameweft._errors import InvalidError, UnsupportedError
from frameweft._progress import BatchProgress, listener_for
from frameweft._running import Request, Run
from frameweft._saving import words_of
from frameweft.ray._places import Place
from frameweft.ray._tasks import Tasks, look_again, option_in, place_for

_IMPLIED = "on Ray a job always has --resume; run one that cannot be cut with fw.run or weft run"


class _Coordinator(Run):
    def __init__(
        self, words: list[str], place: Place, options: dict[str, Any], progress: BatchProgressOption
    ) -> None:
        # It runs no filter on a picture, so it needs no GPU of its own.
        super().__init__(Request([*words, "--device", place.device], is_typed=True))
        self._words, self._place, self._options = words, place, options
        self._bar, self._listener = listener_for(progress)
        self._said: set[str] = set()
        self._count = self._ended = 0
        self._start = time.monotonic()

    def _log(self, level: int, message: str) -> None:
        """Every chunk has the same warnings."""
        if message not in self._said:
            self._said.add(message)
            super()._log(level, message)

    def tell(self, size: int | None = None) -> None:
        """With the output's size, for the last time."""
        if self._listener:
            self._listener(
                BatchProgress(
                    count=self._count,
                    ended=self._ended,
                    failed=0,
                    fraction=min(self._ended / max(self._count, 1), 0.99) if size is None else 1,
                    bytes=size or 0,
                    elapsed=time.monotonic() - self._start,
                    finished=size is not None,
                    unit="chunks",
                )
            )

    def _spread(self, missing: list[int]) -> None:
        self._count = len(missing)
        with Tasks(self._place, self._options) as tasks:
            for number in missing:
                tasks.submit(number, f"chunk {number}", self._words, number)
            for number, outcome in tasks.outcomes(self.tell):
                for warning in outcome.warnings:
                    self._log(_errors.WARNING, warning)
                if outcome.status:
                    raise _errors.make_error(outcome.status, f"chunk {number}: {outcome.message}")
                self._ended += 1
        for word in self._words:  # One of them is the output.
            look_again(f"{word}.chunks")
        self.tell()

    def _perform(self) -> str:
        if missing := [number for number, is_done in enumerate(self._job.split()) if not is_done]:
            self._ask(self._spread, missing)
        return super()._perform()


def run(
    arguments: str | Sequence[str | os.PathLike[str]],
    *,
    progress: BatchProgressOption = None,
    num_cpus: float = 1,
    num_gpus: float = 0,
    **options: Any,
) -> dict[str, Any]:
    """`frameweft.run` with `--resume`, and with a Ray task for each chunk that is not finished.

    The other arguments are those of `run_batch`. If this process dies or a chunk fails, the same
    call carries on from the finished chunks, and so does `weft run --resume`.
    """
    words = ["--resume", *words_of(arguments, "run")]
    options |= {"num_cpus": num_cpus, "num_gpus": num_gpus}
    place = place_for(option_in(words, "--device"), options)
    coordinator = _Coordinator(words, place, options, progress)
    with coordinator:
        try:
            report: dict[str, Any] = json.loads(coordinator.finish())
        except (InvalidError, UnsupportedError) as error:
            if "--resume" in str(error):
                error.args = (f"{error}\nhint: {_IMPLIED}",)
            raise
        coordinator.tell(report["bytes_out"])
    return report
