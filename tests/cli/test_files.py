"""Ordinary files: what they hold comes out, or else a warning names it."""

import array
import os
import random
import re
from fractions import Fraction
from pathlib import Path

import pytest

from clips import H264, VP9, Clips, picture, tags, tone, with_exif, with_matrix
from tools import FFMPEG_5, ffmpeg, packets, pixels, probe, psnr, run, samples, times, video

SEED = int(os.environ.get("WEFT_TEST_SEED", "1"))
SCALE = int(os.environ.get("WEFT_TEST_SCALE", "1"))
FLIP = "--device interpreter -vf hflip"
OUTPUTS = [
    f"{FLIP} out.mp4",
    f"{FLIP} -c:v ffv1 out.mkv",
    f"{FLIP} {VP9} out.webm",
    f"{FLIP} -c:v prores_ks out.mov",
    f"{FLIP} out.ts",
    "-c:v libx264 out.ts",
    "-c:v mpeg4 out.mp4",
    "-c:v ffv1 out.avi",
    "out.mp4",
    "out.mkv",
    "out.mov",
    "out.ts",
]
PICTURES = [f"{FLIP} out.gif", "-frames:v 1 out.png", f"{FLIP} -frames:v 1 out.jpg"]


@pytest.fixture(scope="session")
def clip(media, tmp_path_factory):
    return Clips(tmp_path_factory.mktemp("clips"))


def pairs(sources, outputs, each=2):
    """Each source with a few of the outputs; with all of them at a large enough scale."""
    chooser = random.Random(SEED)
    count = min(each * SCALE, len(outputs))
    return [(source, output) for source in sources for output in chooser.sample(outputs, count)]


def convert(source, output):
    """The output's name, and the warnings."""
    told = run(f"-i {source} {output}").stderr
    return output.split()[-1], told


def from_zero(moments):
    return [moment - moments[0] for moment in moments]


def shown(path):
    """When each frame is shown, after edit lists."""
    frames = probe(path, "-select_streams v:0 -show_entries frame=best_effort_timestamp_time")
    return [float(f.get("best_effort_timestamp_time", "nan")) for f in frames["frames"]]


TIMED = [output for output in OUTPUTS if "avi" not in output] + [f"{FLIP} out.gif"]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("trimmed.mov", "out.mkv"),
        *pairs(["uneven.webm", "uneven.mov", "uneven.gif", "trimmed.mov"], TIMED),
    ],
)
def test_frames_keep_their_times(clip, source, output):
    out, told = convert(clip(source), output)
    assert from_zero(shown(out)) == pytest.approx(from_zero(shown(source)), abs=0.002)
    assert "frame rate" not in told


@pytest.mark.parametrize(
    ("source", "output"),
    pairs(["wrapping.ts", "reordered.ts", "reordered.avi", "late.flv", "negative.nut"], TIMED),
)
def test_any_clock_starts_at_zero(clip, source, output):
    out, _ = convert(clip(source), output)
    seen = times(out)
    assert from_zero(seen) == pytest.approx([n / 25 for n in range(9)], abs=0.002)
    assert out == "out.ts" or abs(seen[0]) < 0.09


@pytest.mark.parametrize(
    ("source", "output"),
    pairs(
        ["reordered.h264", "reordered.hevc", "reordered.mpg", "reordered.avi", "pyramid.avi"],
        ["out.mkv", "out.mp4", "-c copy out.ts"],
        1,
    ),
)
def test_copy_works_out_when_reordered_frames_are_shown(clip, source, output):
    out, told = convert(clip(source), output)
    assert (told, pixels(out)) == ("", pixels(source))
    frames = probe(out, "-select_streams v:0 -show_entries frame=pts_time")["frames"]
    seen = from_zero([float(frame["pts_time"]) for frame in frames])
    assert seen == pytest.approx([n / 25 for n in range(len(frames))], abs=0.002)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("old-phone.mp4", "out.ts"),
        ("old-phone.mp4", "out.3gp"),
        ("old-phone.mp4", "-c:v mpeg4 -q:v 2 out.m3u8"),
        ("titled.mkv", "out.avi"),
        ("late-sound.ts", "./out.mpd"),
        ("voice.wma", "out.nut"),
    ],
)
def test_streams_are_packed_as_the_container_needs(clip, source, output):
    out, _ = convert(clip(source), output)
    played = samples(out, "-ar 48000", FFMPEG_5)
    assert len(played) == pytest.approx(len(samples(source)), abs=8192)
    assert source == "voice.wma" or psnr(pixels(out, program=FFMPEG_5), pixels(source)) > 35


