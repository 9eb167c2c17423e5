"""Each filter of examples/cookbook against a NumPy model, and against what it is for."""

import re
import shutil

import light
import numpy as np
import pytest
from arrays import (
    assert_near,
    box,
    filtered,
    mix,
    need,
    noise,
    parse,
    random_clip,
    sampled,
    shifted,
    write,
)

from tools import ROOT, ffmpeg, run, times

RECIPES = ROOT / "examples" / "cookbook"
BLACK, WHITE, NEUTRAL = 16 / 255, 235 / 255, 128 / 255
HEIGHT, WIDTH = 36, 52
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH))


@pytest.fixture(autouse=True)
def _recipes(_work):
    shutil.copytree(RECIPES, ".", dirs_exist_ok=True)


@pytest.fixture(params=["cpu", "vulkan"])
def device(request):
    need(request.param)
    return f"--device {request.param}"


def smoothstep(low, high, x):
    t = ((x - low) / (high - low)).clip(0, 1)
    return t * t * (3 - 2 * t)


def recurrence(step, frames):
    """`step` takes a frame and its own last result, which at first is that frame."""
    results = []
    for frame in frames:
        results.append(step(frame, results[-1] if results else frame))
    return np.array(results)


def scene(frames, sigma=0):
    """A bright square crosses a ramp. Gives the luma without noise, and the clip with it."""
    clean = np.repeat([0.25 + 0.2 * COLUMNS / WIDTH], frames, axis=0)
    for index, frame in enumerate(clean):
        frame[10:20, 3 * index : 3 * index + 10] = 0.8
    noisy = clean * 255 + np.random.default_rng(1).normal(0, sigma, clean.shape)
    return clean, [noisy.round() / 255, *random_clip("yuv420p", frames, HEIGHT, WIDTH)[1:]]


def error(plane, clean):
    return 255 * np.sqrt(np.mean((plane - clean) ** 2))


def dull_clip():
    """A glint and a speck on frames that are dull, and then too flat to stretch."""
    y, u, v = random_clip("yuv420p", 12, HEIGHT, WIDTH)
    y = np.concatenate([70 + 90 * y[:4] ** 2, 150 + 20 * y[4:]]).round() / 255
    y[:, 0, :2] = 0, 1
    return [y, u, v]


def test_auto_levels(device):
    y, u, v = clip = dull_clip()
    spare = int(0.005 * HEIGHT * WIDTH)
    found = np.sort(y.reshape(len(y), -1))[:, [spare, -1 - spare]]
    low, high = recurrence(lambda now, last: mix(now, last, 0.6), found).T[..., None, None]
    gain = np.minimum((WHITE - BLACK) / (high - low), 4)
    # The level that stays where it is.
    pivot = mix(low, high, (low - BLACK) / (low - BLACK + WHITE - high))
    want = (pivot + gain * (y - pivot)).clip(BLACK, WHITE)
    got = filtered("zeta=auto_levels.zeta:steadiness=0.6", clip, "yuv420p", device)
    assert_near(got, [want, u, v], "yuv420p")
    assert list(np.quantile(got[0][0], [0.004, 0.996])) == [BLACK, WHITE]


def test_equalise(device):
    y, u, v = clip = dull_clip()
    counts = np.array([np.histogram(frame, 64, (0, 1))[0] for frame in y])
    below = np.pad(counts.clip(0, 8 * HEIGHT * WIDTH / 64).cumsum(axis=1), ((0, 0), (1, 0)))
    curves = recurrence(lambda now, last: mix(now, last, 0.6), below / below[:, -1:])
    want = [np.interp(y[i], np.linspace(0, 1, 65), curve) for i, curve in enumerate(curves)]
    got = filtered("zeta=equalise.zeta:limit=8:steadiness=0.6", clip, "yuv420p", device)
    assert_near(got, [mix(BLACK, WHITE, np.array(want)), u, v], "yuv420p")
    assert np.quantile(got[0][0], 0.7) == pytest.approx(mix(BLACK, WHITE, 0.7), abs=0.05)


