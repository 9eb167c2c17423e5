"""One job applied to many files, as `weft batch` does."""

import contextlib
import itertools
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from frameweft import _errors, _native
from frameweft._errors import Error
from frameweft._progress import BatchProgress, listener_for
from frameweft._saving import words_of

BatchProgressOption = bool | Callable[[BatchProgress], object] | None

_PENDING = 0  # Of WeftBatchState.
_SIGNAL_CHECK = 0.05
_MOST_NAMED = 5
# Ctrl-C is the batch's to act on. The worker finds the package where this process did.
_WORKER = """import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from frameweft import _native
_native.serve_batch()"""


class BatchError(Error):
    """Some files of a batch failed. The rest were made."""

    report: dict[str, Any]
    """What `run_batch` would have returned."""


class File(NamedTuple):
    number: int
    is_pending: bool
    input: str
    outputs: list[str]
    words: list[str]


def _worker() -> list[str]:
    """Nothing for a frozen or embedded Python, which has no interpreter to start."""
    if not sys.executable or getattr(sys, "frozen", False):
        return []
    return [sys.executable, "-P", "-c", _WORKER, *(p for p in sys.path if isinstance(p, str))]


class Plan:
    """A batch whose messages and progress come on the thread that made it."""

    def __init__(self, words: Sequence[str], progress: BatchProgressOption = None) -> None:
        self._bar, self.progress = listener_for(progress)
        self.is_dry = "--dry-run" in words
        self._news: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        self.native = _native.BatchJob(
            tuple(map(os.fsencode, ["-stats", *(word for word in words if word != "--dry-run")])),
            tuple(map(os.fsencode, _worker())),
            self._news.put,
            not self.is_dry,
        )
        self.speak()

    def files(self) -> Iterator[File]:
        for number in itertools.count():
            if not (found := self.native.file(number)):
                return
            state, name, outputs, words = found
            lists = [*map(os.fsdecode, outputs)], [*map(os.fsdecode, words)]
            yield File(number, state == _PENDING, os.fsdecode(name), *lists)

    def _deliver(self, news: tuple[Any, ...]) -> None:
        match news:
            case level, message:
                if self._bar and level == _errors.WARNING:
                    self._bar.end_line()
                _errors.log(level, message.decode(errors="backslashreplace"))
            case count, ended, failed, fraction, size, elapsed, finished if self.progress:
                counts = {"count": count, "ended": ended, "failed": failed, "bytes": size}
                done = 1.0 if finished else min(fraction, 0.99)
                self.progress(
                    BatchProgress(**counts, fraction=done, elapsed=elapsed, finished=bool(finished))
                )

    def speak(self) -> None:
        while not self._news.empty():
            self._deliver(self._news.get())

    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self.native.report())
        return report

    def abandon(self) -> None:
        """Writes the report of a batch that will not be run."""
        self.native.cancel()
        with contextlib.suppress(Error):
            self.native.run()
        if self._bar:
            self._bar.end_line()

    def _run(self) -> Error | None:
        failures: list[Error] = []

        def work() -> None:
            try:
                self.native.run()
            except Error as failure:
                failures.append(failure)
            finally:
                self._news.put(())

        thread = threading.Thread(target=work, name="frameweft batch", daemon=True)
        try:
            thread.start()
            while True:
                with contextlib.suppress(Empty):
                    if not (news := self._news.get(timeout=_SIGNAL_CHECK)):
                        break
                    self._deliver(news)
        finally:
            self.native.cancel()
            thread.join()
            if self._bar:
                self._bar.end_line()
        return failures[0] if failures else None

    def finish(self, *, check: bool) -> dict[str, Any]:
        """Makes what is pending."""
        failure = self._run()
        report = self.report()
        if failure and (type(failure) is not Error or report["counts"]["pending"]):
            raise failure
        if failure and check:
            failed = [file for file in report["files"] if file["status"] == "failed"]
            lines = [
                f"{file['input']}: {file['message'].removeprefix(file['input'] + ': ')}"
                for file in failed[:_MOST_NAMED]
            ]
            more = ["..."] if len(failed) > _MOST_NAMED else []
            error = BatchError(_errors.harmless("\n".join([f"{failure}:", *lines, *more])))
            error.report = report
            raise error
        return report


def run_batch(
    arguments: str | Sequence[str | os.PathLike[str]],
    *,
    progress: BatchProgressOption = None,
    check: bool = True,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Runs a line of `weft batch`, and returns what `--report` would write.

    A list may have any number of paths after its `-i`. Jobs run in other processes, so a crash
    costs one file. If any fail, the rest are made and then `BatchError` is raised, unless `check`
    is false. With `dry_run` nothing is written, and the files to make are "pending".
    """
    plan = Plan(["--dry-run"] * dry_run + words_of(arguments, "batch"), progress)
    return plan.report() if plan.is_dry else plan.finish(check=check)
