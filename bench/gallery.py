#!/usr/bin/env python3
"""Draws docs/gallery.md: each graph of filters.tsv, applied to the picture of scene.zeta."""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import workloads

COLUMNS = 3
SIZE = "400x224"
SHOWN_FRAME = 60
HEADING = """# Gallery

What each native filter does to one generated picture. `bench/gallery.py` draws this page.
"""


def draw(weft: str, folder: Path, pixels: str, graph: str, picture: Path) -> None:
    scene = folder / f"scene.{pixels}"
    raw = ["-f", "rawvideo", "-pix_fmt", pixels]
    run = [weft, "run", "-v", "error", "-y"]
    if not scene.exists():
        shutil.copy(workloads.HERE / "scene.zeta", folder)
        source = ["-f", "lavfi", "-i", f"color=s={SIZE}:r=25", "-vf", "zeta=scene.zeta"]
        frames = ["-frames:v", str(SHOWN_FRAME + 4)]
        subprocess.run([*run, *source, *frames, *raw, scene], cwd=folder, check=True)
    # A chequer shows through whatever a filter has made transparent.
    shown = (
        f"[0:v]{graph},select=gte(n\\,{SHOWN_FRAME}),format=rgba,"
        f"scale=s={SIZE}:force_original_aspect_ratio=decrease:flags=area,split[front][size];"
        "[size]format=gray,geq=160+48*mod(floor(X/8)+floor(Y/8)\\,2),format=yuv420p[back];"
        "[back][front]overlay"
    )
    options = ["-s", SIZE, "-i", str(scene), "-filter_complex", shown, "-frames:v", "1"]
    subprocess.run([*run, *raw, *options, "-q:v", "4", picture], cwd=folder, check=True)


def cell(name: str, graph: str) -> str:
    text = graph.replace("|", "\\|")
    return f"![{name}](gallery/{name}.jpg)<br>`{text}`"


def main() -> None:
    root = workloads.HERE.parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", default=str(root / "build" / "weft"))
    parser.add_argument("--docs", type=Path, default=root / "docs")
    args = parser.parse_args()
    pictures = args.docs.resolve() / "gallery"
    pictures.mkdir(parents=True, exist_ok=True)

    rows = [("original", "yuv420p", "null")]
    rows += [(work.name, work.pixels, work.graph) for work in workloads.filters()]
    with tempfile.TemporaryDirectory(prefix="weft-gallery-") as folder:
        workloads.write_look(Path(folder))
        for name, pixels, graph in rows:
            draw(os.path.abspath(args.weft), Path(folder), pixels, graph, pictures / f"{name}.jpg")
    cells = [cell(name, graph) for name, _, graph in rows]
    cells += [""] * (-len(cells) % COLUMNS)
    lines = ["|" + " |" * COLUMNS, "|" + " --- |" * COLUMNS]
    lines += [f"| {' | '.join(cells[at : at + COLUMNS])} |" for at in range(0, len(cells), COLUMNS)]
    (args.docs / "gallery.md").write_text("\n".join([HEADING, *lines, ""]))


if __name__ == "__main__":
    main()
