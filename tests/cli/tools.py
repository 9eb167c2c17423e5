"""Running weft and FFmpeg's programs, and reading what they made."""

import json
import math
import os
import shlex
import subprocess
import time
from pathlib import Path

import resident

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("WEFT", ROOT / "build" / "weft")).resolve()
FOOTAGE = Path("/usr/share/forensics-samples/original-files/movie1/VID_20191220_170832.mp4")
# WEFT_TEST_DEVICE=vulkan moves every run that names no device of its own to that one.
DEVICE = ["--device", name] if (name := os.environ.get("WEFT_TEST_DEVICE")) else []
TIME_LIMIT_S = 300
# Debian's FFmpeg 5.1, also in a run against FFmpeg 9. It plays what the other writes, and is the
# reference where the two differ and the manual says that we follow 5.1.
FFMPEG_5 = os.environ.get("WEFT_TEST_FFMPEG_5", "ffmpeg")

FILTERS = {
    "sharpen.zeta": """\
/// Sharpens luma.
pub fn sharpen(src: Image<Yuv>, amount: f32 = 0.5) -> Image<Yuv> {
    let y = src.y;
    src.with_y(image(y.size, |p| {
        let around = y[p + [-1, 0]] + y[p + [1, 0]] + y[p + [0, -1]] + y[p + [0, 1]];
        y[p] + amount * (4.0 * y[p] - around)
    }))
}
""",
    "wipe.zeta": """\
pub fn wipe(left: Plane, right: Plane) -> Plane {
    image(left.size, |p| if 2 * p.x < left.size.x { left[p] } else { right[p] })
}
""",
    "veil.zeta": """\
pub fn veil(src: Image<Rgb>) -> Image<Rgb> {
    src.map(|c| rgba(c.r, c.g, c.b, 0.25))
}
""",
    "dim.zeta": """\
pub fn dim(src: Image<Rgb>) -> Image<Rgb> {
    src.map(|c| rgba(0.5 * c.r, c.g, c.b, c.a))
}
""",
}
CUES = "1\n00:00:00,080 --> 00:00:00,400\nFirst line\n"
CHAPTERS = ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=500\ntitle=Opening\n"


def _run(words, status, data=b"", **options):
    is_plain = words[0] in ("ffmpeg", "ffprobe") and not data and set(options) <= {"cwd"}
    done = (is_plain and resident.run(words, **options)) or subprocess.run(
        words, input=data, capture_output=True, timeout=TIME_LIMIT_S, check=False, **options
    )
    done.stderr = done.stderr.decode(errors="replace")
    assert done.returncode == status, f"{shlex.join(map(str, words))}\n{done.stderr}"
    return done


def weft(command, status=0, **options):
    return _run([PROGRAM, *shlex.split(command)], status, **options)


def run(command, status=0, **options):
    device = "" if "--device" in command else shlex.join(DEVICE)
    return weft(f"run {device} {command}", status, **options)


def ffmpeg(command, program="ffmpeg", **options):
    return _run([program, "-nostdin", "-v", "error", *shlex.split(command)], 0, **options).stdout


def spoiling(shim, call, number, effect, text):
    """The environment in which faults.c spoils a system call."""
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    fault = f"{call} {number} {effect} {text}"
    return os.environ | {"LD_PRELOAD": str(shim), "FAULT": fault, "ASAN_OPTIONS": sanitizer}


def wait_until(condition, process):
    """Waits for something that a running program is about to do."""
    limit = time.monotonic() + TIME_LIMIT_S
    while True:
        has_ended = process.poll() is not None
        if condition():
            return
        assert not has_ended, f"it ended first, with status {process.returncode}"
        assert time.monotonic() < limit
        time.sleep(0.01)


def probe(path, show="-show_streams -show_format -show_chapters"):
    words = ["ffprobe", "-v", "error", "-of", "json", *shlex.split(show), path]
    return json.loads(_run(words, 0).stdout)


def codecs(path):
    return [stream["codec_name"] for stream in probe(path)["streams"]]


def video(path):
    return probe(path, "-show_streams -select_streams v:0")["streams"][0]


def times(path):
    """When each picture is shown."""
    packets = probe(path, "-select_streams v:0 -show_entries packet=pts_time")["packets"]
    return sorted(float(packet["pts_time"]) for packet in packets)


def pixels(path, options="", program="ffmpeg"):
    """The decoded pictures, in their own pixel format."""
    return ffmpeg(f"-i {path} -an {options} -fps_mode passthrough -f rawvideo -", program)


def samples(path, options="", program="ffmpeg"):
    return ffmpeg(f"-i {path} -vn {options} -f s16le -", program)


def packets(path, stream):
    """A digest of a stream's compressed bytes."""
    return ffmpeg(f"-i {path} -map 0:{stream} -c copy -f md5 -")


def psnr(ours, theirs):
    assert len(ours) == len(theirs) > 0
    error = math.dist(ours, theirs) ** 2 / len(ours)
    return 10 * math.log10(255**2 / error) if error else math.inf


def explain(command):
    return json.loads(weft(f"explain --json {command}").stdout)


def shape(command):
    """The filter nodes of a job, as (kind, [filter names])."""
    nodes = explain(command)["nodes"]
    return [(n["kind"], [f["name"] for f in n["filters"]]) for n in nodes if "filters" in n]


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}
