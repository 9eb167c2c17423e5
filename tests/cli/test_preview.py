"""`weft preview`. Its halves are compared with frames of whole runs, and FFmpeg reads the PNG."""

import functools
import json
import os
import queue
import re
import shlex
import signal
import struct
import subprocess
import threading
import zlib
from pathlib import Path

import numpy as np
import pytest

from tools import PROGRAM, ROOT, TIME_LIMIT_S, ffmpeg, run, weft

KERNELS = {
    "moves.txt": "0.2 zeta@k gain 0.5; 0.9 zeta@k gain 0.1;",
    "live.zeta": "pub fn f(src: Plane, #[live] gain = 1.0) -> Plane { src.map(|v| v * gain) }",
    "timed.zeta": """pub fn f(src: Plane) -> Plane {
        let soft = src.map(|v| (v * v).sqrt().sqrt());
        let shift = src.time / 8.0 + src.index as f32 / 200.0;
        image(src.size, |p| (soft.past(6)[p] + src.future(3)[p]) / 2.5 + shift)
    }""",
    "late.zeta": "pub fn f(src: Plane) -> Plane { src.map(|v| v * src.index / 50 + src.time/4) }",
    "glow.zeta": """pub fn f(src: Plane) -> Plane {
        let before = previous(src);
        image(src.size, |p| mix(src[p], before[p], 0.95))
    }""",
}


@pytest.fixture(autouse=True)
def _kernels(workplace):
    for name, text in KERNELS.items():
        Path(name).write_text(text)


def picture(path="preview.png"):
    """It checks every checksum, which FFmpeg does not."""
    data, stream, at = Path(path).read_bytes(), b"", 8
    while at < len(data):
        (size,) = struct.unpack_from(">I", data, at)
        chunk = data[at + 4 : at + 8 + size]
        assert struct.unpack_from(">I", data, at + 8 + size) == (zlib.crc32(chunk),)
        stream += chunk[4:] if chunk.startswith(b"IDAT") else b""
        at += size + 12
    width, height = struct.unpack_from(">II", data, 16)
    rows = np.frombuffer(zlib.decompress(stream), np.uint8).reshape(height, -1)
    assert not rows[:, 0].any()
    return rows[:, 1:].reshape(height, width, -1)


@functools.cache
def frames_of_run(line, shown):
    """In RGB, by way of a file, as a viewer of the run's output would have them."""
    if " -vf " in line or " -lavfi " in line:
        run(f"{line} -an -c:v ffv1 -y whole.mkv")
        line = "-i whole.mkv"
    data = run(f"{line} -an -vf {shown},format=rgb24 -f rawvideo -").stdout
    return np.frombuffer(data, np.uint8).reshape(-1, 96 * 64 * 3)


def frame_of_run(line, number, shown="null"):
    return frames_of_run(line, shown)[number]


def assert_near(half, expected):
    """A conversion that is fused with other filters may round otherwise."""
    assert np.abs(half.astype(int).ravel() - expected).max() <= 2


