#!/usr/bin/env python3
"""Times filter graphs in Frameweft and in FFmpeg, side by side, on real footage with grain.

A figure is the time of one more frame: a long run less a one-frame run, over the frames between
them, each the best of the rounds. The exit status is 1 if a target is missed.
"""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import workloads
from workloads import Workload

FOOTAGE = "/usr/share/forensics-samples/original-files/movie1/VID_20191220_170832.mp4"
STORED_FRAMES = 100
# A long run goes round them for about this long, so that start-up's jitter hardly counts.
RUN_SECONDS, MOST_FRAMES = 0.3, 500


@dataclass(frozen=True)
class Race:
    programs: list[list[str]]  # Ours, and then each FFmpeg.
    folder: Path
    rounds: int

    def seconds(self, command: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    def footage(self, name: str, graph: str, *output: str, count: int = STORED_FRAMES) -> str:
        path = self.folder / name
        if not path.exists():
            source = ["-stream_loop", "-1", "-i", FOOTAGE, "-an", "-fps_mode", "passthrough"]
            frames = ["-vf", graph, "-frames:v", str(count)]
            self.seconds([*self.programs[1], *source, *frames, *output, str(path)])
        return str(path)

    def ms_per_frame(self, work: Workload) -> list[float]:
        grain = f"scale=s={work.size},noise=c0s=14:c0f=t,format={work.pixels}"
        count = STORED_FRAMES // (10 if work.size == "3840x2160" else 1)
        path = self.footage(f"{work.size}.{work.pixels}", grain, "-f", "rawvideo", count=count)
        source = ["-f", "rawvideo", "-pix_fmt", work.pixels, "-s", work.size]
        source += ["-stream_loop", "-1", "-i", path]

        def run(program: list[str], frames: int) -> float:
            graph = work.graph if program is self.programs[0] else work.rival or work.graph
            output = ["-vf", graph, "-frames:v", str(frames), "-f", "null", "-"]
            return self.seconds([*program, *source, *output])

        def long_run(program: list[str]) -> int:
            one = min(run(program, 1), run(program, 1))
            frames = 4
            while (spent := run(program, frames) - one) < RUN_SECONDS / 5 and frames < 100:
                frames *= 5
            return min(max(round(RUN_SECONDS * (frames - 1) / max(spent, 1e-3)), 3), MOST_FRAMES)

        lengths = [long_run(program) for program in self.programs]
        best = [(math.inf, math.inf)] * len(lengths)
        for _ in range(self.rounds):
            best = [
                (min(one, run(program, 1)), min(many, run(program, frames)))
                for (one, many), program, frames in zip(best, self.programs, lengths, strict=True)
            ]
        return [
            max(many - one, 1e-4) * 1000 / (frames - 1)
            for (one, many), frames in zip(best, lengths, strict=True)
        ]

    def transcode_ms(self, graph: str) -> list[float]:
        """The whole job, start-up included, for each frame."""
        clip = self.footage("clip.mp4", "setpts=N/30/TB,noise=c0s=6:c0f=t", "-preset", "veryfast")
        job = ["-y", "-i", clip, "-vf", graph, "-c:v", "libx264", "-preset", "veryfast", "out.mp4"]
        rounds = [[self.seconds([*one, *job]) for one in self.programs] for _ in range(self.rounds)]
        return [min(times) * 1000 / STORED_FRAMES for times in zip(*rounds, strict=True)]


def chart(ratios: dict[str, float]) -> str:
    """Bars on a logarithmic scale, in colours that suit a light or a dark page."""
    left, top, row, decade = 80, 30, 24, 220
    bottom = top + row * len(ratios)
    parts = [f'<text x="{left}" y="16">Speed, as a multiple of the faster FFmpeg</text>']
    for mark in (1, 3, 10, 30, 100, 300):
        x = left + decade * math.log10(mark)
        parts.append(f'<path d="M{x:.0f} {top}V{bottom}" stroke="#8884"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 16}" text-anchor="middle">{mark}</text>')
    for index, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda pair: -pair[1])):
        y, width = top + row * index, decade * math.log10(max(ratio, 1))
        parts.append(f'<text x="{left - 8}" y="{y + 16}" text-anchor="end">{name}</text>')
        parts.append(f'<rect x="{left}" y="{y + 3}" width="{width:.0f}" height="18" fill="#38c"/>')
    size = f'width="700" height="{bottom + 26}" font-family="sans-serif" font-size="13" fill="#888"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


def report(name: str, ms: list[float], target: float) -> float:
    ratio = min(ms[1:]) / ms[0]
    verdict = "" if ratio >= target else "  MISSED"
    print(f"{name:<20}{min(ms[1:]):10.2f}{ms[0]:10.2f}{ratio:8.1f}{target:8g}{verdict}", flush=True)
    return ratio


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["chains", "filters", "zeta", "transcode"])
    parser.add_argument("--only", type=lambda names: names.split(","), help="names, with commas")
    parser.add_argument("--weft", default=str(workloads.HERE.parent / "build" / "weft"))
    parser.add_argument("--ffmpeg", action="append", help="repeat it, and the fastest counts")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the ratios in")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    table = {"filters": workloads.filters, "zeta": workloads.zeta}.get(
        args.table, workloads.chains
    )()
    only = args.only or (["shrink", "edit", "grade", "key"] if args.table == "transcode" else None)
    table = [work for work in table if not only or work.name in only]
    if not table:
        sys.exit("no row has such a name")
    threads = ["-filter_threads", str(args.cores), "-filter_complex_threads", str(args.cores)]
    programs = [[os.path.abspath(args.weft), "run", "-v", "error"]]
    for ffmpeg in args.ffmpeg or ["ffmpeg"]:
        programs.append([os.path.abspath(shutil.which(ffmpeg) or ffmpeg), "-v", "error", *threads])
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-args.cores :])

    print(f"{'':<20}{'FFmpeg ms':>10}{'ours ms':>10}{'ratio':>8}{'target':>8}")
    ratios, all_met = {}, True
    with tempfile.TemporaryDirectory(prefix="weft-bench-") as folder:
        race = Race(programs, Path(folder), args.rounds)
        workloads.write_look(race.folder)
        workloads.copy_zeta(race.folder)
        for work in table:
            whole = args.table == "transcode"
            ms = race.transcode_ms(work.graph) if whole else race.ms_per_frame(work)
            target = 1 if whole else work.target
            ratios[work.name] = report(work.name, ms, target)
            all_met &= ratios[work.name] >= target
    print(f"geometric mean: {statistics.geometric_mean(ratios.values()):.1f}")
    if args.chart:
        args.chart.write_text(chart(ratios))
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
