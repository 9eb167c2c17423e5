"""The filters that grade and key, against FFmpeg's."""

import shutil
from pathlib import Path

import pytest

from tools import ROOT, run, weft
from versus import EXACT, Tolerance, assert_agrees, clip, fault, ours, theirs

SEPIA = ".393:.769:.189:0:.349:.686:.168:0:.272:.534:.131"
# FFmpeg's chromakey reads stale values beyond the picture's edges.
INSIDE = "crop=iw-4:ih-4"
# An alpha that differs from pixel to pixel.
VEIL = "format=gbrap,geq=r='p(X,Y)':g='p(X,Y)':b='p(X,Y)':a='X+Y'"
# Far enough from black and white that a tint is not clipped.
MUTED = "format=rgb24,lutrgb=r=40+val*.6:g=40+val*.6:b=40+val*.6"

TOLERANCES = {
    "eq": Tolerance(2, 44),
    "hue": Tolerance(2, 49),
    "negate": EXACT,
    "colorbalance": Tolerance(1, 55),
    "colorchannelmixer": Tolerance(2, 52),
    "vignette": Tolerance(2, 47),
    "fade": Tolerance(1, 52),
}
LEVELS = Tolerance(1, 50)
KEY = Tolerance(1, 55)
# FFmpeg rounds at each conversion between RGB and YUV.
CONVERTED = Tolerance(3, 48)


def has_alpha(pixels):
    return pixels.startswith(("yuva", "rgba", "gbrap"))


def source(pixels):
    return [clip(pixels, before=VEIL) if has_alpha(pixels) else clip(pixels)]


def command(graph):
    return f'{" ".join(map(str, clip("yuv420p")))} -vf "{graph}" -f null -'


@pytest.mark.parametrize(
    ("pixels", "graph"),
    [
        ("yuv420p", "eq=contrast=1.1:saturation=1.2"),
        ("yuv444p", "eq=1.4:-.1:1:3:1.2:.8:2:.7"),
        ("yuv420p", "eq=brightness=t/4:contrast=1+n/5:gamma=1+mod(n\\,2):eval=frame"),
        ("gray", "eq=contrast=t-1.5"),
        ("yuv420p", "hue=h=40:s=1.3:b=1"),
        ("yuv420p", "hue=H=2*PI*(t+100):s=sin(2*PI*t)+1:b=n/5"),
        ("yuv420p", "hue=h='st(0,9*t);ld(0)*ld(0)'"),
        ("yuv422p10le", "hue=-100:-3:b=-2"),
        ("yuv420p", "hue=s=0:enable=gt(n\\,2)"),
        ("yuv420p", "negate"),
        ("yuv422p10le", "negate=components=u+v"),
        ("rgba", "negate=g+a"),
        ("yuva420p", "negate=negate_alpha=1"),
        ("rgb24", "colorbalance=rs=.3:gm=-.2:bh=.3"),
        ("gbrp10le", "colorbalance=1:-.5:.2:.4:-1:0:-.3:.1:.3"),
        ("gbrp", f"colorchannelmixer={SEPIA}"),
        ("rgba", "colorchannelmixer=aa=.5:ar=.3:ra=.1"),
        ("rgb24", f"colorchannelmixer={SEPIA}:ra=1:aa=0:pc=lum:pa=1"),
        ("gbrp10le", "colorchannelmixer=1.3:-.3:pc=pwr:pa=.5"),
        ("yuv420p", "vignette"),
        ("rgb24", "vignette=PI/3:x0=w/4:y0=10"),
        ("yuv444p", "vignette=a=PI/4+t/2:aspect=16/9:dither=0"),
        ("gray", "vignette=PI/4:x0=w/2+n*2:y0=h/2:eval=frame"),
        ("gray", "vignette=mode=backward"),
        ("yuv420p", "fade=in:1:3"),
        ("yuv422p10le", "fade=out:st=0.2:d=600ms"),
        ("yuva420p", "fade=t=out:d=0.8:alpha=1"),
        ("gbrp10le", "fade=in:2:st=0.2:d=0.6:c=orange"),
        ("rgba", "fade=in:0:4"),
    ],
)
def test_agrees_with_ffmpeg(pixels, graph):
    assert_agrees(graph, TOLERANCES[graph.split("=")[0]], pixels, inputs=source(pixels))


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        ("rgb24", "rimin=.1:gimax=.8:bomax=.7"),
        ("rgba", "aimin=.2:aomax=.5:romin=1:romax=0"),
        ("rgb48le", ".05:.1:0:0:.9:preserve=max"),
    ],
)
def test_colorlevels(pixels, options):
    graph, inputs = f"colorlevels={options}", source(pixels)
    # FFmpeg 5.1's threads start at the wrong pixel when rows are not padded, which `copy` does.
    want = theirs(f"copy,{graph}", inputs, pixels)
    assert fault(ours(graph, inputs, pixels), want, LEVELS) is None
    assert fault(theirs("null", inputs, pixels), want, LEVELS)


