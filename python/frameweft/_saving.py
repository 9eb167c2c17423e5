"""Saving is a job, so it keeps and fuses just what the command line does."""

import contextlib
import json
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from frameweft import _destinations
from frameweft._commands import Command, Context, is_piped
from frameweft._destinations import Destination, FileWriter
from frameweft._errors import InvalidError, warn
from frameweft._feeding import Feeder
from frameweft._frames import Frame
from frameweft._recipes import Decode, Recipe, Step, filtered, in_order, origin_of
from frameweft._running import ProgressOption, Request, Run
from frameweft._samples import Samples
from frameweft._wording import SAVING, option_words

_OF_THE_RUN: tuple[str, ...] = ("device", "progress", "overwrite", "salvage", "checked", "probe")
_OF_THE_RUN += ("resume", "chunk_length")
_CHAINS = {"video": ("vf", "filter:v"), "audio": ("af", "filter:a")}

# Their muxers can hold video, but nobody who names them means that.
_AUDIO_SUFFIXES = (".m4a", ".m4b", ".mka", ".oga", ".ogg", ".opus", ".wma")

# These encoders would keep all the chroma of RGB, which most players and browsers refuse.
_LOSSY_CODECS = ("264", "265", "hevc", "vp9", "av1")
_LOSSY_CONTAINERS = ("mp4", "m4v", "mov", "mkv", "matroska", "webm", "flv", "m3u8", "hls")
_PLAYABLE = {"gray": "yuv420p", "rgb24": "yuv420p", "bgr24": "yuv420p", "gbrpf32le": "yuv420p"}
_PLAYABLE |= {"gray16le": "yuv420p10le", "rgb48le": "yuv420p10le", "grayf32le": "yuv420p"}


class Output:
    """One of the files that `save_all` writes. The arguments are those of `save`."""

    def __init__(
        self,
        stream: Recipe | Iterable[Any],
        path: Destination,
        *,
        audio: Any = True,
        video: bool = True,
        **options: Any,
    ) -> None:
        for name in _OF_THE_RUN:
            if name in options:
                raise TypeError(f"{name}= is for all the outputs, so give it to save_all")
        self._stream, self._path = stream, path
        self._audio, self._video, self._options = audio, video, options
        self._name = _destinations.name_of(path)


