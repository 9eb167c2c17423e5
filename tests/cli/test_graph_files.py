"""Graph files on the command line: running, checking, drawing and recording."""

import json
import shutil
import signal
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from tools import PROGRAM, folder, run, weft

RELAY = """\
input_stream: "words"
output_stream: "echo"
node { calculator: "PassThroughCalculator" input_stream: "words" output_stream: "first" }
node { calculator: "PassThroughCalculator" input_stream: "first" output_stream: "echo" }
"""
GATE = """\
input_stream: ["words", "allow"]
node {
  calculator: "GateCalculator"
  input_stream: ["words", "ALLOW:allow"]
  output_stream: "kept"
}
"""
SIDE_GATE = """\
input_stream: "words"
node {
  calculator: "GateCalculator"
  input_side_packet: "ALLOW:open"
  input_stream: "words"
  output_stream: "kept"
}
"""
ECHO = "relay.pbtxt --feed words=- --print echo"


@pytest.fixture(autouse=True)
def _graphs(_work):
    for name, text in {"relay": RELAY, "gate": GATE, "side": SIDE_GATE}.items():
        Path(f"{name}.pbtxt").write_text(text)
    Path("words.txt").write_text("one\ntwo\nthree\n")


def start(command):
    pipe = subprocess.PIPE
    return subprocess.Popen([PROGRAM, "run", *command.split()], stdin=pipe, stdout=pipe)


def test_lines_come_back():
    assert run(ECHO, data=b"").stdout == b""
    assert run(ECHO, data=b"\xef\xbb\xbfa\r\n\n\xc3\xa9 %s").stdout == b"a\n\n\xc3\xa9 %s\n"
    many = b"".join(b"line %d\n" % i for i in range(20000)) + b"x" * 300000 + b"\n"
    for threads in (1, 3):
        assert run(f"{ECHO} --threads {threads} --memory 1M", data=many).stdout == many


def test_a_fault_with_no_place_says_error_once():
    said = run("relay.pbtxt --feed words=words.txt --print eco", 2).stderr
    assert said.startswith("weft: error: there is no stream 'eco' to watch")


def test_each_line_is_answered_before_the_next_is_read():
    with start(ECHO) as process:
        for line in (b"first\n", b"second\n"):
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == line
    assert process.returncode == 0


def test_lines_take_the_type_of_their_stream():
    command = "gate.pbtxt --feed words=words.txt --feed allow=- --print kept"
    assert run(command, data=b"true\nfalse\n1\n").stdout == b"one\nthree\n"
    said = run(command, 2, data=b"true\nperhaps\n").stderr
    assert "standard input, line 2: 'perhaps' is not true or false" in said


def test_debugging_messages_are_shown_only_on_request():
    Path("flip.pbtxt").write_text("""
        node { calculator: "c_ffmpeg_decoder" output_stream: "VIDEO:in"
               options { input_path: "in.y4m" } }
        node { calculator: "hflip" input_stream: "in" output_stream: "out" }
        node { calculator: "c_ffmpeg_encoder" input_stream: "VIDEO:out"
               options { output_path: "out.y4m" } }
    """)
    assert run("flip.pbtxt --device cpu").stderr == ""
    assert "kernel 'pass': " in run("flip.pbtxt --device cpu -v debug").stderr


def test_a_command_for_jobs_says_that_it_takes_no_graph():
    assert "relay.pbtxt is a graph file, but a job is" in weft("bench relay.pbtxt", 2).stderr


def test_side_packet():
    command = "side.pbtxt --feed words=words.txt --print kept --side open="
    assert run(command + "true").stdout == b"one\ntwo\nthree\n"
    assert run(command + "false").stdout == b""