def test_colorbalance_preserves_lightness():
    inputs = [clip("rgb24", before=MUTED)]
    assert_agrees("colorbalance=rs=.1:gm=-.1:bh=.15:pl=1", Tolerance(1, 55), "rgb24", inputs=inputs)


@pytest.mark.parametrize(
    ("pixels", "out", "graph"),
    [
        ("yuv420p", "yuva420p", f"chromakey=0x807060:0.03:0.05,{INSIDE}"),
        ("yuv444p", "yuva444p", f"chromakey=0x807060:0.05,{INSIDE}"),
        ("yuv422p10le", "yuva422p10le", f"chromakey=0x807890:0.02:0.1:yuv=1,{INSIDE}"),
        ("rgb24", "rgba", "colorkey=0x807060:0.15"),
        ("rgba", "rgba", "colorkey=0x807060:0.1:0.2"),
        ("rgb48le", "rgba64le", "colorkey=tan:0.1:0.2"),
    ],
)
def test_keys(pixels, out, graph):
    inputs = source(pixels)
    want = theirs(graph, inputs, out)
    assert fault(ours(graph, inputs, out), want, KEY) is None
    assert fault(theirs(INSIDE if INSIDE in graph else "null", inputs, out), want, KEY)


def filtered(graph, pixels, size, data, out=None):
    Path("in.raw").write_bytes(bytes(data))
    raw = f"-f rawvideo -pix_fmt {pixels} -s {size} -i in.raw"
    return list(run(f"{raw} -vf {graph} -pix_fmt {out or pixels} -f rawvideo -").stdout)


def test_chromakey_keeps_a_plain_picture_opaque_to_its_edges():
    planes = [100] * 15 + [128] * 12
    assert filtered("chromakey=green:0.15", "yuv420p", "5x3", planes, "yuva420p")[27:] == [255] * 15


def test_eq_at_10_bits_follows_its_formula():
    inputs = [clip("gray10le")]
    want = [
        min(max((v / 255 - 0.5) * 1.2 + 0.5 + 0.06, 0) ** (1 / 1.5), 1) * 255
        for v in theirs("null", inputs, "gray10le")
    ]
    got = ours("eq=1.2:0.06:gamma=1.5", inputs, "gray10le")
    assert fault(got, want, Tolerance(0.13)) is None


def test_eq_keeps_black_under_the_steepest_gamma():
    assert filtered("eq=gamma=10:gamma_g=10", "gray", "2x1", [0, 255]) == [0, 255]


def test_colorlevels_at_10_bits_follows_its_formula():
    inputs = [clip("gbrp10le")]
    low = 102 / 1023 * 255
    want = [max(v - low, 0) * 255 / (255 - low) for v in theirs("null", inputs, "gbrp10le")]
    assert fault(ours("colorlevels=.1:.1:.1", inputs, "gbrp10le"), want, Tolerance(0.25)) is None


def test_colorbalance_keeps_the_hue_of_a_clipped_colour():
    # Red gains 0.1 * 0.7 * 255 codes, which would raise the lightness by half of that.
    got = filtered("colorbalance=rh=.1:pl=1", "rgb24", "1x1", [230, 100, 0])
    assert got == [239, 91, 0]


def test_negate_alpha_works_on_packed_rgba():
    assert filtered("negate=negate_alpha=1", "rgba", "1x1", [0, 1, 2, 3]) == [255, 254, 253, 252]


