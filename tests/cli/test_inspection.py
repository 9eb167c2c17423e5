"""explain, nodes, --report, and the commands that the manual shows."""

import json
import re
from pathlib import Path

import pytest

from tools import ROOT, explain, folder, run, weft

MANUAL = (ROOT / "docs" / "command-line.md").read_text()
RAW = "-f rawvideo -"


def report(command):
    run(f"--report r.json {command}")
    return json.loads(Path("r.json").read_text())


def test_explain_tells_everything_and_writes_nothing():
    before = folder()
    command = "-i in.mp4 -vf zeta=sharpen.zeta,swapuv,crop=48:32:x=n --report r.json out.mp4"
    text = weft(f"explain {command}").stdout.decode()
    for fact in [
        "pass 1 of 1 on cpu",
        "plane 1 is shared",
        "swapuv (-vf, column 19) is not fused: there is no native filter",
        "crop (-vf, column 26) is not fused",
        "video is encoded with libx264",
        "audio 0:1 is copied (aac): nothing touches it",
    ]:
        assert fact in text
    assert folder() == before


@pytest.mark.parametrize("options", ["", "-vf swapuv", "-c:v ffv1"])
def test_no_device_is_opened_without_a_kernel(options):
    assert explain(f"-i in.mp4 {options} out.mkv")["device"] is None


def test_null_output_adds_nothing():
    nodes = explain("-i in.y4m -vf format=gbrp -f null -")["nodes"]
    assert [node["kind"] for node in nodes] == ["read", "kernel", "write"]
    assert nodes[2]["tracks"][0]["action"] == "discard"


def test_report():
    result = report("-i in.mp4 -vf hflip -r 50 --device interpreter out.y4m")
    assert (result["status"], result["frames_in"], result["frames_out"]) == ("ok", 25, 50)
    assert len(result["warnings"]) == 1
    (kernel,) = [node for node in result["nodes"] if node["name"] == "hflip"]
    assert kernel["device"] == "interpreter"
    assert kernel["time_s"] > 0


@pytest.mark.parametrize("output", ["-f null -", "out.mkv"])
def test_frame_limit_stops_the_source_and_the_filters(output):
    result = report(f"-stream_loop -1 -i in.y4m -vf hflip -frames:v 3 {output}")
    (kernel,) = [node for node in result["nodes"] if node["name"] == "hflip"]
    assert (kernel["packets_in"], result["frames_out"]) == (3, 3)


def test_nodes():
    nodes = json.loads(weft("nodes --json").stdout)["nodes"]
    places = {node["name"]: node["runs_in"] for node in nodes}
    assert (places["scale"], places["noise"]) == ("native", "libavfilter")
    assert b"all_seed" in weft("nodes noise").stdout
    assert b"flags" in weft("nodes scale").stdout
    described = weft("nodes sharpen.zeta").stdout
    assert b"Sharpens luma." in described
    assert b"amount: f32 = 0.5" in described
    assert "did you mean 'hflip'?" in weft("nodes hflop", 2).stderr


def test_nodes_describes_what_only_graphs_have():
    nodes = json.loads(weft("nodes --json").stdout)["nodes"]
    names = [node["name"] for node in nodes if node["runs_in"] == "graph"]
    assert sum(name.endswith("Calculator") for name in names) == 11
    assert {"pass_through", "c_ffmpeg_decoder", "c_ffmpeg_filter"} < set(names)
    gate = weft("nodes GateCalculator").stdout
    assert b"STATE_CHANGE" in gate
    assert b"GATE_ALLOW|GATE_DISALLOW" in gate
    assert b"video_params.max_fr: a frame rate" in weft("nodes c_ffmpeg_encoder").stdout
    assert "did you mean 'MuxCalculator'?" in weft("nodes MuxCalculater", 2).stderr


def native_filters():
    nodes = json.loads(weft("nodes --json").stdout)["nodes"]
    return [node["name"] for node in nodes if node["runs_in"] == "native"]


def test_nodes_gives_ranges_and_choices():
    text = weft("nodes bwdif").stdout + weft("nodes tmix").stdout
    for fact in [b"one of send_frame|send_field", b"from 1 to 1024", b"enable: expression"]:
        assert fact in text


def test_every_native_filter_is_in_the_index():
    index = (ROOT / "docs" / "filters.md").read_text()
    assert [name for name in native_filters() if f"`{name}`" not in index] == []


@pytest.mark.thorough
def test_printed_source_is_checked_and_runs():
    built_in = []
    for name in native_filters():
        path = json.loads(weft(f"nodes --json {name}").stdout)["source"]
        if not path:
            assert "built into the planner" in weft(f"nodes {name} --source", 2).stderr
            built_in.append(name)
            continue
        source = weft(f"nodes {name} --source").stdout
        assert source == (ROOT / path).read_bytes()
        Path("mine.zeta").write_bytes(source)
        weft("check mine.zeta")
        described = json.loads(weft("nodes --json mine.zeta").stdout)
        pads = "[0:v]" * len(described["inputs"])
        # A table has no default; this one is all zeros.
        Path("table").write_bytes(bytes(48 * 4096))
        tables = "".join(f":{o['name']}=table" for o in described["options"] if not o["default"])
        graph = f"{pads}zeta=mine.zeta{tables}"
        assert run(f"--device interpreter -i in.y4m -lavfi {graph} -frames:v 1 {RAW}").stdout, name
    assert " ".join(built_in) == (
        "crop format hflip null scale sendcmd setdar setsar split vflip zeta"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [("noise", "libavfilter runs it"), ("tmax", "did you mean 'tmix'?"), ("", "takes the name")],
)
def test_source_is_refused(words, message):
    assert message in weft(f"nodes --source {words}", 2).stderr


def test_manual_lists_every_option():
    table = (ROOT / "src" / "job" / "arguments" / "option_table.c").read_text()
    spellings = re.findall(r'\{"(-[-\w]+)", WEFT_OPT', table)
    assert len(spellings) > 50
    assert [s for s in spellings if not re.search(rf"`{s}[`: \[]", MANUAL)] == []


@pytest.mark.parametrize("command", re.findall(r"^weft (.*)$", MANUAL, re.MULTILINE))
def test_command_in_the_manual(command):
    done = weft(command)
    last = command.split()[-1]
    if command.startswith("run") and last != "-":
        assert Path(last).stat().st_size > 0
    elif not command.startswith(("run", "check")):
        assert done.stdout