@pytest.mark.parametrize(
    ("line", "choice", "number", "source"),
    [
        ("-i in.mp4 -vf zeta=timed.zeta", "--frame 19", 19, 19),
        ("-i in.mp4 -vf zeta=timed.zeta", "--time 0.99", 24, 24),
        ("-i in.y4m -vf zeta=glow.zeta", "--frame=20 --memory 100K", 20, 20),
        ("-i uneven.mkv -vf zeta=timed.zeta", "--time 0.699", 9, 9),
        ("-ss 0.4 -i in.mp4 -vf zeta=timed.zeta", "--frame 7", 7, 17),
        ("-i in.mp4 -vf fps=25/2,hqdn3d,zeta=timed.zeta", "--time 0.5", 6, 12),
        ("-i in.mp4 -vf zeta=timed.zeta,hqdn3d", "--frame 18", 18, 18),
        ("-i in.mp4 -vf zeta=timed.zeta,drawgrid=w=9,zeta=late.zeta", "--frame 18", 18, 18),
        (
            "-i uneven.mkv -vf zeta=glow.zeta,drawgrid=w=9:enable=gt(t\\\\,0.2)",
            "--time 0.699",
            9,
            9,
        ),
        ("-i in.mp4 -vf zeta=timed.zeta,drawgrid=w=9:enable=n", "--frame 18", 18, 18),
        ("-i in.mp4 -i beach.mp4 -lavfi [0:v][1:v]zeta=wipe.zeta", "--frame 18", 18, 18),
        ("-i in.mp4 -vf sendcmd=f=moves.txt,zeta@k=live.zeta", "--frame 19", 19, 19),
        ("-i in.mp4 -vf zeta=sharpen.zeta", "--frame 19 --device vulkan", 19, 19),
    ],
)
def test_the_halves_are_those_of_a_run(line, choice, number, source):
    assert f"preview.png: frame {number} " in weft(f"preview {line} {choice}").stderr
    both, name = picture(), re.search(r"-i (\S+)", line)[1]
    assert both.shape == (64, 192, 3)
    assert_near(both[:, :96], frame_of_run(f"-i {name}", source))
    assert_near(both[:, 96:], frame_of_run(line, number))


@pytest.mark.thorough
def test_a_turned_hdr_clip_is_shown_upright_and_in_sdr():
    tags = "-color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
    ffmpeg(f"-i in.mp4 -an -pix_fmt yuv420p10le {tags} -preset ultrafast flat.mp4")
    ffmpeg("-i flat.mp4 -c copy -metadata:s:v rotate=90 phone.mp4")
    weft("preview -i phone.mp4 -vf zeta=sharpen.zeta --frame 17")
    both = picture()
    assert both.shape == (96, 128, 3)
    assert_near(both[:, :64], frame_of_run("-i phone.mp4", 17, "tosdr"))
    assert_near(both[:, 64:], frame_of_run("-i phone.mp4 -vf zeta=sharpen.zeta", 17, "tosdr"))


@pytest.mark.thorough
def test_sizes_alpha_and_a_whole_run_line():
    line = (
        "-y -i in.mp4 -vf scale=400:300,zeta=veil.zeta -af volume=2 -c:v libx264 -crf 9 beach.mp4"
    )
    kept = Path("beach.mp4").read_bytes()
    weft(f"preview {line} -o a.png")
    both = picture("a.png")
    assert Path("beach.mp4").read_bytes() == kept
    assert both.shape == (300, 496, 4)
    assert (both[:, :96, 3] == 255).all()
    assert (both[:, 96:, 3] == 64).all()
    assert ffmpeg("-i a.png -f rawvideo -") == both.tobytes()
    weft("preview -i - -vf hflip b.png --frame 3", data=Path("in.y4m").read_bytes())
    assert_near(picture("b.png")[:, :96], frame_of_run("-i in.y4m", 3))
    assert_near(picture("b.png")[:, 96:], frame_of_run("-i in.y4m -vf hflip", 3))


@pytest.mark.thorough
def test_what_cannot_be_shown_is_refused():
    ffmpeg("-i in.mp4 -frames:v 1 preview.png")
    kept = Path("preview.png").read_bytes()
    for words, message in {
        "-i in.mp4 --frame 25 -vf hflip": "no frame 25; the video has 25",
        "-i in.mp4 --frame 25": "no frame 25; the video has 25",
        "-i in.mp4 --time 1 -vf hflip": "no frame is on show at 1 s",
        "-i in.mp4 --time 1": "no frame is on show at 1 s",
        "-i in.mp4 --frame 1 --time 1": "give one",
        "-i in.mp4 --frame -1": "not a whole number",
        "-i in.mp4 --time soon": "not a time",
        "-i in.mp4 -o in.mp4": "must end in .png",
        "-i in.mp4 -n": "-n forbids",
        "-i in.mp4 a.mp4 b.mp4": "one output",
        "-i in.mp4 --report r.json": "does not take --report",
        "-i in.mp4 -vf zeta=dim.zeta --probe 96,0": "outside the 96x64 picture",
        "-i in.mp4 preview.png": "exists, and is not a preview",
        "-i - --time 1 --checked": "needs it twice; choose with --frame",
        "-i preview.png": "is read by this preview",
    }.items():
        assert message in weft(f"preview {words}", 2).stderr
    assert Path("preview.png").read_bytes() == kept
    for words in ["-y", "--frame 3"]:
        weft(f"preview -i in.mp4 {words} preview.png")
        assert Path("preview.png").read_bytes() != kept
        kept = Path("preview.png").read_bytes()


