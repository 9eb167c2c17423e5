"""Zeta's `noise`: every device gives the documented hash, and that hash is good."""

from pathlib import Path

import numpy as np
import pytest
from arrays import filtered, need, noise

from tools import weft

SIDE = 512
ROWS, COLUMNS = np.indices((SIDE, SIDE))


def test_the_values_never_change():
    x, y, seed, z, want = np.transpose(
        [
            (0, 0, 0, 0, 8969125),
            (1, 0, 0, 0, 13326189),
            (0, 1, 0, 0, 880067),
            (0, 0, 1, 0, 10085404),
            (1919, 1079, 42, 0, 11961153),
            (-1, -1, -1, 0, 3495830),
            (1, 2, 4, 3, 4219290),
        ]
    )
    assert np.array_equal(noise(x, y, seed, z) * 2**24, want)


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_filters_give_the_hash(device):
    need(device)
    Path("f.zeta").write_text(
        "pub fn f(s: Plane) -> Plane { image(s.size, |p| noise(p - [9, 3], s.index - 1)) }"
    )
    (got,) = filtered("zeta=f.zeta", [np.zeros((3, 11, 70))], "grayf32le", f"--device {device}")
    index, y, x = np.indices(got.shape)
    assert np.array_equal(got, noise(x - 9, y - 3, index - 1))


def test_buffer_kernels_give_the_hash():
    Path("k.zeta").write_text("""
        #[workgroup(4, 3, 2)]
        pub fn k(mut out: Vec<[f32; 2]>, seed: u32) {
            let p = global_id();
            out[p.x + 4 * p.y + 12 * p.z] = [noise(p, seed), noise(p.x as u8, 0xDEADBEEF)];
        }""")
    z, y, x = (axis.ravel() for axis in np.indices((2, 3, 4)))
    want = np.stack([noise(x, y, 4_000_000_000, z), noise(x, 0, 0xDEADBEEF)], axis=1)
    for device in ("interpreter", "cpu", "vulkan"):
        need(device)
        weft(f"dispatch k.zeta --device {device} --groups 1 out=out.bin:24 seed=4000000000")
        assert np.array_equal(np.fromfile("out.bin", "<f4").reshape(-1, 2), want)


def assert_even(cells, count):
    """Pearson's test, at five standard deviations: neither lumpy nor too regular."""
    expected = cells.size / count
    score = ((np.bincount(cells.ravel(), minlength=count) - expected) ** 2).sum() / expected
    assert abs(score - (count - 1)) < 5 * (2 * (count - 1)) ** 0.5


def test_it_is_uniform_along_each_argument():
    count = np.arange(SIDE * SIDE)
    for values in (
        noise(COLUMNS, ROWS, 0),
        noise(0, count, 1),
        noise(0, 0, count),
        noise(0, 0, 0, count),
        noise(count << 14, 0, 0),
    ):
        bits = (values * 2**24).astype(int)
        assert_even(bits >> 12, 4096)
        assert_even(bits & 4095, 4096)


def test_neighbours_and_seeds_are_independent():
    here = (noise(COLUMNS, ROWS, 7) * 32).astype(int)
    steps = [(1, 0, 0), (0, 1, 0), (1, 1, 0), (-1, 1, 0), (256, 0, 0), (0, 0, 1), (0, 0, 1 << 31)]
    for dx, dy, seed in [*steps, (-1, 0, 1), (0, -1, 1)]:
        there = (noise(COLUMNS + dx, ROWS + dy, 7 + seed) * 32).astype(int)
        assert_even(32 * here + there, 1024)
    assert_even((32 * here + here.T)[ROWS < COLUMNS], 1024)


def test_no_row_repeats_a_part_of_another():
    y, x = np.indices((1080, 1920))
    bits = (noise(x, y, np.arange(2)[:, None, None]) * 2**24).astype(np.uint64)
    runs = np.sort(bits[..., :-2] << 40 ^ bits[..., 1:-1] << 20 ^ bits[..., 2:], axis=None)
    assert np.diff(runs).all()
