#!/usr/bin/env python3
"""Draws the pictures of docs/cookbook.md: the scene of scene.zeta before and after each recipe."""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import workloads

SIZE = "400x224"
SHOWN_FRAME = 60
LOGO = """
pub fn logo(src: Image<Rgb>) -> Image<Rgb> {
    image([64, 64], |p| {
        let disc = (31.0 - distance(p, [31.5, 31.5])).clamp(0.0, 1.0);
        let thread = (4.0 - (p.y - 31.5 - 11.0 * (0.2 * p.x).sin()).abs()).clamp(0.0, 1.0);
        rgba(mix([1.0, 1.0, 1.0], [0.1, 0.2, 0.7], thread), disc)
    })
}
"""
HDR = """
use std::colour::{BT2020, PQ};
pub fn hdr(src: Image<Rgb>) -> Image<Rgb> {
    let light = src.to_linear().map(|c| c.rgb * (1.0 + 4.0 * (c.r * c.g).powi(2)));
    light.to_primaries(BT2020).to_transfer(PQ)
}
"""
# For each recipe, what gives the scene the fault that it mends, and then its options.
RECIPES = {
    "auto_levels": ("lutyuv=y=70+0.45*val", ""),
    "equalise": ("eq=gamma=0.45", ""),
    "temporal_denoise": ("noise=c0s=18:c0f=t", ":sigma=12"),
    "motion_mask": ("null", ":pace=3"),
    "bilateral": ("noise=c0s=18", ":edge=50"),
    "bloom": ("eq=gamma=0.7:contrast=1.2", ":threshold=0.6:amount=1.5:spread=0.05"),
    "film_grain": ("null", ":amount=10"),
    "lens": ("drawgrid=w=40:h=32:t=1:c=white,zeta=lens.zeta:k1=0.2", ":k1=-0.19:k2=0.055"),
    "watermark": ("null", ":place=0.42|0:opacity=0.8"),
    "hdr_to_sdr": ("zeta=hdr.zeta,format=yuv420p10le", ""),
}


def draw(weft: str, folder: Path, name: str, picture: Path) -> None:
    fault, options = RECIPES[name]
    scene = f"zeta=scene.zeta,format=yuv420p,{fault}"
    logo = "[1:v]zeta=logo.zeta[logo];[b][logo]" if name == "watermark" else "[b]"
    shown = f"select=gte(n\\,{SHOWN_FRAME}),format=rgb24"
    graph = (
        f"[0:v]{scene},split[a][b];[a]{shown},pad=iw+8:ih:0:0:white[before];"
        f"{logo}zeta={name}.zeta{options},{shown}[after];[before][after]hstack,format=yuvj420p"
    )
    blank = ["-f", "lavfi", "-i", f"color=s={SIZE}:r=25"]
    output = ["-frames:v", "1", "-q:v", "4", str(picture)]
    command = [weft, "run", "-v", "error", "-y", *blank, *blank, "-filter_complex", graph, *output]
    subprocess.run(command, cwd=folder, check=True)


def main() -> None:
    root = workloads.HERE.parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", default=str(root / "build" / "weft"))
    parser.add_argument("--docs", type=Path, default=root / "docs")
    parser.add_argument("recipes", nargs="*", default=list(RECIPES))
    args = parser.parse_args()
    pictures = args.docs.resolve() / "cookbook"
    pictures.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="weft-cookbook-") as place:
        folder = Path(place)
        shutil.copytree(root / "examples" / "cookbook", folder, dirs_exist_ok=True)
        shutil.copy(workloads.HERE / "scene.zeta", folder)
        (folder / "logo.zeta").write_text(LOGO)
        (folder / "hdr.zeta").write_text(HDR)
        for name in args.recipes:
            draw(os.path.abspath(args.weft), folder, name, pictures / f"{name}.jpg")


if __name__ == "__main__":
    main()
