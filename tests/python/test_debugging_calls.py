"""`checked` and `probe`, which reach the C functions of the same names."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import frameweft as fw

HALVE = """
#[workgroup(4)]
pub fn halve(src: Vec<i32>, mut dst: Vec<i32>) {
    let i = global_id().x;
    let half = src[i] / 2;
    dst[i] = half;
}
"""


def test_a_kernel_is_checked_and_probed_without_writing():
    kernel = pickle.loads(pickle.dumps(fw.Kernel(HALVE, device="interpreter", checked=True)))
    src, dst = np.arange(8, dtype=np.int32) * -10, np.zeros(8, np.int32)
    with pytest.raises(fw.Error, match=r":5:\d+: error: index 8 is out of range for 'src'"):
        kernel(src, dst, groups=3)
    assert ":5: half = -30\n" in kernel.probe(6, src, dst, groups=2)
    assert not dst.any()
    kernel(src, dst, groups=2)
    assert (dst == src // 2).all()
    with pytest.raises(fw.InvalidError, match="outside"):
        kernel.probe((8, 0), src, dst, groups=2)


def test_a_save_is_checked_and_probed(capsys):
    Path("k.zeta").write_text(
        "pub fn f(src: Plane) -> Plane {\nlet left = 2 - src.index;\nsrc.map(|v| v / left) }"
    )
    video = fw.open("in.y4m").video.zeta("k.zeta")
    with pytest.raises(fw.Error, match=r"division by zero.* in frame 2"):
        video.save("out.y4m", checked=True, probe=(0, 0, 1), device="interpreter")
    assert "k.zeta:2: left = 1\n" in capsys.readouterr().err
    assert not Path("out.y4m").exists()
