"""These tests compare with the real MediaPipe. WEFT names the program, beside libweft.so."""

import os
import random

import pytest

from engines import LIBRARY, MEDIAPIPE


@pytest.fixture(autouse=True)
def _both_engines():
    if not MEDIAPIPE:
        pytest.skip("MediaPipe is not installed: run tools/setup.sh test")
    if any(name in LIBRARY.read_bytes() for name in [b"__asan_init", b"__tsan_init"]):
        pytest.skip("Python cannot load a sanitized libweft.so")


@pytest.fixture
def rounds():
    """Gives `usual` times WEFT_TEST_SCALE generators. A failure's output names the last."""

    def generate(usual):
        for number in range(int(usual * float(os.environ.get("WEFT_TEST_SCALE", "1")))):
            seed = f"{os.environ.get('WEFT_TEST_SEED', '1')}/{number}"
            print("round", seed)
            yield random.Random(seed)

    return generate
