"""Saving streams and iterables, compared with the command line and with FFmpeg."""

import io
import os
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import frameweft as fw
from tools import FILTERS, codecs, ffmpeg, folder, packets, pixels, probe, psnr, run, times, video

LOSSLESS = {"codec": "ffv1"}


def noise(count=6, shape=(32, 48, 3)):
    return np.random.default_rng(7).integers(0, 256, (count, *shape), np.uint8)


def same_as(line, path="ours.mkv"):
    run(f"-y {line} -c:v ffv1 theirs.mkv")
    assert pixels(path) == pixels("theirs.mkv")


def test_a_save_is_the_command_line():
    stream = fw.open("film.mkv").video.filter("scale=48:-2").zeta("sharpen.zeta", amount=0.8)
    stream.save(Path("ours.mkv"), crf=20, preset="ultrafast", metadata={"artist": "A=B"})
    run(
        "-i film.mkv -vf scale=48:-2,zeta=sharpen.zeta:amount=0.8 -crf 20 -preset ultrafast"
        " -metadata artist=A=B theirs.mkv"
    )
    assert probe("ours.mkv", "-show_streams -show_chapters") == probe(
        "theirs.mkv", "-show_streams -show_chapters"
    )
    assert probe("ours.mkv")["format"]["tags"].items() >= {"title": "Film", "ARTIST": "A=B"}.items()
    assert pixels("ours.mkv") == pixels("theirs.mkv")
    plan = stream.explain("other.mkv")
    assert plan.count(" kernel ") == 1
    assert "audio 0:2 is copied" in plan
    assert not os.path.exists("other.mkv")


def test_any_path_source_and_value_is_escaped():
    odd = Path("it's [a], b; c:d\\e=f .zeta")
    shutil.copy("sharpen.zeta", odd)
    source = FILTERS["sharpen.zeta"] + "// it's: [x], y; \\\n"
    stream = fw.open("in.mp4").video
    outputs = [
        fw.Output(stream.zeta(odd, amount=np.float32(0.75)), Path("-a:b.mkv"), **LOSSLESS),
        fw.Output(
            pickle.loads(pickle.dumps(stream.zeta(source, amount=0.75))), "-b.mkv", **LOSSLESS
        ),
    ]
    fw.save_all(outputs)
    same_as("-i in.mp4 -vf zeta=sharpen.zeta:amount=0.75", "./-a:b.mkv")
    assert pixels("./-b.mkv") == pixels("theirs.mkv")
    assert "zeta=<source>:amount=0.75" in stream.zeta(source, amount=0.75).explain()
    with pytest.raises(fw.InvalidError, match=r"(?s)<source>:6:16: error.* 6 \|  +y\[p\] \+ amont"):
        stream.zeta(source.replace("+ amount", "+ amont")).save("x.mkv")


@pytest.mark.parametrize(
    ("make", "graph"),
    [
        (lambda a, b: a.zeta("wipe.zeta", b), "[0:v][1:v]zeta=wipe.zeta"),
        (lambda a, b: a.filter("hstack", b.filter("hflip")), "[1:v]hflip[b];[0:v][b]hstack"),
        (
            lambda a, b: a.filter("[1:v]scale=20:10[s];[0][s]overlay=8:8[out]", b),
            "[1:v]scale=20:10[s];[0:v][s]overlay=8:8",
        ),
        (
            lambda a, b: (c := a.filter("[in]negate[out]")).filter(
                "vstack=3", c.filter("vflip"), c
            ),
            "[0:v]negate,split=3[a][b][c];[b]vflip[d];[a][d][c]vstack=3",
        ),
    ],
)
def test_several_inputs(make, graph):
    stream = make(fw.open("in.mp4").video, fw.open(Path("beach.mp4").read_bytes()).video)
    stream.save("ours.mkv", **LOSSLESS)
    same_as(f"-i in.mp4 -i beach.mp4 -filter_complex '{graph}'")
    assert packets("ours.mkv", "a") == packets("in.mp4", "a")
    frames = [b"".join(plane.tobytes() for plane in frame.planes) for frame in stream]
    assert b"".join(frames) == pixels("theirs.mkv")
    assert len(stream) == 25
    for index in (3, 4, -1, 0):
        assert stream[index].planes[0].tobytes() in frames[index]
    assert stream.at(0.41).time == 0.4
    with pytest.raises(IndexError):
        stream[25]


