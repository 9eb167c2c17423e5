"""The filters that place, turn and paint, against FFmpeg's."""

import subprocess

import pytest

from tools import PROGRAM
from versus import EXACT, ODD, Tolerance, assert_agrees, clip, fault, ours, theirs

EVEN = "132x76"
RAMP = "format=yuva444p,geq=i=n:lum='p(X,Y)':cb='p(X,Y)':cr='p(X,Y)':a='clip(3*X+2*Y-30,0,255)'"
# FFmpeg 5.1 scales a colour to 10 bits by 1023/255, where the standards say 4.
DEEP_COLOUR = Tolerance(1, 50)
BLEND = Tolerance(2, 50)
# A pixel at a border can fall on either side of it.
EDGES = Tolerance(255, 48)


def logo(pixels, size="53x37"):
    return clip(pixels, size, f"hflip,negate,{RAMP}")


@pytest.mark.parametrize(
    ("options", "pixels"),
    [("W-w-7:9", "yuv420p"), ("x=-11:y=50:format=yuv444", "yuv444p"),
     ("x='40*t-9':y='x/2+3*n'", "yuv420p"), ("90:-8:format=yuv420p10", "yuv420p10le"),
     ("5:7:format=rgb", "rgb24")],
)  # fmt: skip
def test_overlay(options, pixels):
    top = logo("rgba" if pixels == "rgb24" else pixels.replace("yuv", "yuva"))
    assert_agrees(f"overlay={options}", BLEND, pixels, inputs=[clip(pixels), top])


def test_overlay_without_alpha_is_exact():
    assert_agrees("overlay=21:13", EXACT, inputs=[clip("yuv420p"), clip("yuv420p", "54x38")])


def test_overlay_on_a_picture_with_alpha():
    inputs = [logo("rgba", ODD), logo("rgba")]
    assert_agrees("overlay=9:5:format=auto", BLEND, "rgba", inputs=inputs)


def test_premultiplied_overlay_gives_what_the_straight_one_does():
    main, top = clip("yuv444p"), logo("yuva444p")
    times = "geq=i=n:lum='16.5+(p(X,Y)-16)*alpha(X,Y)/255':a='p(X,Y)'" + "".join(
        f":{plane}='128.5+(p(X,Y)-128)*alpha(X,Y)/255'" for plane in ("cb", "cr")
    )
    multiplied = clip("yuva444p", "53x37", f"hflip,negate,{RAMP},{times}")
    got = ours("overlay=9:5:format=yuv444:alpha=premultiplied", [main, multiplied], "yuv444p")
    assert fault(got, theirs("overlay=9:5:format=yuv444", [main, top], "yuv444p"), BLEND) is None


@pytest.mark.parametrize(
    ("options", "pixels", "size", "tolerance"),
    [("iw+41:ih+20:13:7:orange", "yuv420p", EVEN, EXACT),
     ("ih*2:ow:-1:99", "yuv444p", ODD, EXACT),
     ("w=700:h=0:x=ow-iw:color=red@0.3", "rgba", ODD, EXACT),
     ("200:100:(ow-iw)/2:(oh-ih)/2:teal", "yuv422p10le", "132x75", DEEP_COLOUR)],
)  # fmt: skip
def test_pad(options, pixels, size, tolerance):
    assert_agrees(f"pad={options}", tolerance, pixels, size)


@pytest.mark.parametrize("aspect", ["4/3", "2.39"])
def test_pad_to_an_aspect(aspect):
    graph, inputs = f"pad=aspect={aspect}:x=-1:y=-1", [clip("yuv444p")]
    assert ours(graph, inputs, "yuv444p") == theirs(f"setsar=1,{graph}", inputs, "yuv444p")


def test_pad_keeps_the_last_column_and_row_of_an_odd_picture():
    inputs = [clip("yuv420p")]
    got = ours("pad=132:76,crop=131:75:0:0:exact=1", inputs, "yuv420p")
    assert got == inputs[0][-1].read_bytes()


@pytest.mark.parametrize(
    ("options", "pixels"),
    [("clock", "yuv420p"), ("cclock", "yuv420p10le"), ("0", "rgb24"), ("3:portrait", "nv12")],
)
def test_transpose(options, pixels):
    assert_agrees(f"transpose={options}", EXACT, pixels)


def test_transpose_makes_chroma_square():
    assert_agrees("transpose=1", Tolerance(3, 50), "yuv422p", EVEN, out="yuv444p")


@pytest.mark.parametrize("options", ["1:landscape", "5"])
def test_transpose_passes_a_shape_through(options):
    inputs = [clip("yuv420p")]
    assert ours(f"transpose={options}", inputs, "yuv420p") == inputs[0][-1].read_bytes()


# The crop leaves out the picture's outermost pixels, which FFmpeg blends from the wrong side.
@pytest.mark.parametrize(
    ("options", "pixels"),
    [("0.3", "yuv420p"), ("'t-n*n':ow='hypot(iw,ih)':oh=ow", "yuv444p10le"),
     ("-1:rotw(-1):roth(-1)", "rgb24")],
)  # fmt: skip
def test_rotate(options, pixels):
    assert_agrees(f"rotate={options},crop=44:44", Tolerance(1.5, 48), pixels)


