"""Reading one stream of a source, after a chain of filters. The stream classes delegate to this."""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from frameweft import _native
from frameweft._arrays import Array, address_of, as_array, unpack_tensor, view
from frameweft._batch import Batch
from frameweft._errors import InvalidError, OutOfRangeError
from frameweft._frames import MICROSECONDS, Frame
from frameweft._indexing import positions
from frameweft._samples import FORMATS, Samples
from frameweft._sources import Format, Source
from frameweft._tensors import TensorSpec, dtype_name
from frameweft._wording import rewording

_T = TypeVar("_T")
_LONGEST_GUESS = 4096
_FOREVER = 2**62


def _count_of(seconds: float, rate: int) -> int:
    """The nearest tick."""
    if math.isnan(seconds):
        raise InvalidError("the time is not a number")
    return round(max(-_FOREVER, min(float(seconds) * rate, _FOREVER)))


class _Reading:
    def __init__(self, source: Source, stream: int, filters: str = "") -> None:
        self._source, self._selected = source, (stream, filters)
        self._known_format: Format | None = None

    @contextlib.contextmanager
    def _reader(self) -> Iterator[_native.Reader]:
        with self._source.borrow(self._selected) as handle:
            handle.has_read = True
            yield handle.reader

    @property
    def _format(self) -> Format:
        if not self._known_format:
            with self._source.borrow(self._selected) as handle:
                self._known_format = handle.format
        return self._known_format

    @property
    def format(self) -> str:
        return self._format.format

    def packets(self) -> Iterator[_native.Packet]:
        """A forked child starts again, and passes over what the parent has given."""
        given = 0
        while True:
            generation, handle = _native.generation(), self._source.take(unread=True)
            try:
                with rewording():
                    handle.select(*self._selected)
                self._known_format = handle.format
                for _ in range(given):
                    handle.reader.next()
                while generation == _native.generation():
                    packet = handle.next()
                    if packet is None:
                        return
                    given += 1
                    yield packet
            finally:
                handle.close()


class VideoReading(_Reading):
    _known_times: Array | None = None

    def __iter__(self) -> Iterator[Frame]:
        for packet in self.packets():
            yield Frame._over(packet, packet.time)

    @property
    def width(self) -> int:
        return self._format.width

    @property
    def height(self) -> int:
        return self._format.height

    @property
    def rate(self) -> Fraction | None:
        format = self._format
        return Fraction(format.rate_num, format.rate_den) if format.rate_num else None

    @property
    def _times(self) -> Array:
        """In microseconds, and then the end of the last frame."""
        if self._known_times is None:
            if self._source.info["pipe"]:
                # list() asks for a length, and goes on without one only after this exception.
                raise TypeError(f"{self._source.name} is a pipe, so it has no length; iterate it")
            with self._reader() as reader:
                self._known_times = np.frombuffer(reader.times(), np.int64)
        return self._known_times

    @property
    def times(self) -> Array:
        return self._times[:-1] / MICROSECONDS

    @property
    def duration(self) -> float:
        return int(self._times[-1] - self._times[0]) / MICROSECONDS

    def __len__(self) -> int:
        return len(self._times) - 1

    def can_seek(self) -> bool:
        with self._reader() as reader:
            return reader.can_seek()

    def _with_positions(self, key: Any, use: Callable[[Array], _T]) -> _T:
        """Counting may mean decoding everything, so a short slice is first taken at its word."""
        if isinstance(key, slice) and self._known_times is None and key.stop is not None:
            start, stop, step = (operator.index(n or 0) for n in (key.start, key.stop, key.step))
            if min(start, stop, step) >= 0 and start < stop <= _LONGEST_GUESS:
                with contextlib.suppress(OutOfRangeError):
                    return use(positions(key, lambda: stop))
        return use(positions(key, self.__len__))

    def _frames(self, numbers: Array) -> Frame | Batch:
        if numbers.ndim > 1:
            raise InvalidError(f"the indices have shape {numbers.shape}; only batch() takes that")
        with self._reader() as reader:
            packets = reader.frames(numbers.tobytes())
        frames = [Frame._over(packet, packet.time) for packet in packets]
        return Batch(frames) if numbers.ndim else frames[0]

    def __getitem__(self, key: Any) -> Frame | Batch:
        if isinstance(key, tuple):
            raise TypeError("a video has one axis; for several frames, give a list")
        return self._with_positions(key, self._frames)

    def at(self, seconds: float) -> Frame:
        with self._reader() as reader:
            number = reader.find(_count_of(seconds, MICROSECONDS))
            (packet,) = reader.frames(np.intp(number).tobytes())
        return Frame._over(packet, packet.time)

    def _fill(self, spec: TensorSpec, resample: str, out: Any, numbers: Array) -> Array:
        array = spec.array_for(numbers.shape, out)
        with self._reader() as reader:
            reader.batch(
                numbers.tobytes(),
                array.reshape(-1).data,
                spec.width,
                spec.height,
                resample,
                spec.format,
                spec.is_planar,
                spec.dtype == "float32",
                spec.mean,
                spec.std,
            )
        return array

    def batch(
        self,
        indices: Any = None,
        *,
        size: int | tuple[int, int] | None = None,
        format: str = "rgb24",
        layout: str = "HWC",
        dtype: DTypeLike | None = None,
        mean: Any = None,
        std: Any = None,
        resample: str = "bilinear",
        out: Any = None,
    ) -> Array:
        if out is not None:
            out = as_array(out, "out")
            dtype = out.dtype if dtype is None else dtype
        sides = (self.height, self.width) if size is None else size
        fill = functools.partial(
            self._fill, TensorSpec.of(sides, format, layout, dtype, mean, std), resample, out
        )
        key = slice(None) if indices is None else indices
        return (
            self._with_positions(key, fill) if out is None else fill(positions(key, self.__len__))
        )


