"""`weft compile --target sv`. check_cores.py simulates and synthesises every core."""

from pathlib import Path

import numpy as np
import pytest
from cards import make_input, offload, output
from cores import CHAIN, PROMISED, Core, compile_core, id_of, lint, write_programs

from tools import FILTERS, run, weft


@pytest.fixture(autouse=True)
def _programs(_work):
    write_programs()


# Each filter, in the two formats by turns.
@pytest.mark.parametrize("core", [*PROMISED[0::4], *PROMISED[3::4]], ids=str)
def test_lint_is_clean(core):
    assert lint(compile_core(core)) == ""


def test_one_core_takes_every_width():
    assert "of any size from 6x3 on" in compile_core(CHAIN)
    for width, height in [(6, 3), (62, 9), (1366, 5), (3840, 4)]:
        assert id_of(compile_core(CHAIN, (width, height))) == id_of(compile_core(CHAIN))
        source = make_input(width, height, frames=2)
        offload(source, CHAIN.chain, f"seed={width},stalls=40")
        wanted = run(f"{source} -vf '{CHAIN.chain}' --device cpu -f rawvideo -").stdout
        ours, theirs = (np.frombuffer(data, np.uint8).astype(int) for data in (output(), wanted))
        assert len(ours) == len(theirs) == 4 * (width - 4) * (height - 2)
        assert abs(ours - theirs).max() <= 1


def test_a_file_and_a_chain_give_one_core():
    weft("compile sharpen.zeta amount=0.8 -o core.sv")
    text = Path("core.sv").read_text()
    assert id_of(text) == id_of(compile_core(Core("", "yuv420p", "zeta=./sharpen.zeta:0.8")))
    assert id_of(text) != id_of(compile_core(Core("", "yuv420p", "zeta=sharpen.zeta")))
    assert "// Line 6 of sharpen.zeta: y[p] + amount * (4.0 * y[p] - around)\n" in text
    assert "input logic [7:0] a_left1," in text


@pytest.mark.parametrize(
    ("code", "size"),
    [
        ("src.map(|v| v * src.width as f32 / 4000.0)", (1280, 720)),
        ("if src.width < 10 { src.map(|v| 1.0 - v) } else { src }", (8, 720)),
        ("image([src.width / 3, src.height], |p| src[p])", (1280, 720)),
        ("if src.width > 2 * src.height { src } else { src.map(|v| 1.0 - v) }", (1280, 720)),
    ],
)
def test_a_filter_that_depends_on_the_size_gets_a_core_for_that_size(code, size):
    Path("f.zeta").write_text(f"pub fn f(src: Plane) -> Plane {{ {code} }}\n")
    text = compile_core(Core("", "gray", "zeta=f.zeta"), size)
    assert f"// Frames:   gray, {size[0]}x{size[1]} only" in text


@pytest.mark.parametrize(
    ("chain", "least"),
    [
        ("unsharp", "1x1"),
        ("crop=1280:720:100:60", "1380x780"),  # In a smaller frame the rectangle is moved.
        ("crop=min(iw\\,1000):ih-2:0:0", "1000x3"),
        ("zeta=f.zeta", "1x577"),
    ],
)
def test_the_heading_says_from_which_size_on_the_core_is_right(chain, least):
    code = "if src.height <= 576 { src } else { src.map(|v| 1.0 - v) }"
    Path("f.zeta").write_text(f"pub fn f(src: Plane) -> Plane {{ {code} }}\n")
    assert f"gray, of any size from {least} on," in compile_core(Core("", "gray", chain))


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("src[[p.y, p.x]]", "the column that it reads does not follow from x alone"),
        ("src[[p.x, (src[p] * 9.0) as i32]]", "the row that it reads does not follow from y alone"),
        ("src[[p.x, src.height - 1 - p.y]]", "it needs the last row of a frame first"),
        ("src[p + [16, 0]]", "the columns that it reads are not a crop, a mirror, or a window"),
        ("src[[p.x / 2, p.y]]", "the columns that it reads are not a crop, a mirror, or a window"),
        ("src[p] * p.x as f32", "it computes with the pixel's position"),
        ("src[p] * src.time", "it changes from frame to frame"),
        ("src.past(1)[p]", "it reads another frame"),
        ("previous(src)[p]", "it builds on its earlier results"),
        ("noise(p, 1)", "it computes with the pixel's position"),
        ("src.box_x(40)[p]", "a box this wide is a running sum"),
        ("src[p] / (0.1 + src[p + [1, 0]])", "it divides by, shifts by or looks up what depends"),
        ("{ let mut v = src[p]; while v > 0.01 { v *= 0.9; } v }", "this loop is too long"),
    ],
)
def test_a_refusal_gives_the_line(code, reason):
    line = f"    image(src.size, |p| {code})"
    Path("f.zeta").write_text(f"pub fn f(src: Plane) -> Plane {{\n{line}\n}}\n")
    first, second, *_ = weft("compile f.zeta -o core.sv", 2).stderr.splitlines()
    assert first.startswith(f"f.zeta:2: error: this filter cannot be a stream: {reason}")
    assert second == f"    2 | {line}"
    assert not Path("core.sv").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-vf vflip", "vflip cannot be a stream: it needs the last row of a frame first"),
        ("-vf hflip,scale=640:360", "scale=640:360 cannot be a stream: it resamples a plane"),
        ("-vf hue=h=30", "hue=h=30 cannot be a stream: it mixes two planes"),
        ("-vf pad=iw+8", "it makes more columns than it reads"),
        ("dim.zeta", "dim.zeta:2: error: this filter cannot be a stream: it resamples a plane"),
        ("wipe.zeta", "wipe.zeta:2: error: this filter cannot be a stream: it reads a second"),
        ("-vf format=rgba", "a stream keeps its pixel format, but this chain makes rgba of"),
        ("-vf hflip --pix_fmt p010le", "p010le cannot be a stream: a core takes 8-bit samples"),
        ("-vf hflip --pix_fmt uyvy422 -s 63x8", "needs an even width, not 63"),
        (
            "-vf hflip -s 4098x8",
            "4098 pixels is wider than the core's line buffers, which hold 4096",
        ),
        ("-vf hflip --max-width 9000", "largest width must be 1 to 8192"),
        ("-vf hflp", "there is no native filter 'hflp'; did you mean 'hflip'?"),
        ("-vf split,hstack", "a chain is filters of one input and one output"),
        ("invert.zeta -vf hflip", "-vf takes the place of a file"),
    ],
)
def test_other_refusals(words, message):
    for name in ("dim.zeta", "wipe.zeta"):
        Path(name).write_text(FILTERS[name])
    assert message in weft(f"compile --target sv {words}", 2).stderr


def test_the_buffers_have_the_width_that_is_asked_for():
    mirror = Core("", "uyvy422", "hflip")
    assert ".WORDS(256)" in compile_core(mirror, (7680, 4320), "--max-width 8192")
    assert ".WORDS(20)" in compile_core(mirror, (640, 480), "--max-width 640")
