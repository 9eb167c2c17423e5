"""The exceptions and warnings that carry the engine's messages."""

import contextlib
import errno
import inspect
import logging
import os
import re
import sys
import warnings


class Error(Exception):
    """The work failed. Every exception that Frameweft raises for itself is one of these."""


class InvalidError(Error, ValueError):
    """The request is wrong: an argument, an option, an array's shape or a source text."""


class UnsupportedError(Error, NotImplementedError):
    """The request is sound, but this build or device cannot serve it."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little memory."""


class FileError(Error, OSError):
    """Reading or writing failed."""


class MissingFileError(InvalidError, FileError, FileNotFoundError):
    """An input does not exist."""

    errno = errno.ENOENT


class OutOfRangeError(InvalidError, IndexError):
    """A video has no frame at that index or time."""


class DamagedError(Error):
    """An input is truncated or corrupt."""


class CancelledError(Error):
    """The work was cancelled."""


class TimedOutError(Error, TimeoutError):
    """The time passed. The call may be made again."""


class EngineWarning(UserWarning):
    """The work goes on, but something is lost or is slower than it could be."""


# By the values of WeftStatus and WeftLogLevel.
_ERRORS: dict[int, type[Error]] = {
    2: InvalidError,
    3: UnsupportedError,
    4: OutOfMemoryError,
    5: FileError,
    6: DamagedError,
    7: CancelledError,
    8: OutOfRangeError,
    9: TimedOutError,
    10: DamagedError,
}
WARNING, _INFO = 1, 2
_OURS = (os.path.dirname(__file__) + os.sep, contextlib.__file__)
# Messages quote names and tags from media, and tracebacks go to terminals.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MISSING = re.compile(r": (no such file|cannot open: No such file or directory)$", re.MULTILINE)


def harmless(message: str) -> str:
    return _CONTROLS.sub("?", message)


def status_of(error: Error) -> int:
    """The WeftStatus that it stands for."""
    return next((status for status, kind in _ERRORS.items() if isinstance(error, kind)), 1)


def make_error(status: int, message: str) -> Error:
    message = harmless(message)
    kind = _ERRORS.get(status, Error)
    if kind in (InvalidError, FileError) and _MISSING.search(message):
        kind = MissingFileError
    return kind(re.sub(r"^Weft\w+\.", "", message))  # A field of a C struct is a keyword here.


def warn(message: str) -> None:
    """Blames the line that called the package, if that is on this thread."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_code.co_filename.startswith(_OURS):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, EngineWarning, stacklevel=level)


def log(level: int, message: str, *, shows_info: bool = False) -> None:
    message = harmless(message)
    if level == WARNING:
        warn(message)
    elif level == _INFO and shows_info:
        print(message, file=sys.stderr)
    else:
        logging.getLogger("frameweft").log(
            logging.INFO if level == _INFO else logging.DEBUG, "%s", message
        )
