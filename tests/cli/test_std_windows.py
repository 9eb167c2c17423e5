"""The filters that read a window of samples, against FFmpeg's."""

from array import array
from math import comb
from pathlib import Path

import pytest

from tools import ROOT, run, shape
from versus import EXACT, Tolerance, assert_agrees, clip, fault, ours, theirs

TOLERANCES = {
    # FFmpeg rounds the blur before it multiplies by the amount, and truncates the result.
    "unsharp": Tolerance(2, 50),
    # It rounds after each pass.
    "boxblur": Tolerance(1, 54),
    # These three truncate.
    "avgblur": Tolerance(1, 50),
    "gblur": Tolerance(1, 50),
    "sobel": Tolerance(1, 50),
    "convolution": Tolerance(1, 58),
    "median": EXACT,
    "erosion": EXACT,
    "dilation": EXACT,
}
WITH_ALPHA = "split[a][b];[b]format=gray,hflip[b];[a][b]alphamerge"
LOPSIDED = " ".join(str(i * i % 7 - 2) for i in range(49))


@pytest.mark.parametrize(
    ("graph", "pixels"),
    [
        ("unsharp", "yuv420p"),
        ("unsharp=7:3:1.5:3:9:-1", "yuv422p"),
        ("unsharp=lx=13:ly=11:la=-0.8:ca=2", "yuv444p"),
        ("boxblur", "yuv420p"),
        ("boxblur=luma_radius=min(h\\,w)/2:luma_power=1:chroma_radius=ch/2", "yuv420p"),
        ("boxblur=12:3:0", "yuv420p10le"),
        ("boxblur=1:1:4:2:7:1", "gbrap"),
        ("avgblur", "yuv420p"),
        ("avgblur=3:5:20", "yuv420p10le"),
        ("avgblur=sizeX=1000:planes=9", "gbrap"),
        ("gblur", "yuv420p"),
        ("gblur=2:3:1", "yuv420p10le"),
        ("gblur=sigma=30:sigmaV=1.5:planes=10", "gbrap"),
        ("sobel", "yuv420p"),
        ("sobel=1:0.5:64", "yuv420p10le"),
        ("sobel=planes=12:scale=3:delta=-20", "gbrap"),
        ("convolution='0 -1 0 -1 5 -1 0 -1 0'", "yuv420p"),
        (f"convolution='{LOPSIDED}':1m='1|2|3|4|5':1mode=row:2bias=99", "yuv420p10le"),
        (f"convolution=0m='-1 0 1':0mode=column:0bias=128:3m='{LOPSIDED}':3mode=row", "gbrap"),
        ("median", "yuv420p"),
        ("median=2:1", "yuv420p10le"),
        ("median=radius=3:radiusV=1:percentile=0.8:planes=10", "gbrap"),
        ("median=3", "gray"),
        ("erosion", "yuv420p"),
        ("erosion=41:20:0:3", "yuv420p10le"),
        ("dilation", "yuv420p10le"),
        ("dilation=coordinates=148:threshold0=5:threshold2=0:threshold3=9", "gbrap"),
    ],
)
def test_agrees_with_ffmpeg(graph, pixels):
    before = WITH_ALPHA if pixels == "gbrap" else "null"
    tolerance = TOLERANCES[graph.split("=")[0]]
    assert_agrees(graph, tolerance, pixels, inputs=[clip(pixels, before=before)])


@pytest.mark.parametrize(
    ("graph", "same"),
    [
        # FFmpeg 5.1 ignores rdiv.
        ("convolution=-1 0 1:0mode=row:0rdiv=3", "convolution=-3 0 3:0mode=row"),
        # Its unsharp can crash on alpha.
        (
            "unsharp=la=0:ax=3:aa=1",
            "split[a][b];[b]alphaextract,unsharp=3:5:1[b];[a][b]alphamerge",
        ),
    ],
)
def test_agrees_with_an_equivalent(graph, same):
    inputs = [clip("yuva444p", before=WITH_ALPHA)]
    got, want = ours(graph, inputs, "yuva444p"), theirs(same, inputs, "yuva444p")
    assert fault(got, want, TOLERANCES[graph.split("=")[0]]) is None


def test_a_blur_fuses_with_sobel():
    """FFmpeg rounds twice before sobel, which multiplies that error."""
    assert_agrees("boxblur=2:1,sobel", Tolerance(7, 43))


def test_unsharp_at_10_bits():
    """Against its formula, which FFmpeg 9 follows at this depth and 5.1 does not."""
    width, height = 21, 13
    source = clip("gray10le", f"{width}x{height}")
    codes = array("H", source[-1].read_bytes())

    def at(x, y):
        return codes[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)]

    def sharpened(x, y):
        taps = [(i, j) for i in range(7) for j in range(3)]
        blur = sum(comb(6, i) * comb(2, j) * at(x + i - 3, y + j - 1) for i, j in taps) / 256
        return min(max(at(x, y) + 1.5 * (at(x, y) - blur), 0), 1023) * 255 / 1023

    want = [sharpened(x, y) for y in range(height) for x in range(width)]
    got = ours("unsharp=7:3:1.5", [source], "gray10le")[: len(want)]
    assert fault(got, want, Tolerance(0.25)) is None


def test_unsharp_works_on_the_luma_of_rgb():
    """FFmpeg rounds on its way to YUV, and the filter magnifies that."""
    assert_agrees("unsharp", Tolerance(4, 47), "gbrp")


@pytest.mark.parametrize("graph", ["sobel", "erosion=90", "boxblur=1:2"])
def test_a_picture_as_small_as_the_window(graph):
    assert_agrees(graph, TOLERANCES[graph.split("=")[0]], "yuv444p", size="3x3")


@pytest.mark.parametrize("name", TOLERANCES)
def test_the_source_runs_by_itself(name):
    graph = "convolution=" + ":".join(["0 -1 0 -1 5 -1 0 -1 0"] * 3)
    Path("copy.zeta").write_text((ROOT / "std" / f"{name}.zeta").read_text())
    inputs = [clip("yuv420p")]
    want = theirs(graph if name == "convolution" else name, inputs, "yuv420p")
    assert fault(ours("zeta=copy.zeta", inputs, "yuv420p"), want, TOLERANCES[name]) is None


def command(graph):
    return f'{" ".join(map(str, clip("yuv420p")))} -vf "{graph}" -f null -'


@pytest.mark.parametrize(
    "graph", ["boxblur=2:11", "gblur=11:2", "median=4", "convolution=0m=0.5 1 0.5:0mode=row"]
)
def test_falls_back(graph):
    assert [kind for kind, _ in shape(command(graph))] == ["libavfilter"]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("unsharp=4", "luma_msize_x='4': it must be odd"),
        ("boxblur=20", "the radius is 20, but it must be 0 to 18 for 65x37 chroma"),
        ("boxblur=ar=-1", "alpha_radius='-1': the radius is -1"),
        ("convolution=1m=1 2 1", "1m='1 2 1': a square has 9, 25 or 49 weights, not 3"),
        ("convolution=1 1:0mode=row", "the number of weights must be odd, not 2"),
        ("median=percentile=2", "it must be 0 to 1"),
    ],
)
def test_bad_values(graph, message):
    assert message in run(command(graph), status=2).stderr
