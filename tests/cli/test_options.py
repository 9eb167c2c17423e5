"""FFmpeg's options, with FFmpeg's meanings."""

import json
from pathlib import Path

import pytest

from tools import codecs, ffmpeg, packets, pixels, probe, run, samples, times, video

RAW = "-an -f rawvideo -"
YUV = "-f rawvideo -pix_fmt yuv420p -s 96x64"


@pytest.mark.parametrize("source", ["-i in.mp4", "-i in.y4m", f"{YUV} -i in.yuv"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("-ss 0.28", ""),
        ("-ss 00:00:00.2 -t 400ms", ""),
        ("-ss 0.2 -to 0.6", ""),
        ("", "-ss 0.28 -t 0.2"),
        ("", "-ss 0.2 -to 0.4"),
        ("", "-vframes 7"),
        ("", "-r 10 -frames:v 6"),
        ("-stream_loop 1", "-fps_mode passthrough"),
    ],
)
def test_the_same_frames_are_chosen(source, before, after):
    command = f"{before} {source} -vf hflip {after} {RAW}"
    assert run(command).stdout == ffmpeg(command)


def test_times_pass_through():
    run("-i uneven.mkv -vf hflip -c:v libx264 out.mp4")
    assert times("out.mp4") == pytest.approx(times("uneven.mkv"), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "rate"), [("-r 10", 10), ("-r ntsc", 30000 / 1001), ("-vsync cfr -r 25", 25)]
)
def test_constant_rate(options, rate):
    run(f"-i uneven.mkv {options} -c:v ffv1 out.mov")
    seen = times("out.mov")
    assert seen == pytest.approx([i / rate for i in range(len(seen))], abs=1e-4)
    assert seen[-1] == pytest.approx(times("uneven.mkv")[-1], abs=0.25)


@pytest.mark.parametrize(
    "source",
    [
        f"{YUV} -r 10 -i in.yuv",
        "-framerate 10 -video_size 96x64 -pixel_format yuv420p -i in.yuv",
        "-r 10 -i in.y4m",
        "-r 10 -i uneven.mkv",
    ],
)
def test_input_rate(source):
    run(f"{source} -c:v ffv1 out.mkv")
    assert times("out.mkv") == pytest.approx([i / 10 for i in range(25)])


def test_offset():
    run("-itsoffset 2 -i in.y4m -c:v ffv1 out.mkv")
    assert times("out.mkv")[0] == pytest.approx(2)


@pytest.mark.parametrize("source", ["in.y4m", "in.mp4"])
def test_real_time_is_never_early(source):
    run(f"-re -i {source} -an -t 0.9 --report r.json -f null -")
    assert json.loads(Path("r.json").read_text())["run_s"] > 0.3


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("-i film.mkv out.mkv", ["h264", "aac", "flac", "subrip"]),
        ("-i film.mkv -c:v mpeg4 -an out.mp4", ["mpeg4", "mov_text", "bin_data"]),
        ("-i film.mkv -vn -sn out.mkv", ["aac", "flac"]),
        ("-an -i film.mkv out.mkv", ["h264", "subrip"]),
        ("-i film.mkv -map 0:a:1 -map 0:v out.mkv", ["flac", "h264"]),
        ("-i film.mkv -map 0 -map -0:a:0 -map -0:s out.mkv", ["h264", "flac"]),
        ("-i film.mkv -map 0:m:language:jpn out.mka", ["flac"]),
        ("-i beach.mp4 -map 0:v -map 0:a? out.mkv", ["h264"]),
        ("-i beach.mp4 -i in.wav -acodec flac -vcodec ffv1 out.mkv", ["ffv1", "flac"]),
        ("-i film.mkv -sn -codec copy -c:a:1 ac3 out.mkv", ["h264", "aac", "ac3"]),
        ("-i film.mkv -sn -c:2 ac3 -c:0 ffv1 out.mkv", ["ffv1", "aac", "ac3"]),
        ("-i in.mp4 -crf 30 out.mkv", ["h264", "aac"]),
        ("-i in.mp4 -b:a 64k out.mkv", ["h264", "vorbis"]),
        ("-i in.mp4 out.wav", ["pcm_s16le"]),
        ("-i in.mp4 out.flac", ["flac"]),
        ("-i in.mp4 -c:v libvpx -deadline realtime out.webm", ["vp8", "opus"]),
        ("-i in.y4m out.mkv", ["h264"]),
        ("-i alpha.mov out.mp4", ["h264"]),
        ("-i alpha.mov -frames:v 1 out.jpg", ["mjpeg"]),
        ("-i film.mkv -map 0:a:1 out.opus", ["opus"]),
        ("-i film.mkv -map 0:a:1 out.mp3", ["mp3"]),
        ("-i in.y4m -c copy out.nut", ["rawvideo"]),
        ("-f lavfi -i testsrc2=s=32x32:d=0.1 -f lavfi -i sine=d=0.1 out.mp4", ["h264", "aac"]),
    ],
)
def test_streams_and_codecs(command, expected):
    run(command)
    assert codecs(command.split()[-1]) == expected


def test_untouched_streams_are_copied():
    run("-i in.mp4 out.mov -vf hflip out.mkv")
    assert packets("out.mov", "v") == packets("in.mp4", "v") != packets("out.mkv", "v")
    assert packets("out.mov", "a") == packets("in.mp4", "a") == packets("out.mkv", "a")


