"""Wrong requests, damage and interruptions: the message, the status, and nothing left behind."""

import json
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from tools import PROGRAM, TIME_LIMIT_S, ffmpeg, folder, run


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("-i in.mp4", "there is no output"),
        ("out.mp4", "there is no input"),
        ("-i gone.mp4 out.mp4", "gone.mp4"),
        ("-i gone.y4m out.mp4", "gone.y4m"),
        ("-i in.yuv out.mp4", "put -s WIDTHxHEIGHT before -i"),
        ("-i in.mp4 -y ./in.mp4", "same file as the input"),
        ("-i in.y4m -y --report in.y4m out.mp4", "same file as the input"),
        ("-i in.mp4 out.mp4 out.mp4", "written twice"),
        ("-i in.mp4 -pixfmt gray out.mp4", "did you mean '-pix_fmt'?"),
        ("-i in.mp4 -prset fast out.mp4", "did you mean '-preset'?"),
        ("-i in.mp4 -no-fuse out.mp4", "did you mean '--no-fuse'?"),
        ("-i in.mp4 -c:v libx246 out.mp4", "did you mean 'libx264'?"),
        ("-i in.mp4 -f matroksa out", "did you mean 'matroska'?"),
        ("-i in.mp4 -pix_fmt yuv402p out.mp4", "did you mean 'yuv420p'?"),
        ("-i in.mp4 -vf hflip,scael=2:2 out.mp4", "column 7: unknown filter 'scael'; did you"),
        ("-i in.mp4 -vf scale=widht=2 out.mp4", "did you mean 'width'?"),
        ("-i in.mp4 -vf deband=rnage=2 out.mp4", "did you mean 'range'?"),
        ("-i in.mp4 -vf zeta=sharpen.zeta:amont=1 out.mp4", "did you mean 'amount'?"),
        ("-i in.mp4 -vf zeta=gone.zeta out.mp4", "gone.zeta"),
        ("-i in.mp4 -vf hflip,crop=500:500,vflip out.mp4", "-vf, column 7"),
        ("-i in.mp4 -vf hflip,volume=2 out.mp4", "'volume' takes audio, but is given video"),
        ("-i in.mp4 -vf split out.mp4", "one open input and one open output"),
        ("-i in.mp4 -filter_script gone.txt out.mp4", "gone.txt"),
        ("-i in.wav -vf hflip out.mkv", "in.wav has no video stream"),
        ("-i beach.mp4 -af volume=2 out.mkv", "beach.mp4 has no audio stream"),
        ("-i in.mp4 -vf hflip -c copy out.mp4", "cannot be copied"),
        ("-i in.mp4 -ar 8000 -c copy out.mp4", "-ar has no effect on audio that is copied"),
        ("-i in.mp4 -c:v ffv1 -crf 20 out.mkv", "-crf is not an option of"),
        ("-i in.mp4 -movflags faststart out.mkv", "-movflags is not an option of"),
        ("-framerate 5 -i in.mp4 out.mkv", "-framerate is not an option of"),
        ("-vf hflip -i in.mp4 out.mp4", "-vf is an option of an output"),
        ("-i in.mp4 out.mp4 -an", "-an comes after the last output"),
        ("-i in.mp4 -ss 1:99 out.mp4", "-ss: '1:99' is not a time"),
        ("-i in.mp4 -ss 2 -to 1 out.mp4", "-to 1 is not after the start"),
        ("-i in.mp4 -r 5 -fps_mode vfr out.mp4", "leave one out"),
        ("-i in.mp4 -c:x aac out.mp4", "'x' is not a stream specifier"),
        ("-i in.mp4 -map 1 out.mp4", "there is no input 1"),
        ("-i in.mp4 -map 0:s out.mp4", "write '0:s?' if it may be absent"),
        ("-i in.mp4 -vn -an out.mp4", "no stream would go into this output"),
        ("-i in.mp4 -lavfi hflip[left] -map [lfet] out.mp4", "did you mean 'left'?"),
        ("-i in.mp4 -lavfi hflip[left] out.mp4", "nothing takes [left]"),
        ("-i in.mp4 -lavfi '[0:v]hflip[a];[a][a]hstack' out.mp4", "[a] is already taken"),
        ("-i in.mp4 -lavfi '[a]hflip[b];[b]vflip[a]' out.mp4", "cycle"),
        ("-i in.mp4 -lavfi hstack out.mp4", "no video stream is left for input 2"),
        ("-i in.mp4 -pass 1 out.mp4", "-pass is not supported"),
        ("-i in.mp4 --chunk-length 5 out.mp4", "--chunk-length has no effect without --resume"),
        ("relay.pbtxt", "relay.pbtxt: cannot open"),
        ("-i in.mp4 --device cpuu out.mp4", "cpuu"),
        ("-i in.mp4 -progress tcp://localhost:1 out.mp4", "-progress tcp://localhost:1 is not"),
    ],
)
def test_wrong_request(command, message):
    before = folder()
    assert message in run(command, 2).stderr
    assert folder() == before


def test_fault_in_a_filter_has_its_own_line():
    Path("bad.zeta").write_text("pub fn bad(src: Plane) -> Plane {\n    src.map(|v| v + w)\n}\n")
    assert "bad.zeta:2:21: error" in run("-i in.mp4 -vf zeta=bad.zeta out.mp4", 2).stderr


@pytest.mark.parametrize("name", ["in.mp4", "in.y4m", "film.mkv"])
def test_damage_fails_and_keeps_older_outputs(name):
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: len(data) * 7 // 10])
    Path("out.mkv").write_text("older")
    before = folder()
    assert name in run(f"-i {name} -y -vf hflip out.mkv -an -vf vflip new.y4m", 1).stderr
    assert folder() == before


@pytest.mark.parametrize("name", ["a.gif", "a.mp3", "a.ogg", "a.opus", "a.wav"])
def test_truncation_that_libavformat_passes_over(name):
    codec = "-c:v libvpx -deadline realtime" if name == "a.ogg" else ""  # Theora is often left out.
    ffmpeg(f"-stream_loop 3 -i in.mp4 {codec} {name}")
    data = Path(name).read_bytes()
    run(f"-stream_loop 1 -i {name} -f null -")
    Path(name).write_bytes(data[: len(data) * 6 // 10])
    assert name in run(f"-i {name} -f null -", 1).stderr


@pytest.mark.parametrize(
    ("command", "status", "word"),
    [("-i cut.y4m", 1, "failed"), ("-i gone.mp4", 2, "refused"), ("-nonsense", 2, "refused")],
)
def test_report_is_written_on_failure(command, status, word):
    Path("cut.y4m").write_bytes(Path("in.y4m").read_bytes()[:-100])
    done = run(f"{command} --report r.json out.mkv", status)
    report = json.loads(Path("r.json").read_text())
    assert report["status"] == word
    assert report["error"] in done.stderr


@pytest.mark.parametrize("name", ["out.y4m", "out.mkv"])
def test_folder_that_is_missing(name):
    assert f"gone/{name}" in run(f"-i in.y4m gone/{name}", 1).stderr


@pytest.mark.parametrize("output", ["out.mkv", "out.y4m"])
def test_interrupt(output):
    Path(output).write_text("older")
    before = folder()
    command = f"run -re -stream_loop -1 -i in.y4m -vf hflip -progress - -y {output}"
    with subprocess.Popen([PROGRAM, *shlex.split(command)], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"frame=")
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=TIME_LIMIT_S)
    assert process.returncode == 130
    assert folder() == before
