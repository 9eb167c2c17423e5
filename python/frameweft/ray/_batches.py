"""A batch's files as tasks. This process keeps the receipts and the report."""

import collections
import json
import os
import time
from collections.abc import Sequence
from typing import Any

from frameweft import _errors
from frameweft._batching import BatchProgressOption, File, Plan
from frameweft._errors import Error, InvalidError
from frameweft._progress import BatchProgress
from frameweft._saving import words_of
from frameweft.ray._tasks import Outcome, Tasks, look_again, option_in, place_for

_CANCELLED, _SALVAGED = 7, 10  # Of WeftStatus.


class _Spread:
    def __init__(self, plan: Plan, files: list[File]) -> None:
        self._plan, self._count = plan, len(files)
        self._waiting = collections.deque(files)
        self._open: dict[int, File] = {}
        self._ended = self._failed = self._bytes = 0
        self._start = time.monotonic()

    def _end(self, number: int, outcome: Outcome) -> None:
        for output in self._open.pop(number).outputs:
            look_again(os.path.dirname(output))
        report = json.loads(outcome.report or "{}")
        status, message = outcome.status, outcome.message
        self._ended += status != _CANCELLED
        self._failed += status not in (0, _CANCELLED)
        self._bytes += report.get("bytes_out", 0)
        if report.get("status") == "salvaged":
            status, message = _SALVAGED, report["error"]
        self._plan.native.end(number, status, message.encode(errors="replace"), outcome.report)

    def _tell(self) -> None:
        self._plan.speak()
        if self._plan.progress:
            self._plan.progress(
                BatchProgress(
                    count=self._count,
                    ended=self._ended,
                    failed=self._failed,
                    fraction=self._ended / self._count,
                    bytes=self._bytes,
                    elapsed=time.monotonic() - self._start,
                    finished=self._ended == self._count,
                )
            )

    def _top_up(self, tasks: Tasks) -> None:
        """Only so many are begun at a time, since a batch that dies leaves its claim on each."""
        room = tasks.room() if self._waiting else 0
        while room > 0 and self._waiting:
            file = self._waiting.popleft()
            self._open[file.number] = file
            try:
                self._plan.native.begin(file.number)
            except Error as error:
                self._end(file.number, Outcome(_errors.status_of(error), str(error)))
                if _errors.status_of(error) == _CANCELLED:
                    self._waiting.clear()
                    tasks.cancel()
                continue
            # The plan has settled what may be replaced, and a second try needs -y.
            tasks.submit(file.number, ascii(file.input), ["-y", *file.words])
            room -= 1
        self._tell()

    def run(self, tasks: Tasks) -> None:
        try:
            with tasks:
                for number, outcome in tasks.outcomes(lambda: self._top_up(tasks)):
                    self._end(number, outcome)
        finally:
            for number in [*self._open]:
                self._end(number, Outcome(_CANCELLED))


def run_batch(
    arguments: str | Sequence[str | os.PathLike[str]],
    *,
    progress: BatchProgressOption = None,
    check: bool = True,
    num_cpus: float = 1,
    num_gpus: float = 0,
    **options: Any,
) -> dict[str, Any]:
    """`frameweft.run_batch`, with a Ray task for each file that is not finished.

    Each task has `num_cpus` threads, and with `num_gpus` runs its filters on the GPU that Ray gives
    it. `options` are Ray's for a task, such as `max_retries`, `memory` or `resources`. Ray tries a
    file again if its worker dies, but not if the file is bad.
    """
    words = words_of(arguments, "batch")
    for name in ("--jobs", "--threads", "--timeout"):
        if option_in(words, name):
            raise InvalidError(f"{name} is for one machine; Ray goes by num_cpus and num_gpus")
    options |= {"num_cpus": num_cpus, "num_gpus": num_gpus}
    place = place_for(option_in(words, "--device"), options)
    plan = Plan(words, progress)
    if plan.is_dry:
        return plan.report()
    try:
        if files := [file for file in plan.files() if file.is_pending]:
            _Spread(plan, files).run(Tasks(place, options))
    except BaseException:
        plan.abandon()
        raise
    return plan.finish(check=check)
