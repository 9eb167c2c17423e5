"""A full disk, a closed pipe, a failing call, Ctrl-C and a kill leave older outputs alone."""

import errno
import itertools
import os
import random
import resource
import select
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tools import PROGRAM, TIME_LIMIT_S, ffmpeg, folder, spoiling, weft

KILL, HANG = 0, -1
PATIENCE_S = 30  # Only tells ending from hanging; bench/faults.py times it.
SOURCES = {
    "two.zeta": "fn main(mut a: Vec<u32>, mut b: Vec<u32>) { a[0] = 1; b[0] = 2; }",
    "spin.zeta": """\
pub fn spin(src: Plane) -> Plane {
    src.map(|v| { let mut x = v; while x < 2.0 { x = x * 0.5; } x })
}""",
    "both.pbtxt": """\
input_stream: "words"
node { calculator: "PassThroughCalculator" input_stream: "words" output_stream: "echo" }
node { calculator: "c_ffmpeg_decoder" output_stream: "VIDEO:v" options { input_path: "in.y4m" } }
node {
  calculator: "c_ffmpeg_encoder" input_stream: "VIDEO:v"
  options { output_path: "out.nut" format: "nut" video_params { codec: "rawvideo" } }
}""",
    "words.txt": "a line of words\n" * 2000,
}
GRAPH = "run both.pbtxt --feed words=words.txt"
SEVERAL = "run -i in.y4m -y out.y4m -c:v rawvideo out.nut new.yuv -c:v ffv1 out.mkv"
WRITERS = {
    "several": SEVERAL,
    "dispatch": "dispatch two.zeta --device interpreter --groups 1 a=out.a:9000 b=out.b:9000",
    "faststart": "run -i in.mp4 -c copy -movflags faststart -y out.mp4",
    "graph": f"{GRAPH} --print echo=out.txt",
}


@pytest.fixture(autouse=True)
def before(_work):
    for name, text in SOURCES.items():
        Path(name).write_text(text)
    for ending in ["y4m", "nut", "mkv", "mp4", "txt", "a", "b"]:
        Path(f"out.{ending}").write_text("older")
    return folder()


