"""Inputs with all that makes cutting hard, and ways to stop a job with --resume."""

import json
import os
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

from tools import DEVICE, PROGRAM, ffmpeg, run

KERNELS = {
    "trails.zeta": """\
/// Averages each frame with the two before it.
pub fn trails(src: Plane) -> Plane {
    image(src.size, |p| (src[p] + src.past(1)[p] + src.past(2)[p]) / 3.0)
}
""",
    "clock.zeta": """\
pub fn clock(src: Plane) -> Plane {
    let phase = (src.index % 50) as f32 / 100.0 + src.time / 20.0;
    image(src.size, |p| if p.y < 8 { phase } else { 0.5 * (src[p] + src.future(2)[p]) })
}
""",
    "echo.zeta": """\
pub fn echo(src: Plane) -> Plane {
    let last = previous(src);
    image(src.size, |p| 0.5 * (src[p] + last[p]))
}
""",
}

PICTURE = "-f lavfi -i testsrc2=s=96x64:r=25:d=4,noise=c0s=12:c0f=t"
SOUND = "-f lavfi -i sine=440:d=4"
OPEN = "-c:v libx264 -preset veryfast -x264-params open-gop=1:keyint=12:b-adapt=0:scenecut=0"
UNEVEN = "-vf settb=1/1000,setpts=30*N+N*N/8+11*mod(N\\\\,3) -fps_mode passthrough"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=error:keyint=12"
HDR = (
    ":master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
    ":max-cll=1000,400 -vf setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc"
)
CLIPS = {
    "open.mp4": f"{PICTURE} {SOUND} {OPEN} -c:a aac",
    "uneven.mp4": f"{PICTURE} {SOUND} {UNEVEN} -enc_time_base 1/1000 {OPEN} -c:a aac",
    "open.mkv": f"{PICTURE} {SOUND} -r 30000/1001 {OPEN} -c:a flac",
    "open.ts": f"{PICTURE} {SOUND} {OPEN} -c:a mp2",
    "open.h264": f"{PICTURE} {OPEN}",
    "hevc.mp4": f"{PICTURE} {HEVC}",
    "hdr.mp4": f"{PICTURE} -pix_fmt yuv420p10le {HEVC}{HDR}",
    "fields.mpg": f"{PICTURE} -vf setfield=tff -flags +ildct+ilme -c:v mpeg2video -bf 2 -q 3",
    "vp9.webm": f"{PICTURE} -c:v libvpx-vp9 -g 12 -deadline realtime -cpu-used 8",
    "unlisted.wmv": f"{PICTURE} -g 12 -q 3",
    "palette.mov": f"{PICTURE} -pix_fmt pal8 -c:v png",
    "long.y4m": PICTURE,
    "logo.png": "-f lavfi -i testsrc=s=24x16 -frames:v 1",
    "p%03d.png": f"{PICTURE} -frames:v 30",
}


@cache
def _clip(name):
    with tempfile.TemporaryDirectory() as folder:
        ffmpeg(f"{CLIPS[name]} {name}", cwd=folder)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def sweep(names, cases, *, usual):
    """Runs a test for the first few cases, or with WEFT_TEST_SCALE, for all."""
    is_scaled = int(os.environ.get("WEFT_TEST_SCALE", "1")) > 1
    return pytest.mark.parametrize(names, cases if is_scaled else cases[:usual])


def make_inputs(command):
    """Makes the kernels, and the clips that the command names."""
    for name, text in KERNELS.items():
        Path(name).write_text(text)
    for clip in CLIPS.keys() & shlex.split(command):
        for name, data in _clip(clip).items():
            Path(name).write_bytes(data)


def contents(path):
    """Each stream's description, and the time and a hash of each decoded frame and sound."""
    return ffmpeg(
        f"-copyts -i {path} -map 0:v -map 0:a? -fps_mode passthrough"
        " -enc_time_base:v 1/90000 -f framemd5 -"
    ).decode()


def start(command, **options):
    words = [PROGRAM, "run", *DEVICE, "--resume", *shlex.split(command)]
    return subprocess.Popen(
        words, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def leave_chunks(command):
    """Makes every chunk, and has the join fail: the folder of a run that was cut off late."""
    output = Path(shlex.split(command)[-1])
    blocker = Path(f"{output}.chunks/joined.json")
    blocker.mkdir(parents=True)
    assert "joined.json" in run(f"--resume {command}", 1).stderr
    blocker.rmdir()
    assert not output.exists()
    return blocker.parent


def resume(command, status=0):
    """Gives the report."""
    run(f"--resume --report report.json {command}", status)
    return json.loads(Path("report.json").read_text())