@pytest.mark.parametrize(
    ("source", "output", "words"),
    [
        ("uneven.webm", "out.y4m", "variable frame rate"),
        ("uneven.mov", "-c:v libx264 out.h264", "variable frame rate"),
        ("uneven.mov", f"{FLIP} out%d.png", "variable frame rate"),
        ("uneven.mov", "out.avi", "variable frame rate"),
        ("poster.mp4", "-movflags frag_keyframe out.mp4", "cover art stream 0:1 .* is dropped"),
        ("fast.mkv", "out.gif", "frame rate above 100"),
        ("trimmed.mov", "-c copy out.mkv", "edit list"),
        ("late-sound.mov", "-c:a pcm_s16le -c:v ffv1 out.avi", "gap before the sound"),
        ("709.ts", "out.y4m", "cannot hold the colour"),
        ("deep.png", "out.jpg", "depth of 16 bits"),
        ("444.mkv", "-c:v mpeg4 out.mp4", "chroma of yuv444p12le"),
        ("plain.mp4", "out.gif", "256 colours"),
        ("anime.mkv", "out.mp4", "attachment stream 0:5 .* is dropped"),
        ("anime.mkv", "out.mov", "styles and positions.*overlap"),
        ("anime.mkv", "out.ts", "chapters are dropped.*subtitle stream 0:3.*subtitle stream 0:4"),
        ("angles.mkv", "out.mp4", "video stream 0:1 .* is dropped"),
        ("poster.mp4", "out.mov", "cover art stream 0:1 .* is dropped"),
        ("poster.mp4", "-map 0 -c copy out.mov", "cannot hold cover art"),
        ("sited.mkv", "-c:v ffv1 out.nut", r"chroma siting \(topleft\)"),
        ("titled.mkv", "out.vob", "title=Film.*stream 1.*language=jpn.*title=Commentary"),
        ("plain.mp4", "-metadata shelf=9 -movflags faststart out.mp4", "the tag shelf=9"),
        ("plain.mp4", "-metadata:s language=en out.mp4", "the tag language=en"),
        ("studio.flac", "out.mp3", "6 channels.*96000 Hz"),
        ("studio.flac", "out.wav", "depth of 24 bits"),
    ],
)
def test_loss_is_named(clip, source, output, words):
    assert re.search(words, convert(clip(source), output)[1], re.DOTALL)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("book.mov", "out.mkv"),
        ("timed.mov", "out.mp4"),
        ("poster.mp4", f"-map 0 {FLIP} out.mp4"),
        ("reordered.ts", "-c copy out.avi"),
        ("reordered.ts", "out.y4m"),
        ("709.ts", "-frames:v 1 out.png"),
        ("709.ts", "-frames:v 1 out.jpg"),
        ("hdr10.ts", "-c:v libx265 -preset ultrafast out.ts"),
        ("hdr10.ts", "-c:v libx264 out.ts"),
        ("top.ts", f"{FLIP} out.mp4"),
        ("song.mp3", "-c:v copy out.flac"),
        ("sited.mkv", "-c:v ffv1 out.mkv"),
        ("titled.mkv", "out.mp4"),
        ("titled.mkv", "-an out.h264"),
        ("camera.mp4", "out.avi"),
        ("camera.mp4", f"{VP9} -crf 30 out.webm"),
        ("plain.mp4", "-metadata shelf=9 -movflags use_metadata_tags out.mp4"),
        ("studio.flac", "-ac 2 -ar 48000 out.mp3"),
    ],
)
def test_nothing_is_lost_and_nothing_said(clip, source, output):
    assert convert(clip(source), output)[1] == ""


