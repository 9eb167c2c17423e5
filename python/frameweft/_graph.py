"""Graphs of nodes: building one, feeding it values, and taking its results."""

import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import TracebackType
from typing import Any, Self

from frameweft import _drawing, _functions, _lifetime, _native, _process, _values
from frameweft._errors import CancelledError, Error, InvalidError
from frameweft._functions import Definition
from frameweft._nodes import NodeType
from frameweft._recipes import live_values

_Path = str | os.PathLike[str]
_Source = _Path | Mapping[str, Any]
_Ports = str | Iterable[str] | Mapping[str, str]


def _read_source(source: _Source) -> tuple[_Path | None, str | None]:
    """Its path or its text. No graph's text is one line without a quote or a brace."""
    if isinstance(source, Mapping):
        return None, _values.to_json(source, "the graph")
    if not isinstance(source, str | os.PathLike):
        raise InvalidError(f"a graph is text, a path or a dict, not {type(source).__name__}")
    if not isinstance(source, str) or os.path.isfile(source):
        return source, None
    if any(mark in source for mark in "\n{\"'"):
        return None, source
    return source or None, None


def _join_ports(ports: _Ports) -> str:
    if isinstance(ports, Mapping):
        return " ".join(f"{tag}:{name}" if tag else name for tag, name in ports.items())
    return ports if isinstance(ports, str) else " ".join(ports)


