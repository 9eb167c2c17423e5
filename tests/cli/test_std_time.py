"""tmix and bwdif against FFmpeg's."""

import pytest

from tools import ffmpeg, pixels, run, shape, times, video, weft
from versus import Tolerance, assert_agrees

TMIX = Tolerance(1, 55)
BWDIF = Tolerance(2, 50)


@pytest.mark.parametrize(
    ("graph", "layout"),
    [
        ("tmix", "yuv420p"),
        ("tmix=5:1 2 4", "yuv422p10le"),
        ("tmix=frames=2:weights=-1|1:scale=4", "rgb24"),
        ("tmix=4:planes=5", "gbrp"),
        ("tmix=weights=-1 3 -1", "yuva420p"),
        ("tmix=65", "gray"),
    ],
)
def test_tmix(graph, layout):
    assert_agrees(graph, TMIX, layout)


def test_disabled_tmix_hands_on_the_newest_frame():
    command = "-i in.y4m -vf tmix=enable=0 -f rawvideo -"
    assert run(command).stdout == pixels("in.y4m")


@pytest.mark.parametrize(
    ("graph", "layout"),
    [
        ("bwdif", "yuv420p"),
        ("bwdif=0", "yuv422p"),
        ("bwdif=parity=bff", "gbrp"),
        ("bwdif=send_frame:bff,hflip", "yuva444p"),
        (r"bwdif=0:enable=lt(n\,99)", "gray"),
    ],
)
def test_bwdif(graph, layout):
    assert_agrees(graph, BWDIF, layout)


def test_bwdif_at_10_bits():
    # FFmpeg counts rows in bytes when it looks for the edge, so its outermost rows differ.
    assert_agrees("bwdif,crop=iw:ih-12", Tolerance(0.5, 60), "yuv422p10le", "130x76")


def test_bwdif_weaves_a_still_picture():
    ffmpeg("-i in.y4m -vf trim=end_frame=1,loop=3:1 still.y4m")
    frame = pixels("still.y4m", "-frames:v 1")
    assert run("-i still.y4m -vf bwdif -f rawvideo -").stdout[len(frame) : -len(frame)] == frame * 6


@pytest.mark.parametrize(
    ("order", "chain"),
    [("bff", "bwdif"), ("tff", "bwdif=0:deint=interlaced"), ("prog", "bwdif=0:deint=interlaced")],
)
def test_bwdif_follows_the_frames_marks(order, chain):
    ffmpeg(f"-i in.y4m -vf setfield={order} -frames:v 4 marked.y4m")
    run(f"-i marked.y4m -vf {chain} ours.y4m")
    ffmpeg(f"-i marked.y4m -vf {chain} theirs.y4m")
    pairs = zip(pixels("ours.y4m"), pixels("theirs.y4m"), strict=True)
    assert max(abs(a - b) for a, b in pairs) <= BWDIF.worst
    assert video("ours.y4m")["field_order"] == "progressive"
    assert video("ours.y4m")["r_frame_rate"] == video("theirs.y4m")["r_frame_rate"]


def test_second_field_lies_halfway_to_the_next_frame():
    command = "-i uneven.mkv -vf bwdif -fps_mode passthrough -enc_time_base 1/2000 -c:v rawvideo"
    run(f"{command} ours.nut")
    ffmpeg(f"{command} theirs.nut")
    assert times("ours.nut") == times("theirs.nut")


def test_costly_filters_before_bwdif_run_once():
    assert shape("-i in.y4m -vf eq=1.2,bwdif,scale=48:32,fps=10 -f null -") == [
        ("kernel", ["eq"]),
        ("kernel", ["bwdif", "scale"]),
        ("libavfilter", ["fps"]),
    ]


@pytest.mark.parametrize(
    ("chain", "why"),
    [
        ("tmix=66", "more than 65 frames"),
        ("tmix=2:1|-1", "add up to 0"),
        ("format=nv12,tmix=planes=1", "planar"),
        ("bwdif=deint=interlaced", "doubling only some frames"),
        ("bwdif=enable=t", "doubling only some frames"),
    ],
)
def test_falls_back(chain, why):
    assert why in weft(f"explain -i in.y4m -vf '{chain}' -f null -").stdout.decode()


@pytest.mark.parametrize(
    ("chain", "message"),
    [("tmix=3:1|x", "'x' is not a number"), ("tmix=0", "1 to 1024"), ("bwdif=2", "send_frame or")],
)
def test_bad_values(chain, message):
    assert message in run(f"-i in.y4m -vf '{chain}' -f null -", 2).stderr