def lag(path):
    """How long after the picture turns white the sound begins."""
    show = "-show_entries frame=media_type,best_effort_timestamp_time:stream=sample_rate"
    report = probe(path, show)
    moments = {"video": [], "audio": []}
    for frame in report["frames"]:
        moments[frame["media_type"]].append(float(frame.get("best_effort_timestamp_time", "nan")))
    light = pixels(path, "-s 2x2 -pix_fmt gray")[::4]
    sound = array.array("h", samples(path, "-ac 1 -ar 48000"))
    loud = next(n for n, value in enumerate(sound) if abs(value) > 6000)
    white = next(n for n, value in enumerate(light) if value > 128)
    return moments["audio"][0] + loud / 48000 - moments["video"][white]


@pytest.mark.parametrize(
    ("source", "output"),
    pairs(
        ["primed.mp4", "primed.webm", "late-sound.ts", "late-sound.mov", "late-picture.mkv"],
        [
            *("out.mp4", "out.mkv", "out.ts", f"{VP9} out.webm", f"{FLIP} -c:a aac out.mov"),
            *(f"{FLIP} -c:a libopus out.mkv", "-c:a aac out.mkv", "-c:a libmp3lame out.ts"),
        ],
    ),
)
def test_sound_stays_with_the_picture(clip, source, output):
    out, _ = convert(clip(source), output)
    assert lag(out) == pytest.approx(lag(source), abs=0.002)


def traits(path):
    """What a player learns, under the words that a warning has for each."""
    report = probe(path, "-select_streams v:0 -show_streams -show_frames -read_intervals %+#2")
    stream, frame = report["streams"][0], report["frames"][0]
    both = {**frame, **{key: value for key, value in stream.items() if value != "unknown"}}
    extras = frame.get("side_data_list", []) + stream.get("side_data_list", [])
    extra = {key: value for item in extras for key, value in item.items()}
    if stream["codec_name"] == "h264":  # Whose HDR messages FFmpeg 5.1 does not read.
        data = Path(path).read_bytes()
        if re.search(b"\x89\x18.{16}\0\x98\x96\x80", data, re.DOTALL):
            extra["max_luminance"] = 1000
        if b"\x90\x04\x03\xe8\x01\x90" in data:
            extra["max_content"] = 1000
    order = ("top" if frame["top_field_first"] else "bottom") if frame["interlaced_frame"] else None
    stated = {"tt": "top", "tb": "top", "bb": "bottom", "bt": "bottom"}
    aspect = Fraction(both.get("sample_aspect_ratio", "1:1").replace(":", "/")) or 1
    return {
        "matrix": both.get("color_space"),
        "primaries": both.get("color_primaries"),
        "transfer": both.get("color_transfer"),
        "range": both.get("color_range") == "pc",
        "pixel aspect": round(float(aspect), 1),
        "field order": order or stated.get(stream.get("field_order")),
        "mastering display": Fraction(extra.get("max_luminance", 0)),
        "content light": extra.get("max_content"),
        "depth": max(8, int((re.findall(r"p(\d+)", both["pix_fmt"]) or [8])[0])),
    }


HDR = ["matrix", "primaries", "transfer", "depth"]
TAGGED = {
    "hdr10.ts": [*HDR, "mastering display", "content light"],
    "hlg.mov": HDR,
    "709.mov": HDR,
    "p3.mkv": ["matrix", "primaries", "transfer", "range"],
    "full.webm": ["matrix", "primaries", "transfer", "range"],
    "wide.mpg": ["pixel aspect"],
    "narrow.mkv": ["pixel aspect"],
    "bottom.mov": ["field order"],
    "top.ts": ["field order"],
}
ON_PICTURES = {"hdr10.ts": ["primaries", "transfer", "mastering display", "content light"]}


@pytest.mark.parametrize(
    ("source", "output"),
    pairs(TAGGED, OUTPUTS, 3) + pairs(["hdr10.ts", "wide.mpg", "top.ts"], PICTURES, 1),
)
def test_tag_is_kept_or_else_named(clip, source, output):
    out, told = convert(clip(source), output)
    before, after = traits(source), traits(out)
    names = ON_PICTURES.get(source, TAGGED[source]) if output in PICTURES else TAGGED[source]
    lost = {name for name in names if before[name] != after[name]}
    assert lost == {name for name in names if name in told}, (before, after, told)


