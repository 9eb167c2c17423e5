"""How frames flow between native filters: branches, timing filters, and streams that meet."""

import random
from pathlib import Path

import pytest

from tools import explain, ffmpeg, pixels, probe, run, shape, times, video, weft

RAW = "-f rawvideo -"
TWO = "-i in.mp4 -i beach.mp4"


@pytest.fixture(autouse=True)
def _filters(_work):
    """Exact filters that depend on time and on other frames."""
    for name, body in {
        "blink": "if src.index % 2 == 1 { src.map(|v| 1.0 - v) } else { src }",
        "late": "src.past(1)",
        "early": "src.future(1)",
    }.items():
        Path(f"{name}.zeta").write_text(f"pub fn {name}(src: Plane) -> Plane {{ {body} }}\n")


def frames(path):
    return times(path), pixels(path)


def assert_same_frames(inputs, graph):
    command = f'{inputs} -lavfi "{graph}" -an -c:v rawvideo -fps_mode passthrough'
    run(f"{command} ours.nut")
    ffmpeg(f"{command} -enc_time_base 1/1500 theirs.nut")
    assert times("ours.nut") == pytest.approx(times("theirs.nut"), abs=1e-3)
    assert pixels("ours.nut") == pixels("theirs.nut")


def test_branches_that_meet_again_are_one_kernel_with_one_input():
    chain = "split=3[a][b][c];[a]hflip,split[d][e];[b]vflip[f];[d][f][c][e]hstack=4,setsar=1"
    command = f"-i in.y4m -vf '{chain}' {RAW}"
    assert run(command).stdout == ffmpeg(command)
    nodes = explain(command)["nodes"]
    assert [node["kind"] for node in nodes] == ["read", "kernel", "write"]
    assert nodes[1]["inputs"] == [1]


def test_branch_through_libavfilter_makes_no_cycle():
    command = f"-i in.y4m -vf 'hflip,split[a][b];[a]swapuv[c];[b]vflip[d];[c][d]vstack' {RAW}"
    assert run(command).stdout == ffmpeg(command)
    assert shape(command) == [
        ("kernel", ["hflip"]),
        ("libavfilter", ["swapuv"]),
        ("kernel", ["vflip", "vstack"]),
    ]


def test_split_to_outputs_needs_no_node():
    command = "-i in.y4m -lavfi 'split[a][b]' -map [a] -frames:v 2 a.y4m -map [b] b.y4m"
    run(command)
    assert pixels("a.y4m") == pixels("in.y4m", "-frames:v 2")
    assert pixels("b.y4m") == pixels("in.y4m")
    assert shape(f"-y {command}") == []


def test_labels_stay_among_libavfilters_filters():
    assert shape(f"-i in.y4m -vf swapuv,setsar=1,null,il {RAW}") == [
        ("libavfilter", ["swapuv", "setsar", "null", "il"])
    ]


@pytest.mark.parametrize(
    "chain",
    ["setsar=16/15", "setdar=16/9", r"setsar=r='4\:3'", "setsar=sar=PI:max=10", "setdar=dar*2"],
)
def test_aspect(chain):
    command = f'-i in.y4m -vf "hflip,{chain},vflip" -frames:v 1'
    run(f"{command} ours.y4m")
    ffmpeg(f"{command} theirs.y4m")
    assert video("ours.y4m")["sample_aspect_ratio"] == video("theirs.y4m")["sample_aspect_ratio"]
    assert len(shape(f"{command} -f null -")) == 1


def test_bad_aspect():
    assert "must be 0 to" in run("-i in.y4m -vf setsar=-1 -f null -", 2).stderr


def test_setsar_holds_when_the_input_changes():
    for name, ratio in [("a", 1), ("b", 2)]:
        ffmpeg(f"-i in.y4m -vf setsar={ratio} -frames:v 2 -c:v mjpeg -f mjpeg {name}.mjpeg")
    Path("both.mjpeg").write_bytes(Path("a.mjpeg").read_bytes() + Path("b.mjpeg").read_bytes())
    run("-i both.mjpeg -vf hflip,setsar=1 -c:v mjpeg -f mjpeg out.mjpeg")
    found = probe("out.mjpeg", "-show_entries frame=sample_aspect_ratio")["frames"]
    assert [frame["sample_aspect_ratio"] for frame in found] == ["1:1"] * 4


@pytest.mark.parametrize(
    ("chain", "nodes"),
    [
        ("hflip,fps=10,vflip", ["fps", "hflip vflip"]),
        ("hflip,trim=0.2:0.6,vflip,setpts=PTS-STARTPTS", ["trim setpts", "hflip vflip"]),
        ("fps=60,hflip,setsar=1,vflip", ["hflip setsar vflip", "fps"]),
        ("split[a][b];[a]hflip[c];[b][c]hstack,fps=5,vflip", ["fps", "hflip hstack vflip"]),
        ("split[a][b];[a]hflip,fps=5[c];[b][c]hstack", ["fps", "hflip hstack"]),
    ],
)
def test_timing_filter_moves_to_the_edge(chain, nodes):
    assert_same_frames("-i in.y4m", chain)
    assert [" ".join(names) for _, names in shape(f"-i in.y4m -vf '{chain}' {RAW}")] == nodes


