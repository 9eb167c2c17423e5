"""Random chains of standard filters give the same bytes however they are run."""

import random
from pathlib import Path

import pytest

from tools import run

# Each takes a picture of 16 x 16 or more in any format, and leaves one.
FILTERS = [
    "avgblur=3:sizeY=1",
    "boxblur=2:1",
    "bwdif",
    "chromakey=gray:0.2:0.3",
    "colorbalance=rs=0.3:bh=-0.2",
    "colorchannelmixer=0.6:0.3:0.1:gb=0.2",
    "colorkey=gray:0.2:0.3",
    "colorlevels=rimin=0.1:bomax=0.8",
    "convolution=0 -1 0 -1 5 -1 0 -1 0",
    "curves=vintage",
    "dilation",
    "drawbox=3:5:11:9:red@0.5:2",
    "eq=1.2:0.05:1.3:gamma=1.2",
    "erosion=enable='eq(n,1)'",
    "fade=out:0:4",
    "gblur=1.5",
    "geq=lum='p(W-1-X,Y)/2+X+N':cb='p(X,Y)'",
    "hue=h=500*t:s=1.2",
    "lut3d=look.cube",
    "lutrgb=r=negval:b=val*val/maxval",
    "lutyuv=y=val*0.8+9",
    "median",
    "negate",
    "pad=iw+8:ih+8:3:5:teal",
    "rotate=0.3+t",
    "sobel=1:0.3",
    "split[a#][b#];[a#]hflip[c#];[c#][b#]blend=all_mode=screen:all_opacity=0.7",
    "split[a#][b#];[a#]scale=11:9,fade=in:0:3:alpha=1[c#];[b#][c#]overlay=3*n-5:5",
    "split[a#][b#];[a#]vflip[c#];[b#][c#]alphamerge",
    "split[a#][b#];[a#]vflip[c#];[b#][c#]hstack",
    "split[a#][b#];[a#]hflip[c#];[b#][c#]vstack",
    "tblend=all_mode=average",
    "tmix",
    "transpose=clock",
    "unsharp=5:3:0.8",
    "vignette",
]
CUBE = "LUT_3D_SIZE 2\n" + "".join(
    f"{b} {0.2 * r + 0.7 * g} {r}\n" for b in (0, 1) for g in (0, 1) for r in (0, 1)
)
FORMATS = ["yuv420p", "yuva420p", "yuv422p10le", "nv12", "rgba", "gbrp10le", "gray"]
SEED = 1
LENGTH = 3
CHAINS = len(FILTERS) // LENGTH


def chain(index):
    """Together, the chains use every filter once."""
    chosen = random.Random(SEED).sample(FILTERS, len(FILTERS))[index::CHAINS]
    return ",".join(text.replace("#", str(i)) for i, text in enumerate(chosen))


@pytest.mark.parametrize("index", range(CHAINS))
def test_the_cpu_agrees_with_the_unfused_interpreter(index):
    dice = random.Random(SEED * CHAINS + index)
    size = f"{dice.randrange(17, 70, 2)}x{dice.randrange(17, 40, 2)}"
    layout = FORMATS[(SEED + index) % len(FORMATS)]
    Path("look.cube").write_text(CUBE)
    source = f"scale=s={size},format={layout}"
    job = f'-i in.y4m -filter_complex "{source},{chain(index)}" -frames:v 3 -f rawvideo -'
    want = run(f"--device interpreter --no-fuse {job}").stdout
    assert len(set(want)) > 8, job
    assert run(f"--device cpu --threads 2 --report cpu.json {job}").stdout == want, job
    assert "libavfilter" not in Path("cpu.json").read_text(), job
