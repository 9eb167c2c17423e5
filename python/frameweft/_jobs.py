"""A job that the program holds while it runs, so as to change its live options."""

import contextlib
import json
import os
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from types import TracebackType
from typing import Any, Self

from frameweft._errors import CancelledError, InvalidError
from frameweft._frames import Frame
from frameweft._recipes import live_values
from frameweft._running import ProgressOption, Request, Run
from frameweft._saving import Saving, typed_request

_SIGNAL_CHECK = 0.05


class Job:
    """A job that is planned, and can be steered before and while it runs.

    It is made from a line of `weft run`, as `run` takes it, or by `VideoStream.job`. `wait` runs
    it on this thread, and `start` on another. One that has no output is iterated instead.
    Leaving a `with` block waits for the outputs; an exception cancels them.
    """

    def __init__(
        self, arguments: str | Sequence[str | os.PathLike[str]], *, progress: ProgressOption = None
    ) -> None:
        self._plan(typed_request(arguments), progress, None)

    @classmethod
    def _of(cls, request: Request, progress: ProgressOption, saving: Saving | None) -> Self:
        job = cls.__new__(cls)
        job._plan(request, progress, saving)
        return job

    def _plan(self, request: Request, progress: ProgressOption, saving: Saving | None) -> None:
        self._saving, self._gives_frames = saving, request.taker is not None
        self._run = Run(request, progress=progress, is_held=True)
        self._lock = threading.Lock()
        self._has_begun = False
        self._ended = threading.Event()
        self._report: dict[str, Any] = {}
        self._failure: BaseException | None = None
        with self._guard(), contextlib.ExitStack() as stack:
            stack.enter_context(self._run).take()
            self._close = weakref.finalize(self, stack.pop_all().close)

    def _guard(self) -> contextlib.AbstractContextManager[None]:
        return self._saving.guard() if self._saving else contextlib.nullcontext()

    def set(
        self,
        filter: str | None = None,
        options: Mapping[str, Any] | None = None,
        /,
        *,
        at: float | None = None,
        **more: Any,
    ) -> None:
        """Changes `#[live]` options of one Zeta filter: `job.set(gain=1.2, tint="orange")`.

        `filter` is its name, which is needed only if several have the option. The options all
        reach the same frame: the first whose time is `at` seconds or more, or by default the next
        that enters the filter. After an `InvalidError` nothing has changed, and the job carries
        on. Any thread may call this. Once the job has ended it does nothing.
        """
        self._run.change(filter, live_values({**(options or {}), **more}), at)

    def _begin(self) -> bool:
        """Whether it is this call that begins the job."""
        if self._gives_frames:
            raise InvalidError("this job has no output, so it runs by being iterated")
        with self._lock:
            is_first, self._has_begun = not self._has_begun, True
        return is_first

    def _complete(self) -> None:
        try:
            with self._guard():
                try:
                    self._run.resume()
                    self._report = json.loads(self._run.finish())
                finally:
                    self._close()
            if self._saving:
                self._saving.finish()
        except BaseException as failure:
            self._failure = failure
        finally:
            self._ended.set()

    def start(self) -> Self:
        """Runs the job on a thread of its own, which is also where its functions are called."""
        if self._begin():
            threading.Thread(target=self._complete, name="frameweft job's calls").start()
        return self

    def wait(self) -> dict[str, Any]:
        """Completes the outputs, and returns what `--report` would write, or raises the failure."""
        if self._begin():
            self._complete()
        try:
            while not self._ended.wait(_SIGNAL_CHECK):
                continue
        except KeyboardInterrupt:
            # As on the command line, the first Ctrl-C completes a live job's outputs.
            if self._run.is_stopped or not self.stop():
                self.cancel()
                raise
            return self.wait()
        if self._failure:
            raise self._failure
        return self._report

    @property
    def done(self) -> bool:
        """Whether it has ended, in whatever way."""
        return self._ended.is_set()

    def stop(self) -> bool:
        """Ends a `--live` job as though its inputs had ended. False for any other job."""
        return self._run.stop()

    def cancel(self) -> None:
        """Ends the job, and leaves no unfinished file. `wait` then raises `CancelledError`."""
        self._run.cancel()
        if self._gives_frames:
            self._close()
            self._ended.set()
        elif self._begin():
            self._complete()
        self._run.wait()

    def __iter__(self) -> Iterator[Frame]:
        """The frames that are still to come. Up to three are made ahead, and more on a GPU."""
        if not self._gives_frames:
            raise TypeError("this job writes outputs; stream.job() with no path gives frames")
        self._run.resume()
        try:
            while not self.done and (packet := self._run.take()):
                yield Frame._over(packet, packet.time)
        except CancelledError:
            if not self.done:
                raise
        except Exception:
            self.cancel()
            raise
        self.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind or self._gives_frames or self._run.is_cancelled:
            self.cancel()
        else:
            self.wait()
