#!/usr/bin/env python3
"""Measures `weft preview --watch` from the save of a kernel to the new picture, and `--checked`.

The clip is 1080p H.264 with one key frame, and the frame shown is near its end. Each save changes a
number in the kernel and the cache starts empty, so each is compiled. The exit status is 1 if a
median misses the target.
"""

import argparse
import os
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOOTAGE = "/usr/share/forensics-samples/original-files/movie1/VID_20191220_170832.mp4"
FRAMES, SHOWN, SAVES, MOST_MS, PATIENCE_S = 250, 240, 15, 200, 120

# GAIN changes at each save.
SHARPEN = """pub fn f(src: Image<Yuv>) -> Image<Yuv> {
    let y = src.y;
    src.with_y(image(y.size, |p| {
        let around = y[p + [-1, 0]] + y[p + [1, 0]] + y[p + [0, -1]] + y[p + [0, 1]];
        y[p] + GAIN * (4.0 * y[p] - around)
    }))
}"""
GRADE = """pub fn f(src: Image<Rgb>) -> Image<Rgb> {
    src.map(|c| rgba(c.r.powf(GAIN), c.g, mix(c.b, c.r * c.g, 0.3), c.a))
}"""
STEADY = """pub fn f(src: Plane) -> Plane {
    image(src.size, |p| mix(src[p], (src.past(2)[p] + src.future(1)[p]) / 2.0, GAIN))
}"""
LEVELS = """pub fn f(src: Image<Yuv>) -> Image<Yuv> {
    let low = src.y.minimum();
    let span = (src.y.maximum() - low).max(0.001);
    src.with_y(src.y.map(|v| GAIN * (v - low) / span))
}"""
CASES = {
    "sharpen": (SHARPEN, "zeta=k.zeta"),
    "grade in RGB": (GRADE, "zeta=k.zeta"),
    "past and future": (STEADY, "zeta=k.zeta"),
    "auto-levels": (LEVELS, "zeta=k.zeta"),
    "after libavfilter": (SHARPEN, "noise=alls=8,zeta=k.zeta"),
    "before libavfilter": (SHARPEN, "zeta=k.zeta,drawgrid=w=240:h=135"),
}


def save(source: str, number: int) -> None:
    Path("k.new").write_text(source.replace("GAIN", f"{0.5 + number / 64}"))
    os.replace("k.new", "k.zeta")


def picture() -> tuple[int, int] | None:
    try:
        facts = os.stat("preview.png")
    except FileNotFoundError:
        return None
    return facts.st_ino, facts.st_mtime_ns


def wait_for_picture(watcher: subprocess.Popen[bytes], old: tuple[int, int] | None) -> None:
    limit = time.monotonic() + PATIENCE_S
    while picture() == old:
        if watcher.poll() is not None or time.monotonic() > limit:
            sys.exit("weft preview made no picture")
        time.sleep(0.001)


def cpu_ms(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")


def measure(program: Path, source: str, chain: str) -> tuple[list[float], float]:
    """The milliseconds of each save, and their mean of CPU time."""
    save(source, 0)
    old = picture()
    line = f"preview --watch -v error -i clip.mp4 -vf {chain} --frame {SHOWN}"
    with subprocess.Popen([program, *line.split()], stderr=subprocess.DEVNULL) as watcher:
        try:
            wait_for_picture(watcher, old)
            waits, first_ms = [], cpu_ms(watcher.pid)
            for number in range(1, SAVES + 1):
                time.sleep(0.05 + number / 1500)  # So that saves fall anywhere between two polls.
                old, start = picture(), time.monotonic()
                save(source, number)
                wait_for_picture(watcher, old)
                waits.append((time.monotonic() - start) * 1000)
            return waits, (cpu_ms(watcher.pid) - first_ms) / SAVES
        finally:
            watcher.send_signal(signal.SIGINT)


def run_cpu_ms(program: Path, options: str) -> float:
    """Of a frame, with its decoding."""
    before = os.times()
    line = f"run --threads 1 -i clip.mp4 -vf zeta=k.zeta {options} -f null -"
    subprocess.run([program, *line.split()], check=True)
    after = os.times()
    return (sum(after[2:4]) - sum(before[2:4])) * 1000 / FRAMES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, default=ROOT / "build" / "weft")
    parser.add_argument("--clip", type=Path, help="one that an earlier run has kept, or will keep")
    arguments = parser.parse_args()
    program, clip = arguments.weft.resolve(), arguments.clip and arguments.clip.resolve()
    is_met = True
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        os.chdir(folder)
        os.environ["WEFT_CACHE_DIR"] = os.path.abspath("cache")
        if clip:
            os.symlink(clip, "clip.mp4")
        encoding = f"-an -frames:v {FRAMES} -preset veryfast -g {FRAMES} -sc_threshold 0"
        if not Path("clip.mp4").exists():
            command = f"ffmpeg -nostdin -v error -stream_loop -1 -i {FOOTAGE} {encoding}"
            subprocess.run([*shlex.split(command), clip or "clip.mp4"], check=True)
        print(f"{'From save to picture, ms':<26}{'median':>8}{'most':>8}{'CPU':>8}  target")
        for name, (source, chain) in CASES.items():
            waits, cpu = measure(program, source, chain)
            median = statistics.median(waits)
            is_met &= median < MOST_MS
            verdict = "met" if median < MOST_MS else "MISSED"
            print(f"{name:<26}{median:8.0f}{max(waits):8.0f}{cpu:8.0f}  < {MOST_MS} {verdict}")
        print(f"\n{'CPU ms a frame':<26}{'plain':>8}{'checked':>8}")
        for name in ("sharpen", "grade in RGB", "auto-levels"):
            save(CASES[name][0], 0)
            print(
                f"{name:<26}{run_cpu_ms(program, ''):8.1f}{run_cpu_ms(program, '--checked'):8.1f}"
            )
        os.chdir(ROOT)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
