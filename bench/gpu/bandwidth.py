#!/usr/bin/env python3
"""Measures chains on frames that stay on the GPU, and prints each result beside its target.

Bytes are counted as the input read once and the output written once. Each chain's frame must equal
the CPU's. The rivals need PyTorch and NPP. The exit status is 1 if a target is missed or a
benchmark fails.
"""

import argparse
import importlib
import math
import random
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
workloads = importlib.import_module("workloads")

SHARES = {"convert": 0.85, "tensor": 0.30, "edit": 0.15}  # Of the copy bandwidth.
SPEED_UPS = {"convert": 1, "tensor": 5}  # Over every rival.
REDUCTIONS = {
    f"{name}-{height}": workloads.Workload(
        f"{name}-{height}", "gray", f"{width}x{height}", 0, f"zeta={name}.zeta"
    )
    for name in ("extremes", "median", "energy", "stretch")
    for width, height in ((1920, 1080), (3840, 2160))
}
# A rival may treat the picture's edge differently, but must make the same picture.
MOST_CODES = 3
# The planes of each format: bytes for a pixel, and how many pixels share them along each axis.
PLANES = {
    "gray": [(1, 1)],
    "yuv444p": 3 * [(1, 1)],
    "yuv420p": [(1, 1), (1, 2), (1, 2)],
    "uyvy422": [(2, 1)],
    "rgba": [(4, 1)],
}


class BenchError(Exception):
    """A benchmark could not be measured."""


def steps_of(graph: str) -> list[str]:
    """A filter graph as bench_gpu takes it."""
    steps: list[str] = []
    labels: dict[str, int] = {}
    for text in re.findall(r"(?:'[^']*'|[^,;'])+", graph):
        before, step, after = re.split(r"(?<![^\]])([a-z][^\[]*)", text, maxsplit=1)
        inputs = [labels[name] for name in re.findall(r"\w+", before)] or [len(steps)]
        steps.append(f"{','.join(map(str, inputs))}:{step}")
        labels |= dict.fromkeys(re.findall(r"\w+", after), len(steps))
    return steps


def draw(pixels: str, size: str) -> bytes:
    """Waves with a little noise."""
    width, height = map(int, size.split("x"))
    noise = random.Random(1)
    frame = bytearray()
    for plane, (depth, share) in enumerate(PLANES[pixels]):
        row = width // share * depth
        wave = [
            int(125 + (60 if plane else 100) * math.sin(x / (70 + 9 * plane)) + 3 * noise.random())
            for x in range(row + height)
        ]
        for y in range(height // share):
            frame.extend(wave[y : y + row])
    return bytes(frame)


@dataclass(frozen=True)
class Bench:
    program: Path
    device: str
    folder: Path

    def call(self, *words: str) -> list[float]:
        done = subprocess.run(
            [self.program, *words], cwd=self.folder, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise BenchError(done.stderr.strip())
        return [float(line) for line in done.stdout.split()]

    def chain(self, pixels: str, size: str, graph: str) -> tuple[bytes, bytes, float]:
        """Gives the input, the output, and the seconds for a frame."""
        frame = draw(pixels, size)
        (self.folder / "in.raw").write_bytes(frame)
        self.call("frame", "auto", pixels, size, "in.raw", "cpu.raw", *steps_of(graph))
        times = self.call("time", self.device, pixels, size, "in.raw", "gpu.raw", *steps_of(graph))
        result = (self.folder / "gpu.raw").read_bytes()
        if result != (self.folder / "cpu.raw").read_bytes():
            raise BenchError("the GPU's frame is not the CPU's")
        return frame, result, statistics.median(times)


def report(name: str, seconds: float, result: str, value: float, target: float | None) -> bool:
    met = target is None or value >= target
    goal = "" if target is None else f">= {target:.0%}" if target < 1 else f">= {target:g}x"
    line = f"{name:<36}{seconds * 1e6:>9.2f} us{result:>28}{goal:>9}  {'' if met else 'MISSED'}"
    print(line.rstrip(), flush=True)
    return met


def race(name: str, frame: bytes, result: bytes, seconds: float) -> bool:
    met = True
    for rival in getattr(importlib.import_module("rivals"), name)(frame, result):
        if not rival.worst <= MOST_CODES:
            raise BenchError(f"{rival.name} is {rival.worst:.1f} codes from our frame")
        gain = rival.seconds / seconds
        met &= report(f"  {rival.name}", rival.seconds, f"{gain:.2f}x ours", gain, SPEED_UPS[name])
    return met


def copy_rate(bench: Bench, with_rivals: bool) -> float:
    """The faster of Vulkan's copy and CUDA's."""
    rates = {"Vulkan": bench.call("copy", bench.device)[0]}
    if with_rivals:
        rates["CUDA"] = importlib.import_module("rivals").copy_rate()
    for name, rate in rates.items():
        print(f"{name}'s copy reads and writes {rate / 1e9:.0f} GB/s", flush=True)
    return max(rates.values())


def main() -> int:
    chains = {chain.name: chain for chain in workloads.chains()} | REDUCTIONS
    rows = [*chains, "link"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(rows), help="some of: %(default)s")
    parser.add_argument(
        "--build", type=Path, default=HERE.parents[1] / "build", help="a release build"
    )
    parser.add_argument("--device", default="vulkan", help="default: %(default)s")
    parser.add_argument("--no-rivals", action="store_true", help="leave out PyTorch and NPP")
    args = parser.parse_args()
    names = args.only.split(",")
    if unknown := [name for name in names if name not in rows]:
        parser.error(f"no benchmark is called {unknown[0]}; there are {', '.join(rows)}")

    all_met = True
    with tempfile.TemporaryDirectory(prefix="weft-bench-") as folder:
        bench = Bench(args.build.resolve() / "bench" / "bench_gpu", args.device, Path(folder))
        workloads.write_look(bench.folder)
        workloads.copy_zeta(bench.folder)
        try:
            copy = copy_rate(bench, not args.no_rivals)
        except (BenchError, OSError, ImportError) as error:
            print(f"copy: not measured: {error}")
            return 1
        for chain in (chains[name] for name in names if name in chains):
            try:
                frame, result, seconds = bench.chain(chain.pixels, chain.size, chain.graph)
                rate = (len(frame) + len(result)) / seconds
                text = f"{rate / 1e9:.0f} GB/s, {rate / copy:.1%} of copy"
                all_met &= report(chain.name, seconds, text, rate / copy, SHARES.get(chain.name))
                if chain.name in SPEED_UPS and not args.no_rivals:
                    all_met &= race(chain.name, frame, result, seconds)
            except (BenchError, OSError) as error:
                print(f"{chain.name}: not measured: {error}", flush=True)
                all_met = False
    if "link" in names:
        link = [bench.program.with_name("bench_gpu_link"), args.device]
        all_met &= subprocess.run(link, check=False).returncode == 0
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
