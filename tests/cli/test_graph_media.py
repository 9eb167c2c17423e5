"""Decoders, filters and encoders as nodes of a graph file, beside `weft run` lines and FFmpeg."""

import json
from pathlib import Path

import pytest

from tools import codecs, ffmpeg, folder, packets, pixels, probe, run, samples, times, video, weft

LOSSLESS = {"codec": "ffv1"}
RELAY = "PassThroughCalculator"


def field(name, value):
    if isinstance(value, dict):
        return f"{name} {{ {' '.join(field(*item) for item in value.items())} }}"
    return f"{name}: {json.dumps(value)}"


def node(kind, inputs="", outputs="", **options):
    fields = [field("calculator", kind)]
    fields += [field("input_stream", name) for name in inputs.split()]
    fields += [field("output_stream", name) for name in outputs.split()]
    return f"node {{ {' '.join(fields)} {field('options', options) if options else ''} }}"


def decode(path="in.mp4", outputs="VIDEO:v AUDIO:a", **options):
    return node("c_ffmpeg_decoder", "", outputs, input_path=path, **options)


def encode(inputs, path="out.mp4", **options):
    return node("c_ffmpeg_encoder", inputs, output_path=path, **options)


def keep(inputs):
    """An encoder that loses nothing."""
    audio = {"codec": "pcm_s16le"}
    return encode(inputs, "out.nut", format="nut", video_params=LOSSLESS, audio_params=audio)


def graph(*nodes, status=0, command="run", path="graph.pbtxt"):
    Path(path).write_text("\n".join(nodes))
    return weft(f"{command} {path}", status)


