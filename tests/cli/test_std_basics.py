"""scale, crop and the flips against FFmpeg's."""

import pytest

from versus import EXACT, Tolerance, assert_agrees


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p10le", "rgb24"])
def test_moves_are_exact(pixels):
    assert_agrees("crop=100:50:6:4,hflip,vflip", EXACT, pixels)


@pytest.mark.parametrize("flags", ["bilinear", "bicubic", "lanczos"])
def test_scale(flags):
    assert_agrees(f"scale=96:54:flags={flags}", Tolerance(2, 50), size="128x72")
