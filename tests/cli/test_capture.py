"""Captures, replayed with RenderDoc's own Python module, and modules from `weft compile`."""

import json
import subprocess
from pathlib import Path

import pytest

from tools import PROGRAM, folder, run, weft

PYTHON = "/usr/bin/python3"
KERNEL = """#[workgroup(16, 1, 1)]
pub fn triple(codes: Vec<u8>, mut tripled: Vec<u8>) {
    tripled[global_id().x] = (codes[global_id().x] * 3) as u8;
}
"""
FILTER = """pub fn smear(src: Plane) -> Plane {
    image(src.size, |p| src[p] * 0.5 + src[p + [1, 0]] * 0.25)
}
"""
DISPATCH = "dispatch triple.zeta --groups 4 codes=codes.bin tripled=out.bin:64"
JOB = "-i in.y4m -vf hflip,zeta=smear.zeta,negate -f rawvideo out.yuv"
GRAPH = """
node { calculator: "c_ffmpeg_decoder" output_stream: "VIDEO:a" options { input_path: "in.y4m" } }
node { calculator: "hflip" input_stream: "a" output_stream: "b" }
node { calculator: "PassThroughCalculator" input_stream: "b" output_stream: "c" }
node { calculator: "smear.zeta" input_stream: "c" output_stream: "d" }
node { calculator: "c_ffmpeg_encoder" input_stream: "VIDEO:d" options { output_path: "out.mp4" } }
"""


@pytest.fixture(autouse=True)
def _sources(_work):
    Path("triple.zeta").write_text(KERNEL)
    Path("smear.zeta").write_text(FILTER)
    Path("codes.bin").write_bytes(bytes(range(64)))


@pytest.fixture
def _renderdoc(monkeypatch):
    if subprocess.run([PYTHON, "-c", "import renderdoc"], check=False).returncode:
        pytest.skip("python3-renderdoc is not installed")
    if b"libasan" in PROGRAM.read_bytes() or b"libtsan" in PROGRAM.read_bytes():
        pytest.skip("RenderDoc's hooks do not work under a sanitizer")
    # RenderDoc adds the validation layer itself.
    monkeypatch.setenv("WEFT_VULKAN_VALIDATE", "0")


def replay(path):
    script = Path(__file__).with_name("replay.py")
    done = subprocess.run([PYTHON, script, path], check=True, stdout=subprocess.PIPE, timeout=120)
    return json.loads(done.stdout.splitlines()[-1])


def holds(dispatch, plane):
    """Whether a buffer has every row of the plane. Rows are padded on the GPU."""
    rows = [plane[at : at + 96].hex() for at in range(0, len(plane), 96)]
    return any(all(row in contents for row in rows) for _, contents in dispatch["buffers"])


@pytest.mark.usefixtures("_renderdoc")
@pytest.mark.parametrize("launched", [False, pytest.param(True, marks=pytest.mark.thorough)])
def test_a_dispatch_is_replayed(launched):
    launcher = ["renderdoccmd", "capture", "-w", "-d", "."] if launched else []
    subprocess.run(
        [*launcher, PROGRAM, *DISPATCH.split(), "--capture", "one"], check=not launched, timeout=60
    )
    (dispatch,) = replay("one.rdc")
    assert dispatch["groups"] == [4, 1, 1]
    assert dispatch["labels"] == ["triple"]
    assert dispatch["sources"] == {"triple.zeta": KERNEL}
    assert bytes.fromhex(dict(dispatch["buffers"])["tripled"])[:64] == bytes(range(0, 192, 3))


@pytest.mark.usefixtures("_renderdoc")
def test_the_chosen_frames_of_a_job_are_replayed(monkeypatch):
    monkeypatch.setenv("WEFT_CAPTURE_PATH", "chosen")
    run(f"--capture-frames 7-8 {JOB}")
    found, video, size = replay("chosen.rdc"), Path("out.yuv").read_bytes(), 96 * 64 * 3 // 2
    seen = [
        at // size
        for at in range(0, len(video), size)
        if any(holds(item, video[at : at + 96 * 64]) for item in found)
    ]
    assert seen == [7, 8]
    assert all("smear" in item["labels"][0] for item in found)
    assert all(item["sources"]["smear.zeta"] == FILTER for item in found)


@pytest.mark.usefixtures("_renderdoc")
@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--capture-frames 99", 1, "weft_capture.rdc was not written: the video ends before"),
        ("--capture-frames 3-2", 2, "takes a frame or a range"),
        ("--capture a.rdc --device interpreter", 2, "nothing to capture"),
        ("--capture missing/a.rdc", 1, "missing/a.rdc"),
    ],
)
def test_no_capture_is_a_failure(options, status, message):
    before = folder()
    assert message in run(f"{options} {JOB}", status).stderr
    assert folder() == before


@pytest.mark.usefixtures("_renderdoc")
def test_a_job_that_stops_before_the_frames_names_no_output():
    before = folder()
    job = "-i in.y4m -vf negate,trim=end_frame=1 -f rawvideo out.yuv"
    assert "ends before frame 99" in run(f"--threads 1 --capture-frames 99 {job}", 1).stderr
    assert folder() == before


@pytest.mark.thorough
@pytest.mark.usefixtures("_renderdoc")
def test_a_job_that_fails_keeps_its_capture():
    Path("in.y4m").write_bytes(Path("in.y4m").read_bytes()[:-100])
    assert "in.y4m" in run(f"--threads 1 --capture cut --capture-frames 0-99 {JOB}", 1).stderr
    assert replay("cut.rdc")
    assert not Path("out.yuv").exists()


@pytest.mark.thorough
@pytest.mark.usefixtures("_renderdoc")
def test_a_graph_is_captured_with_the_filters_that_start_late():
    Path("graph.pbtxt").write_text(GRAPH)
    before = folder()
    assert "ends before frame 99" in weft("run graph.pbtxt --capture-frames 99", 1).stderr
    assert folder() == before
    weft("run graph.pbtxt --threads 1 --capture graph.rdc")
    labels = " ".join(item["labels"][0] for item in replay("graph.rdc"))
    assert "hflip" in labels
    assert "smear" in labels


def test_compile_writes_a_module_and_its_layout():
    weft("compile triple.zeta -o triple.spv --layout triple.json")
    weft("compile smear.zeta --pix_fmt gray -o smear.spv")
    for module in ["triple.spv", "smear.spv"]:
        subprocess.run(["spirv-val", "--target-env", "vulkan1.1", module], check=True)
    assert FILTER.encode() in Path("smear.spv").read_bytes()
    layout = json.loads(Path("triple.json").read_text())
    assert layout["features"] == ["storageBuffer8BitAccess"]
    assert [item["writable"] for item in layout["bindings"]] == [False, True]
    weft("compile triple.zeta -o other.spv --layout missing/triple.json", 1)
    assert not Path("other.spv").exists()
    assert "runs in one pass" in weft("compile smear.zeta -o other.spv --pass 2", 2).stderr
