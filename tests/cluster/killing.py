"""Killing one of the test's own Ray workers in the middle of its job."""

import contextlib
import os
import signal
import time
from pathlib import Path

from tools import TIME_LIMIT_S

# Makes a chunk of a second last long enough to be seen.
SLOW = "scale=960:540,lenscorrection,scale=96:64"


def writers():
    """The processes that have an unfinished output open, in this test's own folder."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            for link in (process / "fd").iterdir():
                target = os.readlink(link)
                if target.startswith(f"{os.getcwd()}/") and target.endswith(".weft-part"):
                    found[int(process.name)] = target
    found.pop(os.getpid(), None)
    return found


def await_writers(count):
    limit = time.monotonic() + TIME_LIMIT_S / 5
    while len(found := writers()) < count:
        assert time.monotonic() < limit, f"only these were written at once: {found}"
        time.sleep(0.005)
    return found


class Killer:
    """A `progress=` function. It kills the writer of the first few files that have `mark`."""

    def __init__(self, mark="", times=1):
        self.mark, self.times, self.killed = mark, times, []

    def __call__(self, _):
        for process, target in (writers() if self.killed else await_writers(1)).items():
            if self.mark in target and len(self.killed) < self.times and process not in self.killed:
                os.kill(process, signal.SIGKILL)
                self.killed.append(process)