def test_dropped_streams_and_idle_options_are_told():
    assert "audio stream 0:1 (aac) is dropped" in run("-i in.mp4 out.y4m").stderr
    assert "the video is empty" in run("-ss 5 -i in.y4m late.y4m").stderr
    assert "holds only one" in run("-i film.mkv out.wav").stderr
    assert "-c:a has no effect" in run("-i beach.mp4 -c:a copy out.mkv").stderr


def test_metadata_and_chapters():
    run(
        "-i film.mkv -metadata artist=Me -metadata:s:a:1 language=fre -disposition:a:1 comment"
        " kept.mkv -map_metadata -1 -map_chapters -1 bare.mkv"
    )
    kept, bare = probe("kept.mkv"), probe("bare.mkv")
    tags = {key.lower(): value for key, value in kept["format"]["tags"].items()}
    assert (tags["title"], tags["artist"]) == ("Film", "Me")
    assert [stream["tags"]["language"] for stream in kept["streams"][1:3]] == ["eng", "fre"]
    assert kept["streams"][2]["disposition"]["comment"] == 1
    assert [chapter["tags"]["title"] for chapter in kept["chapters"]] == ["Opening"]
    assert "title" not in bare["format"]["tags"]
    assert "language" not in bare["streams"][1]["tags"]
    assert bare["chapters"] == []


def test_video_options():
    run("-i in.mp4 -s qcif -aspect 2:1 -pix_fmt yuv444p -tag:v avc3 -profile:v high444 out.mp4")
    stream = video("out.mp4")
    keys = ("width", "height", "display_aspect_ratio", "pix_fmt", "codec_tag_string")
    assert [stream[key] for key in keys] == [176, 144, "2:1", "yuv444p", "avc3"]


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ("-crf 40", "-crf 10"),
        ("-b:v 30k", "-b 900k"),
        ("-c:v mpeg4 -q:v 30", "-c:v mpeg4 -qscale 2"),
    ],
)
def test_quality_reaches_the_encoder(small, large):
    run(f"-i in.y4m {small} -threads 1 small.mkv {large} large.mkv")
    assert 2 * Path("small.mkv").stat().st_size < Path("large.mkv").stat().st_size


def test_force_key_frames():
    run("-i in.y4m -force_key_frames 0.2,0.6 -sc_threshold 0 out.mkv")
    found = probe("out.mkv", "-show_entries packet=pts_time,flags")["packets"]
    assert [float(p["pts_time"]) for p in found if "K" in p["flags"]] == [0, 0.2, 0.6]


def test_audio_options():
    run("-i in.wav -ar 22050 -ac 2 out.wav")
    assert samples("out.wav") == samples("in.wav", "-ar 22050 -ac 2")


def test_shortest():
    run("-i beach.mp4 -f lavfi -i sine -shortest out.mkv")
    assert float(probe("out.mkv")["format"]["duration"]) == pytest.approx(1, abs=0.1)


def test_muxer_and_demuxer_options():
    run("-i in.y4m -frames:v 4 -start_number 7 shot%02d.png")
    assert sorted(p.name for p in Path().glob("shot*")) == [f"shot{n:02}.png" for n in range(7, 11)]
    run("-framerate 5 -start_number 8 -i shot%02d.png -movflags faststart -c:v png out.mov")
    assert times("out.mov") == pytest.approx([0, 0.2, 0.4])
    data = Path("out.mov").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        ("in.y4m", "-f yuv4mpegpipe -i -", "-f yuv4mpegpipe -"),
        ("in.y4m", "-i pipe:0", "-f nut -c:v ffv1 pipe:1"),
        ("in.yuv", f"{YUV} -i pipe:", "-f matroska -c:v ffv1 -"),
        ("film.mkv", "-i -", "-f yuv4mpegpipe -"),
    ],
)
def test_pipes(source, before, after):
    done = run(f"{before} -vf hflip {after}", data=Path(source).read_bytes())
    Path("piped").write_bytes(done.stdout)
    assert pixels("piped") == pixels("in.mp4", "-vf hflip")


def test_deep_y4m_straight_from_a_decoder():
    ffmpeg("-i in.y4m -pix_fmt yuv420p10le -c:v ffv1 deep.mkv")
    run("-i deep.mkv out.y4m")
    assert pixels("out.y4m") == pixels("deep.mkv")


def test_overwriting():
    Path("out.y4m").write_text("older")
    for options in ("", "-n", "-nostdin"):
        assert "out.y4m already exists" in run(f"{options} -i in.y4m out.y4m", 2).stderr
        assert Path("out.y4m").read_text() == "older"
    run("-i in.y4m out.y4m -y -hide_banner")
    assert pixels("out.y4m") == pixels("in.y4m")


def test_log_level():
    assert run("-v error -i in.mp4 -y out.y4m").stderr == ""
    assert "dropped" in run("-loglevel repeat+warning -nostats -i in.mp4 -y out.y4m").stderr


def test_progress_blocks():
    lines = run("-i in.mp4 -r 50 -progress pipe:1 out.mkv").stdout.decode().splitlines()
    last = dict(line.split("=") for line in lines)
    assert lines[-1] == "progress=end"
    assert (last["frame"], last["dup_frames"], last["drop_frames"]) == ("50", "25", "0")
    assert int(last["total_size"]) == Path("out.mkv").stat().st_size
    assert int(last["out_time_us"]) == pytest.approx(1e6, rel=0.1)
    assert last["out_time"].startswith("00:00:0")


def test_measuring_filters_are_heard():
    assert "mean_volume" in run("-i in.wav -af volumedetect -f null -").stderr
    assert run("-v warning -i in.wav -af volumedetect -f null -").stderr == ""
