"""Ranges and tables, `sendcmd` and `--commands`, against FFmpeg's own sendcmd or a formula."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

from tools import DEVICE, PROGRAM, TIME_LIMIT_S, ffmpeg, pixels, run, shape, weft

SIZE, FRAMES = 16, 25
CLIP = f"-f rawvideo -pix_fmt gray -s {SIZE}x{SIZE} -r 10 -i black.raw"
RAW = "-f rawvideo -"
LIFT = """\
/// Lifts the picture.
pub fn lift(
    src: Plane,
    /// In codes.
    #[live] #[range(0..=200)] by: i32 = 0,
    #[range(0.1..1.0)] fixed: f32 = 0.5,
) -> Plane {
    src.map(|v| v + by as f32 / 255.0)
}
"""
CURVE = """\
pub fn curve(src: Plane, #[live] #[len(2..=4)] #[range(..=255.0)] points: Vec<f32>) -> Plane {
    image(src.size, |p| src[p] + points[p.x] / 255.0)
}
"""


@pytest.fixture(autouse=True)
def _programs():
    Path("lift.zeta").write_text(LIFT)
    Path("curve.zeta").write_text(CURVE)
    Path("black.raw").write_bytes(bytes(SIZE * SIZE * FRAMES))


def levels(filters, before=""):
    return list(run(f'{before} {CLIP} -vf "{filters}" {RAW}').stdout[:: SIZE * SIZE])


def refusal(filters):
    return run(f'{CLIP} -vf "{filters}" {RAW}', 2).stderr


def test_nodes_shows_what_is_allowed():
    assert weft("nodes lift.zeta").stdout.decode().split("order:\n")[1] == (
        "  by: i32 = 0\n      In codes.\n      range: 0 to 200\n"
        "      live: it can change while running\n"
        "  fixed: f32 = 0.5\n      range: at least 0.1 and below 1\n"
    )
    by, fixed = json.loads(weft("nodes --json lift.zeta").stdout)["options"]
    assert (by["min"], by["max"], by["live"]) == (0, 200, True)
    assert (fixed["min"], fixed["max"], fixed["live"]) == (0.1, 0.99999994, False)
    (points,) = json.loads(weft("nodes --json curve.zeta").stdout)["options"]
    assert (points["min_length"], points["max_length"], points["max"]) == (2, 4, 255)
    assert "min" not in points
    weft("check curve.zeta")


def test_a_table_in_each_form():
    Path("points.bin").write_bytes(struct.pack("<3f", 5, 6, 7))
    Path("points.csv").write_text("# levels\n5, 6.0\r\n7e0\n")
    Path("points").write_text("5 6 7")
    Path("wide.txt").write_text("5 6 7", encoding="utf-16")
    for form in ["points.bin", "points.csv", "wide.txt", "@points", "5|6|7"]:
        assert run(f"{CLIP} -vf zeta=curve.zeta:{form} {RAW}").stdout[:4] == bytes([5, 6, 7, 0])


def test_a_file_of_items_may_have_any_name():
    Path("words.zeta").write_text(
        "pub fn words(src: Plane, items: Vec<u32>) -> Plane {"
        " image(src.size, |p| (items[p.x / 4] >> (8 * p.x) & 255) as f32 / 255.0) }"
    )
    for name, items in {
        "floats.txt": struct.pack("<2f", 0.1, 0.2),
        "printable.csv": struct.pack("<f", 0.7),
        "marked.txt": b"\xff\xfe\xcc\x3d",
        "prose.txt": b"at 5 or so\r\n",
        "5": b"five",
        "@x": b"atex",
        **({"1|2|3": b"list"} if os.name == "posix" else {}),
    }.items():
        Path(name).write_bytes(items)
        assert run(f"{CLIP} -vf zeta=words.zeta:{name} {RAW}").stdout.startswith(items), name


def test_options_are_checked():
    Path("odd.bin").write_bytes(bytes(9))
    Path("headed.csv").write_bytes(b"level\n1\n2\n3\n")
    for filters, words in {
        "zeta=curve.zeta:headed.csv": "value 1: column 1: unknown name 'level'",
        "zeta=lift.zeta:by=201": "by='201': it must be 0 to 200",
        "zeta=lift.zeta:fixed=1": "fixed='1': it must be at least 0.1 and below 1",
        "zeta=curve.zeta:1": "points='1': it has 1 item, but the length must be 2 to 4",
        "zeta=curve.zeta:1|256": "value 2 is 256; each must be at most 255",
        "zeta=curve.zeta:odd.bin": "an item of a Vec<f32> has 4, and the length must be 2 to 4",
        "zeta=curve.zeta:points=": "points='': it has 1 item, but the length must be 2 to 4",
    }.items():
        assert words in refusal(filters)


def test_a_kernel_checks_its_arguments():
    Path("k.zeta").write_text(
        "pub fn k(#[len(2)] #[range(0..=9)] a: Vec<u8>, mut b: Vec<u8>, #[range(1..)] n: u8)"
        " { b[0] = (a[1] + n) as u8; }"
    )
    for data, n, words in [
        (b"\1\2", 3, ""),
        (b"\1\2", 0, "n=0: it must be at least 1"),
        (b"\1\2\3", 3, "'a': it has 3 items, but the length must be 2"),
        (b"\1\x0a", 3, "'a': value 2 is 10; each must be 0 to 9"),
    ]:
        Path("a.bin").write_bytes(data)
        command = f"dispatch k.zeta --groups 1 a=a.bin b=b.bin:1 n={n}"
        assert words in weft(command, 2 if words else 0).stderr
    assert Path("b.bin").read_bytes() == b"\5"


def test_a_live_option_is_no_constant():
    for body in [
        "src.box_x(2 * n)",
        "src.past(if n > 1 { 1 } else { 2 })",
        "{ let mut a = src; for _ in 0..n { a = a.map(|v| v); } a }",
    ]:
        Path("f.zeta").write_text(f"pub fn f(src: Plane, #[live] n: i32 = 1) -> Plane {{ {body} }}")
        assert "hint: it depends on 'n', which is #[live]" in weft("check f.zeta", 2).stderr


SCRIPT = """\
# Not in the order of time.
00:00:01.5-2 [enter] {0} 30, [leave] {0} 4;
0.3 {0} 10;  0.55-0.8 [enter|leave] {0} '2*10';
  # Two at one time, and one that an expression overrules.
