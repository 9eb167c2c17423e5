#!/usr/bin/env python3
"""Races chains of native filters against the same work written in Halide. run.py calls this.

Both sides filter one 1080p 8-bit plane that stays in memory, on one thread, with the size compiled
in. Halide gets 16-bit arithmetic, several schedules by hand and its three auto-schedulers for CPUs.
The fastest of each kind takes turns with ours, and each turn prints a name and the ms per frame.
"""

import argparse
import functools
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import halide as hl
import numpy as np

WIDTH, HEIGHT = 1920, 1080
FRAMES_PER_TURN = 10
AUTO_SCHEDULERS = ("Mullapudi2016", "Li2018", "Adams2019")
# None is whole rows, with stages that slide down the picture.
TILES = (None, (WIDTH, 8), (384, 40))
LANES = (16, 32)

x, y = hl.Var("x"), hl.Var("y")
Rival = Callable[[], None]


@dataclass(frozen=True)
class Case:
    filters: tuple[str, ...]
    # From the input with its edge repeated, gives the stages worth storing and then the result.
    define: Callable[[hl.Func], list[hl.Func]]


def stage(value: hl.Expr) -> hl.Func:
    func = hl.Func()
    func[x, y] = value
    return func


def separable(source: hl.Func, weights: list[int]) -> list[hl.Func]:
    """The weighted sums down, and of those across."""
    taps = list(enumerate(weights, -(len(weights) // 2)))
    down = stage(sum(hl.u16(source[x, y + at]) * weight for at, weight in taps))
    return [down, stage(sum(down[x + at, y] * weight for at, weight in taps))]


def blur(source: hl.Func) -> list[hl.Func]:
    down, total = separable(source, [1] * 3)
    return [down, stage(hl.u8((total[x, y] + 4) / 9))]


def unsharp(source: hl.Func) -> list[hl.Func]:
    down, total = separable(source, [1, 4, 6, 4, 1])
    sharpened = 2 * hl.i16(source[x, y]) - hl.i16((total[x, y] + 128) >> 8)
    return [down, stage(hl.u8(hl.clamp(sharpened, 0, 255)))]


def edges(source: hl.Func) -> list[hl.Func]:
    down, total = separable(source, [1] * 5)
    taps = list(enumerate([1, 2, 1], -1))
    across = hl.i16(sum((total[x + 1, y + at] - total[x - 1, y + at]) * k for at, k in taps))
    along = hl.i16(sum((total[x + at, y + 1] - total[x + at, y - 1]) * k for at, k in taps))
    steepness = hl.sqrt(hl.f32(hl.i32(across) * across + hl.i32(along) * along))
    return [down, total, stage(hl.u8(hl.min(hl.i32(steepness * hl.f32(1 / 25) + 0.5), 255)))]


CASES = {
    "blur": Case(("avgblur=1",), blur),
    "unsharp": Case(("unsharp",), unsharp),
    "chain": Case(("avgblur=2", "sobel"), edges),
}


def schedule_by_hand(stages: list[hl.Func], tile: tuple[int, int] | None, lanes: int) -> None:
    *stored, result = stages
    column, row = hl.Var("column"), hl.Var("row")
    if tile:
        result.tile(x, y, column, row, *tile).vectorize(column, lanes)
    else:
        result.vectorize(x, lanes)
    for func in stored:
        if tile:
            func.compute_at(result, x)
        else:
            func.store_root().compute_at(result, y)
        func.vectorize(x, lanes, hl.TailStrategy.RoundUp).align_storage(x, lanes)


class Race:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.target = hl.get_jit_target_from_environment().with_feature(hl.TargetFeature.NoAsserts)
        self.input, self.output = (hl.Buffer(hl.UInt(8), [WIDTH, HEIGHT]) for _ in range(2))
        rows, columns = np.mgrid[:HEIGHT, :WIDTH]
        waves = 128 + 90 * np.sin(columns / 23) * np.cos(rows / 31)
        np.asarray(self.input)[:] = waves + np.random.default_rng(1).integers(-30, 30, waves.shape)

    def define(self) -> tuple[hl.ImageParam, list[hl.Func]]:
        source = hl.ImageParam(hl.UInt(8), 2)
        stages = self.case.define(hl.BoundaryConditions.repeat_edge(source))
        for buffer in (source, stages[-1].output_buffer()):
            buffer.dim(0).set_bounds(0, WIDTH)
            buffer.dim(1).set_bounds(0, HEIGHT).set_stride(WIDTH)
        for image in (source, stages[-1]):
            image.set_estimates([(0, WIDTH), (0, HEIGHT)])
        return source, stages

    def compile(self, source: hl.ImageParam, pipeline: hl.Pipeline) -> Rival:
        code = pipeline.compile_to_callable([source], self.target)
        return functools.partial(code, self.input, self.output)

    def by_hand(self) -> Iterator[Rival]:
        for tile, lanes in itertools.product(TILES, LANES):
            source, stages = self.define()
            schedule_by_hand(stages, tile, lanes)
            yield self.compile(source, hl.Pipeline(stages[-1]))

    def automatic(self) -> Iterator[Rival]:
        for name in AUTO_SCHEDULERS:
            source, stages = self.define()
            pipeline = hl.Pipeline(stages[-1])
            params = hl.AutoschedulerParams(name, {"parallelism": "1"})
            pipeline.apply_autoscheduler(self.target, params)
            yield self.compile(source, pipeline)

    def run_ours(self, program: str) -> bytes:
        """Lets bench_pixels print its turn, and gives its picture."""
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(np.asarray(self.input).tobytes())
            subprocess.run([program, "chain", file.name, *self.case.filters], check=True)
            return Path(file.name).read_bytes()

    def difference(self, rival: Rival, picture: bytes) -> int:
        """The outermost pixels are left out, since Halide is spared sobel's mirrors."""
        np.asarray(self.output)[:] = 0
        rival()
        ours = np.frombuffer(picture, np.uint8).reshape(HEIGHT, WIDTH).astype(int)
        return int(np.abs(ours - np.asarray(self.output))[1:-1, 1:-1].max())


def turn(rival: Rival) -> float:
    rival()
    start = time.perf_counter()
    for _ in range(FRAMES_PER_TURN):
        rival()
    return (time.perf_counter() - start) * 1000 / FRAMES_PER_TURN


def fastest(rivals: Iterator[Rival]) -> Rival:
    best = dict.fromkeys(rivals, math.inf)
    for _, rival in itertools.product(range(5), best):
        best[rival] = min(best[rival], turn(rival))
    return min(best, key=lambda rival: best[rival])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of bench_pixels")
    parser.add_argument("case", choices=CASES)
    parser.add_argument("rounds", type=int)
    args = parser.parse_args()

    os.environ["HL_NUM_THREADS"] = "1"
    for name in AUTO_SCHEDULERS:
        pattern = f"lib*/libautoschedule_{name.lower()}.*"
        hl.load_plugin(str(next(Path(hl.install_dir()).glob(pattern))))
    race = Race(CASES[args.case])
    rivals = {"hand": fastest(race.by_hand()), "auto": fastest(race.automatic())}
    for _ in range(args.rounds):
        picture = race.run_ours(args.program)
        for name, rival in rivals.items():
            print(name, turn(rival), flush=True)
            if (codes := race.difference(rival, picture)) > 1:
                print(f"{args.case}: ours and Halide's differ by {codes} codes", file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
