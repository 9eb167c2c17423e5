"""Frameweft: exact frames as arrays, fused filters, and media graphs.

Start with `open`. `compute` has sorts, scans and paths, and `bmf` has BMF's interface.
"""

from frameweft import _loading  # noqa: F401

# isort: split
from frameweft import _native, _process, compute  # noqa: F401
from frameweft._batch import Batch
from frameweft._batching import BatchError, run_batch
from frameweft._capturing import capture
from frameweft._device import DeviceArray, DeviceInfo, devices
from frameweft._errors import (
    CancelledError,
    DamagedError,
    EngineWarning,
    Error,
    FileError,
    InvalidError,
    OutOfMemoryError,
    TimedOutError,
    UnsupportedError,
)
from frameweft._frames import Frame
from frameweft._functions import node
from frameweft._graph import Graph, Poller
from frameweft._jobs import Job
from frameweft._kernel import Kernel
from frameweft._media import Media, open
from frameweft._nodes import Context, Contract, Node
from frameweft._progress import BatchProgress, Progress
from frameweft._samples import Samples
from frameweft._saving import Output, run, save, save_all
from frameweft._streams import AudioStream, VideoStream

__version__ = _native.VERSION

__all__ = [
    "AudioStream",
    "Batch",
    "BatchError",
    "BatchProgress",
    "CancelledError",
    "Context",
    "Contract",
    "DamagedError",
    "DeviceArray",
    "DeviceInfo",
    "EngineWarning",
    "Error",
    "FileError",
    "Frame",
    "Graph",
    "InvalidError",
    "Job",
    "Kernel",
    "Media",
    "Node",
    "OutOfMemoryError",
    "Output",
    "Poller",
    "Progress",
    "Samples",
    "TimedOutError",
    "UnsupportedError",
    "VideoStream",
    "capture",
    "compute",
    "devices",
    "node",
    "open",
    "run",
    "run_batch",
    "save",
    "save_all",
]


def _take_public_names() -> None:
    """Tracebacks, help and stored pickles then say `frameweft.Frame`, wherever that is defined."""
    for name in __all__:
        if callable(member := globals()[name]):
            member.__module__ = __name__


_take_public_names()
