"""The main job, on a phone's video with a variable frame rate."""

import pytest

from tools import FOOTAGE, packets, pixels, psnr, run, times, video


@pytest.mark.skipif(not FOOTAGE.exists(), reason="forensics-samples-files is not installed")
def test_scale_sharpen_and_flip():
    run(
        f"-i {FOOTAGE} -vf 'scale=1280:-2,zeta=sharpen.zeta:amount=0.8,hflip'"
        " -c:v libx264 -preset ultrafast -crf 8 out.mp4"
    )
    source, result = video(FOOTAGE), video("out.mp4")
    assert (result["width"], result["height"]) == (1280, 720)
    for key in ("pix_fmt", "color_space", "color_range", "color_transfer", "color_primaries"):
        assert result.get(key) == source.get(key)
    assert times("out.mp4") == pytest.approx(times(FOOTAGE), abs=1e-5)
    assert packets("out.mp4", "a") == packets(FOOTAGE, "a")

    sharpen = "convolution=0m='0 -4 0 -4 21 -4 0 -4 0':0rdiv=0.2"
    ours = pixels("out.mp4", "-frames:v 1")
    theirs = pixels(FOOTAGE, f'-vf "scale=1280:-2,{sharpen},hflip" -frames:v 1')
    unsharpened = pixels(FOOTAGE, "-vf scale=1280:-2,hflip -frames:v 1")
    assert psnr(ours, theirs) > max(42, psnr(ours, unsharpened))