def test_jpeg_gets_the_matrix_that_readers_assume():
    colour = "-f lavfi -i color=0xC03060:32x32:d=0.04,format=rgb24,scale=out_color_matrix=bt709"
    ffmpeg(f"{colour},format=yuv420p {tags('bt709', 'bt709', 'bt709')} -c:v ffv1 hd.mkv")
    for options in ["", FLIP, "-vf format=yuv420p10be"]:
        run(f"-y -i hd.mkv {options} -q:v 1 out.jpg")
        assert list(pixels("out.jpg", "-pix_fmt rgb24")[:3]) == pytest.approx([192, 48, 96], abs=4)


# EXIF's number, the display matrix, and the filters that stand such a picture upright.
TURNS = [
    (6, (0, 1, -1, 0), "transpose=clock"),
    (2, (-1, 0, 0, 1), "hflip"),
    (3, (-1, 0, 0, -1), "hflip,vflip"),
    (4, (1, 0, 0, -1), "vflip"),
    (5, (0, 1, 1, 0), "transpose=cclock_flip"),
    (7, (0, -1, -1, 0), "transpose=clock_flip"),
    (8, (0, -1, 1, 0), "transpose=cclock"),
]


@pytest.mark.parametrize(("exif", "matrix", "filters"), TURNS)
def test_picture_stands_upright_once(clip, exif, matrix, filters):
    with_matrix(clip("plain.mp4"), "phone.mp4", *matrix)
    with_exif(clip("photo.jpg"), "camera.jpg", exif)
    run("--device interpreter -i phone.mp4 -i camera.jpg -map 0 -qp 0 -c:v libx264 a.mp4"
        " -map 1 -c:v ffv1 b.mkv -map 1 -q:v 1 c.jpg")  # fmt: skip
    assert pixels("a.mp4") == pixels("plain.mp4", f"-vf {filters}")
    upright = pixels("photo.jpg", f"-vf {filters}")
    assert pixels("b.mkv") == upright
    assert psnr(pixels("c.jpg"), upright) > 35


@pytest.mark.parametrize("out", ["out.mkv", "out.ts", "out.mov"])
def test_untouched_video_is_not_left_on_its_side(clip, out):
    with_matrix(clip("plain.mp4"), "phone.mp4", 0, 1, -1, 0)
    assert run(f"-i phone.mp4 {out}").stderr == ""
    assert psnr(pixels(out), pixels("plain.mp4", "-vf transpose=clock")) > 28
    assert "cannot hold the rotation" in run("-i phone.mp4 -c copy copy.ts").stderr


@pytest.mark.parametrize(
    ("source", "codec"),
    [
        ("odd.webm", "libx264"),
        ("dot.mkv", "libx265"),
        ("odd.mov", "h263"),
        ("odd.webm", "h261"),
        ("odd.webm", "utvideo"),
        ("line.nut", "mpeg4"),
    ],
)
def test_refused_size_gets_a_filter_that_works(clip, source, codec):
    command = f"--device interpreter -i {clip(source)} -c:v {codec}"
    hint = re.search(r"hint: end the filters with (.*)", run(f"{command} out.mkv", 2).stderr)
    for chain in hint[1].split(" or "):
        run(f"-y {command} -vf {chain} out.mkv")


@pytest.mark.parametrize(
    ("source", "output"),
    pairs(["odd.mov", "odd.webm", "dot.mkv"], [*OUTPUTS[1:3], *PICTURES]),
)
def test_odd_size_is_kept(clip, source, output):
    before, after = video(clip(source)), video(convert(source, output)[0])
    assert (after["width"], after["height"]) == (before["width"], before["height"])


