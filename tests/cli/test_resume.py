"""--resume after kills, damage and changes: it does only what is left, and mixes nothing in."""

import errno
import hashlib
import itertools
import json
import os
import random
import shutil
import signal
import struct
import time
from pathlib import Path

import pytest

from resuming import contents, leave_chunks, make_inputs, resume, start, sweep
from tools import (
    ROOT,
    TIME_LIMIT_S,
    explain,
    ffmpeg,
    pixels,
    probe,
    run,
    spoiling,
    wait_until,
    weft,
)

JOB = "-i in.mp4 -vf zeta=trails.zeta -c:v ffv1 --chunk-length 0.28 out.mkv"
FOLDER = Path("out.mkv.chunks")
# Chunks of over 32 frames, and a second thread, let the join follow them as they are made.
FOLLOWED = "--threads 2 --chunk-length 1.4"
FORMAT_1 = ROOT / "tests/cli/chunks_format_1"


@pytest.fixture
def whole():
    make_inputs("")
    run(JOB.replace("--chunk-length 0.28 out", "whole"))
    return contents("whole.mkv")


def chunk(number):
    return FOLDER / f"{number:06}.chunk"


def finish(process):
    return process.communicate(timeout=TIME_LIMIT_S)[1], process.returncode


@sweep(
    ("source", "options"),
    [("uneven.mp4", ""), ("open.mp4", FOLLOWED), ("open.ts", ""), ("hevc.mp4", "")],
    usual=2,
)
def test_killed_at_random_moments_until_it_finishes(source, options):
    command = f"-i {source} -vf zeta=trails.zeta,zeta=clock.zeta -c:v ffv1 -c:a flac"
    make_inputs(command)
    run(f"{command} whole.mkv")
    seed = int(os.environ.get("WEFT_TEST_SEED", "1"))
    print(f"replay with WEFT_TEST_SEED={seed}")
    chance = random.Random(seed)
    longest, kills, most_done = 0.03, 0, 0
    while not Path("out.mkv").exists() or (FOLDER / "manifest.json").exists():
        with start(f"{options} {command} out.mkv") as process:
            time.sleep(chance.uniform(0, longest))
            process.kill()
            said, status = finish(process)
        assert status in (0, -signal.SIGKILL) or "already exists" in said, said
        assert "torn" not in said
        kills += status != 0
        most_done = max(most_done, len(list(FOLDER.glob("*.chunk"))))
        longest *= 1.15
        if "already exists" in said:  # The last kill came among the last few removals.
            break
    assert kills > 1
    assert most_done > 0
    assert contents("out.mkv") == contents("whole.mkv")


@sweep(
    ("call", "effect"),
    [("rename", 0), ("unlink", 0), ("fsync", 0), ("fsync", errno.ENOSPC), ("rename", errno.EIO)],
    usual=2,
)
def test_a_kill_or_a_full_disk_at_each_step(call, effect, shim, whole):
    """From the manifest to the join and the clearing up."""
    job = JOB.replace("0.28", "0.52")
    for number in itertools.count(1):
        with start(job, env=spoiling(shim, call, number, effect, ".")) as process:
            said, status = finish(process)
        if "<fault>" not in said:
            assert (status, number > 4) == (0, True)
            break
        assert status in ((0, 1) if effect else (-signal.SIGKILL,)), said
        assert not Path("out.mkv").exists() or contents("out.mkv") == whole
        # Without -y: the output is known to be this job's for as long as both records are there.
        has_ended = Path("out.mkv").exists() and len(list(FOLDER.glob("*.json"))) < 2
        assert not (has_ended and list(FOLDER.glob("*.chunk")))
        assert resume(f"{'-y' * has_ended} {job}")["frames_out"] == 25
        assert contents("out.mkv") == whole
        assert not FOLDER.exists()
        assert not list(Path().glob(".*.weft-part"))
        Path("out.mkv").unlink()


