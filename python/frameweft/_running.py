"""A job runs on threads of its own, but the user's code runs on the thread that waits for it.

So `torch.no_grad()`, thread-locals, debuggers and Ctrl-C work in that code, and an exception in it
needs no carrying. The engine's threads post each call to a queue, and wait for the answer.
"""

import atexit
import contextlib
import dataclasses
import functools
import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, Self

from frameweft import _errors, _native, _process
from frameweft._errors import CancelledError, Error, InvalidError
from frameweft._progress import Progress, listener_for
from frameweft._wording import reword

ProgressOption = bool | Callable[[Progress], object] | None
_Call = tuple[Any, tuple[Any, ...], SimpleQueue[Any]]  # With no function, it gives a frame.

# A cancelled job ends at once unless it is stuck in a system call, and is then left to its thread.
_PATIENCE = 3.0
_SIGNAL_CHECK = 0.05
_CANCELLED = object()


@dataclasses.dataclass
class Request:
    """The arguments of `weft run`, and what they may name."""

    words: list[str] = dataclasses.field(default_factory=list)
    device: str | None = None
    files: dict[str, tuple[Any, int | None]] = dataclasses.field(default_factory=dict)
    """The bytes and None, or `read` and the size. Any thread may call that."""
    feeds: dict[str, Callable[[], object]] = dataclasses.field(default_factory=dict)
    writers: dict[str, tuple[Callable[[int, bytes], None], bool]] = dataclasses.field(
        default_factory=dict
    )
    functions: dict[str, tuple[Any, ...]] = dataclasses.field(default_factory=dict)
    taker: str | None = None
    """The output whose frames `Run.take` gives."""
    duration: float | None = None
    """For the progress, where the engine cannot know it."""
    is_typed: bool = False
    """The user wrote the words, so messages stay in their terms."""