class _Plan:
    """An output's streams and options."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self.options = options = dict(output._options)
        self.feeder = None
        is_given = not isinstance(output._audio, bool | None)
        if isinstance(output._stream, Recipe):
            main = output._stream._step
        else:
            about = {name: options.pop(name, None) for name in ("fps", "rate", "pixels")}
            self.feeder = Feeder(output._stream, keeps_start=is_given, **about)
            main = self.feeder.step()
        for name in _CHAINS[main.kind]:
            if text := options.pop(name, None):
                main = filtered((main,), text)
        if main.kind == "audio" and output._audio is not True:
            raise InvalidError("audio= is for saving video; mix sound with .filter('amix', other)")
        self.steps = [main, *(self._sounds(output._audio) if is_given else [])]
        if not isinstance(output._path, str | os.PathLike) and "f" not in options:
            has_extension = os.path.splitext(output._name or "")[1]
            usual = "mp4" if main.kind == "video" else "wav"
            options["format"] = options.get("format") or (None if has_extension else usual)
        if self.feeder and self.feeder.picture and not main.inputs:
            self._choose_pixels(self.feeder.picture)

    @staticmethod
    def _sounds(audio: Any) -> list[Step]:
        sounds = audio if isinstance(audio, list | tuple) else [audio]
        for sound in sounds:
            if not isinstance(sound, Samples) and not (
                isinstance(sound, Recipe) and sound._step.kind == "audio"
            ):
                raise TypeError(
                    "audio= takes an AudioStream or Samples, a list of them, or False,"
                    f" not {type(sound).__name__}"
                )
        return [s._step if isinstance(s, Recipe) else Feeder([s]).step() for s in sounds]

    def _choose_pixels(self, first: Frame) -> None:
        options, format = self.options, first.format
        if format in ("rgba", "bgra") and (first.planes[0][..., 3] == 255).all():
            format = "rgb24"  # As a plotting library's canvas is.
        codec = next(filter(None, map(options.get, ("codec", "vcodec", "c:v", "c"))), None)
        container = options.get("format") or options.get("f") or self.output._name or ""
        if codec:
            is_lossy = any(part in codec for part in _LOSSY_CODECS) and "rgb" not in codec
        else:
            is_lossy = container.lower().rpartition(".")[2] in _LOSSY_CONTAINERS
        is_lossless = options.get("lossless") or "0" in (str(options.get(o)) for o in ("crf", "qp"))
        if is_lossy and not is_lossless and first.width % 2 == first.height % 2 == 0:
            options["pix_fmt"] = options.get("pix_fmt") or _PLAYABLE.get(format)

    def _other_streams(self, command: Command) -> list[str]:
        output, main = self.output, self.steps[0]
        origin = origin_of(main)
        if isinstance(origin, Decode) and is_piped(origin):
            if len(origin.source.info["streams"]) > 1 and output._audio is True:
                warn(f"{origin.source.name} is a pipe, so only fw.run keeps its other streams")
            return ["-map_chapters", "-1"]
        if not isinstance(origin, Decode):
            return ["-map_chapters", "-1"]
        number = str(command.number_of(origin))
        words = ["-map", f"{number}:others", "-map_metadata", number, "-map_chapters", number]
        if not output._audio and len(self.steps) == 1:
            words.append("-an")
        if main.kind == "audio":
            has_film = any(
                stream["kind"] == "video" and not stream["cover"]
                for stream in origin.source.info["streams"]
            )
            is_for_sound = (output._name or "").lower().endswith(_AUDIO_SUFFIXES)
            words += ["-vn"] if not output._video or (has_film and is_for_sound) else []
        return words

    def words(self, command: Command) -> list[str]:
        maps = [word for i, step in enumerate(self.steps) for word in command.map_words(step, i)]
        options = option_words(self.options, SAVING, self.steps[0].kind)
        return maps + self._other_streams(command) + options


def _request(
    plans: Sequence[_Plan], context: Context, words: list[str]
) -> tuple[Request, list[FileWriter]]:
    ends = [step for plan in plans for step in plan.steps]
    _destinations.check_unreplaced(in_order(ends))
    command = Command(ends, context)
    writers = []
    for plan in plans:
        name = plan.output._name or "the file object"
        if not isinstance(plan.output._path, str | os.PathLike):
            name = command.unique(
                f"file object {os.path.basename(plan.output._name or '')}".strip()
            )
            writers.append(FileWriter(plan.output._path))
            command.request.writers[name] = (writers[-1].write, writers[-1].can_seek)
        words = [*words, *plan.words(command), "--", name]
    command.request.words += words
    return command.request, writers


def _resuming(resume: bool, chunk_length: float | None) -> list[str]:
    if chunk_length is not None and not resume:
        raise InvalidError("chunk_length= has no effect without resume=True")
    length = [] if chunk_length is None else ["--chunk-length", f"{float(chunk_length):.6f}"]
    return ["--resume", *length] if resume else []


def explain(stream: Recipe, path: Destination, context: Context, options: dict[str, Any]) -> str:
    words = _resuming(options.get("resume", False), options.get("chunk_length"))
    options = {name: value for name, value in options.items() if name not in _OF_THE_RUN}
    request, _ = _request([_Plan(Output(stream, path, **options))], context, words)
    with Run(request, explains=True) as job:
        return job.finish()


def run_words(*, salvage: bool, checked: bool, probe: tuple[int, int, int] | None) -> list[str]:
    words = ["--salvage"] if salvage else []
    words += ["--checked"] if checked else []
    return words + (["--probe", ",".join(map(str, probe))] if probe is not None else [])


class Saving:
    """The request that writes some outputs, and what their files need around its run."""

    def __init__(
        self, outputs: list[Output], context: Context, words: list[str], *, overwrite: bool
    ) -> None:
        if not outputs or not all(isinstance(output, Output) for output in outputs):
            raise TypeError("save_all takes a list of one or more of Output(stream, path)")
        for output in outputs:
            if not overwrite and output._name and isinstance(output._path, str | os.PathLike):
                _destinations.check_absent(output._name)
        words = ["-y" if overwrite else "-n", *words]
        self._paths = [output._path for output in outputs]
        with _destinations.replacing(self._paths):
            plans = [_Plan(output) for output in outputs]
            self.request, self._writers = _request(plans, context, words)
        feeder = plans[0].feeder
        self.request.duration = feeder.duration if feeder else None

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        """The job's calls are served within this."""
        try:
            with _destinations.replacing(self._paths):
                yield
        except BaseException:
            for writer in self._writers:
                writer.withdraw()
            raise

    def finish(self) -> None:
        for writer in self._writers:
            writer.finish()


def save_all(
    outputs: Iterable[Output],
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
) -> None:
    """Writes several files in one run: all of them, or after a failure none.

    Whatever their streams share, a decoder, a filter or a function, runs once.
    """
    words = run_words(salvage=salvage, checked=checked, probe=probe)
    words += _resuming(resume, chunk_length)
    saving = Saving(list(outputs), Context(device, threads), words, overwrite=overwrite)
    with saving.guard(), Run(saving.request, progress=progress) as job:
        job.finish()
    saving.finish()


def save(
    frames: Recipe | Iterable[Any],
    path: Destination,
    *,
    fps: float | Fraction | str | None = None,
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
    """Saves a stream, or an iterable of arrays, tensors, `Frame`s or `Samples`.

    An array is (height, width) or (height, width, 3 or 4), as `Frame` takes it; `pixels="bgr24"`
    names another format. Arrays come at `fps`, by default 25. Frames keep their own times, counted
    from the first, unless `fps` is given. With `rate=`, arrays are sound: (channels, samples).
    The iterable is read on this thread, one item at a time, and may fill the same array again.

    The other options are those of `VideoStream.save`.
    """
    save_all(
        [Output(frames, path, fps=fps, **options)],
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


def words_of(arguments: str | Sequence[str | os.PathLike[str]], command: str) -> list[str]:
    words = shlex.split(arguments) if isinstance(arguments, str) else list(map(str, arguments))
    return words[2:] if words[:2] == ["weft", command] else words


def typed_request(arguments: str | Sequence[str | os.PathLike[str]]) -> Request:
    return Request(["-stats", *words_of(arguments, "run")], is_typed=True)


def run(
    arguments: str | Sequence[str | os.PathLike[str]], *, progress: ProgressOption = None
) -> dict[str, Any]:
    """Runs a line of `weft run`, and returns what `--report` would write.

    Text is split as a shell splits it, but nothing is expanded. Replacing a file needs `-y`.
    """
    with Run(typed_request(arguments), progress=progress) as job:
        report: dict[str, Any] = json.loads(job.finish())
    return report
