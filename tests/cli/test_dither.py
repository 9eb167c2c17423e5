"""Ordered dither: Bayer's pattern, without bias, only on request and only where the depth drops."""

from pathlib import Path

import light
import numpy as np
import pytest
from arrays import need, parse, random_clip, write

from tools import run, shape


def bayer(side):
    if side == 1:
        return np.zeros((1, 1))
    quarter = 4 * bayer(side // 2)
    return np.block([[quarter, quarter + 2], [quarter + 3, quarter + 1]])


def to_8_bits(clip, given, wanted, options):
    data = run(f"{write('in.raw', clip, given)} {options} -pix_fmt {wanted} -f rawvideo -").stdout
    return [(255 * plane).round() for plane in parse(data, wanted, *clip[0].shape[1:])]


@pytest.mark.parametrize(
    "options",
    [
        "-sws_dither bayer",
        "-sws_dither bayer -vf format=yuv420p",
        "-sws_dither bayer -vf format=yuv420p,showinfo -v error",
        "-sws_dither bayer -vf showinfo -v error",
        "-vf scale=sws_dither=bayer",
        "-vf scale=sws_dither=bayer,format=yuv420p",
        "-vf tosdr=dither=1",
        "-sws_dither bayer --device interpreter",
        "-sws_dither bayer --device vulkan",
    ],
)
def test_each_plane_gets_bayers_pattern(options):
    if "vulkan" in options:
        need("vulkan")
    clip = random_clip("yuv420p10le", 2, 38, 70)
    for got, plane in zip(to_8_bits(clip, "yuv420p10le", "yuv420p", options), clip, strict=True):
        rows, columns = np.indices(plane.shape[1:]) % 16
        want = np.floor((1023 * plane).round() / 4 + (bayer(16)[rows, columns] + 0.5) / 256)
        assert np.array_equal(got, want.clip(0, 255))


@pytest.mark.thorough
@pytest.mark.parametrize("given", ["gray16le", "grayf32le"])
def test_flat_areas_keep_their_means(given):
    levels = np.r_[0, 1, 100 / 255, np.random.default_rng(1).integers(0, 65536, 61) / 65535]
    clip = [np.tile(levels.repeat(16), (1, 16, 1))]
    (got,) = to_8_bits(clip, given, "gray", "-sws_dither bayer")
    tiles = got.reshape(16, -1, 16)
    errors = tiles.mean(axis=(0, 2)) - 255 * levels
    assert np.abs(errors).max() < 0.01
    assert abs(errors.mean()) < 0.002
    assert np.all(tiles[:, :3] == np.array([0, 255, 100])[:, None])


@pytest.mark.thorough
def test_tosdr_keeps_the_mean_of_each_grey():
    codes = np.arange(64, 800, 8)
    clip = [np.tile(codes.repeat(16), (1, 16, 1)) / 1023]
    clip += [np.full_like(clip[0], 512 / 1023)] * 2
    y, u, v = to_8_bits(clip, "yuv444p10le", "yuv444p", "-vf tosdr=from=pq:dither=1")
    nits = light.pq_eotf((codes - 64) / 876)[:, None].repeat(3, axis=1)
    want = light.to_yuv(light.to_sdr(nits), light.BT709, 8)[:, 0]
    assert np.abs(y.reshape(16, -1, 16).mean(axis=(0, 2)) - want).max() < 0.08
    assert np.all(y[0, :, :16] == 16)
    assert abs(u.mean() - 128) < 0.01
    assert abs(v.mean() - 128) < 0.01


@pytest.mark.thorough
def test_it_acts_only_on_request_and_where_depth_drops():
    deep = random_clip("yuv420p10le", 1, 16, 16)
    for options in ("", "-sws_dither none", "-vf scale=sws_dither=auto"):
        got = to_8_bits(deep, "yuv420p10le", "yuv420p", options)[0]
        assert np.abs(got - (1023 * deep[0] / 4).clip(0, 255)).max() < 0.51
    for layout in ("yuv420p", "yuv420p10le"):
        job = f"{write('in.raw', deep, layout)} -vf scale=24:24 -f rawvideo"
        assert run(f"{job} -sws_dither bayer -").stdout == run(f"{job} -").stdout


def test_alpha_is_only_rounded():
    Path("in.raw").write_bytes(np.full(4 * 256, 32768, "<u2").tobytes())
    source = "-f rawvideo -pix_fmt gbrap16le -s 16x16 -i in.raw"
    data = run(f"{source} -sws_dither bayer -pix_fmt gbrap -f rawvideo -").stdout
    assert set(data[:768]) == {127, 128}
    assert len(set(data[768:])) == 1


def test_other_kinds():
    for kind in ("ed", "default", "1+2"):
        job = f"-i in.y4m -vf scale=sws_dither={kind} -f null -"
        assert shape(job) == [("libavfilter", ["scale"])]
    assert "takes bayer, auto or none" in run("-i in.y4m -sws_dither ed -f null -", 2).stderr