class Run:
    """A context in which a job is planned, and then explained or run. Leaving it cancels that.

    If it `is_held`, the first `take` returns once it is planned, and it runs after `resume`.
    """

    def __init__(
        self,
        request: Request,
        *,
        progress: ProgressOption = None,
        explains: bool = False,
        warns: bool = True,
        is_held: bool = False,
    ) -> None:
        self._bar, self._progress = listener_for(progress)
        self._warns, self._duration = warns, request.duration
        self._reword: Callable[[str], str] = str if request.is_typed else reword
        self._probes = any(word.startswith("--probe") for word in request.words)
        self._job = _native.Job()
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._waiting: set[SimpleQueue[Any]] = set()
        self._is_held = is_held
        self._resumed, self._left = threading.Event(), threading.Event()
        self.is_cancelled = self.is_stopped = self.is_exiting = False
        self._text = ""
        self._failure: BaseException | None = None
        self._process = os.getpid()
        self._thread = threading.Thread(
            target=self._work, args=(request, explains), name="frameweft job", daemon=True
        )

    def _ask(self, function: Any, *arguments: Any) -> Any:
        answers: SimpleQueue[Any] = SimpleQueue()
        self._waiting.add(answers)
        self._calls.put((function, arguments, answers))
        answer = _CANCELLED if self.is_cancelled else answers.get()
        self._waiting.discard(answers)
        if answer is _CANCELLED:
            raise CancelledError("the run was cancelled")
        return answer

    def _plan(self, request: Request) -> None:
        def asking(function: Any) -> Any:
            return functools.partial(self._ask, function)

        name = os.fsencode
        inputs = [(name(key), *file) for key, file in request.files.items()]
        inputs += [(name(key), asking(feed), None) for key, feed in request.feeds.items()]
        outputs: list[Any] = [
            (name(k), asking(w), seeks) for k, (w, seeks) in request.writers.items()
        ]
        if request.taker:
            outputs.append((name(request.taker), asking(None), None))
        functions = [(name(k), asking(f), *rest) for k, (f, *rest) in request.functions.items()]
        words = ["--device", request.device] if request.device else []
        self._job.plan(
            tuple(map(name, words + request.words)),
            tuple(inputs),
            tuple(outputs),
            tuple(functions),
            asking(self._log),
            asking(self._tell) if self._progress else None,
            _process.shared_device(request.device),
        )

    def _pause(self, until: threading.Event) -> None:
        if self._is_held:
            self._ask(None, None)
            until.wait()
            if self.is_cancelled:
                raise CancelledError("the run was cancelled")

    def _perform(self) -> str:
        """On the job's own thread."""
        return self._job.run()

    def _work(self, request: Request, explains: bool) -> None:
        try:
            try:
                self._plan(request)
                self._pause(self._resumed)
                self._text = self._job.explain() if explains else self._perform()
                if request.taker:  # So that a change is still checked while the last frame is used.
                    self._pause(self._left)
            finally:
                self._job.close()
        except BaseException as failure:
            self._failure = None if self.is_cancelled else failure
        finally:
            _running.discard(self)
            self._calls.put(None)

    def _log(self, level: int, message: str) -> None:
        if level != _errors.WARNING:
            _errors.log(level, message, shows_info=self._probes)
        elif self._warns:
            if self._bar:
                self._bar.end_line()
            _errors.warn(self._reword(message))

    def _tell(
        self,
        frames: int,
        size: int,
        position: float,
        duration: float,
        elapsed: float,
        end: int,
        resumed: tuple[int, float],
    ) -> None:
        assert self._progress
        self._progress(
            Progress(
                frames=frames,
                bytes=size,
                position=position,
                duration=self._duration or duration or None,
                elapsed=elapsed,
                finished=bool(end),
                resumed_frames=resumed[0],
                resumed=resumed[1],
            )
        )

    def _next_call(self) -> _Call | None:
        """A signal that comes just before a wait, or on Windows during one, does not end it."""
        while True:
            try:
                return self._calls.get(timeout=_SIGNAL_CHECK)
            except Empty:
                continue

    def take(self) -> _native.Packet | None:
        """Serves the job's calls until it gives a frame, or ends."""
        if self._process != os.getpid():
            raise InvalidError("this iterator was begun before the process forked; begin another")
        while not self.is_cancelled and (call := self._next_call()):
            function, arguments, answers = call
            answers.put(function(*arguments) if function else None)
            if not function:
                packet: _native.Packet | None = arguments[0]
                return packet
        if self.is_exiting and threading.current_thread().daemon:
            raise SystemExit  # Quietly, as Python ends such a thread.
        if self.is_cancelled:
            reason = ", because Python is exiting" if self.is_exiting else ""
            raise CancelledError(f"the run was cancelled{reason}")
        failure, self._failure = self._failure, None
        if isinstance(failure, Error):
            failure.args = (self._reword(str(failure)),)
        if failure:
            raise failure
        return None

    def finish(self) -> str:
        """Serves the job to its end, and gives the explanation or the report."""
        try:
            self.take()
        except KeyboardInterrupt:
            # As on the command line, the first Ctrl-C completes a live job's outputs.
            if not self.stop():
                raise
            self._answer_all(None)  # The interrupt may have come during a call.
            self.take()
        return self._text

    def resume(self) -> None:
        self._resumed.set()

    def change(
        self, filter: str | None, values: tuple[tuple[str, bytes], ...], time: float | None
    ) -> None:
        self._job.change(filter, values, time)

    def stop(self) -> bool:
        self.is_stopped = self._job.stop()
        return self.is_stopped

    def cancel(self) -> None:
        self.is_cancelled = True
        self._job.cancel()
        self._resumed.set()
        self._left.set()
        self._answer_all(_CANCELLED)

    def _answer_all(self, answer: object) -> None:
        for answers in self._waiting.copy():
            answers.put(answer)

    def wait(self) -> None:
        with contextlib.suppress(RuntimeError):  # The collector may come on the thread itself.
            self._thread.join(_PATIENCE)

    def __enter__(self) -> Self:
        _running.add(self)
        try:
            self._thread.start()
        except BaseException:
            self.cancel()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process == os.getpid() and not self.is_cancelled:
            self.cancel()
            self.wait()
        if self._bar:
            self._bar.end_line()


_running: set[Run] = set()


@atexit.register
def _cancel_all() -> None:
    """Unfinished files are removed by their jobs, which must therefore end."""
    runs = _running.copy()
    for run in runs:
        run.is_exiting = True
        run.cancel()
    for run in runs:
        run.wait()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_running.clear)