def test_vignette_at_10_bits_follows_its_formula():
    from_middle = "hypot(trunc(X-W/2),trunc(Y-H/2))/hypot(W/2,H/2)"
    inputs = [clip("gray10le")]
    want = theirs(f"geq=lum='p(X,Y)*pow(cos(PI/5*{from_middle}),4)+0.5':i=n", inputs, "gray10le")
    assert fault(ours("vignette=dither=0", inputs, "gray10le"), want, Tolerance(0.25, 80)) is None


def test_dither_keeps_the_fraction_that_rounding_loses():
    # This takes 0.32 of a code from the corners, and a third of that from the mean.
    graph = "vignette=0.04"
    plain = filtered(f"{graph}:dither=0", "gray", "64x64", [100] * 4096)
    dithered = filtered(graph, "gray", "64x64", [100] * 4096)
    assert set(plain) == {100}
    assert set(dithered) == {99, 100}
    assert sum(dithered) / 4096 == pytest.approx(100 - 0.32 / 3, abs=0.02)


def test_gray_stays_neutral():
    graph = "eq=saturation=0,vignette=PI/2"
    assert filtered(graph, "yuv444p", "4x4", [200] * 48)[16:] == [128] * 32


def test_rgb_is_graded_as_limited_range_yuv():
    assert_agrees("hue=h=90:b=1", CONVERTED, "rgb24")


def test_colour_made_from_gray_survives_a_yuv_filter():
    assert_agrees(f"colorchannelmixer={SEPIA},hue=s=1.5", CONVERTED, "gray", out="yuv444p")


@pytest.mark.parametrize(
    "graph",
    [f"colorchannelmixer={SEPIA}", "colorbalance=rs=.3", "colorlevels=.3", "fade=in:0:4:c=red"],
)
def test_gray_that_gains_colour_keeps_it_in_a_file(graph):
    inputs = clip("gray")
    run(f"{' '.join(map(str, inputs))} -vf {graph} -c:v rawvideo tinted.nut")
    got = theirs("null", [("-i", "tinted.nut")], "gbrp")
    assert fault(got, theirs(f"format=gbrp,{graph}", [inputs], "gbrp"), CONVERTED) is None


def test_a_fade_need_not_last_whole_frames():
    # At 25 frames a second, this is two and a half.
    assert filtered("fade=out:d=0.1", "rgb24", "1x1", [200] * 12)[::3] == [200, 120, 40, 0]


@pytest.mark.parametrize(("colour", "codes"), [("black", [16, 128, 128]), ("red", [81, 90, 240])])
def test_a_fade_runs_from_its_colour_to_the_exact_picture(colour, codes):
    picture = [*range(256), *range(256), *reversed(range(256))]
    frames = filtered(f"fade=in:0:1:c={colour}", "yuv444p", "16x16", picture * 2)
    assert frames == [code for code in codes for _ in range(256)] + picture


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        ("hue=h=pts", "only t and n"),
        ("vignette=PI/4+random(1)/9:eval=frame", "random()"),
        ("hue=h='st(0,ld(0)+9)'", "the evaluation before it"),
        ("colorlevels=rimin=-1", "measured from each frame"),
        ("fade=st=1:n=5", "starts at a time"),
        ("fade=s=2:d=1", "starts at a frame"),
    ],
)
def test_explains_what_is_left_to_libavfilter(graph, reason):
    text = weft(f"explain {command(graph)}").stdout.decode()
    assert "libavfilter" in text
    assert reason in text


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("eq=gamma=0/0", "gamma='0/0': the result is not a number"),
        ("hue=h=1:H=1", "not as both"),
        ("negate=r", "the picture has only y+u+v"),
        ("negate=y+luma", "some of y, u, v, r, g, b and a"),
        ("colorchannelmixer=gb=3", "gb='3': it must be -2 to 2"),
        ("vignette=aspect=-1", "it must be a ratio"),
        ("fade=d=-1", "duration='-1': it must be a time"),
        ("chromakey=gren", "did you mean 'green'?"),
    ],
)
def test_bad_values_are_named(graph, message):
    assert message in run(command(graph), status=2).stderr


def test_each_source_runs_as_a_filter_of_the_users():
    names = [*TOLERANCES, "colorlevels", "chromakey", "colorkey"]
    for name in names:
        shutil.copy(ROOT / "std" / f"{name}.zeta", f"my_{name}.zeta")
    run(command(",".join(f"zeta=my_{name}.zeta" for name in names)))