def test_temporal_denoise(device):
    def step(frame, before):
        moving = smoothstep(5 / 255, 10 / 255, box(abs(frame - before), 2, 2))
        return mix(frame, before, 0.85 * (1 - moving))

    clean, clip = scene(14, sigma=5)
    got = filtered("zeta=temporal_denoise.zeta", clip, "yuv420p", device)
    assert_near(got, [recurrence(step, plane) for plane in clip], "yuv420p")
    assert error(got[0][-1, 24:], clean[-1, 24:]) < 2
    assert abs(got[0][-1] - clean[-1]).max() < 20 / 255, "the square leaves a trail"


def test_motion_mask(device):
    _, clip = scene(14, sigma=3)
    y = clip[0]
    background = recurrence(lambda now, last: last + (now - last).clip(-1 / 255, 1 / 255), y)
    mask = smoothstep(10, 20, 255 * box(abs(y - background), 1, 1))
    got, u, v = filtered("zeta=motion_mask.zeta", clip, "yuv420p", device)
    assert_near([got], [mix(BLACK, WHITE, mask)], "yuv420p")
    assert (got[-1, 10:20, 39:49] == WHITE).all()
    assert (got[-1, 22:] == BLACK).all()
    assert (np.array([u, v]) == NEUTRAL).all()


def test_bilateral(device):
    def model(plane):
        steps = [(dx, dy) for dx in range(-2, 3) for dy in range(-2, 3)]
        around = np.array([shifted(plane, *step) for step in steps])
        near = (1 - np.square(steps).sum(axis=1) / 9)[:, None, None, None] ** 2
        alike = (1 - (255 * (around - plane) / 30) ** 2).clip(0) ** 2
        return np.average(around, axis=0, weights=near * alike)

    clean, clip = scene(1, sigma=5)
    got = filtered("zeta=bilateral.zeta:radius=2", clip, "yuv420p", device)
    assert_near(got, [model(plane) for plane in clip], "yuv420p")
    assert error(got[0], clean) < 2.5


