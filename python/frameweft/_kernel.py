"""Zeta's buffer kernels, as functions of arrays."""

import contextlib
import inspect
import itertools
import keyword
import operator
import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from frameweft import _native, _process
from frameweft._arrays import Array
from frameweft._device import DeviceArray, bytes_of
from frameweft._errors import InvalidError
from frameweft._parameters import Parameter

_LARGEST_COUNT = 2**32 - 1


def _read_axes(given: int | Sequence[int], fill: int, rule: str) -> tuple[int, int, int]:
    try:
        counts = [operator.index(n) for n in (given if isinstance(given, Iterable) else [given])]
    except TypeError:
        counts = []
    if not 1 <= len(counts) <= 3 or min(counts) < 0 or max(counts) > _LARGEST_COUNT:
        raise InvalidError(f"{rule}, as in (64,) or (8, 8), not {given!r}")
    x, y, z = (*counts, fill, fill)[:3]
    return x, y, z


def _read_groups(groups: int | Sequence[int]) -> tuple[int, int, int]:
    return _read_axes(groups, 1, "groups is one to three counts")


def _python_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) or name == "groups" else name


def _check_apart(given: list[tuple[Parameter, Array | DeviceArray]]) -> None:
    for (first, one), (second, other) in itertools.combinations(given, 2):
        if not (first.writable or second.writable):
            continue
        is_host = isinstance(one, np.ndarray) and isinstance(other, np.ndarray)
        if np.may_share_memory(one, other) if is_host else one is other:
            raise InvalidError(
                f"'{first.name}' and '{second.name}' share memory, and one of them is written;"
                " give each its own array"
            )