@pytest.mark.thorough
def test_which_sound_is_kept():
    film, sound = fw.open("film.mkv"), fw.open("in.wav").audio
    fw.save_all(
        [
            fw.Output(film.video, "none.mkv", audio=False),
            fw.Output(film.video, "other.mkv", audio=sound),
            fw.Output(fw.open("beach.mp4").video.filter("hstack", film.video), "first.mkv"),
            fw.Output(film.audios[1].filter("volume=0.5"), "with.mkv", codec="flac"),
            fw.Output(fw.open("in.mp4").audio, "alone.m4a"),
        ]
    )
    assert codecs("none.mkv") == ["h264", "subrip"]
    assert codecs("other.mkv") == ["h264", "pcm_s16le", "subrip"]
    assert codecs("first.mkv") == ["h264"]
    assert codecs("with.mkv") == ["flac", "h264", "subrip"]
    assert codecs("alone.m4a") == ["aac"]


def test_the_engines_warnings_blame_the_caller():
    with pytest.warns(fw.EngineWarning, match="audio stream 0:1 .aac. is dropped") as caught:
        fw.open("in.mp4").video.save("out.y4m")
    assert caught[0].filename == __file__


def test_an_iterable_may_fill_one_array_again():
    frames = noise(40)

    def reusing():
        array = np.empty_like(frames[0])
        for frame in frames:
            array[...] = frame
            yield array[::1]

    fw.save(reusing(), "out.nut", fps="30000/1001", codec="rawvideo")
    assert pixels("out.nut") == frames.tobytes()
    assert times("out.nut") == pytest.approx([i * 1001 / 30000 for i in range(40)], abs=1e-6)


@pytest.mark.thorough
def test_arrays_make_a_file_that_players_take():
    frames = np.tile(np.array([200, 40, 90], np.uint8), (5, 32, 48, 1))
    tone = fw.Samples(np.zeros((2, 24000), np.float32), rate=48000)
    fw.save(frames[..., ::-1], "out.mp4", fps=10, pixels="bgr24", audio=tone)
    about = video("out.mp4")
    assert (about["pix_fmt"], about["nb_frames"], about["duration"]) == ("yuv420p", "5", "0.500000")
    assert codecs("out.mp4") == ["h264", "aac"]
    assert psnr(pixels("out.mp4", "-pix_fmt rgb24"), frames.tobytes()) > 40


def test_frames_keep_their_times():
    fw.save(iter(fw.open("uneven.mkv").video), "out.mkv", **LOSSLESS)
    assert times("out.mkv") == times("uneven.mkv")
    assert pixels("out.mkv") == pixels("uneven.mkv")


def test_sound_from_arrays():
    sound = np.random.default_rng(7).integers(-9999, 9999, (2, 3000), np.int16)
    fw.save(sound, "one.wav", rate=8000)
    fw.save(np.array_split(sound, [1, 1000], axis=1), "blocks.wav", rate=8000)
    for path in ("one.wav", "blocks.wav"):
        assert ffmpeg(f"-i {path} -f s16le -") == sound.T.tobytes()


class Pipe:
    def __init__(self):
        self.data = b""

    def write(self, data):
        self.data += data[:1000]
        return len(data[:1000])


def test_file_objects():
    seekable, pipe = io.BytesIO(b"head"), Pipe()
    seekable.seek(4)
    with open("in.mp4", "rb") as file:
        stream = fw.open(file).video
        fw.save_all([fw.Output(stream, seekable), fw.Output(stream, pipe)])
    assert seekable.tell() == len(seekable.getvalue())
    assert b"moof" in pipe.data
    assert b"moof" not in seekable.getvalue()
    for data in (seekable.getvalue()[4:], pipe.data):
        Path("out.mp4").write_bytes(data)
        assert pixels("out.mp4") == pixels("in.mp4")
    with pytest.raises(fw.InvalidError, match="faststart"):
        fw.open("in.mp4").video.save(io.BytesIO(), movflags="+faststart")
    with pytest.raises(TypeError, match="bytes"):
        fw.open("in.mp4").video.save(io.StringIO())


def test_an_output_never_replaces_its_input():
    before = folder()
    stream = fw.open("in.mp4").video
    with open("in.mp4", "rb") as file:
        for frames in (stream, fw.open(file).video, (frame for frame in stream)):
            with pytest.raises(fw.InvalidError, match="same file as the input"):
                fw.save(frames, "./in.mp4")
    with pytest.raises(FileExistsError):
        stream.save("beach.mp4", overwrite=False)
    assert folder() == before
    stream.save("beach.mp4")
    assert packets("beach.mp4", "v") == packets("in.mp4", "v")


