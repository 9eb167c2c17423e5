"""Streams: immutable recipes, which do no work until they are read or saved."""

import os
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, ClassVar, Self, SupportsIndex, overload

from numpy.typing import DTypeLike

from frameweft import _commands, _destinations, _recipes, _saving, _scanning
from frameweft._arrays import Array
from frameweft._batch import Batch
from frameweft._destinations import Destination
from frameweft._frames import Frame, check_is_one_array
from frameweft._jobs import Job
from frameweft._reading import AudioReading, VideoReading
from frameweft._recipes import Decode, Filter, Kind, Map, Recipe, Step
from frameweft._running import ProgressOption, Run
from frameweft._samples import Samples
from frameweft._sources import Source


class _Stream(Recipe):
    """What video and audio share."""

    __slots__ = ("_cached",)
    _kind: ClassVar[Kind]
    _cached: Any

    def __init__(self) -> None:
        raise TypeError("a stream comes from fw.open(), as in fw.open(path).video")

    @classmethod
    def _from(cls, step: Step) -> Self:
        stream = cls.__new__(cls)
        stream._step, stream._cached = step, None
        return stream

    @classmethod
    def _of(cls, source: Source, index: int) -> Self:
        return cls._from(Decode(cls._kind, (), source, index))

    def _checked_reading(self) -> Any:
        if _destinations.is_replacing():
            _destinations.check_unreplaced(_recipes.in_order([self._step]))
        if self._cached is None:
            self._cached = _scanning.reading_of(self._step)
        return self._cached

    def _iterate(self) -> Iterator[Any]:
        for item in self._checked_reading():
            yield item
            self._checked_reading()

    def filter(self, text: str, /, *others: "VideoStream | AudioStream") -> Self:
        """This stream after FFmpeg's filters, as `-vf` or `-af` takes them.

        This stream and `others` go to the first filter, as in `.filter("overlay=8:8", logo)`, or
        to wherever the text has [0], [1] and so on. Neighbouring filters are fused.
        """
        for other in others:
            if not isinstance(other, _Stream):
                raise TypeError(
                    "a filter's other inputs are streams, such as fw.open(path).video,"
                    f" not {type(other).__name__}"
                )
        return self._from(_recipes.filtered((self._step, *(each._step for each in others)), text))

    def _map(self, function: Callable[..., Any], conversion: str, timed: bool) -> Self:
        if not callable(function):
            raise TypeError(f"map takes a function, not {type(function).__name__}")
        converted = Filter(self._kind, (self._step,), conversion)
        return self._from(Map(self._kind, (converted,), function, timed))

    def save(
        self,
        path: Destination,
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: ProgressOption = None,
        overwrite: bool = True,
        salvage: bool = False,
        resume: bool = False,
        chunk_length: float | None = None,
        checked: bool = False,
        probe: tuple[int, int, int] | None = None,
        **options: Any,
    ) -> None:
        """Writes the stream to a path, a URL or a binary file object.

        The source's other streams, chapters and tags are kept, as `weft run` keeps them. A file
        appears only when it is complete; a failure leaves an older one as it was.

        Options are FFmpeg's, by name: `crf=20`, `preset="fast"`, `pix_fmt="yuv420p"`,
        `metadata={"title": "Film"}`, `shortest=True`, `**{"q:a": 2}`. These are added:

        - `codec`, `bitrate`: of this stream. `audio_codec`, `audio_bitrate`: of the sound.
        - `format`: the container. `fps`: a constant frame rate. `rate`: samples a second.
        - `audio`: False for none, or the `AudioStream` to take instead, or a list of them.
        - `video`: False to save an `AudioStream` without its source's picture.
        - `progress`: True for a bar, or a function that gets a `Progress`.
        - `salvage`: write what a damaged input still holds, with a warning.
        - `resume`: work in chunks, of at most `chunk_length` seconds, so that the same call
          carries on after an interruption. A stream that goes through `map` is refused.
        - `checked`: raise at a Zeta filter's first access out of range, division by zero or NaN.
        - `probe`: (x, y, frame), to print each value of the Zeta filters there, on `sys.stderr`.
        """
        _saving.save_all(
            [_saving.Output(self, path, **options)],
            device=device,
            threads=threads,
            progress=progress,
            overwrite=overwrite,
            salvage=salvage,
            resume=resume,
            chunk_length=chunk_length,
            checked=checked,
            probe=probe,
        )

    def explain(
        self,
        path: Destination | None = None,
        *,
        device: str | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> str:
        """The passes, what is fused, each conversion and its reason, and the device.

        With the arguments of `save` it explains that, and writes nothing. A mapped function is
        called on the first frame, since the plan depends on what it returns.
        """
        context = _commands.Context(device, threads)
        if path is not None:
            return _saving.explain(self, path, context, options)
        if options:
            raise TypeError(f"{next(iter(options))}= is an option of saving, so it needs a path")
        request = _commands.taking(self._step, context)
        with Run(request, explains=True) as job:
            return job.finish()

    def __bool__(self) -> bool:
        """Always true, so that `if media.video` counts no frames."""
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from, (self._step,)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {_recipes.describe(self._step)}>"


class VideoStream(_Stream):
    """Frames: a file's, or what filters and functions make of them.

    It can be iterated, indexed and sliced, and is pickled as its recipe.
    """

    __slots__ = ()
    _kind = "video"

    @property
    def _reading(self) -> VideoReading:
        reading: VideoReading = self._checked_reading()
        return reading

    def zeta(
        self, program: str | os.PathLike[str], /, *others: "VideoStream", **options: Any
    ) -> Self:
        """This stream after a filter in Zeta, given as a path or as source text.

        This stream and `others` are its images, in order, and `options` its other parameters:
        numbers, bools, colours, lists or NumPy arrays, and for a table also a path. `name="look"`
        makes it `zeta@look`, for `Job.set` and `sendcmd`, unless it has an option of that name.
        """
        return self.filter(_recipes.zeta_text(program, options), *others)

    def map(
        self, function: Callable[..., Any], /, *, format: str = "rgb24", timed: bool = False
    ) -> Self:
        """This stream after `function(array)`, or with `timed`, `function(array, seconds)`.

        The array is the frame in `format`, shaped as a `Frame` is, and the function's own to
        change. It returns an array, a tensor or any DLPack object of that format, or a `Frame` of
        any. The size may differ from the input's, but not from one result to the next. Frames keep
        their times, and a file of YUV keeps the source's pixel format.

        The function runs on the thread that saves or reads, once for each frame and in order,
        while other threads decode and encode.
        """
        check_is_one_array(format)
        return self._map(function, f"format={format}", timed)

    def job(
        self,
        path: Destination | None = None,
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: ProgressOption = None,
        overwrite: bool = True,
        salvage: bool = False,
        checked: bool = False,
        probe: tuple[int, int, int] | None = None,
        **options: Any,
    ) -> Job:
        """A `Job`, in which `#[live]` options can be set, and which has yet to run.

        With the arguments of `save` it saves the stream. With no path it gives the frames.
        """
        context = _commands.Context(device, threads)
        words = _saving.run_words(salvage=salvage, checked=checked, probe=probe)
        if path is not None:
            output = _saving.Output(self, path, **options)
            saving = _saving.Saving([output], context, words, overwrite=overwrite)
            return Job._of(saving.request, progress, saving)
        if options:
            raise TypeError(f"{next(iter(options))}= is an option of saving, so it needs a path")
        request = _commands.taking(self._step, context)
        request.words[:0] = words
        return Job._of(request, progress, None)

    def _repr_png_(self) -> bytes | None:
        """Its first frame. A pipe can be read only once, so drawing leaves it alone."""
        if any(map(_commands.is_piped, _recipes.in_order([self._step]))):
            return None
        return next((frame._repr_png_() for frame in self), None)

    def __iter__(self) -> Iterator[Frame]:
        return self._iterate()

    def __len__(self) -> int:
        return len(self._reading)

    @overload
    def __getitem__(self, key: slice | Sequence[int] | Array) -> Batch: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, key: SupportsIndex) -> Frame: ...
    def __getitem__(self, key: Any) -> Frame | Batch:
        """Exactly the frame that iterating gives there, or for a slice or a list, a `Batch`."""
        return self._reading[key]

    def at(self, seconds: float) -> Frame:
        """The frame that is on show at that time."""
        return self._reading.at(seconds)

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
        """The frames at `indices`, by default all, resized and normalised into one array.

        `size` is (height, width). `format` is rgb24, bgr24, rgba, bgra or gray, and `layout` "HWC"
        or "CHW". `dtype` is uint8, or float32 from 0 to 1, which `mean` and `std` imply and then
        normalise. `resample` is a flag of the `scale` filter. `out` is an array or tensor to fill.
        """
        return self._reading.batch(
            indices,
            size=size,
            format=format,
            layout=layout,
            dtype=dtype,
            mean=mean,
            std=std,
            resample=resample,
            out=out,
        )

    @property
    def width(self) -> int:
        """In pixels."""
        return self._reading.width

    @property
    def height(self) -> int:
        """In pixels."""
        return self._reading.height

    @property
    def format(self) -> str:
        """FFmpeg's name for the pixels, such as "yuv420p"."""
        return self._reading.format

    @property
    def rate(self) -> Fraction | None:
        """The nominal frames a second, if that is known. `times` has the real ones."""
        return self._reading.rate

    @property
    def times(self) -> Array:
        """When each frame is shown, in seconds."""
        return self._reading.times

    @property
    def duration(self) -> float:
        """In seconds, from the start of the first frame to the end of the last."""
        return self._reading.duration


