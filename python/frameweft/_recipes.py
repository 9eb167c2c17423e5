"""What a stream is made from, and the filter text that says so."""

import dataclasses
import numbers
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from frameweft import _native
from frameweft._errors import Error, InvalidError

if TYPE_CHECKING:
    from frameweft._sources import Source

Kind = Literal["video", "audio"]


@dataclasses.dataclass(frozen=True, eq=False)
class Step:
    """One of the three below, or frames that are being saved. A shared step is computed once."""

    kind: Kind
    inputs: tuple["Step", ...]


@dataclasses.dataclass(frozen=True, eq=False)
class Decode(Step):
    source: "Source"
    index: int


@dataclasses.dataclass(frozen=True, eq=False)
class Filter(Step):
    text: str


@dataclasses.dataclass(frozen=True, eq=False)
class Map(Step):
    """Its input is the filter that makes the format."""

    function: Callable[..., Any]
    timed: bool


class Recipe:
    """What saving needs of a stream."""

    __slots__ = ("_step",)
    _step: Step


def in_order(steps: Iterable[Step]) -> list[Step]:
    """These and all that they are made from, each once and after its inputs."""
    done: dict[Step, None] = {}
    stack = list(steps)[::-1]
    while stack:
        missing = [step for step in stack[-1].inputs if step not in done]
        if missing:
            stack += reversed(missing)
        else:
            done[stack.pop()] = None
    return list(done)


def origin_of(step: Step) -> Step:
    """Where its first input's first input, and so on, comes from."""
    while step.inputs:
        step = step.inputs[0]
    return step


def as_chain(step: Step) -> tuple[Decode, str] | None:
    """The stream and the text for -vf or -af, if the step is no more than that."""
    texts = []
    while isinstance(step, Filter) and len(step.inputs) == 1:
        texts.append(step.text)
        step = step.inputs[0]
    return (step, ",".join(reversed(texts))) if isinstance(step, Decode) else None


def describe(step: Step) -> str:
    """Its origin and the steps along its first inputs, cut short."""
    parts = []
    while step.inputs:
        text = step.text if isinstance(step, Filter) else "a function"
        parts.append(textwrap.shorten(text, 60, placeholder="..."))
        step = step.inputs[0]
    assert isinstance(step, Decode)
    return " | ".join([f"{step.index} of {step.source.name}", *reversed(parts)])


# A graph's escapes and quotes, in which a bracket means nothing, or else a label.
_LABEL = re.compile(r"\\.|'[^']*'|\[([^\]]*)\]", re.DOTALL)


def open_inputs(text: str) -> dict[str, int]:
    """The labels by which a graph names its streams: [0], [1:v] and so on."""
    labels = [found[1] for found in _LABEL.finditer(text) if found[1]]
    return {
        label: int(number[1])
        for label in labels
        if (number := re.fullmatch(r"(\d+)(:[va])?", label)) and labels.count(label) == 1
    }


def filtered(inputs: tuple[Step, ...], text: str) -> Filter:
    if not isinstance(text, str):
        raise TypeError(f'a filter is text, such as "scale=1280:-2", not {type(text).__name__}')
    if "\0" in text:
        raise InvalidError("a filter's text cannot hold a NUL character")
    text = re.sub(r"(?<!\\);\s*$", "", text).lstrip()
    # The graph's ends are joined to its neighbours, whatever it calls them.
    found = [label for label in _LABEL.finditer(text) if label[1]]
    names = [label[1] for label in found]
    if found and not text[found[-1].end() :].strip() and names.count(names[-1]) == 1:
        text = text[: found[-1].start()]
    if len(inputs) == 1 and found and found[0].start() == 0 and names.count(names[0]) == 1:
        text = text[found[0].end() :]
    if not text.strip():
        raise InvalidError("the filter's text is empty")
    named = sorted(open_inputs(text).values())
    if len(inputs) > 1 and named and named != list(range(len(inputs))):
        raise InvalidError(
            f"a filter with {len(inputs)} streams names each of [0] to [{len(inputs) - 1}] once,"
            f" or none of them, but this names {named}"
        )
    return Filter(inputs[0].kind, inputs, text)


def _quoted(text: str, special: str) -> str:
    if text and not re.search(rf"[\\'\s{special}]", text):
        return text
    return "'" + text.replace("'", r"'\''") + "'"


def _value(name: str, value: Any) -> str:
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        return "|".join(map(str, value.ravel().tolist()))
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return str(value if isinstance(value, int) else float(value))
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return os.path.abspath(os.fsdecode(value))
    if isinstance(value, list | tuple | bytes):
        return "|".join(_value(name, item) for item in value)
    raise TypeError(
        f"the option {name} must be a number, a bool, text, a path, a list or an array,"
        f" not {type(value).__name__}"
    )


def live_values(options: Mapping[str, Any]) -> tuple[tuple[str, bytes], ...]:
    return tuple((name, os.fsencode(_value(name, value))) for name, value in options.items())


def _may_take_name(path: str | None, source: str | None) -> bool:
    """A program that cannot be read yet is reported when the stream is used."""
    try:
        parameters = _native.Kernel(path, source, None).info()[3]
    except Error:
        return True
    return any(name == "name" and size for name, _, _, _, size, *_ in parameters)  # Images have 0.


def zeta_text(program: str | os.PathLike[str], options: Mapping[str, Any]) -> str:
    """Both levels of a graph's quoting are applied, so any path, source or value is safe."""
    is_source = isinstance(program, str) and re.search(r"\n|\bfn\s+\w+.*\{", program)
    path = source = None
    if isinstance(program, str) and is_source and not os.path.isfile(program):
        source = program
        arguments = ["source=" + _quoted(source, ":=")]
    else:
        path = os.path.abspath(os.fsdecode(program))
        arguments = ["file=" + _quoted(path, ":=")]
    head = "zeta"
    for name, value in options.items():
        if name == "name" and isinstance(value, str) and not _may_take_name(path, source):
            if not re.fullmatch(r"[\w.-]+", value):
                raise InvalidError(f"a name has only letters, digits, _, - and ., unlike {value!r}")
            head = f"zeta@{value}"
            continue
        if not name.isidentifier():
            raise InvalidError(f"{name!r} cannot be the name of an option")
        if value is not None:
            arguments.append(f"{name}={_quoted(_value(name, value), ':=')}")
    return f"{head}=" + _quoted(":".join(arguments), r"\[\],;")
