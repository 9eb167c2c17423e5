"""Running filters on clips that are NumPy arrays, to compare them with models."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest

from tools import run, weft

# The number of planes, the subsampling of the second and third, and the largest code.
LAYOUTS = {
    "gray": (1, 1, 255),
    "gray16le": (1, 1, 65535),
    "grayf32le": (1, 1, 1),
    "yuv420p": (3, 2, 255),
    "yuv420p10le": (3, 2, 1023),
    "yuva420p": (4, 2, 255),
    "yuv444p": (3, 1, 255),
    "yuv444p10le": (3, 1, 1023),
    "gbrp": (3, 1, 255),
    "gbrp10le": (3, 1, 1023),
    "gbrap": (4, 1, 255),
}
TYPES = {1: "<f4", 255: "u1", 1023: "<u2", 65535: "<u2"}


@functools.cache
def _devices():
    return {row["name"]: row for row in json.loads(weft("devices --json").stdout)["devices"]}


def need(device):
    if not _devices()[device]["available"]:
        pytest.skip(_devices()[device]["detail"])


def shapes(layout, height, width):
    count, step, _ = LAYOUTS[layout]
    return [(-(-height // by), -(-width // by)) for by in (1, step, step, 1)[:count]]


def random_clip(layout, frames, height, width, seed=1):
    """A clip is a list of planes, each indexed by frame, row and column, from 0 to 1."""
    random, largest = np.random.default_rng(seed), LAYOUTS[layout][2]
    return [
        random.integers(0, largest + 1, (frames, *shape)) / largest
        for shape in shapes(layout, height, width)
    ]


def write(path, clip, layout):
    """Gives the options that read it."""
    largest = LAYOUTS[layout][2]
    samples = np.hstack([plane.reshape(len(plane), -1) for plane in clip]) * largest
    Path(path).write_bytes((samples if largest == 1 else samples.round()).astype(TYPES[largest]))
    return f"-f rawvideo -pix_fmt {layout} -s {clip[0].shape[2]}x{clip[0].shape[1]} -i {path}"


def parse(data, layout, height, width):
    largest, sizes = LAYOUTS[layout][2], shapes(layout, height, width)
    ends = np.cumsum([rows * columns for rows, columns in sizes])
    samples = np.frombuffer(data, TYPES[largest]).reshape(-1, ends[-1]) / largest
    planes = np.split(samples, ends[:-1], axis=1)
    return [plane.reshape(-1, *size) for plane, size in zip(planes, sizes, strict=True)]


def filtered(chain, clip, layout, options="", size=None):
    """`size` is the result's rows and columns, if they are not the clip's."""
    data = run(f'{options} {write("clip.raw", clip, layout)} -vf "{chain}" -f rawvideo -').stdout
    return parse(data, layout, *(size or clip[0].shape[1:]))


def assert_near(got, want, layout, codes=1):
    """Within `codes` of the model, once that is clamped and rounded."""
    largest = LAYOUTS[layout][2]
    for ours, model in zip(got, want, strict=True):
        assert ours.shape == model.shape
        assert (
            np.abs((ours * largest).round() - (model.clip(0, 1) * largest).round()).max() <= codes
        )


def shifted(plane, dx, dy):
    """`plane[p + [dx, dy]]`, whose edge repeats."""
    rows, columns = np.indices(plane.shape[-2:])
    return at(plane, columns + dx, rows + dy)


def at(plane, x, y):
    return plane[..., y.clip(0, plane.shape[-2] - 1), x.clip(0, plane.shape[-1] - 1)]


def sampled(plane, x, y):
    left, top = np.floor(x).astype(int), np.floor(y).astype(int)
    rows = [mix(at(plane, left, top + k), at(plane, left + 1, top + k), x - left) for k in (0, 1)]
    return mix(*rows, y - top)


def box(plane, across, down):
    plane = np.mean([shifted(plane, dx, 0) for dx in range(-across, across + 1)], axis=0)
    return np.mean([shifted(plane, 0, dy) for dy in range(-down, down + 1)], axis=0)


def mix(a, b, t):
    return a + (b - a) * t


def noise(x, y, seed, z=0):
    """Zeta's `noise`, as its reference defines it."""

    def scramble(v, key):
        v = (v ^ v >> 17) * np.uint32(0xED5AD4BB) ^ key
        v = (v ^ v >> 11) * np.uint32(0xAC4C1B51)
        v = (v ^ v >> 15) * np.uint32(0x31848BAB)
        return v ^ v >> 14

    x, y, z, seed = (np.atleast_1d(v).astype(np.int64).astype(np.uint32) for v in (x, y, z, seed))
    sheet = scramble(seed + np.uint32(0x9E3779B9), z)
    row = scramble(y + sheet, seed)
    return (scramble(x + row, scramble(row, sheet)) >> 8) / 2**24
