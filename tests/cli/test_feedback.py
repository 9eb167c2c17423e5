"""`previous`, `remember` and `future` in Zeta, against NumPy models."""

from pathlib import Path

import numpy as np
import pytest
from arrays import (
    assert_near,
    box,
    filtered,
    mix,
    need,
    parse,
    random_clip,
    sampled,
    shifted,
    write,
)

from tools import explain, ffmpeg, pixels, run, shape, weft

SOURCES = {
    "glow": """
pub fn glow(src: Plane, keep: f32 = 0.8) -> Plane {
    let before = previous(src);
    image(src.size, |p| mix(src[p], before[p], keep))
}""",
    "swirl": """
pub fn swirl(src: Plane) -> Plane {
    let before = previous(src.map(|v| 1.0 - v));
    let soft = before.box_x(9).box_y(7);
    let older = before.past(2);
    image(src.size, |p| 0.2 * (src[p] + soft[p] + older[p + [3, -2]]
                               + previous(src)[[p.x, src.height - 1 - p.y]]
                               + before.sample([0.7 * p.y + 1.25, 0.6 * p.x])))
}""",
    "turn": """
pub fn turn(src: Image<Rgb>) -> Image<Rgb> {
    let before = previous(src);
    image(src.size, |p| mix(src[p], before[p + [1, 0]].gbra, 0.75))
}""",
    "seep": """
pub fn seep(src: Image<Yuv>) -> Image<Yuv> {
    let before = previous(src);
    src.with_y(image(src.size, |p| before.u[p / 2]))
        .with_u(image(src.u.size, |p| mix(src.u[p], before.u[p], 0.5)))
}""",
    "early": "pub fn early(src: Plane) -> Plane { src.future(2) }",
    "late": "pub fn late(src: Plane) -> Plane { src.past(2) }",
}
DEVICES = ["cpu", "vulkan"]


@pytest.fixture(autouse=True)
def _sources(_work):
    for name, text in SOURCES.items():
        Path(f"{name}.zeta").write_text(text)


def fed_back(step, plane):
    """`step` takes a frame and the last result, which at first is that frame."""
    results = []
    for frame in plane:
        results.append(step(frame, results[-1] if results else frame).clip(0, 1))
    return np.array(results)


def glow(plane, keep=0.8):
    return fed_back(lambda frame, before: mix(frame, before, keep), plane)


def moved(plane, frames):
    return plane[(np.arange(len(plane)) + frames).clip(0, len(plane) - 1)]


def on_every_device(chain, clip, layout, size=None):
    """The one result that all ways of running the chain give."""
    want = filtered(chain, clip, layout, "--device cpu --threads 1", size)
    for options in ("cpu --threads 3", "cpu --no-fuse", "interpreter", "vulkan"):
        need(options.split()[0])
        got = filtered(chain, clip, layout, f"--device {options}", size)
        assert all(map(np.array_equal, got, want)), options
    return want


def test_a_slow_glow_does_not_drift_or_stick():
    # Rounded to codes, the glow would stall 250 codes short of a new level.
    clip = [np.repeat(plane, 500, axis=0) for plane in random_clip("yuv420p", 3, 6, 10)]
    got = on_every_device("zeta=glow.zeta:keep=0.998", clip, "yuv420p")
    assert_near(got, [glow(plane, 0.998) for plane in clip], "yuv420p")


def test_the_last_result_can_be_read_anywhere():
    (plane,) = clip = random_clip("gray16le", 12, 45, 37)
    rows, columns = np.indices(plane.shape[1:])
    befores, results = [], []
    for frame in plane:
        befores.append(results[-1] if results else 1 - frame)
        parts = [
            frame,
            box(befores[-1], 9, 7),
            shifted(befores[max(len(befores) - 3, 0)], 3, -2),
            (results[-1] if results else frame)[::-1],
            sampled(befores[-1], 0.7 * rows + 1.25, 0.6 * columns),
        ]
        results.append(0.2 * sum(parts))
    assert_near(
        on_every_device("zeta=swirl.zeta", clip, "gray16le"), [np.array(results)], "gray16le"
    )


def test_colours_and_alpha_go_round_together():
    clip = random_clip("gbrap", 9, 10, 21)
    want = fed_back(
        lambda frame, before: mix(frame, shifted(before, 1, 0)[[1, 2, 0, 3]], 0.75),
        np.stack(clip, axis=1),
    )
    assert_near(on_every_device("zeta=turn.zeta", clip, "gbrap"), want.swapaxes(0, 1), "gbrap")


def test_an_opaque_picture_gains_no_alpha():
    run("-i in.y4m -vf zeta=turn.zeta -frames:v 2 -c:v rawvideo out.nut")
    assert len(pixels("out.nut")) == len(pixels("in.y4m", "-frames:v 2"))