@pytest.mark.thorough
def test_it_probes_and_checks_the_frame_that_is_shown():
    Path("k.zeta").write_text("""pub fn f(src: Image<Yuv>) -> Image<Yuv> {
        let earlier = src.past(9).index;
        let ratio = 1 / ((src.index - 4) * (src.index - 20));
        src.with_y(src.y.map(|v| 1.0 - v))
    }""")
    line = "preview -i in.mp4 --device interpreter --checked -vf"
    for chain in ["zeta=k.zeta", "hqdn3d,zeta=k.zeta", "zeta=k.zeta,drawgrid,zeta=late.zeta"]:
        for choice in ["--time 0.85 --probe 1,1", "--probe 1,1,21"]:
            text = weft(f"{line} {chain} {choice}").stderr
            assert "warning" not in text
            assert text.count("earlier = 12\n") == text.count("earlier = ") == 1
        assert "in frame 20" not in text
        assert "of frame 20" in weft(f"{line} {chain} --time 0.8", 1).stderr
    line = "preview -i in.mp4 --device interpreter -vf zeta=late.zeta,fps=5 --frame 2 --probe 1,1"
    assert "frame 2 may not be the one that is shown" in weft(line).stderr
    assert "warning" not in weft(f"{line},10").stderr


@pytest.mark.thorough
def test_it_says_why_a_deep_frame_is_slow():
    ffmpeg("-f lavfi -i testsrc2=s=32x32:d=3 long.y4m")
    for words, why in {
        "-vf zeta=glow.zeta": "'zeta=glow.zeta' remembers what it made",
        "-vf zeta=late.zeta,hqdn3d": "a preview cannot skip the step 'hqdn3d'",
        "-i long.y4m -lavfi zeta=wipe.zeta": "'zeta=wipe.zeta' has several inputs",
        "-vf zeta=late.zeta,drawgrid": None,
        "-vf zeta=glow.zeta -v warning": None,
    }.items():
        text = weft(f"preview -i long.y4m {words} --frame 60 --device interpreter").stderr
        assert f"since {why}; to start nearer, put -ss" in text if why else "since" not in text


class Watcher:
    def __init__(self, line):
        command = [PROGRAM, "preview", "--watch", *shlex.split(line)]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.lines = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
        extension = json.loads((ROOT / "editors/vscode/package.json").read_text())
        self.marks = extension["contributes"]["problemMatchers"][1]["background"]

    def _read(self):
        for line in self.process.stderr:
            self.lines.put(line)
        self.lines.put(None)

    def round(self):
        """What it says between the lines that an editor's background task knows."""
        assert re.search(self.marks["beginsPattern"], self.lines.get(timeout=TIME_LIMIT_S))
        text = ""
        while not re.search(
            self.marks["endsPattern"], line := self.lines.get(timeout=TIME_LIMIT_S)
        ):
            text += line
        return text


@pytest.fixture
def watch():
    watchers = []
    yield lambda line: watchers.append(Watcher(line)) or watchers[-1]
    for watcher in watchers:
        watcher.process.send_signal(signal.SIGINT)
        assert watcher.process.wait(TIME_LIMIT_S) == 130


def replace(path, text):
    Path("saving").write_text(text)
    os.replace("saving", path)


