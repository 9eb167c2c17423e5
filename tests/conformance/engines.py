"""One way to run a graph, over libweft and over the real MediaPipe."""

import ctypes as c
import importlib
import importlib.util
import os
import sys
import types
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(os.environ.get("WEFT", ROOT / "build" / "weft")).resolve().with_name("libweft.so")


class GraphError(Exception):
    """The engine refused the graph, or the run failed."""


def load_mediapipe():
    """Its compiled bindings, or None. The package's own __init__ needs OpenCV and more."""
    spec = importlib.util.find_spec("mediapipe")
    if not spec:
        return None
    folder = Path(spec.submodule_search_locations[0])
    for name, path in [("mediapipe", folder), ("mediapipe.python", folder / "python")]:
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [str(path)]
    return importlib.import_module("mediapipe.python._framework_bindings")


MEDIAPIPE = load_mediapipe()


def _translated(call, *args, **keywords):
    try:
        return call(*args, **keywords)
    except (RuntimeError, ValueError) as error:
        raise GraphError(str(error)) from error


class MediaPipe:
    def __init__(self, text):
        self.graph = _translated(MEDIAPIPE.calculator_graph.CalculatorGraph, graph_config=text)

    @staticmethod
    def _packet(value):
        kind = {bool: "bool", int: "int", str: "string"}[type(value)]
        return getattr(MEDIAPIPE._packet_creator, f"create_{kind}")(value)

    @staticmethod
    def _value(packet):
        for kind in ["int", "bool", "bytes", "float", "uint"]:
            try:
                return getattr(MEDIAPIPE._packet_getter, f"get_{kind}")(packet)
            except ValueError:
                continue
        raise TypeError(packet)

    def watch(self, stream, seen):
        def note(_, packet):
            seen.append((packet.timestamp.value, self._value(packet)))

        _translated(self.graph.observe_output_stream, stream, note)

    def start(self, sides):
        _translated(self.graph.start_run, {name: self._packet(v) for name, v in sides.items()})

    def send(self, stream, time, value):
        stamp = MEDIAPIPE.timestamp.Timestamp
        special = [stamp.PRESTREAM, stamp.MIN, stamp.MAX, stamp.POSTSTREAM]
        time = {each.value: each for each in special}.get(time, time)
        _translated(self.graph.add_packet_to_input_stream, stream, self._packet(value).at(time))

    def close(self, stream):
        _translated(self.graph.close_input_stream, stream)

    def wait_idle(self):
        _translated(self.graph.wait_until_idle)

    def finish(self):
        _translated(self.graph.close_all_packet_sources)
        _translated(self.graph.wait_until_done)

    def side_packet(self, name):
        return self._value(_translated(self.graph.get_output_side_packet, name))

    def destroy(self):
        del self.graph


class _Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 8188))


class _GraphDesc(c.Structure):
    _fields_ = (("struct_size", c.c_size_t), ("path", c.c_char_p), ("text", c.c_char_p))


_CALLBACK = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
_CONTENTS = {"bool": c.c_int, "int": c.c_int64, "float": c.c_double, "text": c.c_char_p}
_FOREVER = c.c_int64(-1)


class Weft:
    def __init__(self, text):
        self.library = c.CDLL(str(LIBRARY))
        self.library.weft_packet_type.restype = c.c_char_p
        self.library.weft_packet_time.restype = c.c_int64
        self.graph = c.c_void_p()
        self.callbacks = []
        desc = _GraphDesc(c.sizeof(_GraphDesc), None, text.encode())
        self._call("graph_create", c.byref(desc), c.byref(self.graph))

    def _call(self, name, *args):
        error = _Error()
        if getattr(self.library, f"weft_{name}")(*args, c.byref(error)):
            raise GraphError(error.message.decode(errors="replace"))

    def _packet(self, value):
        kind = {bool: "bool", int: "int", str: "text"}[type(value)]
        make = getattr(self.library, f"weft_packet_{kind}")
        make.restype = c.c_void_p
        return c.c_void_p(make(_CONTENTS[kind](value.encode() if kind == "text" else value)))

    def _value(self, packet):
        kind = self.library.weft_packet_type(packet).decode()
        content = _CONTENTS[kind]()
        self._call(f"packet_get_{kind}", packet, c.byref(content))
        return bool(content.value) if kind == "bool" else content.value

    def watch(self, stream, seen):
        def note(_user, address, _error):
            packet = c.c_void_p(address)
            seen.append((self.library.weft_packet_time(packet), self._value(packet)))
            return 0

        self.callbacks.append(_CALLBACK(note))
        self._call("graph_add_callback", self.graph, stream.encode(), self.callbacks[-1], None)

    def start(self, sides):
        for name, value in sides.items():
            self._call("graph_set_side_packet", self.graph, name.encode(), self._packet(value))
        self._call("graph_start", self.graph)

    def send(self, stream, time, value):
        self._call("graph_send", self.graph, stream.encode(), self._packet(value), c.c_int64(time))

    def close(self, stream):
        self._call("graph_close_input", self.graph, stream.encode())

    def wait_idle(self):
        self._call("graph_wait_idle", self.graph, _FOREVER)

    def finish(self):
        self._call("graph_close_input", self.graph, None)
        self._call("graph_wait_done", self.graph, c.c_int64(10_000_000))

    def side_packet(self, name):
        packet = c.c_void_p()
        self._call("graph_side_packet", self.graph, name.encode(), c.byref(packet))
        value = self._value(packet)
        self.library.weft_packet_unref(packet)
        return value

    def destroy(self):
        self.library.weft_graph_destroy(self.graph)


def transcript(engine, text, *, watched=(), events=(), sides=None, read=()):
    """What comes out after each event: (stream, time, value) to send, or (stream,) to close."""
    graph = engine(text)
    seen = {stream: [] for stream in watched}
    lines = []

    def note(event):
        lines.append((event, {stream: got[:] for stream, got in seen.items() if got}))
        for got in seen.values():
            got.clear()

    try:
        for stream, got in seen.items():
            graph.watch(stream, got)
        graph.start(sides or {})
        graph.wait_idle()
        for event in events:
            (graph.send if len(event) > 1 else graph.close)(*event)
            graph.wait_idle()
            note(event)
        graph.finish()
        note("done")
        return lines + [(name, repr(graph.side_packet(name))) for name in read]
    finally:
        graph.destroy()