class AudioStream(_Stream):
    """Sound: a file's, or what filters and functions make of it.

    It is a sequence of blocks, each a `Samples`, as the decoder or the last filter divides it.
    `samples` and `numpy.asarray` give it as one array.
    """

    __slots__ = ("_known_blocks",)
    _kind = "audio"
    _known_blocks: _scanning.Blocks

    @property
    def _blocks(self) -> _scanning.Blocks:
        self._checked_reading()
        if not hasattr(self, "_known_blocks"):
            self._known_blocks = _scanning.Blocks(self._step)
        return self._known_blocks

    @property
    def _reading(self) -> AudioReading:
        reading: AudioReading = self._checked_reading()
        return reading

    def map(
        self, function: Callable[..., Any], /, *, size: int | None = None, timed: bool = False
    ) -> Self:
        """This stream after `function(array)`, or with `timed`, `function(array, seconds)`.

        The array is float32, (channels, samples), with `size` samples in each block but the last,
        or by default as the decoder gives them. The result has as many samples, and may have other
        channels. The rest is as for `VideoStream.map`.
        """
        blocks = "" if size is None else f",asetnsamples=n={int(size)}:p=0"
        return self._map(function, f"aformat=sample_fmts=flt{blocks}", timed)

    def __iter__(self) -> Iterator[Samples]:
        return self._iterate()

    def __len__(self) -> int:
        return len(self._blocks)

    @overload
    def __getitem__(self, key: slice | Sequence[int] | Array) -> list[Samples]: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, key: SupportsIndex) -> Samples: ...
    def __getitem__(self, key: Any) -> Any:
        """Exactly the block that iterating gives there, or for a slice or a list, a list."""
        return self._blocks[key]

    def at(self, seconds: float) -> Samples:
        """The block that is playing at that time."""
        block: Samples = self._blocks.at(seconds)
        return block

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return self.samples().astype("float32" if dtype is None else dtype, copy=False)

    def samples(
        self,
        start: float | None = None,
        end: float | None = None,
        *,
        rate: int | None = None,
        channels: int | None = None,
        dtype: DTypeLike = "float32",
    ) -> Array:
        """The sound between two times in seconds, by default all, as (channels, samples)."""
        return self._reading.samples(start, end, rate=rate, channels=channels, dtype=dtype)

    @property
    def rate(self) -> int:
        """Samples a second."""
        return self._reading.rate

    @property
    def channels(self) -> int:
        """How many there are."""
        return self._reading.channels

    @property
    def layout(self) -> str | None:
        """FFmpeg's name for the channels, such as "5.1"."""
        return self._reading.layout

    @property
    def format(self) -> str:
        """FFmpeg's name for the samples, such as "fltp"."""
        return self._reading.format

    @property
    def duration(self) -> float | None:
        """In seconds, if that is known."""
        return self._reading.duration