def frame_numbers(path):
    """Which frames of in.mp4 the file holds."""
    size = 96 * 64 * 3 // 2
    whole, part = pixels("in.mp4"), pixels(path)
    return [whole.index(part[at : at + size]) // size for at in range(0, len(part), size)]


def bmf_node(number, name, inputs, outputs, option):
    return {
        "id": number,
        "module_info": {"name": name},
        "input_streams": [{"identifier": stream} for stream in inputs],
        "output_streams": [{"identifier": stream} for stream in outputs],
        "option": option,
    }


def test_a_bmf_transcode_is_the_same_as_a_run_line():
    merged = [
        {
            "name": "scale",
            "para": "64:min(48,ih)",
            "inputs": [{"stream": 0, "pin": 0}],
            "links": [{"input_pin": 0, "output_filter": 1, "output_pin": 0}],
        },
        {"name": "hflip", "outputs": [{"stream": 0, "pin": 0}]},
    ]
    encoder = {
        "output_path": "out.mp4",
        "video_params": {"codec": "h264", "crf": 30, "preset": "ultrafast"},
        "audio_params": {"bit_rate": 48000, "sample_rate": 22050, "channels": 2},
        "mux_params": {"movflags": "+faststart"},
        "metadata": {"title": "Made"},
    }
    nodes = [
        bmf_node(0, "c_ffmpeg_decoder", [], ["video:v", "audio:a"], {"input_path": "in.mp4"}),
        bmf_node(1, "c_ffmpeg_filter", ["v"], ["w"], {"filters": merged}),
        bmf_node(2, "c_ffmpeg_filter", ["w"], ["x"], {"name": "eq", "para": "gamma=1.2"}),
        bmf_node(3, "c_ffmpeg_encoder", ["x", "a"], [], encoder),
    ]
    Path("graph.json").write_text(json.dumps({"mode": "Normal", "nodes": nodes}))
    run("graph.json")
    run(
        "-i in.mp4 -vf scale=64:48,hflip,eq=gamma=1.2 -c:v libx264 -crf 30 -preset ultrafast"
        " -c:a aac -b:a 48000 -ar 22050 -ac 2 -movflags +faststart -metadata title=Made line.mp4"
    )
    assert packets("out.mp4", "v") == packets("line.mp4", "v")
    assert packets("out.mp4", "a") == packets("line.mp4", "a")
    assert probe("out.mp4")["format"]["tags"]["title"] == "Made"


@pytest.mark.parametrize("source", ["uneven.mkv", "ntsc.mp4"])
def test_frames_keep_their_times_and_tags_through_a_node(source):
    tags = "-colorspace bt709 -color_trc bt709 -color_primaries bt709 -color_range pc"
    ffmpeg(f"-f lavfi -i testsrc2=s=48x32:r=30000/1001:d=0.5,setsar=4/3 {tags} ntsc.mp4")
    params = {"preset": "ultrafast"}
    graph(decode(source), node(RELAY, "v a", "w b"), encode("VIDEO:w AUDIO:b", video_params=params))
    run(f"-i {source} -c:v libx264 -preset ultrafast line.mp4")
    assert times("out.mp4") == times(source)
    assert video("out.mp4") == video("line.mp4")
    assert codecs("out.mp4") == ["h264"]


@pytest.mark.thorough
def test_audio_passes_through_a_node_beside_filtered_video():
    graph(decode(), node(RELAY, "a", "b"), node("vflip", "v", "w"), keep("VIDEO:w AUDIO:b"))
    assert samples("out.nut") == samples("in.mp4")
    assert pixels("out.nut") == pixels("in.mp4", "-vf vflip")


@pytest.mark.thorough
def test_a_rate_after_a_node_picks_the_frames_that_ffmpeg_does():
    ffmpeg("-f lavfi -i testsrc2=s=48x32:r=30:d=1 thirty.mp4")
    graph(
        decode("thirty.mp4"), node(RELAY, "v", "w"), node("fps", "w", "x", fps=15), keep("VIDEO:x")
    )
    assert pixels("out.nut") == pixels("thirty.mp4", "-vf fps=15")


@pytest.mark.parametrize("through", ["", RELAY])
@pytest.mark.thorough
def test_a_stream_is_copied_beside_one_that_is_decoded(through):
    middle = node(through or "hflip", "v", "w")
    graph(decode(audio_codec="copy"), middle, encode("VIDEO:w AUDIO:a", video_params={"crf": 40}))
    assert packets("out.mp4", "a") == packets("in.mp4", "a")
    assert len(times("out.mp4")) == 25


def test_a_zeta_file_is_found_beside_the_graph():
    Path("a:b").mkdir()
    Path("sharpen.zeta").rename("a:b/look.zeta")
    first = node("look.zeta", "v", "w", amount=0.25)
    second = node("zeta", "w", "x", amount=0.5, file="look.zeta")
    nodes = decode("in.y4m"), first, second, encode("VIDEO:x", "out.y4m")
    graph(*nodes, path="a:b/graph.pbtxt")
    Path("a:b/look.zeta").rename("look.zeta")
    run("-i in.y4m -vf zeta=look.zeta:0.25,zeta=look.zeta:0.5 line.y4m")
    assert Path("out.y4m").read_bytes() == Path("line.y4m").read_bytes()


def test_y4m_passes_through_a_node_unchanged():
    graph(decode("in.y4m"), node(RELAY, "v", "w"), encode("VIDEO:w", "out.y4m"))
    run("-i in.y4m line.y4m")
    assert Path("out.y4m").read_bytes() == Path("line.y4m").read_bytes()


@pytest.mark.thorough
def test_filters_have_several_inputs_and_outputs_of_both_kinds():
    graph(
        decode(),
        decode(outputs="VIDEO:v2 AUDIO:a2"),
        node(RELAY, "v2", "w2"),
        node("concat", "v a w2 a2", "x b", n=2, v=1, a=1),
        keep("VIDEO:x AUDIO:b"),
    )
    assert pixels("out.nut") == 2 * pixels("in.mp4")
    assert samples("out.nut") == 2 * samples("in.mp4")


@pytest.mark.parametrize(
    ("options", "frames"),
    [
        ({"start_time": 0.4, "end_time": 0.6}, range(10, 16)),
        ({"vframes": 3}, range(3)),
        ({"durations": [0.08, 0.2, 0.6, 0.68]}, [2, 3, 4, 15, 16]),
        ({"skip_frame": 32, "dec_params": {"threads": 1}}, [0, 10, 20]),
        ({"video_params": {"extract_frames": {"fps": 5}}}, [0, 1, 6, 11, 16, 21]),
    ],
)
@pytest.mark.thorough
def test_the_decoder_chooses_the_frames_that_bmf_does(options, frames):
    graph(decode(**options), keep("VIDEO:v"))
    assert frame_numbers("out.nut") == list(frames)


@pytest.mark.thorough
def test_a_highest_rate_keeps_the_frames_that_bmf_does():
    params = {**LOSSLESS, "max_fr": 10}
    graph(decode(), encode("VIDEO:v", "out.nut", format="nut", video_params=params))
    assert frame_numbers("out.nut") == [0, 1, 3, 5, 8, 10, 13, 15, 18, 20, 23]


@pytest.mark.thorough
def test_the_decoder_maps_a_stream_by_its_index():
    graph(decode("film.mkv", map_a=2), keep("AUDIO:a"))
    assert samples("out.nut") == samples("film.mkv", "-map 0:2")


def test_the_encoder_has_bmfs_defaults():
    params = {"width": 48, "height": 32, "r": 50}
    graph(decode("alpha.mov"), encode("VIDEO:v AUDIO:a", "out.mkv", video_params=params))
    stream = video("out.mkv")
    assert "mp4" in probe("out.mkv")["format"]["format_name"]
    assert (stream["codec_name"], stream["pix_fmt"], stream["width"]) == ("h264", "yuv420p", 48)
    assert len(times("out.mkv")) == 10


def test_a_null_output_writes_nothing():
    before = set(folder())
    graph(decode(), node("c_ffmpeg_encoder", "VIDEO:v AUDIO:a", null_output=1))
    assert set(folder()) == before | {"graph.pbtxt"}


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("scale", "v", "w", wdth=3)], "unknown option 'wdth'"),
        ([node("overlay", "v", "w")], "'overlay' has 2 inputs, but the node has 1"),
        ([node("missing.zeta", "v", "w")], "missing.zeta"),
        ([node("hflip", "a", "w")], "audio"),
        ([decode("none.mp4", "VIDEO:w")], "none.mp4"),
        ([decode(outputs="VIDEO:w", map_v=1)], "'map_v' is 1, but in.mp4 has no video stream"),
        ([decode(outputs="VIDEO:w", stat_time=1)], "did you mean 'start_time'?"),
        ([decode(outputs="VIDEO:w", overlap_time=1)], "'overlap_time' is not supported"),
        ([decode(outputs="VIDEO:w", durations=[2, 1])], "'durations' must be rising pairs"),
        ([encode("VIDEO:v", "./in.mp4")], "./in.mp4 is the same file as the input in.mp4"),
        ([encode("VIDEO:v", video_params={"crff": 1})], "'crff' in video_params is not an option"),
        ([encode("VIDEO:v", mux_params={"hls_time": 1})], "'hls_time' in mux_params is not"),
        ([encode("VIDEO:v", video_params={"codec": "copy"})], "it cannot be copied"),
        ([encode("VIDEO:w", video_params={"codec": "h246"}), node(RELAY, "v", "w")], "'h246'"),
    ],
)
def test_check_gives_the_nodes_line(nodes, message):
    done = graph(decode(), *nodes, command="check", status=2)
    assert done.stderr.startswith("graph.pbtxt:2:")
    assert message in done.stderr
    assert not Path("out.mp4").exists()


def test_a_failed_run_leaves_the_older_file():
    Path("out.mp4").write_text("older")
    whole = Path("in.mp4").read_bytes()
    Path("in.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    nodes = decode(), node(RELAY, "v", "w"), encode("VIDEO:w AUDIO:a")
    Path("graph.pbtxt").touch()
    before = set(folder())
    graph(*nodes, status=1)
    assert set(folder()) == before
    assert Path("out.mp4").read_text() == "older"