def test_watch_follows_kernels_uses_and_tables(watch):
    source = """use level;
        pub fn f(src: Image<Rgb>, table: Vec<f32>) -> Image<Rgb> {
            src.map(|c| rgba(RED, level(), table[0], 1.0))
        }"""
    Path("k.zeta").write_text(source.replace("RED", "0.0"))
    Path("table.txt").write_text("0.2")
    line = (
        "-i in.mp4 --device interpreter -vf zeta=k.zeta:table=table.txt -pix_fmt rgb24 --frame 20"
    )
    watcher = watch(line)

    def colour():
        assert "preview.png: frame 20" in watcher.round()
        return list(picture()[0, -1])

    assert "k.zeta:1:5: error: cannot use 'level'" in watcher.round()
    replace("level.zeta", "fn level() { 0.4 }")
    assert colour() == [0, 102, 51]
    before = picture()[:, :96]
    replace("k.zeta", source.replace("RED", "1.0"))
    assert colour() == [255, 102, 51]
    with open("table.txt", "w") as table:  # It is empty for a while.
        threading.Event().wait(0.05)
        table.write("0.8")
    assert colour() == [255, 102, 204]

    kept = Path("preview.png").read_bytes()
    replace("level.zeta", "fn level() { 0.4 + }")
    assert "level.zeta:1:20: error: " in watcher.round()
    assert Path("preview.png").read_bytes() == kept
    replace("level.zeta", "fn level() { 0.6 }")
    assert colour() == [255, 153, 204]
    assert (picture()[:, :96] == before).all()
    assert not list(Path().glob(".*"))


@pytest.mark.thorough
@pytest.mark.parametrize(
    "chain", ["zeta=k.zeta", *(f"zeta=first.zeta,{f},zeta=k.zeta" for f in ("hqdn3d", "drawgrid"))]
)
def test_watch_gives_what_a_fresh_preview_does(watch, chain):
    plain = "pub fn f(src: Plane) -> Plane { src.map(|v| 1.0 - v) }"
    Path("k.zeta").write_text(plain)
    Path("first.zeta").write_text(plain)
    line = f"-i in.mp4 -vf {chain} --time 0.75"
    watcher = watch(line)
    watcher.round()
    saves = [("k.zeta", text) for text in (KERNELS["timed.zeta"], plain, KERNELS["glow.zeta"])]
    for path, text in saves + [("first.zeta", plain.replace("1.0", "0.8"))] * ("first" in chain):
        replace(path, text)
        watcher.round()
        weft(f"preview {line} -o fresh.png")
        assert Path("preview.png").read_bytes() == Path("fresh.png").read_bytes()


@pytest.mark.thorough
@pytest.mark.parametrize("after", ["", ",drawgrid,hflip"])
def test_watch_does_not_decode_again(watch, after):
    """showinfo tells of each frame that passes it."""
    Path("k.zeta").write_text(KERNELS["timed.zeta"])
    watcher = watch(f"-i in.mp4 -vf showinfo,zeta=k.zeta{after} --frame 20 -v verbose")
    assert "pts_time" in watcher.round()
    replace("k.zeta", KERNELS["timed.zeta"].replace("2.5", "3.5"))
    text = watcher.round()
    assert "preview.png: frame 20" in text
    assert "pts_time" not in text


@pytest.mark.thorough
def test_a_save_stops_a_kernel_that_never_ends(watch):
    source = "pub fn f(src: Plane) -> Plane { src.map(|v| { while v < LIMIT {} v }) }"
    Path("k.zeta").write_text(source.replace("LIMIT", "2.0"))
    watcher = watch("-i in.y4m --threads 1 -vf showinfo,zeta=k.zeta -v verbose")
    first = watcher.lines.get(timeout=TIME_LIMIT_S)
    while "pts_time" not in watcher.lines.get(timeout=TIME_LIMIT_S):
        pass
    replace("k.zeta", source.replace("LIMIT", "-1.0"))
    while not (line := watcher.lines.get(timeout=TIME_LIMIT_S)).startswith("preview.png"):
        assert line != first