@pytest.mark.parametrize("options", ["", FLIP, "-vf deband"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("scale=48:48", "size changes"),
        ("setsar=2", "pixel aspect changes"),
        ("format=yuv444p", "pixel format changes"),
        ("scale=out_color_matrix=bt709,setparams=colorspace=bt709 -colorspace bt709", ""),
        ("scale=out_range=pc,format=yuvj420p", ""),
    ],
)
def test_change_in_mid_stream(change, words, options):
    flat = "-f lavfi -i color=0xC03060:32x32:d=0.12,format=rgb24 -c:v libx264 -qp 1"
    first = "format=yuv420p,setparams=colorspace=smpte170m -colorspace smpte170m"
    second = change if "format=" in change else f"{change} -pix_fmt yuv420p"
    ffmpeg(f"{flat} -vf {first} a.h264 -c:v libx264 -qp 1 -vf {second} b.h264")
    Path("both.h264").write_bytes(Path("a.h264").read_bytes() + Path("b.h264").read_bytes())
    assert words in convert("both.h264", f"{options} -c:v ffv1 out.mkv")[1]
    assert list(pixels("out.mkv", "-pix_fmt rgb24")) == pytest.approx(
        [192, 48, 96] * 32 * 32 * 6, abs=5
    )


def alpha(path):
    codec = video(path)["codec_name"]
    decoder = {"vp8": "-c:v libvpx", "vp9": "-c:v libvpx-vp9"}.get(codec, "")
    frame = ffmpeg(f"{decoder} -i {path} -frames:v 1 -pix_fmt rgba -f rawvideo -")
    return [value > 127 for value in frame[3::4]]


HOLES = ["hole-vp9.webm", "hole-vp8.mkv", "hole.mov", "hole.gif", "hole.png", "hole-gray.png"]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("hole-vp9.webm", "out.mp4"),
        ("hole.mov", "-c:v libvpx out.webm"),
        *pairs(HOLES, [*OUTPUTS, *PICTURES]),
    ],
)
def test_alpha_is_kept_or_else_named(clip, source, output):
    out, told = convert(clip(source), output)
    clear = [x <= 12 for x in range(64)]
    expected = [not value for value in (clear[::-1] if FLIP in output else clear)] * 48
    assert (alpha(out) == expected) != ("cannot hold alpha" in told), told


@pytest.mark.parametrize("source", ["hole.gif", "uneven.gif", "hole.png"])
def test_gif_keeps_its_colours_and_its_delays(clip, source):
    def seen(path, options=""):
        data = array.array("I", pixels(path, f"{options} -pix_fmt rgba"))
        return [pixel if pixel >> 31 else 0 for pixel in data]

    assert convert(clip(source), f"{FLIP} out.gif")[1] == ""
    assert seen("out.gif") == seen(source, "-vf hflip")
    delays = "-show_entries packet=duration_time"
    assert probe("out.gif", delays) == probe(source, delays)


def test_gif_gets_palettes_that_suit_it(clip):
    run(f"-i {clip('blink.mov')} out.gif")
    ffmpeg("-i blink.mov theirs.gif")
    truth, ours, theirs = (
        pixels(name, "-pix_fmt rgb24") for name in ["blink.mov", "out.gif", "theirs.gif"]
    )
    assert psnr(ours, truth) > max(35, psnr(theirs, truth))


def test_palette_that_comes_back():
    """The third frame is the first again, after one that has the same entries in other colours."""
    ramp = "nullsrc=s=200x2:d=0.12,format=gbrp,geq=r=X:g='255*mod(N,2)':b=0"
    ffmpeg(f'-f lavfi -i "{ramp}" -c:v png ramp.mov')
    run("-i ramp.mov out.gif")
    assert pixels("out.gif", "-pix_fmt rgb24") == pixels("ramp.mov", "-pix_fmt rgb24")


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("poster.mp4", f"{FLIP} -c:v ffv1 out.mkv"),
        ("poster.mp4", f"{FLIP} out.mp4"),
        ("poster.mp4", "-map 0 -c copy out.mkv"),
        ("song.mp3", "-ss 0.1 out.m4a"),
        ("song.mp3", "out.mka"),
        ("song.flac", "-af volume=0.5 out.mp3"),
    ],
)
def test_cover_stays_a_cover(clip, source, output):
    def cover(path):
        (stream,) = [s for s in probe(path)["streams"] if s["disposition"]["attached_pic"]]
        return packets(path, stream["index"])

    out, told = convert(clip(source), output)
    assert told == ""
    assert cover(out) == cover(source)