def test_rotate_fills_the_corners():
    assert_agrees("rotate=0.5:rotw(0.5):roth(0.5):red@0.4", EDGES, "rgba")


def test_rotate_without_interpolation():
    assert_agrees("rotate=2:bilinear=0:c=gray", EDGES, "yuv444p")


@pytest.mark.parametrize("options", ["PI", "3*PI/2:ih:iw"])
def test_whole_quarters_are_exact(options):
    assert_agrees(f"rotate={options}", EXACT)


@pytest.mark.parametrize(
    ("graph", "pixels", "sizes"),
    [("hstack", "yuv420p", ["132x75", ODD]), ("vstack", "yuv420p10le", ["131x76", ODD]),
     ("hstack=3", "rgb24", [ODD, "600x75", "7x75"]), ("vstack=inputs=3", "gray", [ODD] * 3)],
)  # fmt: skip
def test_stacks(graph, pixels, sizes):
    assert_agrees(graph, EXACT, pixels, inputs=[clip(pixels, size) for size in sizes])


@pytest.mark.parametrize(
    ("options", "pixels", "tolerance"),
    [("11:7:61:40:red", "yuv420p", EXACT), ("-5:h:iw/2:21:invert:4", "yuv422p", EXACT),
     ("x=(iw-w)/2:y=9:w=51:h=fill:c=yellow@0.4:t=fill", "yuv420p", Tolerance(3, 45)),
     ("9:9:c=blue@0.5:replace=1", "yuva444p", EXACT)],
)  # fmt: skip
def test_drawbox(options, pixels, tolerance):
    assert_agrees(f"drawbox={options}", tolerance, pixels)


def test_drawbox_keeps_ten_bits():
    inputs = [clip("gbrp10le")]
    line = "between(X,10,49)*between(Y,5,34)*not(between(X,12,47)*between(Y,7,32))"
    planes = (
        f"{c}='0.5+lerp(p(X,Y),{v},0.4*{line})'" for c, v in zip("rgb", (1023, 0, 0), strict=True)
    )
    want = theirs("geq=i=n:" + ":".join(planes), inputs, "gbrp10le")
    got = ours("drawbox=10:5:40:30:#ff000066:2", inputs, "gbrp10le")
    assert fault(got, want, Tolerance(0.25)) is None


@pytest.mark.parametrize(
    ("pixels", "mask", "out", "tolerance"),
    [("yuv420p", "gray", "yuva420p", EXACT), ("rgb24", "yuv420p", "rgba", Tolerance(1, 55))],
)
def test_alphamerge(pixels, mask, out, tolerance):
    assert_agrees("alphamerge", tolerance, inputs=[clip(pixels), clip(mask, ODD, "vflip")], out=out)


def test_alphamerge_keeps_ten_bits():
    inputs = [clip("yuv444p10le"), clip("gray10le", ODD, "vflip")]
    got, plane = ours("alphamerge", inputs, "yuva444p10le"), 131 * 75
    assert got[: 3 * plane] == theirs("null", inputs[:1], "yuv444p10le")[: 3 * plane]
    assert got[3 * plane : 4 * plane] == theirs("null", inputs[1:], "gray10le")[:plane]


def weft(command, graph, sizes):
    inputs = [word for size in sizes for word in clip("yuv420p", size)]
    words = [PROGRAM, command, *inputs, "-filter_complex", graph, "-f", "null", "-"]
    return subprocess.run(words, capture_output=True, text=True, timeout=60, check=False)


@pytest.mark.parametrize(
    ("graph", "count", "reason"),
    [("hstack=9", 9, "more than 8 inputs"), ("overlay=x='random(0)'", 2, "random()"),
     ("drawbox=box_source=side_data_detection_bboxes", 1, "box_source")],
)  # fmt: skip
def test_what_is_not_covered_falls_back(graph, count, reason):
    done = weft("explain", graph, [ODD] * count)
    assert done.returncode == 0, done.stderr
    assert "libavfilter" in done.stdout
    assert reason in done.stdout


@pytest.mark.parametrize(
    ("graph", "sizes", "message"),
    [("pad=100:100", [ODD], "width='100': it comes to 100, but must be 131 to 16384"),
     ("pad=color=rde", [ODD], "color='rde'"),
     ("rotate=1:ow=t", [ODD], "out_w='t': the result is not a number"),
     ("drawbox=x=w:w=x", [ODD], "x='w': the result is not a number"),
     ("hstack", [ODD, EVEN], "input 2 is 132x76 and input 1 is 131x75"),
     ("alphamerge", [ODD, EVEN], "the picture is 131x75 and the mask is 132x76")],
)  # fmt: skip
def test_bad_values(graph, sizes, message):
    done = weft("run", graph, sizes)
    assert done.returncode != 0
    assert message in done.stderr
