"""The tables of chains and of single filters, and the files that their graphs name."""

import shutil
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Workload:
    name: str
    pixels: str
    size: str
    target: float  # Times FFmpeg's speed.
    graph: str
    rival: str = ""  # FFmpeg's graph, if it has no such filter.


def _rows(table: str) -> list[list[str]]:
    lines = (HERE / table).read_text().splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def chains() -> list[Workload]:
    return [Workload(row[0], row[1], row[2], float(row[3]), row[4]) for row in _rows("chains.tsv")]


def filters() -> list[Workload]:
    rows = sorted(_rows("filters.tsv"))
    return [Workload(name, pixels, "1920x1080", 1, graph) for name, pixels, graph in rows]


def zeta() -> list[Workload]:
    return [
        Workload(name, pixels, size, float(target), graph, rival)
        for name, pixels, size, target, graph, rival in _rows("zeta.tsv")
    ]


def copy_zeta(folder: Path) -> None:
    shutil.copytree(HERE / "zeta", folder, dirs_exist_ok=True)


def write_look(folder: Path, points: int = 33) -> None:
    """Writes look.cube: warm highlights over teal shadows."""
    lines = [f"LUT_3D_SIZE {points}"]
    for index in range(points**3):
        r, g, b = (index // points**axis % points / (points - 1) for axis in range(3))
        warmth = (r + g + b) / 3 - 0.5
        colour = (r + 0.3 * warmth, g**0.95, b - 0.3 * warmth)
        lines.append(" ".join(f"{min(max(value, 0), 1):.6f}" for value in colour))
    (folder / "look.cube").write_text("\n".join(lines) + "\n")