@pytest.mark.parametrize("output", [f"{FLIP} out.mkv", "out.mp4", f"{VP9} out.webm", "out.mov"])
def test_tracks_and_chapters(clip, output):
    def listing(path):
        report = probe(path)
        tracks = [
            (
                stream["codec_type"],
                stream.get("tags", {}).get("language", "und").replace("fra", "fre"),
            )
            for stream in report["streams"]
            if stream["codec_type"] in ("audio", "subtitle")
        ]
        return tracks, [chapter["tags"]["title"] for chapter in report["chapters"]]

    out, told = convert(clip("anime.mkv"), output)
    assert listing(out) == listing("anime.mkv")
    assert "First line" in ffmpeg(f"-i {out} -map 0:s:1 -f srt -").decode()
    kinds = [stream["codec_type"] for stream in probe(out)["streams"]]
    assert ("attachment" in kinds) == (out == "out.mkv") != ("attachment" in told)


@pytest.mark.parametrize("out", ["out.ogg", "out.flac", "out.opus"])
def test_chapters_become_comments(out):
    chapter = "[CHAPTER]\nTIMEBASE=1/1000\nSTART={}\nEND={}\ntitle={}\n"
    marks = chapter.format(0, 120, "One") + chapter.format(120, 240, "Två")
    Path("marks.txt").write_text(f";FFMETADATA1\n{marks}")
    ffmpeg(f"{tone()} -i marks.txt -map_chapters 1 -c:a flac book.mka")
    assert run(f"-i book.mka {out}").stderr == ""
    found = [(float(c["start_time"]), c["tags"]["title"]) for c in probe(out)["chapters"]]
    assert found == [(0, "One"), (0.12, "Två")]


@pytest.mark.parametrize("out", ["out.mkv", "out.mp4"])
def test_subtitles_in_another_encoding(clip, out):
    word = "Привет"
    Path("old.srt").write_text(f"1\n00:00:00,080 --> 00:00:00,200\n{word}\n", encoding="cp1251")
    told = run(f"-i {clip('plain.mp4')} -i old.srt {out}", int(out == "out.mp4")).stderr
    assert "-sub_charenc" in told
    assert run(f"-y -i plain.mp4 -sub_charenc cp1251 -i old.srt {out}").stderr == ""
    assert word in ffmpeg(f"-i {out} -f srt -").decode()


@pytest.mark.parametrize(
    ("name", "out"),
    [
        ("12:30 a%d.mp4", "50%d off: b.mkv"),
        ("http:clip.mp4", "./pipe:x.mov"),
        ("-.mp4", "./--o.ts"),
        ("a%03d.png", "100%.png"),
        ("мир 🎞.png", "فيلم:1.jpg"),
        ("[1]*?.png", "a%20b.png"),
        ("concat:a.mp4", "./data:1.gif"),
    ],
)
def test_any_name_is_a_name(clip, name, out):
    source = Path(clip("art.png" if name.endswith("png") else "plain.mp4")).rename(name)
    run(f"-i '{source}' {FLIP} '{out}'")
    Path(out).rename(plain := f"result{Path(out).suffix}")
    assert video(plain)["width"] == (16 if name.endswith("png") else 64)


def test_sequence_of_mixed_pictures(clip):
    for number, form in enumerate(["rgb24", "rgb48be", "rgba"], 1):
        ffmpeg(f"-i {clip('art.png')} -pix_fmt {form} ./take:{number}.png")
    run(f"-r 5 -i take:%d.png {FLIP} -c:v png out.mov")
    assert times("out.mov") == pytest.approx([0, 0.2, 0.4])
    assert psnr(pixels("out.mov"), pixels("art.png", "-vf hflip") * 3) > 45


