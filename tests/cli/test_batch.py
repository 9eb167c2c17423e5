"""`weft batch`: finding files, naming outputs, skipping finished ones, and surviving faults."""

import contextlib
import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tools import PROGRAM, ROOT, TIME_LIMIT_S, ffmpeg, pixels, probe, times, wait_until, weft

HEADER = b"YUV4MPEG2 W%d H2 F25:1 C420jpeg\n"


def clip(path, width=4, frames=2, mark=0):
    """A file whose rows count up from `mark`."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    frame = b"FRAME\n" + bytes(range(mark, mark + width)) * 2 + b"\x80" * width
    Path(path).write_bytes(HEADER % width + frame * frames)


def first_row(path, width=4):
    return list(Path(path).read_bytes().split(b"FRAME\n")[1][:width])


def tree(folder):
    """Everything in it but the receipts and their locks."""
    paths = [p for p in Path(folder).rglob("*") if p.is_file() and ".weft-batch" not in p.parts]
    return sorted(p.relative_to(folder).as_posix() for p in paths)


def batch(command, status=0, **options):
    return weft(f"batch {command}", status, **options)


def plan(command, **options):
    lines = batch(f"--dry-run {command}", **options).stdout.decode(errors="surrogateescape")
    return [line.removeprefix("make  ") for line in lines.splitlines()]


def statuses(path="r.json"):
    return [file["status"] for file in json.loads(Path(path).read_text())["files"]]


def start(command, **options):
    words = [PROGRAM, "batch", *shlex.split(command)]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True, **options)


def workers(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(word) for task in tasks for word in task.read_text().split()]


def growing(folder="out"):
    return list(Path(folder).glob(".*.weft-part"))


@pytest.fixture(autouse=True)
def _clips(_work):
    for mark, name in enumerate(["a.y4m", "b.y4m", "day/c.y4m"], start=1):
        clip(f"clips/{name}", mark=10 * mark)


def test_a_folder_is_mirrored_and_reported():
    Path("clips/notes.txt").write_text("not media")
    clip("clips/.hidden.y4m")
    done = batch("--jobs 2 --report out/r.json -i clips -vf hflip out/")
    assert tree("out") == ["a.y4m", "b.y4m", "day/c.y4m", "r.json"]
    assert first_row("out/a.y4m") == [13, 12, 11, 10]
    assert first_row("out/day/c.y4m") == [33, 32, 31, 30]
    assert done.stderr == "1 file of other kinds is left out\n3 files: 3 made\n"
    report = json.loads(Path("out/r.json").read_text())
    assert (report["status"], report["error"], report["counts"]["ok"]) == ("ok", None, 3)
    assert report["files"][2] | {"run_s": 0} == {
        "input": "clips/day/c.y4m",
        "outputs": ["out/day/c.y4m"],
        "status": "ok",
        "message": None,
        "warnings": [],
        "frames_out": 2,
        "bytes_out": Path("out/day/c.y4m").stat().st_size,
        "run_s": 0,
    }


@pytest.mark.thorough
def test_each_output_is_what_a_single_run_gives():
    line = "-vf scale=48:32,zeta=sharpen.zeta -c:v ffv1 -metadata title={stem}"
    batch(f"-i in.mp4 beach.mp4 {line} 'out/{{stem}}.mkv' -frames:v 1 'out/{{number:3}}.png'")
    assert tree("out") == ["001.png", "002.png", "beach.mkv", "in.mkv"]
    weft(f"run -i beach.mp4 {line} one.mkv")
    assert pixels("out/beach.mkv") == pixels("one.mkv")
    assert probe("out/in.mkv")["format"]["tags"]["title"] == "in"


def test_ways_to_name_the_inputs():
    out = "'o/{dir}/{number}-{stem}.{ext}'"
    a, b, c = "clips/a.y4m", "clips/b.y4m", "clips/day/c.y4m"
    assert plan(f"-i 'clips/*.y4m' {out}") == [f"{a} -> o/1-a.y4m", f"{b} -> o/2-b.y4m"]
    assert plan(f"-i 'clips/**/[!a].y?m' {out}") == [f"{b} -> o/1-b.y4m", f"{c} -> o/day/2-c.y4m"]
    assert plan(f"-i 'c*s/*/*' {out}") == [f"{c} -> o/clips/day/1-c.y4m"]
    named = [f"{c} -> o/clips/day/1-c.y4m", f"{a} -> o/clips/2-a.y4m"]
    assert plan(f"-i {c} {a} {c} {out}") == [f"{c} -> o/1-c.y4m", f"{a} -> o/2-a.y4m"]
    assert plan(f"--list - {out}", data=f"{c}\0{a}\0".encode()) == named
    Path("list.txt").write_text(f"{c}\r\n\r\n{a}", encoding="utf-16", newline="")
    assert plan(f"--list=list.txt {out}") == named
    assert plan("-i clips/day '{dir}/{name}' '{parent}/x{{{stem}}}.y4m'") == [
        f"{c} -> c.y4m clips/day/x{{c}}.y4m"
    ]
    assert plan("--list - o/", data=b"../a.y4m", cwd="clips/day") == ["../a.y4m -> o/a.y4m"]
    os.symlink("..", "clips/day/round")
    assert len(plan(f"-i clips {out}")) == len(plan(f"-i 'clips/**' {out}")) == 3
    assert not Path("o").exists()


@pytest.mark.thorough
def test_ten_thousand_names():
    names = "".join(f"far/{number}.mp4\n" for number in range(10000))
    lines = plan("--list - 'o/{stem}.mkv'", data=names.encode())
    assert (len(lines), lines[-1]) == (10000, "far/9999.mp4 -> o/9999.mkv")


@pytest.mark.thorough
def test_awkward_names_are_only_names():
    names = ["-dash", "a b,c;[d]'e:f\\", "my%20dog", "pipe:1", "{stem}", "caf\udce9"]
    for name in names:
        clip(f"odd/{name}.y4m")
        Path(f"odd/{name}.zeta").write_text("pub fn f(src: Plane) -> Plane { src }")
    os.mkdir("out")
    for chain in ["zeta=../odd/{stem}.zeta", "zeta='../odd/{stem}.zeta'"]:
        line = f"--redo -i ../odd -vf {shlex.quote(chain)} {{name}} -frames:v 1 {{stem}}.png"
        batch(line, cwd="out")
    assert tree("out") == sorted(f"{name}.{kind}" for name in names for kind in ("png", "y4m"))


def test_wrong_requests_are_refused_before_any_work():
    clip("clips/day/a.y4m")
    os.symlink("clips", "link")
    before = tree(".")
    for line, message in {
        "-i clips 'o/{name}'": "o/a.y4m would be the output of both clips/a.y4m and clips/day/a",
        "-y -i clips link/new/../": "would be the output of clips/a.y4m, but is an input",
        "-y -i clips/a.y4m clips/b.y4m": "clips/b.y4m would be the same for every file",
        "-i clips 'o/{stme}.y4m'": "unknown field {stme}",
        "-i clips -an o/ o/": "o/a.y4m would be written twice",
        "-i clips --report clips/a.y4m o/": "is also an input or an output",
        "-i 'clips/*.mov' o/": "clips/*.mov: no file matches",
        "-i clps o/": "clps: no such file",
        "-i clips -vf hflp o/": "did you mean 'hflip'?",
        "-i clips -vf zeta=sharpen.zeta:amont=1 o/": "did you mean 'amount'?",
        "-i clips --job 2 o/": "did you mean '--jobs'?",
        "-i clips --jobs 0 o/": "--jobs needs a whole number",
        "-i clips --device gpu o/": "unknown device 'gpu'",
        "-i clips --live o/": "--live is for a single job",
        "-i - o/": "--list - reads their names",
    }.items():
        said = batch(line, 2).stderr
        assert (said.count(message), said.count("error: ")) == (1, 1), said
    assert tree(".") == before
    assert not Path("o").exists()


@pytest.mark.thorough
def test_a_request_that_suits_no_file_is_said_once():
    done = batch("--report r.json -i clips -c:v libx246 'out/{stem}.mp4'", 2)
    assert done.stderr.count("error: ") == done.stderr.count("libx246") == 1
    assert json.loads(Path("r.json").read_text())["status"] == "refused"
    assert not list(Path("out").iterdir())
    # x264 says this itself, past any log.
    once = weft("run -i clips/a.y4m -preset nope one.mp4", 2).stderr.count("nope")
    assert batch("--jobs 1 -i clips -preset nope 'out/{stem}.mp4'", 2).stderr.count("nope") == once


@pytest.mark.thorough
def test_a_misspelling_stops_the_batch_early():
    for number in range(10):
        clip(f"many/{number}.y4m", width=16)
    for words in [
        "-i many -c:v libx246",
        "-i many -c:v aac",
        "-i many -f mp5",
        "-i many -pix_fmt yuv42p",
        "-i many -crf high",
        "-i many -preset nope",
        "-i many -bsf:v nope",
    ]:
        done = batch(f"--jobs 1 --report r.json {words} 'out/{{stem}}.mp4'", 2)
        assert statuses() == ["failed"] * 8 + ["pending"] * 2, words
        assert done.stderr.count("weft: error: ") == 1
    ffmpeg("-i in.mp4 -t 0.04 -s 16x16 -c:v ffv1 -c:a pcm_s16le one.nut")
    Path("sound").mkdir()
    for number in range(9):
        os.link("one.nut", f"sound/{number}.nut")
    for line in ["-c:v x -i sound o/", "-i sound -vn -sample_fmt x o/", "-i sound o/{stem}.mp5"]:
        batch(f"--jobs 1 --report r.json {line}", 2)
        assert statuses()[-2:] == ["failed", "pending"], line
    clip("many/z.y4m", width=32)
    batch("--jobs 1 --report r.json --device interpreter -i many -vf crop=20:2 out/", 1)
    assert statuses() == ["failed"] * 10 + ["ok"]


@pytest.mark.thorough
def test_a_request_that_suits_only_the_last_file_is_not_wrong():
    clip("clips/z.y4m", width=8)
    done = batch("--jobs 1 --report r.json -i clips -vf crop=6:2 out/", 1)
    assert statuses() == ["failed", "failed", "failed", "ok"]
    assert "error: clips/b.y4m: " in done.stderr
    batch("-i clips -vf crop=6:2 out/", 1)


def test_bad_files_do_not_stop_the_rest():
    Path("clips/0.y4m").write_text("not a film")
    Path("clips/b.y4m").write_bytes(Path("clips/b.y4m").read_bytes()[:-3])
    names = b"clips/0.y4m\nclips/a.y4m\nclips/b.y4m\nclips/gone.y4m\nclips/day/c.y4m\n"
    done = batch("--report r.json --list - 'out/{name}'", 1, data=names)
    assert statuses() == ["failed", "ok", "failed", "failed", "ok"]
    assert tree("out") == ["a.y4m", "c.y4m"]
    assert len(list(Path("out/.weft-batch").iterdir())) == 2
    assert done.stderr.endswith("5 files: 2 made, 3 failed\nweft: error: 3 of 5 files failed\n")
    for file in json.loads(Path("r.json").read_text())["files"]:
        assert file["status"] == "ok" or file["message"] in done.stderr


@pytest.mark.thorough
def test_a_salvaged_file_stays_salvaged():
    Path("clips/b.y4m").write_bytes(Path("clips/b.y4m").read_bytes()[:-3])
    batch("--salvage --report r.json -i clips out/", 3)
    assert statuses() == ["ok", "salvaged", "ok"]
    batch("--salvage --report r.json -i clips out/", 3)
    assert statuses() == ["skipped", "salvaged", "skipped"]


def test_only_what_is_not_finished_is_made():
    Path("k.zeta").write_text("use n::N;\npub fn f(p: Plane) -> Plane { p.map(|v| v * N) }")
    Path("n.zeta").write_text("pub const N: f32 = 1.0;")
    line = "--report r.json -i clips -vf zeta=k.zeta out/"
    batch(line)
    Path("out/a.y4m").unlink()
    batch(f"--threads 1 -v error --device interpreter {line.replace('clips', './clips/')}")
    assert statuses() == ["ok", "skipped", "skipped"]

    clip("clips/b.y4m", mark=50)
    os.utime("clips/b.y4m", (1, 1))  # A copy may well be older than what it replaces.
    assert "out/b.y4m was made from another input" in batch(line, 2).stderr
    assert json.loads(Path("r.json").read_text())["status"] == "refused"
    batch(f"-n {line}")
    assert (statuses(), first_row("out/b.y4m")[0]) == (["skipped"] * 3, 20)
    os.truncate("out/a.y4m", 40)
    assert "out/a.y4m has changed since it was made, and 1 more is" in batch(line, 2).stderr
    batch(f"-y {line}")
    assert (statuses(), first_row("out/b.y4m")[0]) == (["ok", "ok", "skipped"], 50)
    batch(f"--redo {line}")
    assert statuses() == ["ok"] * 3

    assert "other options" in batch(line.replace("-vf", "-t 1 -vf"), 2).stderr
    Path("n.zeta").write_text("pub const N: f32 = 0.5;")
    assert "other options or filters" in batch(line, 2).stderr
    shutil.rmtree("out/.weft-batch")
    assert "out/a.y4m was not made by a batch" in batch(line, 2).stderr


@pytest.mark.thorough
def test_a_rerun_does_not_take_outputs_for_inputs():
    for pattern in ["{parent}/{stem}.small.y4m", "clips/made/{number}.y4m"]:
        batch(f"-i clips/day clips/a.y4m '{pattern}'")
    Path("clips/a.y4m").unlink()
    lines = plan(
        "-i clips/day/c.small.y4m clips/day/c.y4m clips/a.small.y4m '{parent}/{stem}.small.y4m'"
    )
    assert lines == ["skip  clips/day/c.y4m -> clips/day/c.small.y4m  (it is finished)"]
    assert not any("made/1.y4m ->" in line for line in plan("-i clips 'clips/made/{stem}.nut'"))
    assert len(plan("-i clips/made next/ --jobs 2")) == 3


@pytest.mark.thorough
def test_numbered_pictures():
    shutil.rmtree("clips")
    weft("run -i in.y4m -frames:v 1 50%.png")
    line = "--report r.json -i '*.png' '{stem}-%02d.png'"
    batch(line)
    batch(line)
    assert statuses() == ["skipped"]
    Path("50%-01.png").unlink()
    batch(line)
    assert statuses() == ["ok"]
    assert Path("50%-01.png").exists()


@pytest.mark.thorough
def test_a_playlist_and_its_segments_are_one_output():
    Path("hls").mkdir()
    shutil.copy("in.mp4", "hls")
    line = "--report r.json -i hls -c copy -hls_time 0.4 -hls_list_size 0 '{parent}/{stem}.m3u8'"
    batch(line)
    batch(line)
    assert statuses() == ["skipped"]
    Path("hls/in1.ts").unlink()
    assert "hls/in.m3u8 has changed" in batch(line, 2).stderr
    batch("-i in.mp4 -c copy -map 0 -var_stream_map 'v:0 a:0' 'ladder/{stem}/%v.m3u8'")
    assert Path("ladder/in/1.m3u8").exists()


@pytest.mark.thorough
def test_resume_passes_through():
    ffmpeg("-stream_loop 11 -i beach.mp4 -c copy long.mkv")
    slow = "-vf scale=640:360,lenscorrection,scale=96:64"
    line = f"--resume --chunk-length 1 -i long.mkv {slow} -c:v ffv1 out/"
    with start(line) as process:
        wait_until(Path("out/long.mkv.chunks/000000.chunk").exists, process)
        process.terminate()
    assert (process.returncode, Path("out/long.mkv").exists()) == (130, False)
    assert Path("out/long.mkv.chunks/000000.chunk").exists()
    batch(line)
    assert tree("out") == ["long.mkv"]
    assert times("out/long.mkv") == times("long.mkv")


def test_a_crash_costs_one_file():
    clip("clips/a.y4m", frames=25 * TIME_LIMIT_S)
    with start("--jobs 1 --report r.json -re -i clips 'out/{name}'") as process:
        wait_until(growing, process)
        (worker,) = workers(process)
        os.kill(worker, signal.SIGKILL)
        assert "error: clips/a.y4m: its job crashed" in process.stderr.read()
    assert (process.returncode, statuses()) == (1, ["failed", "ok", "ok"])
    assert tree("out") == ["b.y4m", "c.y4m"]


def test_a_file_that_hangs_is_given_up():
    os.mkfifo("stuck.y4m")
    done = batch("--timeout 0.1 -i stuck.y4m out/", 1)
    assert "stuck.y4m: its job was stopped, as it passed --timeout" in done.stderr


def test_interrupts_leave_no_partial_file():
    clip("clips/b.y4m", frames=25 * TIME_LIMIT_S)
    line = "--jobs 1 --report r.json -i clips 'out/{name}'"
    for send, number in [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]:
        with start(f"-re {line}", start_new_session=True) as process:
            wait_until(lambda: any(".b.y4m" in path.name for path in growing()), process)
            send(process.pid, number)
            assert "error" not in process.stderr.read()
        assert (process.returncode, statuses()[1:]) == (130, ["pending", "pending"])
        assert tree("out") == ["a.y4m"]
    with start(f"-re {line}") as process:
        wait_until(growing, process)
        process.kill()
        process.stderr.read()  # Until the worker has ended too.
    assert tree("out") == ["a.y4m"]
    batch(line)
    assert statuses() == ["skipped", "ok", "ok"]
    assert [path.suffix for path in Path("out/.weft-batch").iterdir()] == [".json"] * 3


@pytest.mark.thorough
def test_two_batches_share_the_work():
    clip("clips/a.y4m", frames=25 * TIME_LIMIT_S)
    line = "--jobs 1 -i clips 'out/{name}'"
    with start(f"-re {line}") as first:
        wait_until(growing, first)
        with start(f"--report r.json {line}") as second:
            assert "a.y4m: waiting for another batch" in second.stderr.readline()
            assert [name for name in tree("out") if name[0] != "."] == ["b.y4m", "c.y4m"]
            first.kill()
    assert (second.returncode, statuses()) == (0, ["ok"] * 3)
    assert tree("out") == ["a.y4m", "b.y4m", "c.y4m"]
    assert [line[:4] for line in plan(line)] == ["skip"] * 3


@contextlib.contextmanager
def held_at_b(line):
    """The batch has made a.y4m, and does not finish b.y4m until the block ends."""
    Path("clips/b.y4m").rename("b.y4m")
    os.mkfifo("clips/b.y4m")
    files = "clips/a.y4m clips/b.y4m clips/day/c.y4m"
    with start(f"--jobs 1 --report r.json -i {files} {line}") as process:
        with open("clips/b.y4m", "wb") as pipe:
            yield process
            pipe.write(Path("b.y4m").read_bytes())
        process.said = process.stderr.read()
    Path("b.y4m").replace("clips/b.y4m")


@pytest.mark.thorough
def test_a_file_is_looked_at_again_when_its_turn_comes():
    with held_at_b("out/") as process:
        batch("-i clips/day/c.y4m out/")
    assert (process.returncode, statuses()) == (0, ["ok", "ok", "skipped"])
    with held_at_b("other/") as process:
        batch("-i clips/day/c.y4m -t 9 other/")
    assert (process.returncode, statuses()) == (1, ["ok", "ok", "failed"])
    assert "other/c.y4m was made with other options" in process.said
    assert plan("-i clips/day/c.y4m -t 9 other/")[0].endswith("(it is finished)")


@pytest.mark.thorough
def test_a_kernel_that_changes_stops_the_batch():
    Path("k.zeta").write_text("use n::N;\npub fn f(p: Plane) -> Plane { p.map(|v| v * N) }")
    Path("n.zeta").write_text("pub const N: f32 = 1.0;")
    line = "--device interpreter -vf zeta=k.zeta out/"
    with held_at_b(line) as process:
        Path("n.zeta").write_text("pub const N: f32 = 0.5;")
    assert (process.returncode, statuses()) == (1, ["ok", "pending", "pending"])
    assert "n.zeta changed during the batch" in process.said
    Path("n.zeta").write_text("pub const N: f32 = 1.0;")
    batch(f"--report r.json -i clips {line}")
    assert (statuses(), first_row("out/b.y4m")[0]) == (["skipped", "ok", "ok"], 20)


@pytest.mark.thorough
def test_a_series_that_was_being_replaced_is_not_finished():
    clip("clips/a.y4m", frames=25, mark=100)
    line = "-i clips/a.y4m 'out/{stem}%d.bmp'"
    batch(line)
    before = Path("out/a1.bmp").read_bytes()
    with start(f"-y -re {line.replace('y4m', 'y4m -vf hflip')}") as process:
        wait_until(lambda: Path("out/a1.bmp").read_bytes() != before, process)
        process.terminate()
    batch(line)
    assert Path("out/a1.bmp").read_bytes() == before


@pytest.mark.thorough
def test_n_keeps_a_file_made_by_hand_after_a_kill():
    clip("clips/a.y4m", frames=25 * TIME_LIMIT_S)
    with start("--jobs 1 -re -i clips out/") as process:
        wait_until(growing, process)
        process.kill()
        process.stderr.read()
    Path("out/a.y4m").write_text("mine")
    batch("-n -i clips out/")
    assert Path("out/a.y4m").read_text() == "mine"


@pytest.mark.thorough
def test_jobs_run_side_by_side():
    for name in "ab":
        clip(f"clips/{name}.y4m", frames=25 * TIME_LIMIT_S)
    with start("--jobs 2 -re -i clips out/") as process:
        wait_until(lambda: len(growing()) == 2, process)
        assert len(workers(process)) == 2
        process.terminate()


@pytest.mark.thorough
def test_a_terminal_gets_one_bar():
    ours, theirs = pty.openpty()
    words = [PROGRAM, "batch", "-i", "clips", "-f", "null", "-"]
    subprocess.run(words, stderr=theirs, check=True, env=os.environ | {"TERM": "xterm"})
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"100% \[=+\] 3/3 files .* took 0:\d\d\r\n3 files: 3 made\r\n$", shown)
    assert shown.count("\n") == 2


@pytest.mark.thorough
def test_the_manual():
    page = (ROOT / "docs/batches.md").read_text()
    shutil.rmtree("clips")
    Path("clips/day1").mkdir(parents=True)
    weft("run -i in.mp4 -t 0.2 clips/day1/a.mov -frames:v 1 logo.png")
    Path("names.txt").write_text("clips/day1/a.mov\n")
    lines = re.findall(r"^weft batch ([^#\n]*)", page, re.MULTILINE)
    assert len(lines) >= 4
    for line in lines:
        batch(line)
    (c,) = re.findall(r"```c\n(.*?)```", page, re.DOTALL)
    Path("page.c").write_text(f"#include <stdio.h>\n#include <weft/weft.h>\nvoid f(void) {{{c}}}")
    words = ["cc", "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}/include", "page.c"]
    subprocess.run(words, check=True)
