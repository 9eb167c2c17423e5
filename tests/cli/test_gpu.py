"""--device vulkan and auto, from the command line. The CPU's bytes are the reference."""

import json
import os
import re
from pathlib import Path

import pytest

from tools import run, weft

RAW = "-f rawvideo -s 96x64 -pix_fmt yuv420p -i in.yuv"
FULL_HD = "-f rawvideo -s 1920x1080 -pix_fmt yuv420p"


@pytest.fixture
def gpu():
    """The row of `weft devices`."""
    devices = json.loads(weft("devices --json").stdout)["devices"]
    row = next(device for device in devices if device["name"] == "vulkan")
    if not row["available"]:
        pytest.skip(row["detail"])
    return row


def two_outputs(graph):
    return f"-y {RAW} -filter_complex '{graph}' -map [x] -f rawvideo x -map [y] -f rawvideo y"


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("graph", "staying"),
    [
        # Planes on the card that later kernels read, share whole, or share in part.
        ("negate,split[a][b];[a]tmix=3[x];[b]crop=40:30:6:4,vflip[y]", [1, 0, 0]),
        # Rows that are shared on the card, and stay there.
        pytest.param(
            "negate,split[a][b];[a]crop=iw:20:0:8,split[c][d];[c]hflip[x];[b][d]vstack[y]",
            [1, 1, 0, 0],
            marks=pytest.mark.thorough,
        ),
        pytest.param(
            "negate,split[a][b];[a]zeta=sharpen.zeta,split[c][d];"
            "[c]hflip[x];[b][d]hstack,bwdif=0[y]",
            [1, 1, 0, 1, 0],
            marks=pytest.mark.thorough,
        ),
        # libavfilter and a file get host frames, which a kernel may read too.
        ("negate,split[a][b];[a]swapuv[x];[b]hflip[y]", [0, 0]),
        ("negate,split[x][b];[b]hflip[y]", [0, 0]),
    ],
)
def test_frames_stay_on_the_card_only_between_kernels(graph, staying):
    command = two_outputs(graph)
    nodes = json.loads(weft(f"explain --json --device vulkan {command}").stdout)["nodes"]
    assert [node["stays_on_card"] for node in nodes if node["kind"] == "kernel"] == staying
    run(f"--device cpu {command}")
    want = [Path(name).read_bytes() for name in "xy"]
    for options in ("--threads 1", "--threads 3"):
        run(f"--device vulkan {options} {command}")
        assert [Path(name).read_bytes() for name in "xy"] == want


@pytest.mark.usefixtures("gpu")
def test_the_report_and_bench_give_the_gpus_time():
    run(f"--device vulkan --report report.json {RAW} -vf hflip -f null -")
    report = json.loads(Path("report.json").read_text())
    (kernel,) = (node for node in report["nodes"] if node["device"] == "vulkan")
    assert 0 < kernel["gpu_s"] <= report["gpu_s"]
    for device in ("vulkan", "cpu"):
        times = weft(f"bench --json --runs 1 --device {device} {RAW} -vf hflip -f null -")
        assert ("gpu_ms" in json.loads(times.stdout)) == (device == "vulkan")


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("device", "setting", "words"),
    [
        ("vulkan:63", {}, "numbered from 0"),
        ("vulkan:GPU-00000000-0000-0000-0000-00000000002a", {}, "no GPU with that UUID"),
        ("vulkan:first", {}, "'vulkan:first' names no device"),
        ("vulkan", {"VK_ICD_FILENAMES": "none.json"}, "no Vulkan driver is installed"),
        ("vulkan", {"WEFT_VULKAN_WITHOUT": "float46"}, "did you mean 'float64'"),
    ],
)
def test_a_named_gpu_is_used_or_the_run_fails(device, setting, words):
    environment = {k: v for k, v in os.environ.items() if k != "VK_DRIVER_FILES"} | setting
    done = run(f"--device {device} {RAW} -vf hflip out.y4m", status=2, env=environment)
    assert words in done.stderr
    assert not Path("out.y4m").exists()


@pytest.mark.thorough
def test_a_gpu_is_found_by_its_uuid(gpu):
    uuid = re.search(r"UUID: ([-0-9a-f]{36});", gpu["detail"])[1]
    run(f"--device vulkan:GPU-{uuid.upper()} --report r.json {RAW} -vf hflip -f null -")
    assert "vulkan" in [node["device"] for node in json.loads(Path("r.json").read_text())["nodes"]]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (RAW, "s on the CPU and 0.50 s on a GPU"),
        (f"{FULL_HD} -i /dev/zero", "the length of the job is not known"),
        (f"{FULL_HD} -re -i /dev/zero -frames:v 100000", "real time"),
    ],
)
def test_auto_does_not_start_vulkan_without_a_gain(source, words):
    environment = {**os.environ, "VK_LOADER_DEBUG": "all"}
    done = weft(f"explain {source} -vf gblur=9 -f null -", env=environment)
    assert done.stdout.decode().startswith("Device: cpu.")
    assert words in done.stdout.decode()
    # FFmpeg may link the loader, which says so; only a search for drivers names their files.
    assert "icd.d" not in done.stderr


def test_auto_wants_a_real_gpu_for_long_heavy_work(gpu):
    command = f"--threads 1 {FULL_HD} -i /dev/zero -vf gblur=9 -frames:v 100000 -f null -"
    done = weft(f"explain --json {command}", env={**os.environ, "VK_LOADER_DEBUG": "all"})
    assert "icd.d" in done.stderr
    plan = json.loads(done.stdout)
    assert plan["estimate"]["cpu_s"] > 1.5 * plan["estimate"]["gpu_s"]
    is_software = "; software;" in gpu["detail"]
    assert plan["device"] == ("cpu" if is_software else "vulkan")
    assert ("a software one" in plan["device_why"]) == is_software