0.8 {0} 21, {0} 22;
900ms-1.3 [expr] {0} 'round(100*TI+H+W)', [leave] {0} 7; 0.85-1.05 [leave] {0} 99;
2.2 [expr] {0} 'round(50*(T-TS))'
"""


def test_sendcmd_is_ffmpegs():
    Path("ours.txt").write_text(SCRIPT.format("zeta@up by"))
    Path("theirs.txt").write_text(SCRIPT.format("lut@up c0"))
    theirs = ffmpeg(f"{CLIP} -vf sendcmd=f=theirs.txt,lut@up=c0=0 {RAW}")
    filters = "hflip,sendcmd=f=ours.txt,vflip,zeta@up=lift.zeta"
    assert levels(filters) == list(theirs[:: SIZE * SIZE])
    assert len(set(theirs)) > 10
    assert [kind for kind, _ in shape(f"{CLIP} -vf {filters} {RAW}")] == ["kernel"]


def test_the_time_alone_decides():
    filters = "sendcmd='0.1-0.2 zeta by 5; 0.5-1 [expr] zeta by 100*TI',zeta=lift.zeta"
    whole = levels(filters)
    assert whole == [0, 5, 5, 5, 5, 0, 20, 40, 60, 80] + [100] * 15
    assert levels(f"trim=start=0.3,{filters}") == whole[3:]
    assert levels(f"select='not(mod(n,12))',{filters}") == whole[::12]
    assert levels("sendcmd='0 [expr] zeta by N',zeta=lift.zeta") == list(range(FRAMES))


def test_a_table_by_sendcmd_and_after_a_change_of_rate():
    Path("late.txt").write_text("9 9")
    filters = "sendcmd='0.1 zeta points 3|3; 0.25 zeta points late.txt',fps=20,zeta=curve.zeta:1|1"
    assert levels(filters)[:7] == [1, 1, 3, 3, 3, 9, 9]


def test_one_script_for_zeta_and_libavfilter():
    script = "0.2 lut@a c0 val+1; 0.4 zeta by 10; 0.6 Parsed_lut_3 c0 'val + 100'; 0.8 all by 20"
    Path("mixed.txt").write_text(script)
    got = levels("sendcmd=f=mixed.txt,lut@a=c0=val,zeta=lift.zeta,lut=c0=val")
    assert got[:10] == [0, 0, 1, 1, 11, 11, 111, 111, 121, 121]


def test_each_output_has_its_own_script():
    one, two = (f"-vf \"sendcmd='0 zeta@a by {n}',zeta@a=lift.zeta\" -f rawvideo {n}" for n in "12")
    run(f"{CLIP} {one} {two}")
    assert [Path(n).read_bytes()[0] for n in "12"] == [1, 2]


def test_a_bad_command_is_refused_before_the_run():
    for script, words in {
        "9 zeta@up by 201": "at 9 s: zeta@up: by='201': it must be 0 to 200",
        "1 zeta fixed 0.2": "'fixed' is not #[live], so it is compiled in and cannot change; the"
        " only live option is by",
        "1 zeta@up bye 2": "unknown option 'bye'; the only live option is by",
        "1 zeta@down by 2": "no filter is named 'zeta@down'; the graph has zeta@up, hue",
        "0-2 [expr] zeta by 300*TI": "it is 201.562 at 1.34375 s, but must be 0 to 200",
        "0-2 [expr] zeta by N": "an expression of N has no value once its interval ends",
        "0 [expr] zeta by PTS": "PTS and POS are not known here",
        "1 hue sat 2": "'hue' has no option 'sat' that can change while it runs",
        "\n\n2-1 zeta by 1": "bad.txt:3: the interval ends before it starts",
        "1 [entre] zeta by 1": "unknown flag 'entre'",
        "1 zeta by 1 2 zeta by 2": "'2' follows a whole command",
        "soon zeta by 1": "'soon' is not a time",
    }.items():
        Path("bad.txt").write_text(script)
        assert words in refusal("sendcmd=f=bad.txt,zeta@up=lift.zeta,hue")
    assert "'setpts' changes the frames' times" in refusal(
        "sendcmd='1 zeta by 1',setpts=2*PTS,zeta=lift.zeta"
    )


def test_without_a_live_option_a_stray_command_is_passed_over():
    Path("same.zeta").write_text("pub fn same(src: Plane, by: i32 = 0) -> Plane { src }")
    Path("stray.txt").write_text(
        "0 nobody x 1, hflip x 1, zeta by 1; 0.2 lut@a c0 5; 0.3 lut@b c0 9"
    )
    filters = "sendcmd=f=stray.txt,lut@a=c0=val,hflip,setpts=PTS,zeta=same.zeta,lut@b=c0=val"
    done = run(f"{CLIP} -vf {filters} {RAW}")
    assert list(done.stdout[:: SIZE * SIZE]) == [0, 0] + [5] * (FRAMES - 2)
    for words in [
        "stray.txt:1: at 0 s: no filter is named 'nobody'",
        "'hflip' has no option 'x' that can change while it runs; the command is passed over",
        "'by' is not #[live]",
        "'setpts' changes the frames' times",
    ]:
        assert done.stderr.count(words) == 1
    assert levels("sendcmd='+0.2 lut c0 5',lut=c0=val")[:3] == [0, 0, 5]
    assert "'soon' is not a time" in refusal("sendcmd='soon lut c0 5',lut=c0=val")


def test_an_endless_expression_is_held_to_the_range():
    done = run(f"{CLIP} -vf \"sendcmd='0 [expr] zeta by 100*T',zeta=lift.zeta\" {RAW}")
    assert list(done.stdout[:: SIZE * SIZE]) == [min(10 * n, 200) for n in range(FRAMES)]
    assert len(re.findall("gives 'by' the value 210 .* must be 0 to 200", done.stderr)) == 1


def test_commands_from_a_file():
    Path("turns").write_text("zeta by 3\n# later\n0.2 up by 4\n")
    assert levels("zeta@up=lift.zeta", "--commands turns")[:4] == [3, 3, 4, 4]
    Path("turns").write_text("\nup by 300")
    done = run(f"--commands turns {CLIP} -vf zeta@up=lift.zeta out.y4m", 2)
    assert "turns:2: zeta@up: by='300': it must be 0 to 200" in done.stderr
    assert not Path("out.y4m").exists()
    weft(f"check --commands turns {CLIP} -vf zeta@up=lift.zeta out.y4m", 2)
    Path("turns").write_text("zeta by 5\n" * 999 + "zeta by 6", encoding="utf-16")
    job = f"{CLIP} -vf zeta=lift.zeta -f rawvideo"
    assert "is the same file as" in run(f"-y --commands turns {job} turns", 2).stderr
    with Path("turns").open("rb") as turns:
        words = [PROGRAM, *f"run --commands - {job} -".split(), *DEVICE]
        assert set(subprocess.check_output(words, stdin=turns, timeout=TIME_LIMIT_S)) == {6}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_commands_from_a_pipe():
    """A bad line's warning shows that the good one before it has been read."""
    os.mkfifo("slider")
    words = f"run --commands slider {CLIP.replace('black.raw', '-')} -vf zeta=lift.zeta {RAW}"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([PROGRAM, *words.split(), *DEVICE], **pipes) as job:
        try:
            for level in [7, 8]:
                Path("slider").write_text(f"zeta by {level}\nzeta by 999\n")
                while b"it must be 0 to 200; nothing is changed" not in (
                    line := job.stderr.readline()
                ):
                    assert line
                job.stdin.write(bytes(SIZE * SIZE))
                job.stdin.flush()
                assert set(job.stdout.read(SIZE * SIZE)) == {level}
            job.stdin.close()
            assert job.wait(TIME_LIMIT_S) == 0
        finally:
            job.kill()


def test_the_fpga_says_why_not():
    done = weft("compile lift.zeta --target sv -o lift.sv", 2)
    assert "'by' is #[live], but a core's options are built into its logic" in done.stderr


def test_a_script_holds_across_chunks():
    script = "sendcmd='0.1 zeta by 9; 0.3-0.9 [expr] zeta by N, [leave] zeta by 1'"
    job = f'-i in.mp4 -an -vf "{script},zeta=lift.zeta" -c:v ffv1'
    run(f"{job} whole.mkv")
    run(f"--resume --chunk-length 0.4 {job} parts.mkv")
    assert pixels("parts.mkv") == pixels("whole.mkv") != pixels("in.mp4")
