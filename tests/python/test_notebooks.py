"""What a notebook shows, and the examples of the tour and of docs/python-graphs.md."""

import ast
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import frameweft as fw
from tools import ROOT, ffmpeg, pixels, psnr, run, video

CYCLE = """input_stream: "in" output_stream: "out"
node { calculator: "PassThroughCalculator" name: "a<b" input_stream: ["in", "back"]
       output_stream: ["mid", "out"] input_stream_info { tag_index: ":1" back_edge: true } }
node { calculator: "PassThroughCalculator" name: "loop" input_stream: "mid" output_stream: "back" }
"""


@pytest.fixture(autouse=True)
def _own_types(monkeypatch):
    monkeypatch.setattr(fw._functions, "registered", {})


def drawn(thing):
    Path("drawn.png").write_bytes(thing._repr_png_())
    return "drawn.png"


def first_frame(path):
    graph = fw.Graph()
    graph.add_node("c_ffmpeg_decoder", outputs="VIDEO:v", options={"input_path": path})
    return graph.add_poller("v").get()


@pytest.mark.parametrize(
    "coding",
    [
        "scale=out_color_matrix=bt709,format=yuv444p10le -colorspace bt709",
        "scale=out_range=pc,format=yuv420p -color_range pc",
        "format=gray16le",
    ],
)
def test_a_frame_is_drawn_in_the_colours_that_its_tags_mean(coding):
    ffmpeg(f"-f lavfi -i color=0xC04020:s=32x16:d=0.04,format=rgb24 -vf {coding} -c:v ffv1 a.mkv")
    ours = np.frombuffer(pixels(drawn(first_frame("a.mkv")), "-pix_fmt rgb24"), np.uint8)
    theirs = np.frombuffer(pixels("a.mkv", "-pix_fmt rgb24"), np.uint8)
    assert np.abs(ours.astype(int) - theirs).max() <= 3


@pytest.mark.thorough
def test_hdr_is_tone_mapped():
    tags = "-color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
    ffmpeg(f"-i beach.mp4 -frames:v 1 -pix_fmt yuv444p10le {tags} -c:v ffv1 a.mkv")
    mapped = run("-i a.mkv -vf tosdr -pix_fmt rgb24 -f rawvideo -").stdout
    assert psnr(pixels(drawn(first_frame("a.mkv"))), mapped) > 50
    assert psnr(pixels("a.mkv", "-pix_fmt rgb24"), mapped) < 30


def test_alpha_is_kept():
    rgba = np.random.default_rng(1).integers(0, 256, (5, 7, 4), np.uint8)
    assert pixels(drawn(fw.Frame(rgba))) == rgba.tobytes()


@pytest.mark.thorough
def test_streams_and_batches_are_drawn_with_square_pixels():
    stream = fw.open("in.mp4").video
    assert stream._repr_png_() == stream[0]._repr_png_()
    assert video(drawn(stream.filter("setsar=2")))["width"] == 192
    sheet = video(drawn(stream[:6]))
    assert (sheet["width"], sheet["height"]) == (4 * 100 - 4, 2 * 68 - 4)


@pytest.mark.parametrize("has_dot", [False, True])
def test_a_graph_is_drawn_with_or_without_graphviz(has_dot, monkeypatch):
    if not has_dot:
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    picture = fw.Graph(CYCLE)._repr_svg_()
    assert ("graphviz" in picture) == has_dot
    assert {"a<b", "loop", "mid", "back", "in", "out"} <= set(
        ElementTree.fromstring(picture).itertext()
    )


def test_the_examples_of_the_manual_run():
    text = (ROOT / "docs/python-graphs.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert video("inverted.mp4")["width"] == 96


@pytest.mark.thorough
def test_the_tour_runs_and_draws():
    cells = json.loads((ROOT / "examples/python/tour.ipynb").read_text())["cells"]
    names, pictures = {}, []
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        assert not cell["outputs"]
        *statements, last = ast.parse("".join(cell["source"])).body
        exec(compile(ast.Module(statements, []), "tour.ipynb", "exec"), names)
        shown = eval(ast.unparse(last), names)
        pictures += [
            getattr(shown, how)() for how in ("_repr_png_", "_repr_svg_") if hasattr(shown, how)
        ]
    assert len(pictures) == 7
    assert all(pictures)
