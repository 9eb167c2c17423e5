"""Frames as PNG files, for a notebook to show."""

import struct
import zlib
from collections.abc import Sequence

import numpy as np

from frameweft._arrays import Array
from frameweft._errors import Error
from frameweft._frames import Frame
from frameweft._graph import Graph

_LONGEST_SIDE = 1280
_SHEET_COLUMNS, _MOST_TILES, _GAP = 4, 16, 4

# H.273's code points.
_HDR_TRANSFERS = (16, 18)
_WIDE_PRIMARIES = {9: "bt2020", 11: "smpte431", 12: "smpte432"}
_LINEAR = 8


def _convert(frame: Frame, filters: Sequence[str]) -> Array:
    with Graph(threads=1) as graph:
        graph.add_input("s0")
        for i, text in enumerate(filters):
            name, _, options = text.partition("=")
            graph.add_node(name, f"s{i}", f"s{i + 1}", options=options)
        results = graph.add_poller(f"s{len(filters)}")
        graph.send("s0", frame, 0)
    return np.asarray(results.get())


def _to_screen_colours(frame: Frame) -> list[str]:
    tags = frame._tags
    if tags.transfer in _HDR_TRANSFERS:
        return ["tosdr"]
    if tags.primaries in _WIDE_PRIMARIES or tags.transfer == _LINEAR:
        source = "" if tags.transfer else ":tin=bt709"
        source += "" if tags.primaries else ":pin=bt709"
        return ["format=gbrpf32le", f"zscale=p=bt709:t=bt709{source}"]
    return []


def show(frame: Frame, longest_side: int = _LONGEST_SIDE) -> Array:
    """RGBA for an ordinary screen, with square pixels."""
    width, height = float(frame.width * (frame.aspect or 1)), frame.height
    shrink = min(1.0, longest_side / max(width, height))
    size = max(1, round(width * shrink)), max(1, round(height * shrink))
    resize = [] if size == (frame.width, frame.height) else [f"scale={size[0]}:{size[1]}"]
    if colours := _to_screen_colours(frame):
        try:
            return _convert(frame, [*resize, *colours, "format=rgba"])
        except Error:  # Not every FFmpeg has zscale, and a dull picture is better than none.
            pass
    return _convert(frame, [*resize, "format=rgba"])


def sheet(frames: Sequence[Frame]) -> Array:
    """Small pictures of the frames, in rows. Of many, it takes some at even steps."""
    frames = frames[:: -(-len(frames) // _MOST_TILES)]
    columns = min(len(frames), _SHEET_COLUMNS)
    tiles = [show(frame, _LONGEST_SIDE // max(columns, 2)) for frame in frames]
    height, width = (max(tile.shape[axis] for tile in tiles) + _GAP for axis in (0, 1))
    rows = -(-len(tiles) // columns)
    picture = np.zeros((rows * height - _GAP, columns * width - _GAP, 4), np.uint8)
    for i, tile in enumerate(tiles):
        y, x = i // columns * height, i % columns * width
        picture[y : y + tile.shape[0], x : x + tile.shape[1]] = tile
    return picture


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(rgba: Array) -> bytes:
    is_opaque = rgba[..., 3].min() == 255
    pixels = rgba[..., :3] if is_opaque else rgba
    height, width = pixels.shape[:2]
    # Each row starts with its filter. The second codes a row's difference from the one above.
    rows = np.diff(pixels.reshape(height, -1), axis=0, prepend=np.uint8(0))
    data = np.insert(rows, 0, 2, axis=1).tobytes()
    header = struct.pack(">IIBBBBB", width, height, 8, 2 if is_opaque else 6, 0, 0, 0)
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(data, 3)), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(_chunk(*chunk) for chunk in chunks)