def test_another_file_is_not_taken_for_the_joined_output(shim, whole):
    with start(JOB, env=spoiling(shim, "unlink", 2, 0, ".chunk")) as process:
        finish(process)
    with Path("out.mkv").open("r+b") as output:
        output.seek(5000)
        output.write(b"edited")
    assert "already exists" in resume(JOB, 2)["error"]
    assert resume(f"-y {JOB}")["chunks"]["made"] == 1
    assert contents("out.mkv") == whole


def test_only_missing_torn_and_altered_chunks_are_made_again(whole):
    job = JOB.replace("0.28", "0.16")
    leave_chunks(job)
    data = bytearray(chunk(1).read_bytes())
    data[len(data) // 2] ^= 1
    chunk(1).write_bytes(data)
    os.truncate(chunk(2), 3000)
    chunk(3).unlink()
    shutil.copy(chunk(0), chunk(4))
    chunk(5).write_bytes(b"")
    (FOLDER / "0.index").write_bytes(b"torn")
    (FOLDER / "notes.txt").write_text("not ours")
    report = resume(f"-progress progress.txt {job}")
    assert report["chunks"] == {"count": 7, "found": 2, "made": 5}
    assert [Path(warning.split()[0]) for warning in report["warnings"]] == [
        *map(chunk, (1, 2, 4, 5))
    ]
    assert (report["frames_in"], report["frames_out"]) == (25, 25)
    assert report["bytes_out"] == Path("out.mkv").stat().st_size
    assert contents("out.mkv") == whole
    assert os.listdir(FOLDER) == ["notes.txt"]
    lines = Path("progress.txt").read_text().split()
    frames = [int(line.removeprefix("frame=")) for line in lines if line.startswith("frame=")]
    assert (frames == sorted(frames), frames[-1], lines.count("progress=end")) == (True, 25, 1)


def edit(name, at=-200):
    data = bytearray(Path(name).read_bytes())
    data[at] ^= 1
    Path(name).write_bytes(data)


def test_a_change_is_named_and_nothing_is_mixed_in():
    Path("main.zeta").write_text(
        "use helper::scaled;\n"
        "pub fn main(src: Plane, gain: Vec<f32>) -> Plane { src.map(|v| scaled(v) * gain[0]) }"
    )
    Path("helper.zeta").write_text("pub fn scaled(v: f32) -> f32 { v * 0.4 }")
    Path("gain.txt").write_text("0.5\n")
    Path("table.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 0.8\n")
    Path("graph.txt").write_text("zeta=main.zeta:gain=@gain.txt,lut1d=table.cube")
    job = "-t 0.2 -i in.mp4 -filter_script:v graph.txt -crf 20 -preset ultrafast -an out.mkv"
    leave_chunks(f"--chunk-length 0.12 {job}")
    chunk(1).unlink()
    before = {path: path.read_bytes() for path in FOLDER.iterdir()}

    def assert_refused(command, change):
        assert run(f"--resume {command}", 2).stderr.endswith(
            f"out.mkv cannot be resumed: the job has changed:\n  {change}\n"
            "hint: to start afresh, remove out.mkv.chunks\n"
        )
        assert {path: path.read_bytes() for path in FOLDER.iterdir()} == before

    for name, at, kind in [
        ("in.mp4", -200, "input"),
        ("helper.zeta", -3, "file"),
        ("gain.txt", -2, "file"),
        ("table.cube", -2, "file"),
    ]:
        edit(name, at)
        assert_refused(job, f"the {kind} {name} has other contents")
        edit(name, at)
    assert_refused(job.replace("20", "21"), "-crf of the output was '20', and is now '21'")
    assert_refused(job.replace("-t 0.2", ""), "-t of input 0 is gone")
    assert_refused(job.replace("-an", "-an -g 5"), "-g of the output is new")
    assert_refused(job.replace("in.mp4", "beach.mp4"), "the input was in.mp4, and is now beach.mp4")
    assert "-crf of the output was" in weft(f"explain --resume {job.replace('20', '9')}", 2).stderr
    assert [c["done"] for c in explain(f"--resume {job}")["resume"]["chunks"]] == [True, False]

    shutil.copy("in.mp4", "copy.mp4")
    os.utime("helper.zeta", (1, 1))
    same = f"--threads 1 --no-fuse -v warning -y {job.replace('in.mp4', 'copy.mp4')}"
    assert resume(same)["chunks"] == {"count": 2, "found": 1, "made": 1}


def test_a_change_in_a_file_that_a_test_pattern_uses():
    Path("table.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 0.8\n")
    job = "-f lavfi -i color=s=16x16:d=0.08,lut1d=table.cube[out0] -c:v ffv1 out.mkv"
    leave_chunks(job)
    edit("table.cube", -2)
    assert "the file table.cube has other contents" in resume(job, 2)["error"]


@pytest.mark.thorough
def test_a_change_in_one_of_several_files():
    make_inputs("p%03d.png")
    Path("list.txt").write_text("file in.mp4\nfile beach.mp4\n")
    for source, name in [("-i p%03d.png", "p017.png"), ("-f concat -i list.txt -an", "in.mp4")]:
        leave_chunks(f"{source} -c:v ffv1 out.mkv")
        edit(name, -3000)
        assert "has other contents" in resume(f"{source} -c:v ffv1 out.mkv", 2)["error"]
        shutil.rmtree(FOLDER)


@sweep(
    ("key", "value", "message"),
    [
        (
            "build",
            "x264 - core 9",
            "the encoder has changed: it was x264 - core 9, and is now x264",
        ),
        ("header", "0" * 64, "libx264 now writes another header"),
        ("library", "libavcodec 1.2.3", "the encoder was libavcodec 1.2.3, and is now libavcodec"),
    ],
    usual=2,
)
def test_another_encoder(key, value, message):
    job = "-t 0.2 -i in.mp4 -preset ultrafast out.mkv"
    path = leave_chunks(job) / "manifest.json"
    manifest = json.loads(path.read_text())
    assert manifest["encoder"][key] != value
    manifest["encoder"][key] = value
    path.write_text(json.dumps(manifest))
    assert message in resume(job, 2)["error"]
    assert not Path("out.mkv").exists()


@pytest.mark.thorough
@pytest.mark.parametrize("filling", ["85", "170"])
def test_chunks_of_two_frames_of_x265(filling):
    """It makes their decode times from memory that it never set, so here that is not zero."""
    job = "-i in.mp4 -c:v libx265 -preset ultrafast -x265-params lossless=1"
    run(f"{job} whole.mp4")
    dirty = os.environ | {"MALLOC_PERTURB_": filling}
    run(f"--resume --chunk-length 0.08 {job} out.mp4", env=dirty)
    assert contents("out.mp4") == contents("whole.mp4")
    found = probe("out.mp4", "-select_streams v -show_entries packet=pts,dts")["packets"]
    assert [packet["dts"] for packet in found] == [packet["pts"] for packet in found]


@pytest.mark.thorough
def test_x265_may_move_to_another_number_of_threads():
    job = "-i in.mp4 -c:v libx265 -preset ultrafast -x265-params lossless=1 out.mkv"
    leave_chunks(f"--threads 1 {job}")
    chunk(3).unlink()
    assert resume(f"--threads 3 {job}")["chunks"]["made"] == 1
    assert pixels("out.mkv") == pixels("in.mp4")


def held_at(shim, name):
    process = start(JOB, env=spoiling(shim, "fsync", 1, -1, name))
    while "<fault>" not in (line := process.stderr.readline()):
        assert line
    return process


def test_two_runs_cannot_share_an_output(shim, whole):
    with held_at(shim, chunk(2).name) as first:
        message = run(f"--resume -y {JOB}", 1).stderr
        first.kill()
    assert "out.mkv: another run is making it" in message
    assert resume(JOB)["chunks"] == {"count": 4, "found": 2, "made": 2}
    assert contents("out.mkv") == whole


@pytest.mark.parametrize("options", ["--chunk-length 0.2", FOLLOWED])
def test_an_interrupt_keeps_what_is_done(options):
    job = f"-f lavfi -i color=s=16x16:d=200 {options} -c:v ffv1 out.mkv"
    with start(job) as process:
        wait_until(chunk(1).exists, process)
        process.send_signal(signal.SIGINT)
        assert finish(process)[1] == 130
    assert chunk(0).exists()
    assert not Path("out.mkv").exists()


@pytest.mark.thorough
@sweep("name", ["big.y4m", "trails.zeta"], usual=1)
def test_a_change_during_the_run(name):
    make_inputs("")
    ffmpeg("-f lavfi -i testsrc2=s=320x180:d=8 big.y4m")
    with start("-i big.y4m -vf zeta=trails.zeta -c:v ffv1 out.mkv") as process:
        wait_until(chunk(0).exists, process)
        process.send_signal(signal.SIGSTOP)
        assert not chunk(7).exists()
        with Path(name).open("r+b") as file:
            file.seek(10 if name == "trails.zeta" else -200, 0 if name == "trails.zeta" else 2)
            file.write(b"edited")
        process.send_signal(signal.SIGCONT)
        said, status = finish(process)
    assert (status, name in said, Path("out.mkv").exists()) == (2, True, False), said


@pytest.mark.thorough
@pytest.mark.parametrize("is_edited", [True, False])
def test_an_input_with_no_index_that_is_written_during_the_run(is_edited):
    """No chunk is kept from after the edit, so the job goes on once that is undone."""
    ffmpeg("-f lavfi -i testsrc2=s=160x90:d=4 big.y4m")
    job = "-r 25 -i big.y4m -c:v ffv1 out.mkv"
    frames, data = pixels("big.y4m"), Path("big.y4m").read_bytes()
    with start(job) as process:
        wait_until(chunk(0).exists, process)
        process.send_signal(signal.SIGSTOP)
        assert not chunk(8).exists()
        with Path("big.y4m").open("r+b") as file:
            file.seek(-200, 2)
            file.write(b"edited" if is_edited else data[-200:])
        process.send_signal(signal.SIGCONT)
        said, status = finish(process)
    assert status == (2 if is_edited else 0), said
    if is_edited:
        assert "the input big.y4m has other contents" in said
        Path("big.y4m").write_bytes(data)
        assert resume(job)["chunks"]["found"] > 0
    assert pixels("out.mkv") == frames


@sweep("name", ["holed.mp4", "cut.mkv", "cut.mp4", "holed.ts"], usual=2)
def test_damage_still_fails(name):
    source = f"open{Path(name).suffix}"
    make_inputs(source)
    if name == "cut.mp4":
        ffmpeg(f"-i {source} -c copy -movflags faststart {(source := 'fast.mp4')}")
    data = bytearray(Path(source).read_bytes())
    middle = len(data) * 2 // 3
    data[middle:] = b"" if name.startswith("cut") else bytes(3000) + data[middle + 3000 :]
    Path(name).write_bytes(data)
    job = f"-i {name} -an -c:v ffv1"
    plain = run(f"{job} whole.mkv", 1).stderr.splitlines()[-1].partition(" at ")[0]
    for options, output in (("", "out.mkv"), ("", "out.mkv"), (FOLLOWED, "followed.mkv")):
        said = run(f"--resume {options} {job} {output}", 1).stderr
        assert said.splitlines()[-1].startswith(plain)
        assert not Path(output).exists()
    run(f"{job} -t 1 whole.mkv")
    resume(f"{job} -t 1 start.mkv")
    assert contents("start.mkv") == contents("whole.mkv")


def test_a_join_that_follows_stops_the_chunks_when_it_fails():
    """The sound is damaged near its start, so the run ends long before the video would."""
    ffmpeg("-f lavfi -i sine=d=2 whole.mp3")
    Path("cut.mp3").write_bytes(Path("whole.mp3").read_bytes()[:5000])
    job = "-f lavfi -i color=s=16x16:d=600 -i cut.mp3 -c:v ffv1 -c:a flac out.mkv"
    plain = run(job, 1).stderr.splitlines()[-1]
    assert run(f"--resume {FOLLOWED} {job}", 1).stderr.splitlines()[-1] == plain
    assert chunk(0).exists()
    assert not chunk(400).exists()
    assert not Path("out.mkv").exists()


def copy_format_1():
    shutil.copytree(FORMAT_1, ".", dirs_exist_ok=True)
    return "-i ramp.y4m -vf zeta=late.zeta out.y4m", Path("out.y4m.chunks")


def test_a_folder_of_the_first_format():
    """It must never be made again: it stands for the jobs that an upgrade finds half done. Its
    video is not compressed, so no encoder's version is in its fingerprint."""
    job, folder = copy_format_1()
    assert resume(job)["chunks"] == {"count": 3, "found": 2, "made": 1}
    # Frame n of the input is the 16 bytes from 16 n up, and the filter shows it a frame late.
    assert pixels("out.y4m") == bytes([*range(16), *range(16 * 8)])
    assert not folder.exists()


def test_a_folder_of_the_first_format_with_two_sources_and_open_groups():
    """Nor must this. An index that is misread would only cost time, so that is looked for too."""
    copy_format_1()
    job = "-ss 0.08 -i open.mp4 -i open.mp4 -filter_complex_script graph.txt -f yuv4mpegpipe"
    log = run(f"--resume -v debug --report report.json {job} two.y4m").stderr
    assert json.loads(Path("report.json").read_text())["chunks"]["found"] == 2
    assert "from its start" not in log
    graph = "[0:v]tpad=start=1:start_mode=clone[late];[late][1:v]vstack"
    assert pixels("two.y4m") == ffmpeg(
        f"-ss 0.08 -i open.mp4 -i open.mp4 -lavfi {graph} -frames:v 18 -f rawvideo -"
    )


@pytest.mark.parametrize(
    "name", ["lock", "manifest.json", "joined.json", "000000.chunk", "7.index"]
)
def test_a_folder_of_the_users_own_is_left_alone(name):
    FOLDER.mkdir()
    (FOLDER / name).write_text('{"format": "mine"}')
    message = run("--resume -y -i in.mp4 -c:v ffv1 out.mkv", 2).stderr
    assert f"{name} is in the way" in message
    assert "remove" not in message
    assert [(p.name, p.read_text()) for p in FOLDER.iterdir()] == [(name, '{"format": "mine"}')]


def test_chunks_that_have_lost_their_manifest_are_not_taken_for_the_users():
    job, folder = copy_format_1()
    (folder / "manifest.json").unlink()
    (folder / "1.chunk").write_text("mine")
    assert resume(f"--chunk-length 0.12 {job}")["chunks"]["count"] == 3
    assert os.listdir(folder) == ["1.chunk"]


def test_the_format_is_as_the_manual_says():
    def digest(data):
        return hashlib.blake2b(data, digest_size=32).digest()

    _, folder = copy_format_1()
    text = (folder / "manifest.json").read_bytes()
    manifest, data = json.loads(text), (folder / "000002.chunk").read_bytes()
    assert manifest["inputs"][0]["blake2b"] == digest(Path("ramp.y4m").read_bytes()).hex()
    assert manifest["sources"][0]["index"] == digest((folder / "0.index").read_bytes()).hex()
    assert manifest["chunks"][2]["times"] == digest(struct.pack("<6q", 6, 1, 7, 1, 8, 1)).hex()
    assert [each["needs"] for each in manifest["chunks"]] == [[0], [2], [5]]
    assert struct.unpack_from("<8s3q3I16s", data) == (
        *(b"WEFTCHK1", 6, 6, 1, 1, 16, 0),
        bytes(range(80, 96)),
    )
    assert struct.unpack("<32s3Q32s", data[-88:]) == (digest(text), 2, 3, 0, digest(data[:-32]))
    page = (ROOT / "docs/resume.md").read_text()
    assert all(
        f"`{key}`" in page for key in [*manifest, *manifest["encoder"], *manifest["chunks"][0]]
    )


def test_a_manifest_that_cannot_be_read_is_left_alone():
    job, folder = copy_format_1()
    path = folder / "manifest.json"
    text = path.read_text()
    for spoilt, message in [
        (text.replace('"format": 1', '"format": 2'), "format 2, from a later release"),
        (text[:100], "manifest.json: line"),
        (text.replace('"frames": 3', '"frames": -3'), "chunk 0 is malformed"),
    ]:
        path.write_text(spoilt)
        assert message in resume(job, 2)["error"]
        assert (folder / "000000.chunk").exists()