def test_timing_filter_does_not_part_a_format_from_the_filter_that_makes_it():
    assert shape(f"-i in.y4m -vf scale=48:32:flags=spline,format=rgb24,fps=5 {RAW}") == [
        ("libavfilter", ["scale", "format", "fps"])
    ]


def apart(chain):
    """The same filters, none of which can move or fuse."""
    return chain.replace(",", ",copy,")


@pytest.mark.parametrize(
    ("chain", "nodes", "told"),
    [
        ("zeta=blink.zeta,hflip,fps=10,vflip", ["zeta hflip vflip", "fps"], "moved after"),
        ("hflip,trim=0.2,zeta=late.zeta", ["trim", "hflip zeta"], "moved before"),
        ("zeta=early.zeta,trim=0:0.2,zeta=blink.zeta", ["zeta", "trim", "zeta"], "divides"),
        ("zeta=late.zeta,fps=5", ["zeta", "fps"], "stays"),
    ],
)
def test_timing_filter_crosses_nothing_that_could_tell(chain, nodes, told):
    command = f"-i in.y4m -vf {chain} {RAW}"
    assert run(command).stdout == run(f"-i in.y4m -vf {apart(chain)} {RAW}").stdout
    assert [" ".join(names) for _, names in shape(command)] == nodes
    assert told in weft(f"explain {command}").stdout.decode()


@pytest.mark.parametrize("seed", range(6))
def test_random_chain_is_the_same_fused(seed):
    names = "hflip null fps=10 fps=40 trim=start_frame=1 setpts=2*PTS"
    names += " zeta=blink.zeta zeta=late.zeta zeta=early.zeta"
    chain = ",".join(random.Random(seed).choices(names.split(), k=7))
    for name, text in [("fused", chain), ("apart", apart(chain))]:
        run(f"-i in.y4m -vf {text} -fps_mode passthrough -c:v rawvideo {name}.nut")
    assert frames("fused.nut") == frames("apart.nut")


def test_costly_filter_is_not_computed_again_for_the_future():
    for before, nodes in [("scale=48:32", 2), ("crop=32:32", 1)]:
        assert len(shape(f"-i in.y4m -vf {before},zeta=early.zeta,hflip {RAW}")) == nodes


def test_frame_limit_leaves_the_future_in_sight():
    expected = pixels("in.y4m", "-vf trim=start_frame=1 -frames:v 2")
    assert run(f"-i in.y4m -vf zeta=early.zeta -frames:v 2 {RAW}").stdout == expected


SHORT, LATE, SLOW = "trim=0:0.4", "setpts=PTS+0.3/TB", "fps=10"


@pytest.mark.parametrize(
    ("first", "second", "meeting"),
    [
        (SHORT, "null", "overlay=8:8"),
        ("null", LATE, "overlay=8:8"),
        (LATE, SLOW, "overlay=8:8"),
        ("null", SHORT, "overlay=8:8:shortest=1"),
        (SHORT, LATE, "overlay=8:8:eof_action=endall"),
        ("null", f"{SHORT},{SLOW},{LATE}", "overlay=8:8:eof_action=pass"),
        (SHORT, "null", "overlay=8:8:repeatlast=0"),
        ("null", "trim=9", "overlay=8:8"),
        (SHORT, SLOW, "vstack"),
        ("null", LATE, "vstack"),
        (SLOW, SHORT, "vstack=shortest=1"),
    ],
)
def test_streams_meet_as_in_ffmpeg(first, second, meeting):
    graph = f"[0:v]{first},hflip[a];[1:v]{second},crop=96:16,vflip[b];[a][b]{meeting},hflip"
    assert_same_frames(TWO, graph)
    kernels = [names for kind, names in shape(f"{TWO} -lavfi '{graph}' {RAW}") if kind == "kernel"]
    assert len(kernels) == 1


@pytest.mark.parametrize(
    "graph",
    [
        "hflip,tblend=difference,vflip",
        "tblend=difference,tblend=difference,fps=10",
        "split[a][b];[a]tblend=difference[c];[b][c]hstack",
    ],
)
def test_first_frame_is_dropped(graph):
    assert_same_frames("-i in.y4m", graph)


def test_two_meetings_in_a_row():
    graph = (
        f"[1:v]crop=16:16,split[x][y];[x]{LATE}[a];[y]{SHORT}[b];"
        "[0:v][a]overlay[c];[c][b]overlay=32:32:eof_action=pass"
    )
    assert_same_frames(TWO, graph)


def test_still_picture_is_filtered_once():
    ffmpeg("-i beach.mp4 -frames:v 1 logo.png")
    command = f"-i in.y4m -i logo.png -lavfi '[1]scale=24:16[l];[0]hflip[m];[m][l]overlay' {RAW}"
    assert shape(command) == [("kernel", ["scale"]), ("kernel", ["hflip", "overlay"])]
    assert len(run(command).stdout) == len(pixels("in.y4m"))