class Kernel:
    """A Zeta function over arrays, compiled for a device.

    Call it with an argument for each parameter, by position or by name, and `groups`. A `Vec` takes
    a NumPy array, a tensor, anything else with DLPack or a buffer, or a `DeviceArray`. A `mut Vec`
    is written in place. `inspect.signature` and `help` describe it. Several threads may call it.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        *,
        entry: str | None = None,
        device: str | None = None,
        threads: int | None = None,
        checked: bool = False,
    ) -> None:
        """Compiles a Zeta file, or source text. `entry` chooses one of several `pub fn`s.

        With `checked`, a call raises at the first access out of range, division by zero or NaN,
        before it has written anything.
        """
        self._checked = checked
        is_text = isinstance(source, str) and "{" in source and not os.path.isfile(source)
        path = None if is_text else os.fspath(source)
        self._kernel = _native.Kernel(path, str(source) if is_text else None, entry)
        self._recipe = (os.path.abspath(path) if path else source, entry, device, threads)
        self._name, summary, self._is_filter, parameters = self._kernel.info()
        self._parameters = [] if self._is_filter else [Parameter(*row) for row in parameters]
        self.__signature__ = self._signature()
        self.__doc__ = self._help(summary)
        # Those that no call is using. A dispatcher serves one thread at a time.
        self._idle: list[tuple[_native.Device, _native.Dispatcher]] = []
        if not self._is_filter:
            self._idle.append(self._dispatcher())

    def _signature(self) -> inspect.Signature:
        shown: list[inspect.Parameter] = []
        kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
        for before, one in itertools.pairwise([None, *self._parameters]):
            assert one
            if before and before.default is not None and one.default is None:
                kind = inspect.Parameter.KEYWORD_ONLY  # Python has no other way to show this.
            name = _python_name(one.name)
            shown.append(
                inspect.Parameter(name, kind, default=one.shown_default(), annotation=one.type)
            )
        groups = inspect.Parameter("groups", inspect.Parameter.KEYWORD_ONLY)
        return inspect.Signature([*shown, groups])

    def _help(self, summary: str) -> str:
        lines = [f"{self._name}{self.__signature__}", *([f"\n{summary}"] if summary else [])]
        described = [f"{one.name}: {one.help}" for one in self._parameters if one.help]
        return "\n".join(
            lines + ["", textwrap.indent("\n".join(described), "  ")] * bool(described)
        )

    def _open_device(self) -> _native.Device:
        return _process.open_device(*self._recipe[2:])

    def _dispatcher(self) -> tuple[_native.Device, _native.Dispatcher]:
        """The device is another during a capture, and after a fork."""
        device = self._open_device()
        try:
            while (idle := self._idle.pop())[0] is not device:
                pass
        except IndexError:
            return device, self._kernel.prepare(device)
        return idle

    @property
    def name(self) -> str:
        """That of the Zeta function."""
        return self._name

    @property
    def device(self) -> str:
        """The name of the device that it runs on; never "auto"."""
        return self._open_device().name

    def _bind(self, args: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
        names = [_python_name(one.name) for one in self._parameters]
        if len(args) > len(names):
            raise InvalidError(
                f"{self._name} has {len(names)} parameters ({', '.join(names)}), but is given"
                f" {len(args)} arguments; give the groups by name"
            )
        bound = dict(zip(names, args, strict=False))
        for name in named:
            if name in bound:
                raise InvalidError(f"{self._name} is given '{name}' twice")
            if name not in names:
                known = ", ".join(names) or "none"
                raise InvalidError(f"{self._name} has no parameter '{name}'; it has {known}")
        bound.update(named)
        missing = [
            f"'{name}' ({one.type})"
            for name, one in zip(names, self._parameters, strict=True)
            if name not in bound and one.default is None
        ]
        if missing:
            raise InvalidError(f"{self._name} has no argument for {', '.join(missing)}")
        return bound

    def _arguments(
        self, bound: dict[str, Any], device: _native.Device
    ) -> tuple[_native.Buffer | bytes, ...]:
        arguments: list[_native.Buffer | bytes] = []
        arrays: list[tuple[Parameter, Array | DeviceArray]] = []
        for one in self._parameters:
            name = _python_name(one.name)
            if not one.is_buffer:
                arguments.append(one.value(bound[name]) if name in bound else one.default or b"")
            elif isinstance(resident := bound[name], DeviceArray):
                one.check_items(resident)
                if _process.open_device(resident._asked).name != device.name:
                    raise InvalidError(
                        f"'{one.name}' is on the device {resident.device}, but {self._name} runs"
                        f" on {device.name}"
                    )
                arguments.append(resident._buffer_on(device))
                arrays.append((one, resident))
            else:
                array = one.array(bound[name])
                arguments.append(device.wrap(bytes_of(array), one.writable))
                arrays.append((one, array))
        _check_apart(arrays)
        return tuple(arguments)

    def __call__(self, /, *args: Any, groups: int | Sequence[int], **named: Any) -> None:
        """Runs that many groups along x, y and z, and returns when they are done.

        After Ctrl-C, the arrays that it writes may hold any part of the result.
        """
        with self._lend(args, named) as (dispatcher, arguments):
            dispatcher.run(arguments, *_read_groups(groups), self._checked)

    def probe(
        self,
        invocation: int | Sequence[int],
        /,
        *args: Any,
        groups: int | Sequence[int],
        **named: Any,
    ) -> str:
        """A line for each value that the invocation with that `global_id()` has in such a call.

        It runs on copies, so no array changes.
        """
        place = _read_axes(invocation, 0, "an invocation is one to three indices")
        with self._lend(args, named) as (dispatcher, arguments):
            return dispatcher.probe(arguments, _read_groups(groups), place)

    @contextlib.contextmanager
    def _lend(
        self, args: tuple[Any, ...], named: Mapping[str, Any]
    ) -> Iterator[tuple[_native.Dispatcher, tuple[_native.Buffer | bytes, ...]]]:
        if self._is_filter:
            raise InvalidError(
                f"{self._name} is an image filter, not a buffer kernel; run it with a stream's"
                " .zeta(), or as a node of a graph"
            )
        bound = self._bind(args, named)
        device, dispatcher = self._dispatcher()
        try:
            yield dispatcher, self._arguments(bound, device)
        except InvalidError:
            self._idle.append((device, dispatcher))
            raise
        # After Ctrl-C it is dropped, since the cancellation may still be waiting for a run.
        self._idle.append((device, dispatcher))

    def compile(
        self,
        target: str = "ir",
        *,
        isa: str | None = None,
        format: str | None = None,
        size: tuple[int, int] = (0, 0),
        options: str | None = None,
        pass_number: int = 0,
    ) -> Any:
        """Its code, as `weft compile` gives it: bytes for "spirv", and text for other targets.

        `isa` is "sse2", "avx2", "avx512" or "neon", for "llvm". The rest is for an image filter:
        its input's pixel `format` and `size` as (width, height), `options` such as "amount=0.8",
        and one of its passes, from 1.
        """
        code = self._kernel.emit(target, isa, format, *size, options, pass_number, False)
        return code if target == "spirv" else code.decode(errors="replace")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (*self._recipe, self._checked)

    def __repr__(self) -> str:
        if self._is_filter:
            return f"<Kernel {self._name}, an image filter>"
        return f"<Kernel {self._name}{self.__signature__} on {self.device}>"


def _restore(
    source: str, entry: str | None, device: str | None, threads: int | None, checked: bool = False
) -> Kernel:
    return Kernel(source, entry=entry, device=device, threads=threads, checked=checked)