def test_a_plane_is_kept_that_only_a_later_frame_needs():
    y, u, v = clip = random_clip("yuv420p", 6, 8, 12)
    luma = np.concatenate([u[:1], glow(u, 0.5)[:-1]]).repeat(2, axis=1).repeat(2, axis=2)
    assert_near(filtered("zeta=seep.zeta", clip, "yuv420p"), [luma, glow(u, 0.5), v], "yuv420p")
    source = "-color_range pc " + write("clip.raw", clip, "yuv420p")
    data = run(f"{source} -vf zeta=seep.zeta -pix_fmt gray -f rawvideo -").stdout
    assert_near(parse(data, "gray", *y.shape[1:]), [luma], "gray")


def test_what_is_fed_back_is_clamped_as_the_result_is():
    Path("sum.zeta").write_text(
        "pub fn f(s: Plane) -> Plane { image(s.size, |p| previous(s)[p] + s[p] - 0.5) }"
    )
    (plane,) = clip = random_clip("gray", 40, 4, 9)
    want = fed_back(lambda frame, before: before + frame - 0.5, plane)
    assert_near(filtered("zeta=sum.zeta", clip, "gray"), [want], "gray")


def test_light_above_white_comes_back():
    Path("gather.zeta").write_text(
        "pub fn f(s: Image<Rgb>) -> Image<Rgb> { let light = s.to_linear();"
        " image(s.size, |p| light[p].rgb + previous(light)[p].rgb) }"
    )
    source = write("white.raw", [np.ones((3, 2, 2))] * 3, "gbrp")
    data = run(f"{source} -vf zeta=gather.zeta -pix_fmt gbrpf32le -f rawvideo -").stdout
    assert np.frombuffer(data, "<f4") == pytest.approx(np.repeat([2, 3, 4], 12), abs=1e-3)


def test_a_fading_float_skips_the_denormals():
    plane = np.zeros((140, 2, 3))
    plane[0] = [-8, 1, 8]
    (got,) = on_every_device("zeta=glow.zeta:keep=0.5", [plane], "grayf32le")
    want = plane[:1] * 0.5 ** np.arange(140)[:, None, None]
    assert np.array_equal(got, np.where(abs(want) < 2**-40, 0, want))


@pytest.mark.parametrize("device", DEVICES)
def test_later_filters_do_not_starve_the_loop(device):
    need(device)
    Path("slide.zeta").write_text(
        "pub fn f(s: Plane) -> Plane { let before = previous(s);"
        " if s.index % 4 == 3 { s } else { image(s.size, |p| before[p + [5, 3]]) } }"
    )
    (plane,) = clip = random_clip("gray", 12, 24, 40)
    want = plane.copy()
    for index in range(len(plane)):
        if index % 4 != 3:
            want[index] = shifted(want[max(index - 1, 0)], 5, 3)
    want[:6] = plane[:6]
    chain = r"zeta=slide.zeta:enable=gte(n\,6),crop=8:6:2:2"
    got = filtered(chain, clip, "gray", f"--device {device}", (6, 8))
    assert_near(got, [want[:, 2:8, 2:10]], "gray", 0)


def test_what_leads_into_a_loop_is_exact():
    # In 16-bit lanes the gain would be off by a part of a code, which this adds up.
    Path("gain.zeta").write_text("pub fn f(s: Plane) -> Plane { s.box_x(1).map(|v| 0.0031 * v) }")
    Path("sum.zeta").write_text(
        "pub fn f(s: Plane) -> Plane { image(s.size, |p| previous(s)[p] + s[p]) }"
    )
    plane = random_clip("gray", 1, 4, 32)[0].repeat(300, axis=0)
    want = fed_back(np.add, 0.0031 * box(plane, 1, 0))
    assert_near(filtered("zeta=gain.zeta,zeta=sum.zeta", [plane], "gray"), [want], "gray")


@pytest.mark.parametrize("device", DEVICES)
def test_other_frames_of_a_result_with_feedback(device):
    need(device)
    (plane,) = clip = random_clip("gray", 20, 9, 14)
    for chain, want in {
        "zeta=glow.zeta,zeta=late.zeta": moved(glow(plane), -2),
        "zeta=glow.zeta,zeta=early.zeta": moved(glow(plane), 2),
        "zeta=early.zeta,zeta=glow.zeta,zeta=glow.zeta": glow(glow(moved(plane, 2))),
    }.items():
        assert_near(filtered(chain, clip, "gray", f"--device {device}"), [want], "gray")


def test_a_kernel_ends_before_a_filter_that_looks_ahead():
    nodes = shape("-i in.y4m -vf zeta=glow.zeta,zeta=early.zeta -f null -")
    assert nodes == [("kernel", ["zeta"]), ("kernel", ["zeta"])]


def test_future_repeats_the_last_frame():
    for frames in (1, 11):
        clip = random_clip("yuv420p", frames, 5, 7)
        got = on_every_device("zeta=early.zeta,negate,negate", clip, "yuv420p")
        assert_near(got, [moved(plane, 2) for plane in clip], "yuv420p", 0)


def test_a_seek_starts_the_loop_and_a_cut_after_the_filters_does_not():
    clip = parse(pixels("in.y4m"), "yuv420p", 64, 96)
    for command, want in {
        "-ss 0.4 -i in.y4m": [glow(plane[10:]) for plane in clip],
        "-i in.y4m -ss 0.4": [glow(plane)[10:] for plane in clip],
    }.items():
        data = run(f"{command} -vf zeta=glow.zeta -f rawvideo -").stdout
        assert_near(parse(data, "yuv420p", 64, 96), want, "yuv420p")