def _several(paths: _Path | Iterable[_Path]) -> Iterable[_Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


class Graph:
    """A graph of nodes that are joined by streams.

    It starts at the first call that sends, polls or waits, so add pollers, callbacks and side
    packets before that. Leaving a `with` block closes its inputs and waits for it, or after an
    exception cancels it. One that is dropped, or still runs at exit, is cancelled. Its files appear
    only if the whole run succeeds.

    Timestamps are whole microseconds, and timeouts are seconds. Several threads may use one graph.
    """

    def __init__(
        self,
        source: _Source = "",
        /,
        *,
        nodes: Iterable[Definition] | Mapping[str, Definition] = (),
        side_packets: Mapping[str, Any] | None = None,
        subgraphs: Iterable[_Source] = (),
        modules: _Path | Iterable[_Path] = (),
        module_path: _Path | Iterable[_Path] = (),
        device: str | None = None,
        threads: int | None = None,
        memory: int | None = None,
        trace: bool = False,
        replay_seed: int | None = None,
    ) -> None:
        """Reads MediaPipe's text or BMF's JSON, as text, a path or a dict. The default is empty.

        `nodes` are types that only this graph has, beside those of `node`. `subgraphs` are graphs
        that it may use as types, `modules` are shared libraries that hold types, and `module_path`
        has folders to look for both in. `device` runs its filters. `memory` is the most bytes that
        its queues may hold. With `replay_seed`, one thread takes the steps in a repeatable order.
        """
        for name, count in ("threads", threads), ("memory", memory):
            if count is not None and count < 1:
                raise InvalidError(f"{name} is {count}; it must be at least 1")
        self._registry = _native.Registry()
        self._definitions: dict[str, Definition] = {}
        self._add_types(nodes)
        for folder in _several(module_path):
            self._registry.add_folder(folder)
        for module in _several(modules):
            self._registry.load(module)
        for subgraph in subgraphs:
            self._registry.add_subgraph(*_read_source(subgraph))
        path, text = _read_source(source)
        self._native = _lifetime.Graph(
            path=path,
            text=text,
            registry=self._registry,
            device=device,
            shared_device=_process.shared_device(device),
            threads=min(threads or 0, 2**32 - 1),
            memory=memory or 0,
            replay_seed=replay_seed or 0,
            trace=trace,
        )
        self._has_trace = trace
        self._has_started = self._is_cancelled = False
        self._feeds: dict[str, tuple[str | None, _values.Clock]] = {}
        self._sides = dict(side_packets or {})

    def _add_type(self, name: str, definition: Definition) -> None:
        kind = _functions.as_class(definition)
        self._registry.add(name, kind.__doc__ or "", NodeType(kind))
        self._definitions[name] = definition

    def _add_types(self, nodes: Iterable[Definition] | Mapping[str, Definition] = ()) -> None:
        if isinstance(nodes, Mapping):
            for name, definition in nodes.items():
                self._add_type(name, definition)
        else:
            for definition in nodes:
                self._add_type(_functions.name_of(definition), definition)
        for name, kind in list(_functions.registered.items()):
            if name not in self._definitions:
                self._add_type(name, kind)

    def _type_of(self, definition: Definition) -> str:
        for name, known in self._definitions.items():
            if definition in (known, getattr(known, "function", None)):
                return name
        base = _functions.name_of(definition)
        names = itertools.chain([base], (f"{base}{n}" for n in itertools.count(2)))
        name = next(name for name in names if name not in self._definitions)
        self._add_type(name, definition)
        return name

    # Building

    def add_input(self, stream: str, *, type: type | str | None = None) -> None:
        """Declares a stream that the program feeds. By default its readers decide its type."""
        self._native.add_input(stream, _values.type_name(type))

    def add_node(
        self,
        type: Definition | _Path,
        inputs: _Ports = (),
        outputs: _Ports = (),
        *,
        name: str | None = None,
        options: Mapping[str, Any] | str | None = None,
        side_inputs: _Ports = (),
        side_outputs: _Ports = (),
        back_edges: str | Iterable[str] = (),
    ) -> None:
        """Adds a node. In a running graph it starts at once, with its inputs' next packets.

        `type` is a function, a subclass of `Node`, a Zeta file, or the name of a filter or another
        type. Ports are "name" or "TAG:name", a list of those, or a dict from tags to names.
        A filter also takes FFmpeg's text, such as "1280:-2", as its `options`. `back_edges` are the
        inputs that close a cycle.
        """
        self._add_types()
        if isinstance(options, Mapping):
            options = _values.to_json(dict(options), "the options")
        self._native.add_node(
            os.fspath(type) if isinstance(type, str | os.PathLike) else self._type_of(type),
            name=name,
            inputs=_join_ports(inputs),
            outputs=_join_ports(outputs),
            side_inputs=_join_ports(side_inputs),
            side_outputs=_join_ports(side_outputs),
            back_edges=_join_ports(back_edges),
            options=options,
        )

    def add_poller(self, stream: str) -> "Poller":
        """Before the start: watches any stream. A poller that is full holds its stream back."""
        return Poller(self, self._native.add_poller(stream), stream)

    def add_callback(self, stream: str, function: Callable[[Any, int], object]) -> None:
        """Before the start: has `function(value, timestamp)` called for each packet of a stream.

        It runs on the graph's threads, one call at a time. Its exception ends the run.
        """

        def call(packet: _native.Packet) -> None:
            function(_values.unpack(packet), packet.time)  # type: ignore[arg-type]

        if not callable(function):
            raise InvalidError(f"a callback is a function, not {type(function).__name__}")
        self._native.add_callback(stream, call)

    def set_side_packet(self, name: str, value: Any) -> None:
        """Before the start: gives a value that holds for the whole run."""
        if self._native.running:
            raise InvalidError(f"the side packet '{name}' cannot be set while the graph runs")
        self._sides[name] = value

    def set_header(self, stream: str, value: Any) -> None:
        """Before the start: describes an input to its readers."""
        self._native.set_header(stream, _values.pack(value))

    def _port_types(self, key: str) -> dict[str, str | None]:
        return {port["stream"]: port["type"] for port in self.describe()[key]}

    def _give_sides(self) -> None:
        if not self._sides or self._native.running:
            return
        try:
            types = self._port_types("side_inputs")
        except Error:  # The check that follows gives these faults, with the others.
            types = {}
        for name, value in self._sides.items():
            self._native.set_side_packet(name, _values.pack(value, types.get(name)))

    def check(self) -> None:
        """Raises every fault of the graph at once, as the start would. It writes no file."""
        self._give_sides()
        self._native.check()

    # Running

    def start(self) -> None:
        """Checks the graph, opens its nodes and leaves it running. It can start another run."""
        if self._has_started and not self._native.running:
            self._is_cancelled, self._feeds = False, {}
        self._give_sides()
        self._native.start()
        self._has_started = True

    def _run(self) -> _lifetime.Graph:
        if not self._has_started:
            try:
                self.start()
            except InvalidError:
                if not self._native.running:  # Otherwise another thread was first.
                    raise
        return self._native

    def send(
        self, stream: str, value: Any, timestamp: int | None = None, *, timeout: float | None = None
    ) -> None:
        """Adds a value to an input, and waits while the graph is full.

        Timestamps must rise. The default is the time of a `Frame` or of `Samples`; else it is 0,
        and then follows the last: by its duration for media, and by 1 for the rest. An array is not
        copied, and must not change afterwards. A value that is refused does not end the run.
        """
        native = self._run()
        if stream not in self._feeds:
            types = self._port_types("inputs")
            for name, kind in types.items():
                self._feeds.setdefault(name, (kind, _values.Clock()))
        wanted, clock = self._feeds.get(stream) or (None, _values.Clock())
        packet = _values.pack(value, wanted)
        if timestamp is None:
            timestamp = clock.next(value)
        elif isinstance(timestamp, float):
            raise InvalidError(f"a timestamp is a whole number of microseconds, not {timestamp}")
        if timeout is not None:
            native.wait_room(stream, timeout)
        native.send(stream, packet, timestamp)
        clock.note(packet, timestamp)

    def advance_input(self, stream: str, bound: int) -> None:
        """Promises nothing before the timestamp `bound` on an input, so that no node waits."""
        self._run().advance_input(stream, bound)

    def close_input(self, stream: str | None = None) -> None:
        """Ends an input, or by default all of them."""
        self._run().close_input(stream)

    def wait_idle(self, *, timeout: float | None = None) -> None:
        """Waits until no node can do anything more with what has been sent."""
        self._run().wait_idle(timeout)

    def wait_done(self, *, timeout: float | None = None) -> None:
        """Waits until every node has closed, which needs every input to be closed.

        If it returns, each file is complete and under its name. Pollers keep what they hold.
        """
        self._run().wait_done(timeout)

    def close(self) -> None:
        """Closes the inputs and waits until the graph is done, as leaving a `with` block does."""
        try:
            native = self._run()
            try:
                if native.running:
                    native.close_input()
            except Exception:  # Waiting gives the same failure, once every node has closed.
                native.cancel()
            native.wait_done(None)
        except BaseException as failure:
            self._native.abandon()
            if not (self._is_cancelled and isinstance(failure, CancelledError)):
                raise

    def stop(self) -> None:
        """Closes the inputs and ends every source. What is under way still completes the files."""
        self._run().stop()

    def cancel(self) -> None:
        """Ends the run, from any thread. Calls that wait raise `CancelledError`, except `close`."""
        self._is_cancelled = True
        self._native.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        failure: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is None:
            self.close()
        else:
            self._native.abandon()

    # Changing a running graph

    def remove_node(self, name: str) -> None:
        """Closes a node, which ends its outputs."""
        self._run().remove_node(name)

    def reset_node(self, name: str, options: Mapping[str, Any]) -> None:
        """Lays `options` over a node's, between two of its calls. A refusal changes nothing."""
        self._run().reset_node(name, _values.to_json(dict(options), "the options"))

    def set(
        self,
        node: str | None = None,
        options: Mapping[str, Any] | None = None,
        /,
        *,
        at: float | None = None,
        **more: Any,
    ) -> None:
        """Changes `#[live]` options of a Zeta filter's node, as `Job.set` does."""
        self._run().change(node, live_values({**(options or {}), **more}), at)

    def update(self, change: str | Mapping[str, Any]) -> None:
        """Adds all the nodes and inputs of MediaPipe's text, or none; or applies BMF's update."""
        self._add_types()
        text = change if isinstance(change, str) else _values.to_json(change, "the update")
        self._run().update(text)

    # Looking

    def side_packet(self, name: str) -> Any:
        """The value of a side packet that the program has set, or that a node has made so far."""
        if name in self._sides:
            return self._sides[name]
        return _values.unpack(self._native.side_packet(name))

    def counter(self, name: str) -> int:
        """The counter "NODE-name", or 0 if there is none."""
        return self._native.counter(name)

    def describe(self) -> dict[str, Any]:
        """The graph's inputs and outputs, and its nodes with their ports and types."""
        description: dict[str, Any] = json.loads(self._native.describe())
        return description

    def explain(self) -> str:
        """Which filters are fused, in what passes, and on which device.

        Filters that Python feeds get their passes with their first frames, so ask again then.
        """
        self._give_sides()
        return self._native.explain(False)

    def draw(self) -> str:
        """The graph in Graphviz's language."""
        return self._native.draw()

    def report(self) -> dict[str, Any]:
        """The run so far: its status, warnings and counters, and each node's time and queues."""
        report: dict[str, Any] = json.loads(self._native.report())
        return report

    def trace(self) -> str:
        """The run so far, as text that Perfetto opens. It needs `trace=True`."""
        if not self._has_trace:
            raise InvalidError("no trace was recorded\nhint: make the graph with trace=True")
        return self._native.trace()

    def __repr__(self) -> str:
        state = "running" if self._native.running else "done" if self._has_started else "new"
        return f"<Graph, {state}>"

    def _repr_svg_(self) -> str:
        return _drawing.run_dot(self.draw()) or _drawing.lay_out(self.describe())


class Poller:
    """The values of one stream. Iterating waits for each, and stops when the stream ends."""

    timestamp: int | None
    """That of the last value that it gave."""

    def __init__(self, graph: Graph, native: _native.Poller, stream: str) -> None:
        """Use `Graph.add_poller`."""
        self._graph, self._native, self._stream = graph, native, stream
        self.timestamp = None

    def _take(self, timeout: float | None) -> _native.Packet | None:
        try:
            self._graph._run()
            packet = self._native.next(timeout)
        except StopIteration as failure:  # It would pass for the end of the stream.
            raise RuntimeError("a node raised StopIteration") from failure
        if packet:
            self.timestamp = packet.time
        return packet

    def get(self, *, timeout: float | None = None) -> Any:
        """The next value. It raises `TimedOutError` if the time passes, and EOFError at the end."""
        if packet := self._take(timeout):
            return _values.unpack(packet)
        raise EOFError(f"the stream '{self._stream}' has ended")

    def items(self) -> Iterator[tuple[int | None, Any]]:
        """Iterates over pairs of a timestamp and a value."""
        while packet := self._take(None):
            yield packet.time, _values.unpack(packet)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if packet := self._take(None):
            return _values.unpack(packet)
        raise StopIteration

    def __repr__(self) -> str:
        return f"<Poller on '{self._stream}'>"
