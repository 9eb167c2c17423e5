"""How far a job is, and a bar that shows it."""

import dataclasses
import shutil
import sys
from collections.abc import Callable
from typing import Any

_WIDEST_BAR, _NARROWEST_BAR = 30, 8
_LOG_PERIOD = 10  # Seconds between lines, where they cannot be drawn over each other.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Progress:
    """What a `progress=` function gets, a few times a second. Times are in seconds."""

    frames: int
    """Video frames that have reached the first output."""
    bytes: int
    """Written so far, over all outputs."""
    position: float
    """How much media time is done."""
    duration: float | None
    """How much is expected in all, if that is known."""
    elapsed: float
    """Wall time since the run began."""
    finished: bool
    """True on the last call of a run that succeeded."""
    resumed_frames: int = 0
    """How many of `frames` earlier runs made, with `resume=True`."""
    resumed: float = 0.0
    """The same of `position`."""

    @property
    def fraction(self) -> float | None:
        """From 0 to 1, if that is known. It is 1 only when the run has finished."""
        if self.finished:
            return 1.0
        return min(self.position / self.duration, 0.99) if self.duration else None

    @property
    def speed(self) -> float:
        """Media time over wall time."""
        return (self.position - self.resumed) / max(self.elapsed, 1e-3)

    @property
    def remaining(self) -> float | None:
        """An estimate of the wall time that is left, if one can be made."""
        if self.finished:
            return 0.0
        if not self.duration or not self.speed:
            return None
        return max(self.duration - self.position, 0) / self.speed


@dataclasses.dataclass(frozen=True, kw_only=True)
class BatchProgress:
    """What the `progress=` function of a batch gets, a few times a second."""

    count: int
    """The files that this run has to make."""
    ended: int
    """Of those, with the ones that failed."""
    failed: int
    """Of those."""
    fraction: float
    """Of the work, from 0 to 1."""
    bytes: int
    """Written so far."""
    elapsed: float
    """Wall time since the run began, in seconds."""
    finished: bool
    """True on the last call, unless the run was cut short."""
    unit: str = "files"
    """What is counted. It is "chunks" for one job on Ray."""

    @property
    def remaining(self) -> float | None:
        """An estimate of the wall time that is left, if one can be made."""
        return self.elapsed * max(1 / self.fraction - 1, 0) if self.fraction else None


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def _counts(progress: Progress | BatchProgress) -> list[str]:
    if isinstance(progress, BatchProgress):
        failures = [f"{progress.failed} failed"] if progress.failed else []
        return [f"{progress.ended}/{progress.count} {progress.unit}", *failures]
    rate = (progress.frames - progress.resumed_frames) / max(progress.elapsed, 1e-3)
    frames = [f"{progress.frames} frames  {rate:.0f} fps"] if progress.frames else []
    return [*frames, f"{progress.speed:.{2 * (progress.speed < 10)}f}x"]


def _line(progress: Progress | BatchProgress, columns: int) -> str:
    figures = [*_counts(progress), f"{progress.bytes / 1e6:.1f} MB"]
    if progress.finished:
        figures.append(f"took {_clock(progress.elapsed)}")
    elif progress.remaining is not None:
        figures.append(f"{_clock(progress.remaining)} left")
    text, done = "  ".join(figures), progress.fraction
    if done is None:
        assert isinstance(progress, Progress)
        return f"{_clock(progress.position)}  {text}"[:columns]
    cells = min(columns - len(f"100% [] {text}"), _WIDEST_BAR)
    bar = f"[{'=' * int(done * cells):{cells}}] " if cells >= _NARROWEST_BAR else ""
    return f"{int(done * 100):3}% {bar}{text}"[:columns]


class Bar:
    """Draws on standard error, or in a notebook, which paints that red, on standard output."""

    def __init__(self) -> None:
        in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
        self._file = sys.stdout if in_notebook else sys.stderr
        self._redraws = in_notebook or bool(self._file and self._file.isatty())
        self._drawn = 0
        self._due = _LOG_PERIOD

    def __call__(self, progress: Progress | BatchProgress) -> None:
        # Writing to the last column would wrap the line on some terminals.
        line = _line(progress, shutil.get_terminal_size((100, 24)).columns - 1)
        if self._redraws:
            print(f"\r{line:{self._drawn}}", end="", file=self._file, flush=True)
            self._drawn = len(line)
        elif progress.finished or progress.elapsed >= self._due:
            print(line, file=self._file, flush=True)
            self._due += _LOG_PERIOD

    def end_line(self) -> None:
        """Makes way for whatever is printed next."""
        if self._drawn:
            print(file=self._file, flush=True)
        self._drawn = 0


def listener_for(progress: Any) -> tuple[Bar | None, Callable[[Any], object] | None]:
    """For a `progress=` argument: its bar, if it asks for one, and what to call."""
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise TypeError(f"progress must be a bool or a function, not {progress!r}")
    bar = Bar() if progress is True else None
    return bar, progress if callable(progress) else bar