def test_bloom(device):
    *colours, alpha = clip = random_clip("gbrap", 1, HEIGHT, WIDTH)
    sigma, steps = 0.1 * HEIGHT / 4, range(-3, 4)
    weights = np.exp(-np.square(steps) / (2 * sigma**2))

    def model(plane):
        bright = ((plane - 0.7) / 0.3).clip(0)
        glow = bright.reshape(1, HEIGHT // 4, 4, WIDTH // 4, 4).mean(axis=(2, 4))
        glow = np.average([shifted(glow, i, 0) for i in steps], axis=0, weights=weights)
        glow = np.average([shifted(glow, 0, i) for i in steps], axis=0, weights=weights)
        light = (2 * sampled(glow, (COLUMNS - 1.5) / 4, (ROWS - 1.5) / 4)).clip(0, 1)
        return 1 - (1 - plane) * (1 - light)

    got = filtered("zeta=bloom.zeta:amount=2:spread=0.1", clip, "gbrap", device)
    assert_near(got, [*map(model, colours), alpha], "gbrap")


def test_film_grain(device):
    y, u, v = clip = random_clip("yuv420p", 6, HEIGHT, WIDTH)
    y[2:] = 126 / 255
    index, rows, columns = np.indices((len(y), HEIGHT + 2, WIDTH + 2))
    white = (noise(columns, rows, 9, index) - 0.5) * 12**0.5
    taps = np.outer([0.5, 1, 0.5], [0.5, 1, 0.5])
    windows = np.lib.stride_tricks.sliding_window_view(white, (3, 3), axis=(1, 2))
    grain = (windows * taps).sum(axis=(3, 4)) / np.linalg.norm(taps)
    level = ((y - BLACK) / (WHITE - BLACK)).clip(0, 1)
    got = filtered("zeta=film_grain.zeta:size=0.5:seed=9", clip, "yuv420p", device)
    assert_near(got, [y + 6 / 255 * grain * 4 * level * (1 - level), u, v], "yuv420p")
    assert error(got[0][2:], y[2:]) == pytest.approx(6, rel=0.05)


def test_lens(device):
    def model(plane, blank):
        height, width = plane.shape[1:]
        rows, columns = np.indices((height, width))
        offset = (columns - (width - 1) / 2 + 1j * (rows - (height - 1) / 2)) / 0.9
        radius = abs(offset) / abs(width / 2 + 1j * height / 2)
        offset *= 1 + 0.2 * radius**2 - 0.05 * radius**4
        inside = (abs(offset.real) < width / 2) & (abs(offset.imag) < height / 2)
        x, y = offset.real + (width - 1) / 2, offset.imag + (height - 1) / 2
        return np.where(inside, sampled(plane, x, y), blank)

    clip = random_clip("yuv420p", 1, HEIGHT, WIDTH)
    got = filtered("zeta=lens.zeta:k1=0.2:k2=-0.05:zoom=0.9", clip, "yuv420p", device)
    assert_near(got, list(map(model, clip, [BLACK, NEUTRAL, NEUTRAL])), "yuv420p")


def test_watermark(device):
    clip = random_clip("yuv420p", 7, HEIGHT, WIDTH)
    *logo, alpha = random_clip("yuva420p", 1, 10, 14, seed=2)
    strength = 0.7 * (np.arange(7) / 25 / 0.2).clip(0, 1)[:, None, None]
    want = [plane.copy() for plane in clip]
    for plane, part, step in zip(want, logo, (1, 2, 2), strict=True):
        under = plane[:, 20 // step : 30 // step, 32 // step : 46 // step]
        cover = alpha.reshape(10 // step, step, 14 // step, step).mean(axis=(1, 3))
        under[:] = mix(under, part, strength * cover)
    inputs = f"{write('a.raw', clip, 'yuv420p')} {write('b.raw', [*logo, alpha], 'yuva420p')}"
    graph = "[0:v][1:v]zeta=watermark.zeta:margin=0.1:fade=0.2"
    data = run(f"{device} {inputs} -filter_complex {graph} -f rawvideo -").stdout
    assert_near(parse(data, "yuv420p", HEIGHT, WIDTH), want, "yuv420p")


def test_hdr_to_sdr(device):
    # Two frames of up to 4,000 nits, and then some of 100, which need no tone mapping.
    levels = np.array([923, 923, 520, 520, 520])[:, None, None]
    g, b, r = clip = [(p * levels).round() / 1023 for p in random_clip("gbrp", 5, HEIGHT, WIDTH)]
    nits = light.pq_eotf(np.stack([r, g, b], axis=-1))
    stops = np.log2(nits[:, ::4, ::4].max(axis=(1, 2, 3)).clip(light.WHITE))
    peaks = 2 ** recurrence(lambda now, last: mix(now, last, 0.5), stops)
    want = np.array(list(map(light.to_sdr, nits, peaks)))
    chain = "setparams=color_trc=smpte2084:color_primaries=bt2020,zeta=hdr_to_sdr.zeta"
    got = filtered(f"{chain}:steadiness=0.5", clip, "gbrp10le", device)
    assert_near(got, [want[..., i] for i in (1, 2, 0)], "gbrp10le")
    assert_near(filtered("zeta=hdr_to_sdr.zeta", clip, "gbrp10le"), clip, "gbrp10le", 0)


def test_each_recipe_has_a_test_a_picture_and_a_command_that_runs():
    page = (ROOT / "docs" / "cookbook.md").read_text()
    commands = re.findall(r"^weft run (.*)", page, re.MULTILINE)
    ffmpeg("-i alpha.mov -s 20x12 -frames:v 1 logo.png")
    for recipe in RECIPES.iterdir():
        assert f"test_{recipe.stem}" in globals()
        assert f"(cookbook/{recipe.stem}.jpg)" in page
        assert (ROOT / "docs" / "cookbook" / f"{recipe.stem}.jpg").exists()
        assert any(f"zeta={recipe.name}" in command for command in commands)
    for command in commands:
        run(f"-t 0.08 {command}")
        assert len(times(command.split()[-1])) == 2