@contextmanager
def started(command, **options):
    options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE} | options
    with subprocess.Popen([PROGRAM, *shlex.split(command)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(command, **options):
    with started(command, **options) as process:
        said = process.communicate(timeout=TIME_LIMIT_S)[1]
        return process.returncode, said.decode()


def sweep(command, shim, call, effect, text):
    """Spoils the first such call, then the second, until the run has none left to spoil."""
    for number in itertools.count(1):
        status, said = finish(command, env=spoiling(shim, call, number, effect, text))
        if "<fault>" not in said:
            assert (status, number > 1) == (0, True), said
            return
        yield status, said


def hidden():
    return [name for name in os.listdir() if name.endswith(".weft-part")]


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.001)


def restore(files):
    for name, data in folder().items():
        if name not in files:
            Path(name).unlink()
        elif data != files[name]:
            Path(name).write_bytes(files[name])


@pytest.mark.parametrize("writer", WRITERS)
def test_a_limit_on_file_size(writer, before):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    assert "File too large" in weft(WRITERS[writer], 1, preexec_fn=limit).stderr
    assert folder() == before


@pytest.mark.parametrize(
    ("writer", "call", "code"),
    [
        *[("several", call, errno.ENOSPC) for call in ["rename", "write", "fsync", "link"]],
        ("graph", "fsync", errno.EIO),
        ("graph", "write", errno.ENOSPC),
        ("dispatch", "rename", errno.EIO),
        ("dispatch", "fsync", errno.EDQUOT),
        ("faststart", "write", errno.ENOSPC),
        ("faststart", "read", errno.EIO),
    ],
)
def test_each_call_on_an_output_may_fail(writer, call, code, shim, before):
    # The raw sink writes each frame by itself, and two are as good as all.
    command = WRITERS[writer].replace("-i in.y4m", "-t 0.08 -i in.y4m")
    for status, said in sweep(command, shim, call, code, "out."):
        assert (status, os.strerror(code) in said) == (1, True), said
        assert folder() == before


@pytest.mark.parametrize(
    "command",
    [
        f"{SEVERAL} -f matroska -c:v ffv1 {{}}",
        f"{SEVERAL} -f rawvideo {{}}",
        f"{GRAPH} --print echo={{}}",
        "dispatch two.zeta --device interpreter --groups 1 a=out.a:9 b={}:9",
    ],
)
def test_a_full_device_or_a_closed_pipe_beside_files(command, before):
    assert "No space left" in weft(command.format("/dev/full"), 1).stderr
    reader, writer = os.pipe()
    os.close(reader)
    status, said = finish(command.format("-"), stdout=writer)
    os.close(writer)
    assert (status, "Broken pipe" in said) == (1, True), said
    assert folder() == before


@pytest.mark.parametrize("name", ["in.mp4", "in.y4m", "film.mkv", "in.wav", "long.ts", "long.mp3"])
def test_each_read_may_fail(name, shim):
    """A read that fails once may be tried again, so the run may also give the right result."""
    if name.startswith("long"):
        ffmpeg(f"-stream_loop 2 -i in.mp4 -b:a 320k -c:v copy {name}")
    cut = "-t 0.1" if name == "in.y4m" else ""
    command = f"run {cut} -i {name} -sn -c copy -y -f framecrc out.txt"
    weft(command)
    right = Path("out.txt").read_bytes()
    Path("out.txt").write_text("older")
    before, failures = folder(), 0
    for status, said in sweep(command, shim, "read", errno.EIO, name):
        if status == 0:
            assert Path("out.txt").read_bytes() == right, said
            Path("out.txt").write_text("older")
        else:
            assert os.strerror(errno.EIO) in said or "a read error" in said, said
            assert (status, name in said) == (1, True), said
            failures += 1
        assert folder() == before
    assert failures


@pytest.mark.parametrize(("option", "status"), [("", 1), ("-y", 0), ("-n", 1)])
def test_a_file_that_appears_during_the_run(option, status, before):
    clip = Path("in.y4m").read_bytes()
    with started(
        f"run {option} -f yuv4mpegpipe -i - a.y4m b.y4m", stdin=subprocess.PIPE
    ) as process:
        process.stdin.write(clip)
        process.stdin.flush()
        wait_until(hidden, process)
        Path("b.y4m").write_text("another's")
        said = process.communicate(timeout=TIME_LIMIT_S)[1].decode()
    assert process.returncode == status, said
    if status:
        assert "b.y4m was made by something else during the run" in said
        assert folder() == before | {"b.y4m": b"another's"}
    else:
        assert Path("b.y4m").read_bytes() == Path("a.y4m").read_bytes()


def test_progress_that_cannot_be_written_is_a_warning():
    said = weft("run -i in.y4m -progress /dev/full new.y4m").stderr
    assert "warning: -progress /dev/full: not all of it could be written" in said


def interrupt(process):
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130


@pytest.mark.parametrize("device", ["cpu", "interpreter"])
def test_interrupt_in_an_endless_filter(device, before):
    if device not in weft("devices").stdout.decode():
        pytest.skip("LLVM is not installed")
    command = f"run --device {device} -i in.y4m -vf zeta=spin.zeta --report r.json -y out.y4m"
    with started(command) as process:
        wait_until(lambda: len(hidden()) == 2, process)
        time.sleep(0.05)
        interrupt(process)
    # Only a run that wound down by itself writes its report.
    assert '"interrupted"' in Path("r.json").read_text()
    Path("r.json").unlink()
    assert folder() == before


@pytest.mark.parametrize(
    "command",
    [
        f"{GRAPH} --print echo=out.txt --print words=fifo",
        "run -i in.y4m -y out.y4m -f nut fifo",
        "run -i in.y4m -y out.y4m -f rawvideo fifo",
        "run -i in.y4m --report r.json -progress fifo -y out.y4m",
        "run -i in.y4m --report r.json --trace fifo -y out.y4m",
        "dispatch two.zeta --device interpreter --groups 1 a=out.a:9 b=fifo:9",
    ],
)
def test_interrupt_while_a_pipe_has_no_reader(command, before):
    os.mkfifo("fifo")
    with started(command) as process:
        wait_until(hidden, process)
        time.sleep(0.05)
        interrupt(process)
    Path("r.json").unlink(missing_ok=True)
    assert folder() == before


@pytest.mark.parametrize(
    "command",
    [
        "run both.pbtxt --feed words=many.txt --print echo",
        "run -stream_loop -1 -i in.y4m -y out.y4m -f nut -c:v rawvideo -",
        "run -stream_loop -1 -i in.y4m -y out.y4m -f rawvideo -",
        "dispatch two.zeta --device interpreter --groups 1 a=out.a:9 b=-:900000",
    ],
)
def test_interrupt_while_a_pipe_is_full(command):
    Path("many.txt").write_text(f"{'word ' * 2000}\n" * 200)
    before = folder()
    reader, writer = os.pipe()
    with started(command, stdout=writer) as process:
        wait_until(lambda: not select.select([], [writer], [], 0)[1], process)
        interrupt(process)
    os.close(reader)
    os.close(writer)
    assert folder() == before


@pytest.mark.parametrize("call", ["fsync", "write"])
def test_interrupt_in_a_call_that_never_returns(call, shim, before):
    """So it is in a slow encoder, in LLVM, or on a disk that has stopped."""
    with started(SEVERAL, env=spoiling(shim, call, 2, HANG, "out.")) as process:
        assert process.stderr.readline() == b"<fault>\n"
        interrupt(process)
        assert process.stderr.read() == b"weft: interrupted\n"
    assert folder() == before


def check_after_a_kill(before, complete):
    for name, data in folder().items():
        assert name.endswith(".weft-part") or data in (before.get(name), complete[name]), name


@pytest.mark.parametrize("call", ["rename", "link", "fsync"])
def test_a_kill_within_the_commit(call, shim, before):
    command = "run -i in.y4m -y out.y4m -c:v rawvideo out.nut"
    weft(command)
    complete = folder()
    restore(before)
    for status, _ in sweep(command, shim, call, KILL, "out."):
        assert status == -signal.SIGKILL
        check_after_a_kill(before, complete)
        assert hidden()
    assert folder() == complete


@pytest.mark.parametrize("count", [4, pytest.param(200, marks=pytest.mark.thorough)])
def test_kills_at_random_moments(count, before):
    seed = int(os.environ.get("WEFT_TEST_SEED", "1"))
    print(f"replay with WEFT_TEST_SEED={seed}")
    moments = random.Random(seed)
    command = "run -i in.y4m -y out.y4m -c:v rawvideo out.nut new.yuv -c:v rawvideo new.mov"

    def run_for(seconds):
        """The clock starts with the first write, since most of so short a run is its start-up."""
        stale = set(hidden())
        with started(command) as process:
            while process.poll() is None and not set(hidden()) - stale:
                time.sleep(0.0005)
            start = time.monotonic()
            try:
                assert process.wait(seconds) == 0
            except subprocess.TimeoutExpired:
                process.kill()
            length = time.monotonic() - start
            assert not stale & set(hidden()), "the run did not clear its forerunner's files"
            return process.wait() == -signal.SIGKILL, length

    length = run_for(TIME_LIMIT_S)[1]
    complete, kills = folder(), 0
    while kills < count:
        restore(before | {name: Path(name).read_bytes() for name in hidden()})
        killed, took = run_for(moments.uniform(0, length))
        length = length if killed else min(length, took)
        kills += killed
        check_after_a_kill(before, complete)
    weft(command)
    assert folder() == complete