def test_several_streams_are_labelled_unless_they_have_files():
    out = run(f"{ECHO} --print first --print words=copy.txt", data=b"a\nb\n").stdout
    assert sorted(out.splitlines()) == [b"echo\ta", b"echo\tb", b"first\ta", b"first\tb"]
    assert Path("copy.txt").read_text() == "a\nb\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--print echo", "nothing feeds the input stream 'words'"),
        ("--feed word=-", "did you mean 'words'?"),
        ("--feed words", "write --feed STREAM=FILE"),
        ("--feed words=missing.txt", "missing.txt: cannot open"),
        ("--feed words=- --feed words=words.txt", "fed twice"),
        ("--feed words=- --print ech", "'echo'"),
        ("--feed words=words.txt --print echo=words.txt", "words.txt is also read or written"),
        ("--feed words=- --report relay.pbtxt", "relay.pbtxt is also read or written"),
        ("--feed words=- --print echo=x --print first=./x", "./x is also read or written"),
        ("--feed words=- --side x=1", "has no input side packet 'x'"),
        ("--feed words=- --memory lots", "not a number of bytes"),
        ("--feed words=- -v loud", "-v takes quiet, error"),
        ("--feed words=- -crf 20", "unknown option '-crf'"),
        ("--feed words=- --module none.so", "none.so"),
    ],
)
def test_wrong_request(options, message):
    before = folder()
    assert message in run(f"relay.pbtxt {options}", 2).stderr
    assert folder() == before


def test_a_failed_or_interrupted_run_leaves_the_older_file():
    Path("out.txt").write_text("older")
    before = folder()
    run("relay.pbtxt --feed words=- --print echo=out.txt", 2, data=b"fine\nnot\0fine\n")
    with start(f"{ECHO} --print first=out.txt") as process:
        process.stdin.write(b"word\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"word\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert folder() == before


def test_output_that_cannot_be_written_fails_the_run():
    assert "/dev/full" in run("relay.pbtxt --feed words=words.txt --print echo=/dev/full", 1).stderr


def test_check_gives_every_fault_with_its_line():
    assert weft("check relay.pbtxt gate.pbtxt dim.zeta").stderr == ""
    Path("bad.pbtxt").write_text(
        RELAY
        + 'node { calculator: "PassThruCalculator" input_stream: "echo" output_stream: "a" }\n'
        + 'node { calculator: "PassThroughCalculator" input_stream: "frist" output_stream: "b" }\n'
        + 'node { calculator: "PassThroughCalculator" input_stream: "b" output_stream: "echo" }\n'
    )
    said = weft("check bad.pbtxt", 2).stderr
    assert [line.split(":")[1] for line in said.splitlines() if ": error: " in line] == list("567")


def texts(path):
    return {node.text for node in ET.parse(path).iter("{http://www.w3.org/2000/svg}text")}


def test_drawings_show_names_as_text():
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    name = '"]; <b>&lt;\\N é'
    named = f"node {{ name: {json.dumps(name, ensure_ascii=False)} "
    Path("named.pbtxt").write_text(RELAY.replace("node { ", named, 1))
    weft("graph named.pbtxt -o graph.svg")
    assert texts("graph.svg") >= {name, "words", "first", "echo", "PassThroughCalculator"}
    weft("graph -i in.mp4 -vf hflip,negate out.mp4 --device cpu -o job.svg")
    assert texts("job.svg") >= {"decode", "kernel on cpu", "hflip,negate", "out.mp4 (mp4)"}
    assert not Path("out.mp4").exists()


def test_drawing_without_graphviz():
    assert weft("graph relay.pbtxt").stdout.count(b" -> ") == 3
    said = weft("graph relay.pbtxt -o graph.svg", 2, env={"PATH": str(Path.cwd())}).stderr
    assert "apt-get install graphviz" in said


@pytest.mark.parametrize(
    ("command", "packets"),
    [("relay.pbtxt --feed words=words.txt --print echo", 3), ("-i in.y4m -vf hflip out.y4m", 25)],
)
def test_report_and_trace_show_times_and_depths(command, packets):
    run(f"{command} --report report.json --trace trace.json")
    report = json.loads(Path("report.json").read_text())
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert report["status"] == "ok"
    takers = [n for n in report["nodes"] if n["packets_in"] and n["name"] != "the poller"]
    assert len(takers) >= 2
    for node in takers:
        assert node["packets_in"] == packets
        assert node["time_s"] > 0
        assert 1 <= node["queues"][0]["peak_packets"] <= packets
        assert sum(e["ph"] == "X" and e["name"] == node["name"] for e in events) >= packets
    assert any(event["ph"] == "C" for event in events)


def test_a_subgraph_keeps_a_name_that_a_filter_has_since_taken():
    user = RELAY.replace("PassThroughCalculator", "tosdr")
    Path("user.pbtxt").write_text(user)
    Path("tosdr.pbtxt").write_text(RELAY)
    assert run("user.pbtxt --feed words=words.txt --print echo").stdout.count(b"\n") == 3
    Path("tosdr.pbtxt").write_text(user)
    weft("check tosdr.pbtxt")
