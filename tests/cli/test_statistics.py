"""Zeta's statistics on the command line, against NumPy models."""

from pathlib import Path

import numpy as np
import pytest
from arrays import assert_near, filtered, mix, need, random_clip, write

from tools import explain, run

SOURCES = {
    "stretch": """
pub fn stretch(src: Image<Yuv>) -> Image<Yuv> {
    let (low, high) = (src.y.minimum(), src.y.maximum());
    src.with_y(src.y.map(|v| mix(src.y.black, src.y.white, (v - low) / (high - low).max(0.001))))
}""",
    "otsu": """
fn threshold(counts) {
    let (mut all, mut moment) = (0.0, 0.0);
    for i in 0..256 {
        all += counts[i] as f32;
        moment += i as f32 * counts[i] as f32;
    }
    let (mut below, mut part, mut best, mut found) = (0.0, 0.0, 0.0, 0);
    for i in 0..256 {
        below += counts[i] as f32;
        part += i as f32 * counts[i] as f32;
        if below == 0.0 { continue; }
        if below == all { break; }
        let gap = part / below - (moment - part) / (all - below);
        let between = below * (all - below) * gap * gap;
        if between > best { best = between; found = i; }
    }
    (found + 0.5) / 255.0
}
pub fn otsu(src: Plane) -> Plane {
    let level = threshold(src.histogram(256));
    src.map(|v| (v > level) as f32)
}""",
    "balance": """
pub fn balance(src: Image<Rgb>) -> Image<Rgb> {
    let mean = src.mean();
    if src.g.maximum() < 0.5 { src } else { src.map(|c| c.rgb * mean.g / mean.rgb) }
}""",
}
DEVICES = ["interpreter", "cpu", "vulkan"]


@pytest.fixture(autouse=True)
def _sources(_work):
    for name, text in SOURCES.items():
        Path(f"{name}.zeta").write_text(text)


def squeezed(layout, largest):
    """Its frames span a half of the range, three codes, and one."""
    clip = random_clip(layout, 3, 37, 70)
    spans = np.array([largest // 2, 2, 0])[:, None, None]
    clip[0] = ((clip[0] * spans).round() + largest // 3) / largest
    return clip


def stretched(luma, largest):
    low, high = (end(luma, axis=(1, 2), keepdims=True) for end in (np.min, np.max))
    step = (largest + 1) / 256 / largest
    return mix(16 * step, 235 * step, (luma - low) / np.maximum(high - low, 0.001))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("layout", "largest"), [("yuv420p", 255), ("yuv420p10le", 1023)])
def test_levels_are_stretched_for_each_frame(device, layout, largest):
    need(device)
    clip = squeezed(layout, largest)
    got = filtered("zeta=stretch.zeta", clip, layout, f"--device {device}")
    assert_near(got, [stretched(clip[0], largest), *clip[1:]], layout)


def test_a_small_span_does_not_magnify_the_error_of_an_earlier_filter():
    clip = squeezed("yuv420p", 255)
    Path("dim.zeta").write_text("pub fn dim(s: Plane) -> Plane { s.box_x(1).map(|v| 0.7 * v) }")
    got = filtered("crop=64:30:4:2,zeta=dim.zeta,zeta=stretch.zeta", clip, "yuv420p", size=(30, 64))
    luma = np.pad(clip[0][:, 2:32, 4:68], ((0, 0), (0, 0), (1, 1)), mode="edge")
    soft = 0.7 * (luma[..., :-2] + luma[..., 1:-1] + luma[..., 2:]) / 3
    assert_near(got[:1], [stretched(soft, 255)], "yuv420p")


@pytest.mark.parametrize("device", DEVICES[1:])
def test_enable_passes_frames_over(device):
    need(device)
    clip = squeezed("yuv420p", 255)
    got = filtered("zeta=stretch.zeta:enable='eq(n,1)'", clip, "yuv420p", f"--device {device}")
    clip[0][1] = stretched(clip[0], 255)[1]
    assert_near(got, clip, "yuv420p")


@pytest.mark.parametrize("device", DEVICES)
def test_a_threshold_comes_from_the_histogram(device):
    need(device)
    random = np.random.default_rng(2)
    modes = np.array([[40, 120], [150, 220]])[[[[0]], [[1]]], random.integers(0, 2, (2, 41, 53))]
    codes = random.normal(modes, 18).round().clip(0, 255)

    def spread(frame, level):
        parts = (frame[frame <= level], frame[frame > level])
        return sum(part.size * part.var() for part in parts if part.size)

    want = [frame > np.argmin([spread(frame, level) for level in range(256)]) for frame in codes]
    got = filtered("zeta=otsu.zeta", [codes / 255], "gray", f"--device {device}")
    assert_near(got, [np.array(want, float)], "gray", 0)


def test_statistics_choose_between_images():
    clip = random_clip("gbrp", 2, 20, 33)
    clip[0][1] = (clip[0][1] * 100).round() / 255
    clip[1] = (clip[1] * 200).round() / 255
    want = [plane.copy() for plane in clip]
    for plane in want:
        plane[0] *= clip[0][0].mean() / plane[0].mean()
    assert_near(filtered("zeta=balance.zeta", clip, "gbrp"), want, "gbrp")


def test_explain_shows_each_reduction():
    source = write("clip.raw", random_clip("yuv420p", 1, 32, 48), "yuv420p")
    text = str(explain(f"{source} -vf zeta=stretch.zeta,zeta=otsu.zeta -f null -"))
    assert "statistics, 48x32, integers, reduced to its minimum and maximum" in text
    assert "histogram, 24x16, integers, counted into 256 bins" in text
    assert "once a frame, into a table of 1 word" in text


@pytest.mark.usefixtures("simulator")
def test_the_fpga_refuses_with_the_reason():
    source = write("clip.raw", random_clip("yuv420p", 1, 32, 48), "yuv420p")
    done = run(f"--device fpga {source} -vf zeta=stretch.zeta -f null -", status=2)
    assert "a statistic needs the whole frame before its first pixel" in done.stderr
    assert "stretch.zeta:3" in done.stderr