@pytest.mark.parametrize("source", ["hole.gif", "wrapping.ts", "photo.jpg", "uneven.webm"])
def test_through_pipes(clip, source):
    data = Path(clip(source)).read_bytes()
    Path("piped").write_bytes(run(f"-i - {FLIP} -c:v ffv1 -f matroska -", data=data).stdout)
    assert pixels("piped") == pixels(source, "-vf hflip")


def test_mp4_in_a_pipe_gets_flags_that_work(clip):
    command = f"-i {clip('plain.mp4')} -f mp4"
    flags = re.search(r"hint: .* (-movflags .*)", run(f"{command} -", 2).stderr)[1]
    Path("piped.mp4").write_bytes(run(f"{command} {flags} -").stdout)
    assert pixels("piped.mp4") == pixels("plain.mp4")


@pytest.mark.parametrize(
    ("frames", "seconds", "options"),
    [
        (40, 0.5, f"{H264} -bf 3 -c:a flac"),
        (12, 3, f"{H264} -bf 3 -c:a flac"),
        (40, 0.5, f"{FLIP} -c:v mpeg4 -bf 2 -c:a copy"),
        (12, 3, "-c:v ffv1 -af aresample=44100 -c:a pcm_s16le"),
    ],
)
def test_shortest_is_exact(frames, seconds, options):
    run(f"{picture(frames)} {tone(seconds)} {options} -shortest out.mkv")
    length = min(frames / 25, seconds)
    assert len(times("out.mkv")) == sum(n / 25 < length for n in range(frames))
    assert len(samples("out.mkv", "-ar 48000")) / 2 == pytest.approx(length * 48000, abs=2)


def kept_by_ffmpeg_5(count, ratio, length):
    """The source of each output frame, by the rule in its do_video_out()."""
    out, gaps = [], [0, 0, 0]
    for n in range(count):
        gap = n * ratio - len(out) + (1e-6 if n * ratio % 1 else 0)
        end = gap + length
        copies = 0 if end < -1.1 else round(end) if end > 1.1 else 1
        gaps.append(round(gap - 0.6) if gap > 1.1 else 0)
        out += [n - 1] * gaps[-1] + [n] * (copies - gaps[-1])
    return out + [count - 1] * sorted(gaps[-3:])[1]


@pytest.mark.parametrize("rate", [30, 60, 24, 50, 10])
def test_rate_repeats_the_frames_that_ffmpeg_5_does(rate):
    ffmpeg("-f lavfi -i nullsrc=s=2x2:d=1,format=gray,geq=N -c:v ffv1 count.nut")
    is_5 = b"ffmpeg version 5." in ffmpeg("-version")
    ratio = Fraction(rate, 25)
    for options, length in [("", round(ratio) or ratio), ("-vf hflip", min(ratio, 1))]:
        if ratio >= 1.5:  # With a filter, FFmpeg 5.1 shortens the video.
            length = round(ratio)
        ours = run(f"-i count.nut {options} -r {rate} -f rawvideo -").stdout
        assert list(ours[::4]) == kept_by_ffmpeg_5(25, ratio, length)
        theirs = f"-i count.nut {options if ratio < 1.5 else ''} -r {rate} -f rawvideo -"
        assert not is_5 or ours == ffmpeg(theirs)


def test_rate_holds_a_long_last_frame(clip):
    run(f"-i {clip('uneven.gif')} {FLIP} -r 10 -c:v ffv1 out.mkv")
    assert len(times("out.mkv")) == round(10 * (0.39 + 0.9))


@pytest.mark.thorough  # Like every job for x265, which leaks, it stays out of the sanitizers' run.
@pytest.mark.parametrize("frames", [1, 2])
def test_a_very_short_hevc_clip_has_sound_times(frames):
    """x265 makes their decode times from memory that it never set, so here that is not zero."""
    ffmpeg(f"{picture(frames, '64x64')} short.mp4")
    dirty = os.environ | {"MALLOC_PERTURB_": "170"}
    run("-i short.mp4 -c:v libx265 -preset ultrafast out.mp4", env=dirty)
    found = probe("out.mp4", "-show_entries packet=pts,dts")["packets"]
    assert [packet["dts"] for packet in found] == [packet["pts"] for packet in found]
    assert times("out.mp4") == times("short.mp4")