def test_bad_requests_are_named_and_write_nothing():
    before = folder()
    stream = fw.open("in.mp4").video
    first, later = fw.Frame(noise()[0], time=1), fw.Frame(noise()[0], time=2)
    for frames, options, message in [
        ([], {}, "the iterable is empty"),
        (noise()[0], {}, "is one picture"),
        (noise().astype(float), {}, "item 0 .*uint8.*dtype float64"),
        ([*noise(), noise()[0, 1:]], {}, r"item 6 .*\(31, 48, 3\).*first was .*\(32, 48, 3\)"),
        ([first, later, first], {}, "item 2 .* is at 1 s"),
        (noise(), {"fps": 0}, "not a frame rate"),
        (stream, {"crff": 20}, "unknown option 'crff'.*'crf'"),
        (stream.filter("scael=2:2"), {}, "unknown filter 'scael'"),
        (stream.zeta("sharpen.zeta", amont=1), {}, "amont"),
    ]:
        with pytest.raises(fw.InvalidError, match=message):
            fw.save(frames, "beach.mp4", **options)
    assert folder() == before


def test_progress(capsys, monkeypatch):
    seen = []
    fw.save(noise(), "out.mkv", fps=3, progress=seen.append, **LOSSLESS)
    last = seen[-1]
    assert (last.frames, last.duration, last.fraction, last.finished) == (6, 2, 1, True)
    assert last.bytes > noise().nbytes / 2
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    fw.open("in.mp4").video.save("out.mp4", progress=True)
    drawn = capsys.readouterr().err
    assert "\r100% [====" in drawn
    assert drawn.endswith("\n")


def test_a_command_line():
    report = fw.run("-i in.mp4 -vf 'scale=48:32, hflip' -an -c:v ffv1 ours.mkv")
    assert report["frames_out"] == 25
    same_as("-i in.mp4 -vf scale=48:32,hflip")
    with pytest.raises(fw.InvalidError, match="already exists"):
        fw.run(["-i", Path("in.mp4"), "ours.mkv"])


def test_messages_speak_of_keywords_and_not_of_the_command_line():
    video = fw.open("in.mp4").video
    for stream, name, options, message in [
        (video, "a -b.x", {}, r"a -b\.x: .* or give format=$"),
        (video, "out.wav", {}, "name one with codec=$"),
        (video, "out.mp4", {"fps": 0}, "^fps: '0' is not a frame rate"),
        (video, "out.mp4", {"x264_parms": 1}, "'x264_parms'; did you mean 'x264_params'"),
        (video.filter("hstack"), "out.mp4", {}, "^filter, column 1: .* as further arguments"),
        (video.filter("scale=2: -x"), "out.mp4", {}, r"\n +scale=2: -x\n"),
        (video, "", {}, "'' is no path"),
    ]:
        with pytest.raises(fw.InvalidError, match=message):
            stream.save(name, **options)
    with pytest.raises(fw.InvalidError, match="'-crff'; did you mean '-crf'"):
        fw.run("-i in.mp4 -crff 1 out.mp4")


def test_an_output_stays_in_its_folder_when_the_process_moves():
    Path("my%20dog").mkdir()
    folder, before = Path("my%20dog").resolve(), set(Path().resolve().iterdir())

    def pictures():
        for i in range(9):
            yield np.full((8, 8), i, np.uint8)
            os.chdir(folder)

    fw.save(pictures(), "out.y4m")
    assert set(folder.parent.iterdir()) - before == {folder.parent / "out.y4m"}
    fw.save(pictures(), "%d.png")
    assert len(list(folder.iterdir())) == len(fw.open("%d.png").video) == 9


def test_a_save_is_resumed():
    stream = fw.open("film.mkv").video.filter("tmix").zeta("sharpen.zeta", amount=0.8)
    options = {"resume": True, "chunk_length": 0.4, **LOSSLESS}
    assert "made in 3 chunks" in stream.explain("ours.mkv", **options)
    blocker = Path("ours.mkv.chunks/joined.json")
    blocker.mkdir(parents=True)
    with pytest.raises(OSError, match="joined"):
        stream.save("ours.mkv", **options)
    blocker.rmdir()
    Path("ours.mkv.chunks/000001.chunk").unlink()
    with pytest.raises(fw.InvalidError, match="has changed"):
        stream.filter("hflip").save("ours.mkv", **options)

    seen = []
    stream.save("ours.mkv", progress=seen.append, **options)
    assert (seen[-1].frames, seen[-1].finished) == (25, True)
    assert (seen[-1].resumed_frames, seen[-1].resumed) == (15, pytest.approx(0.6))
    same_as("-i film.mkv -vf tmix,zeta=sharpen.zeta:amount=0.8")
    assert codecs("ours.mkv") == codecs("theirs.mkv")
    with pytest.raises(fw.InvalidError, match="could not repeat"):
        stream.map(lambda frame: frame).save("other.mkv", resume=True)