class AudioReading(_Reading):
    _known_duration: float | None = None

    def __iter__(self) -> Iterator[Samples]:
        for packet in self.packets():
            yield Samples._over(packet, packet.time)

    @property
    def rate(self) -> int:
        return self._format.rate_num

    @property
    def channels(self) -> int:
        return self._format.channels

    @property
    def layout(self) -> str | None:
        return self._format.layout

    @property
    def duration(self) -> float | None:
        # Python 3.11's cached_property has one lock for all streams, which a fork may leave held.
        if self._known_duration is None:
            self._known_duration = self._measure()
        return self._known_duration

    def _measure(self) -> float | None:
        """As the file states it. After filters, which may change it, it is measured."""
        stream, filters = self._selected
        info = self._source.info
        stated: float | None = info["streams"][stream]["duration"] or info["duration"]
        if info["pipe"] or (stated and not filters):
            return None if filters else stated
        return math.fsum(block.duration for block in self)

    def samples(
        self,
        start: float | None = None,
        end: float | None = None,
        *,
        rate: int | None = None,
        channels: int | None = None,
        dtype: DTypeLike = "float32",
    ) -> Array:
        conversion = audio_conversion(self, rate, channels, dtype)
        if start is not None and end is not None and end < start:
            raise InvalidError(f"the span ends at {end} s, before its start at {start} s")
        first = _count_of(-math.inf if start is None else start, rate or self.rate)
        last = _count_of(math.inf if end is None else end, rate or self.rate)
        stream, filters = self._selected
        chain = f"{filters},{conversion}" if filters else conversion
        with AudioReading(self._source, stream, chain)._reader() as reader:
            array = unpack_tensor(reader.samples(first, last))
        # The tensor was made for this call, so nobody else can see a change.
        return view(
            array, address_of(array), array.dtype, array.shape, array.strides, writable=True
        )


def audio_conversion(audio: Any, rate: int | None, channels: int | None, dtype: DTypeLike) -> str:
    """The filter that gives all of a stream one rate, layout and type, by default its own.

    With None for `audio`, what is not given is left as it comes.
    """
    format = FORMATS.get(dtype_name(dtype))
    if not format:
        raise InvalidError(f"dtype is {dtype_name(dtype)}; it must be one of {', '.join(FORMATS)}")
    for name, value in (("rate", rate), ("channels", channels)):
        if value is not None and not 1 <= operator.index(value) < 2**31:
            raise InvalidError(f"{name} is {value}; it must be at least 1, and under 2**31")
    layout = f"{channels}c" if channels else None
    if audio:
        rate = rate or audio.rate
        layout = (
            audio.layout.replace(" channels", "C") if channels in (None, audio.channels) else layout
        )
    options = {"sample_fmts": f"{format}p", "sample_rates": rate, "channel_layouts": layout}
    return "aformat=" + ":".join(f"{name}={value}" for name, value in options.items() if value)
