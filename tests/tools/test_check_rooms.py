import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).resolve().parents[2] / "tools" / "check_rooms.py"


def check(root, path, line):
    (root / "src").mkdir()
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(f"/* A file. */\n{line}\n")
    return subprocess.run([sys.executable, TOOL, root], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("src/plan/a.c", '"zeta/ir/ir.h"'),
        ("src/plan/filters/a.c", '"plan/picture.h"'),
        ("src/graph/a.c", '"media/rational.h"'),
        ("src/nodes/ffmpeg/a.c", "<libavutil/frame.h>"),
        ("src/base/posix/a.c", "<unistd.h>"),
        ("src/job/a.c", "<jansson.h>"),
        ("src/cli/a.c", "<weft/weft.h>"),
        ("src/cli/a.c", '"base/file.h"'),
        ("include/weft/a.h", "<stdint.h>"),
    ],
)
def test_allowed(tmp_path, path, header):
    result = check(tmp_path, path, f"#include {header}")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("path", "header", "reason"),
    [
        ("src/media/a.h", '"plan/chain.h"', "plan comes after media"),
        ("src/media/a.h", "<plan/chain.h>", "plan comes after media"),
        ("src/media/a.c", '"media/../plan/chain.h"', "without '..'"),
        ("src/media/a.c", '"frame.h"', "room/file.h"),
        ("src/graph/a.c", '"media/frame.h"', "nothing of pixels"),
        ("src/graph/a.c", '"device/device.h"', "nothing of pixels"),
        ("src/zeta/ir/a.c", '"media/frame.h"', "no frames"),
        ("src/cli/a.c", '"job/job.h"', "public headers"),
        ("src/lower/a.c", "<libavutil/frame.h>", "includes FFmpeg"),
        ("src/base/a.c", "<libswscale/swscale.h>", "includes FFmpeg"),
        ("src/nodes/ffmpeg/a.c", "<pthread.h>", "operating system"),
        ("include/weft/a.h", '"base/error.h"', "a public header"),
    ],
)
def test_refused(tmp_path, path, header, reason):
    result = check(tmp_path, path, f"#  include {header}")
    assert result.returncode == 1
    assert result.stderr.startswith(f"{path}:2: includes {header[1:-1]}: ")
    assert reason in result.stderr


def test_a_new_folder_needs_a_place_in_the_order(tmp_path):
    result = check(tmp_path, "src/utils/a.c", "")
    assert result.returncode == 1
    assert "src/utils/a.c: is in no room" in result.stderr