def test_a_change_of_size_starts_the_loop_again():
    ffmpeg("-i in.y4m -frames:v 4 -c:v libx264 a.h264 -frames:v 4 -s 128x80 -c:v libx264 b.h264")
    Path("both.h264").write_bytes(Path("a.h264").read_bytes() + Path("b.h264").read_bytes())
    first, second, both = (
        run(f"-i {name}.h264 -vf zeta=glow.zeta,crop=32:32:0:0 -f rawvideo -").stdout
        for name in ("a", "b", "both")
    )
    assert both == first + second


def test_planes_that_are_not_read_back_are_not_kept():
    Path("luma.zeta").write_text(
        "pub fn f(s: Image<Yuv>) -> Image<Yuv> {"
        " s.with_y(image(s.size, |p| mix(s.y[p], previous(s).y[p], 0.5))) }"
    )
    assert str(explain("-i in.y4m -vf zeta=luma.zeta -f null -")).count("whole frame") == 1


def test_a_result_that_is_read_row_by_row_takes_no_pass_of_its_own():
    for chain, passes in {"zeta=glow.zeta": 1, "zeta=glow.zeta,transpose": 4}.items():
        text = weft(f"explain --device cpu -i in.y4m -vf {chain} -f null -").stdout.decode()
        assert f"pass 1 of {passes} " in text
    clip = random_clip("yuv420p", 4, 70, 21)
    for chain, move in {"hflip": np.s_[..., ::-1], "vflip": np.s_[:, ::-1]}.items():
        got = filtered(f"zeta=glow.zeta,{chain}", clip, "yuv420p", "--device cpu --threads 5")
        assert_near(got, [glow(plane)[move] for plane in clip], "yuv420p")


def test_remembered_images_and_numbers_are_neither_shown_nor_clamped():
    Path("f.zeta").write_text("""
        pub fn f(s: Plane) -> Plane {
            let total = remember(s.map(|v| 0), |last| image(s.size, |p| last[p] + s[p]));
            let tally = remember([0, 1], |last| [last.x + 1.0, mix(last.y, s[[2, 1]], 0.5)]);
            image(s.size, |p| mix(total[p] / tally.x * tally.y, previous(s)[p], 0.25))
        }""")
    (plane,) = clip = random_clip("gray16le", 30, 7, 19)
    mean = plane.cumsum(axis=0) / np.arange(1, len(plane) + 1)[:, None, None]
    gain = glow(np.array([1, *plane[:, 1, 2]]), 0.5)[1:, None, None]
    want = glow(np.concatenate([plane[:1], mean * gain]), 0.25)[1:]
    assert_near(on_every_device("zeta=f.zeta", clip, "gray16le"), [want], "gray16le")


def test_a_remembered_picture_is_like_the_last_result():
    for kind, step in {
        "Rgb": "image(s.size, |p| mix(s[p], last[p + [1, 0]].gbra, 0.75))",
        "Yuv": "s.with_a(image(s.size, |p| mix(s.a[p], last.a[p], 0.5))).with_v(last.u)",
    }.items():
        head = f"pub fn f(s: Image<{kind}>) -> Image<{kind}>"
        Path("a.zeta").write_text(f"{head} {{ remember(s, |last| {step}) }}")
        Path("b.zeta").write_text(f"{head} {{ let last = previous(s); {step} }}")
        for source in ("in.y4m", "alpha.mov"):
            a, b = (run(f"-i {source} -t 0.12 -vf zeta={f}.zeta -f rawvideo -") for f in "ab")
            assert max(abs(x - y) for x, y in zip(a.stdout, b.stdout, strict=True)) <= 1


def test_mistakes():
    cases = {
        "remember(s.y, |last| s.u)": "this is 96x64, but the closure's result is 48x32",
        "remember(s, |last| last.y)": "this is Image<Yuv>, but the closure's result is Plane",
        "remember(s, |last| 0.5)": "but starts from an image",
        "remember([0.0; 5], |last| last)": "keeps an image, a number or a vector, not [f32; 5]",
        "s.map(|v| remember(0, |last| last + v))": "would differ for each pixel",
        "s.previous()": "previous(src) is the filter's last result",
        "previous(s).y": "this is Image<Yuv>, but the filter's result is Plane",
        "image([4, 2], |p| previous(s.y)[p])": "this is 96x64, but the filter's result is 4x2",
        "previous(s).with_v(s.y)": "the V plane of this is 48x32, but the filter's result is 96x64",
        "previous(s.y).box_x(1).past(1).future(1)": "its later ones do not exist yet",
    }
    for body, message in cases.items():
        Path("f.zeta").write_text(f"pub fn f(s: Image<Yuv>) {{\n    {body}\n}}")
        said = run("-i in.y4m -vf zeta=f.zeta -f null -", 2).stderr
        assert "f.zeta:2:" in said
        assert message in said
