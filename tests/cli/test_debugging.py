"""--probe and --checked. Values are compared with NumPy, and faults are put at known pixels."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from tools import ROOT, run, weft

WIDTH, HEIGHT, FRAMES = 24, 10, 6
CLIP = f"-f rawvideo -pix_fmt yuv420p -s {WIDTH}x{HEIGHT} -r 10 -i noise.yuv"
QUICK = "--device interpreter"


@pytest.fixture
def planes():
    """Y, U and V of noise.yuv, as a kernel sees them."""
    random = np.random.default_rng(6)
    sizes = [(HEIGHT, WIDTH), (HEIGHT // 2, WIDTH // 2), (HEIGHT // 2, WIDTH // 2)]
    codes = [random.integers(16, 236, (FRAMES, *size), dtype=np.uint8) for size in sizes]
    np.concatenate([plane.reshape(FRAMES, -1) for plane in codes], axis=1).tofile("noise.yuv")
    return [plane.astype(np.float32) / np.float32(255) for plane in codes]


def filtered(source, options, status=0, chain="zeta=k.zeta", output="-f null -"):
    Path("k.zeta").write_text(source)
    return run(f"{CLIP} -vf {chain} {options} {output}", status).stderr


def values(text):
    """For each heading, its (line, name, value) in order."""
    sections = []
    for line in text.splitlines():
        if found := re.fullmatch(r"\w+\.zeta:(\d+): +(.+?) = (.*)", line):
            sections[-1].append((int(found[1]), found[2], found[3]))
        elif re.search(" at (pixel|invocation) ", line):
            sections.append([])
    return sections


def named(section, name):
    return [value for _, own, value in section if own == name]


def number(section, name):
    (value,) = named(section, name)
    return np.float32(value.split(" at ")[0])


PROBED = """\
use helpers;
struct Span { low: f32, wide: bool }
pub fn probed(src: Plane, gain: f32 = 1.5) -> Plane {
    let seconds = src.time;
    let blur = image(src.size, |p| {
        let mut sum = 0.0;
        for i in -1..=1 {
            let next = src[p + [i, 0]];
            sum += next;
        }
        sum / 3.0
    });
    image(src.size, |p| {
        let unused = (twice(p.x), Span { low: 0.25, wide: p.x > 3 }, [p.y as u8; 2]);
        let (big, fine) = (-5000000000i64 * p.x as i64, 0.1f64 * p.y as f64);
        if p.x > 3 { let right = true; } else { let left = true; }
        blur[p] * gain
    })
}
"""


@pytest.mark.thorough
@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_a_probe_shows_every_let_and_changes_no_byte(planes, device):
    Path("helpers.zeta").write_text("fn twice(x) {\n    let doubled = 2 * x;\n    doubled\n}\n")
    filtered(PROBED, f"--device {device}", output="plain.yuv")
    options = f"--device {device} --probe 7,5,3 --checked -v error --report r.json"
    text = filtered(PROBED, options, output="probed.yuv")
    assert Path("probed.yuv").read_bytes() == Path("plain.yuv").read_bytes()
    assert json.loads(Path("r.json").read_text())["probe"] == text
    assert re.findall(r"frame 3 \(0.300 s\), plane (.)", text) == ["Y", "U", "V"]
    assert "helpers.zeta:2:   doubled = 14\n" in text

    for section, plane, (x, y) in zip(values(text), planes, [(7, 5), (3, 2), (3, 2)], strict=True):
        window = plane[3, y, x - 1 : x + 2]
        blur = (window[0] + window[1] + window[2]) / np.float32(3)
        assert (4, "seconds", "0.3") in section
        assert (3, "gain", "1.5") in section
        assert named(section, "i") == ["-1", "0", "1"]
        assert list(map(np.float32, named(section, "next"))) == list(window)
        assert named(section, "blur")[0].endswith(f" at [{x}, {y}]")
        assert number(section, "blur") == blur
        assert number(section, "result") == blur * np.float32(1.5)
        wide = "true" if x > 3 else "false"
        assert (
            14,
            "unused",
            f"({2 * x}, Span {{ low: 0.25, wide: {wide} }}, [{y}, {y}])",
        ) in section
        assert named(section, "big") == [str(-5000000000 * x)]
        assert named(section, "fine") == [repr(0.1 * y)]
        assert (bool(named(section, "right")), bool(named(section, "left"))) == (x > 3, x <= 3)


def test_a_probe_bounds_loops_and_arrays(planes):
    source = """pub fn f(src: Image<Rgb>) -> Image<Rgb> {
        let zeros = [0; 300];
        src.map(|c| { for i in 0..100 * (src.index + 1) { let square = i * i; } c.bgra })
    }"""
    text = filtered(source, f"{QUICK} --probe 0,0,1")
    (section,) = values(text)
    assert named(section, "square") == [str(i * i) for i in range(64)]
    assert "(square has 136 more values, which are not shown)" in text
    assert named(section, "zeros") == ["[" + "0, " * 256 + "and 44 more]"]
    (r, g, b, a), given = json.loads(named(section, "c")[0]), json.loads(named(section, "pixel")[0])
    assert given == [b, g, r, a]
    assert a == 1


def test_a_probe_shares_out_its_room(planes):
    source = """fn first(counts: [u32; 256]) -> u32 { counts[0] }
    pub fn f(src: Plane) -> Plane {
        let counts = src.histogram(256);
        src.map(|v| { for i in 0..src.index { let count = first(counts); } v })
    }"""
    text = filtered(source, f"{QUICK} --probe 0,0,1")
    black = [[str((plane[1] == 0).sum())] for plane in planes]
    assert [named(section, "count") for section in values(text)] == black


@pytest.mark.thorough
def test_a_probe_follows_other_frames(planes):
    source = """pub fn f(src: Image<Yuv>, #[live] keep: f32 = 0.5) -> Image<Yuv> {
        let (before, ahead) = (previous(src).y, src.y.future(2));
        let earlier = src.y.map(|v| (v * v).sqrt().sqrt()).past(2);
        src.with_y(image(src.size, |p| mix(src.y[p], before[p], keep)))
    }"""
    (section,) = values(filtered(source, f"{QUICK} --probe 9,4,4"))
    luma = planes[0][:, 4, 9]
    before = luma[0]
    for frame in range(1, 4):
        before = (luma[frame] + before) / 2
    assert number(section, "before") == pytest.approx(before, abs=1e-6)
    assert number(section, "ahead") == luma[5]
    assert number(section, "earlier") == pytest.approx(np.sqrt(luma[2]), abs=1e-6)
    assert named(section, "keep") == ["0.5"]

    unread = "pub fn f(src: Plane) -> Plane { let last = previous(src); src.map(|v| 1.0 - v) }"
    section = values(filtered(unread, f"{QUICK} --probe 9,4,4"))[0]
    assert number(section, "last") == 1 - luma[3]


@pytest.mark.thorough
def test_a_probe_says_why_it_has_nothing(planes):
    source = "pub fn f(src: Plane) -> Plane { src.map(|v| 1.0 - v) }"
    assert "24,0 is outside the 24x10 picture" in filtered(source, "--probe 24,0,0", 2)
    assert "frame 6 never came; the filter was given 6" in filtered(
        source, f"{QUICK} --probe 0,0,6"
    )
    assert "this job has none" in filtered(source, "--probe 0,0,0", 2, "hflip")
    for wrong in ["1,2", "1,2,3,4", "1,,2", "99999999999,0,0"]:
        assert "is not X,Y,FRAME" in filtered(source, f"--probe {wrong}", 2)
    off = filtered(source, f"{QUICK} --probe 0,0,0", chain="zeta=k.zeta:enable=n")
    assert off.count("it is not enabled") == 3
    assert "never enabled" in filtered(source, "--probe 0,0,0", chain="zeta=k.zeta:enable=0")
    two = filtered(source, f"{QUICK} --probe 20,0,0", chain="zeta=k.zeta,crop=8:8,zeta=k.zeta")
    assert "outside its 8x8 picture" in two
    assert two.count("result = ") == 3


# `d` is zero at pixel 5,3 and at some later ones, of frame 2 and later. It is 1 elsewhere.
FAULTY = """\
const TABLE = [1.0, 2.0, 3.0];
pub fn f(src: Image<Yuv>, table: Vec<f32>) -> Image<Yuv> {
    src.with_y(image(src.size, |p| {
        let d = if src.index >= 2 && (p == [5, 3] || p == [2, 9] || p == [20, 3]) { 0 } else { 1 };
        BODY
    }))
}
"""
FAULTS = {
    "(7 / d) as f32": "division by zero: 7 / 0",
    "let unused = p.x % d; 0.5": "division by zero: 5 % 0",
    "1.5 / d as f32": "division by zero: 1.5 / 0.0",
    "p.x.rem_euclid(d) as f32": "division by zero: rem_euclid(5, 0)",
    "([4, 6] / [1, d]).x as f32": "division by zero: 6 / 0",
    "let mut n = 9; n /= d; 0.5": "division by zero: 9 / 0",
    "TABLE[d - 1]": "index -1 is out of range for 'TABLE' of length 3",
    "table[4 - d]": "index 4 is out of range for 'table' of length 4",
    "let mut m = [[0.0; 2]; 3]; m[0][2 - d] = 1.0; m[0][0]": (
        "index 2 is out of range for an array in 'm' of length 2"
    ),
    "if d == 0 { TABLE[3] } else { 0.5 }": "index 3 is out of range for 'TABLE' of length 3",
    "if d == 0 { (1 / 0) as f32 } else { 0.5 }": "division by zero: 1 / 0",
    "(d as f32 - 0.25).sqrt().max(0.0)": "sqrt(-0.25) is NaN",
    "let big = 3e38 * (2 - d) as f32; big - big": "inf - inf is NaN",
    "if d == 0 { f32::NAN } else { 0.5 }": "this pixel is NaN",
    "let mut i = 3 - d; while TABLE[i] != 3.0 { i |= 4; } 0.5": (
        "index 3 is out of range for 'TABLE' of length 3"
    ),
}
HARMLESS = [
    "if d != 0 { 1.0 / d as f32 } else { 0.0 }",
    "(d != 0 && 7 / d > 1 || d == 0 || 7 % d == 1) as i32 as f32",
    "if d == 0 { return 0.0; } TABLE[d - 1]",
    "match d { 1 if 4 / d == 4 => 1.0, _ => 0.0 }",
    "src.y[p + [-1000, 1000 * d]] + src.y.sample([-5.5, 1e6])",
    "if false { 1.0 / 0.0 } else { 0.5 }",
]
TABLED = "zeta=k.zeta:table=1|2|3|4"


@pytest.mark.thorough
def test_checked_stops_at_each_kind_of_fault(planes):
    for body, message in FAULTS.items():
        text = filtered(FAULTY.replace("BODY", body), f"{QUICK} --checked", 1, TABLED, "out.yuv")
        first, quoted, caret, hint = text.splitlines()
        where = ", at pixel 5,3 of plane Y in frame 2"
        assert re.fullmatch(rf"k\.zeta:5:\d+: error: {re.escape(message + where)}", first), text
        assert quoted.endswith(body)
        assert "^" in caret
        assert "--probe 5,3,2" in hint
        assert not Path("out.yuv").exists()


@pytest.mark.thorough
def test_checked_passes_what_is_guarded_or_defined(planes):
    for body in HARMLESS:
        assert filtered(FAULTY.replace("BODY", body), f"{QUICK} --checked", 0, TABLED) == ""
    source = """pub fn f(src: Plane) -> Plane {
        if src.index > 0 { src.map(|v| v / src.time) } else { src }
    }"""
    assert filtered(source, f"{QUICK} --checked", chain="geq=lum=1/X:cb=0/0,zeta=k.zeta") == ""
    source = "pub fn f(src: Plane) -> Plane { src.map(|v| v / src.time) }"
    assert filtered(source, f"{QUICK} --checked", chain="zeta=k.zeta:enable=n") == ""
    assert "in frame 0" in filtered(source, f"{QUICK} --checked", 1)


@pytest.mark.thorough
def test_the_first_fault_is_the_same_on_any_device_and_threads(planes):
    source = FAULTY.replace("BODY", "(7 / d) as f32")
    for options in ["cpu --threads 1", "cpu --threads 5", "vulkan"]:
        text = filtered(source, f"--device {options} --checked", 1, TABLED)
        assert "at pixel 5,3 of plane Y in frame 2" in text
    assert filtered(source, "--threads 4 --checked -t 0.2", 0, TABLED) == ""


@pytest.mark.thorough
def test_of_two_kernels_the_one_with_the_earlier_frame_is_first(planes):
    source = "pub fn f(src: Plane, at: i32) -> Plane { src.map(|v| v / (at - src.index) as f32) }"
    for first, second, threads in [(3, 2, 1), (3, 2, 4), (2, 3, 4)]:
        chain = f"zeta=k.zeta:{first},shuffleplanes,zeta=k.zeta:{second}"
        text = filtered(source, f"{QUICK} --checked --threads {threads}", 1, chain)
        assert f"in frame {min(first, second)}" in text


@pytest.mark.thorough
def test_faults_are_ordered_as_the_source_makes_its_images(planes):
    source = """pub fn f(src: Image<Yuv>) -> Image<Yuv> {
        let v = image(src.v.size, |p| 1.0 / (p.x * p.y - 44) as f32);
        let y = image(src.size, |p| 1.0 / p.x as f32);
        src.with_y(y).with_v(v)
    }"""
    text = filtered(source, f"{QUICK} --checked", 1)
    assert text.startswith("k.zeta:2:")
    assert "at pixel 11,4 of plane Y in frame 0" in text
    assert "--probe 22,8,0" in text


@pytest.mark.thorough
def test_checked_outside_closures_and_in_constants(planes):
    source = "pub fn f(src: Plane, n: i32 = 0) -> Plane {\nlet step = 8 / EXPRESSION; src }"
    for expression, frame in [("n", 0), ("(src.index - 4)", 4), ("(src.future(1).index - 5)", 4)]:
        text = filtered(source.replace("EXPRESSION", expression), f"{QUICK} --checked", 1)
        assert text.startswith("k.zeta:2:")
        assert "division by zero: 8 / 0" in text
        assert f"for every pixel of plane Y in frame {frame}" in text
    source = (
        "const N = 0;\nconst STEP = 8 / N;\npub fn f(src: Plane) -> Plane { src.map(|v| STEP) }"
    )
    text = filtered(source, "--checked", 1)
    assert text.startswith("k.zeta:2:")
    assert "division by zero: 8 / 0, in a constant" in text


KERNEL = """\
static shared: [u32; 8];
#[workgroup(4, 2)]
pub fn k(src: Vec<u32>, mut dst: Vec<u32>, mut count: Vec<u32>, zero_at: u32) {
    let i = global_id().y * 20 + global_id().x;
    shared[local_id().y * 4 + local_id().x] = src[i];
    barrier();
    let first = shared[0];
    dst[atomic_add(count[0], 1)] = first / (i ^ zero_at);
}
"""


def dispatched(options, status=0, items=80, room=80, zero_at=999):
    Path("k.zeta").write_text(KERNEL)
    (np.arange(items, dtype=np.uint32) + 100).tofile("src.bin")
    arguments = f"src=src.bin dst=dst.bin:{room} count=count.bin:1 zero_at={zero_at}"
    return weft(f"dispatch k.zeta --groups 5,2 {arguments} {options}", status).stderr


def test_dispatch_is_probed_at_an_invocation():
    (section,) = values(dispatched("--probe 9,3 --checked"))
    assert (4, "i", "69") in section
    assert (7, "first", "148") in section
    assert named(section, "src") == ["Vec<u32> of length 80"]
    assert np.fromfile("count.bin", np.uint32) == [80]
    assert "20,0,0 is outside the 20x4x1 that are run" in dispatched("--probe 20", 2)
    assert "takes an invocation" in dispatched("--probe a", 2)


@pytest.mark.thorough
def test_dispatch_is_checked():
    for options in ["--threads 7", "--device vulkan"]:
        text = dispatched(f"--checked {options}", 1, zero_at=47)
        assert re.match(
            r"k.zeta:8:\d+: error: division by zero: 144 / 0, in invocation 7,2,0", text
        )
    text = dispatched("--checked", 1, items=75)
    assert "index 75 is out of range for 'src' of length 75, in invocation 15,3,0" in text
    assert "index 50 is out of range for 'dst' of length 50" in dispatched("--checked", 1, room=50)
    assert not Path("dst.bin").exists()


@pytest.mark.thorough
def test_the_manual_shows_what_is_printed():
    page = (ROOT / "docs/debugging.md").read_text()
    Path("bands.zeta").write_text(re.search(r"```zeta\n(.*?)```", page, re.DOTALL)[1])
    sessions = re.findall(r"```console\n\$ weft run (.*?)\n(.*?)```", page, re.DOTALL)
    for (command, shown), status in zip(sessions, [1, 0], strict=True):
        printed = run(command, status).stderr
        assert re.sub(r"0\.\d{4,}", "", printed) == re.sub(r"0\.\d{4,}", "", shown)


def test_reductions_and_live_options_are_followed(planes):
    source = """pub fn f(src: Image<Yuv>, #[live] gain = 1.0, #[live] table: Vec<f32>) {
        let (counts, top) = (src.y.histogram(64), src.y.maximum());
        let mut below = [0u32; 64];
        for i in 1..64 { below[i] = below[i - 1] + counts[i - 1]; }
        src.with_y(src.y.map(|v| {
            let (rank, last) = (below[(v * 64.0) as i32], table[1]);
            rank as f32 * last / (gain * 240.0)
        }))
    }"""
    Path("moves.txt").write_text("0.2 zeta@k table 3|4; 0.4 zeta@k gain 0;")
    chain = "sendcmd=f=moves.txt,zeta@k=k.zeta:table=1|2"
    text = filtered(source, "--checked --probe 3,2,2", 1, chain)
    probe, _, fault = text.partition("k.zeta:7:13: error: ")
    (section,) = values(probe)
    bins = (planes[0][2] * 64).astype(int)
    assert json.loads(named(section, "counts")[0]) == list(np.bincount(bins.ravel(), minlength=64))
    assert number(section, "top") == planes[0][2].max()
    assert number(section, "rank") == (bins < bins[2, 3]).sum()
    assert number(section, "last") == 4
    assert re.match(r"division by zero: .* / 0.0, at pixel 0,0 of plane Y in frame 4", fault)
