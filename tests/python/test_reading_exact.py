"""However a frame is reached, it is the one that `weft run` gives, at the same time."""

import hashlib
import logging
import os
import random
from fractions import Fraction
from pathlib import Path

import pytest

import frameweft as fw
from tools import ffmpeg, run

SEED = int(os.environ.get("WEFT_TEST_SEED", 1))
SCALE = int(os.environ.get("WEFT_TEST_SCALE", 1))
PICTURE = "-f lavfi -i testsrc2=s=64x48:r=25:d=1.6,noise=c0s=9:c0f=t"
X264 = "-c:v libx264 -preset veryfast -x264-params keyint=10:scenecut=0:bframes=3:b-adapt=0"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:keyint=10:b-adapt=0"
UNEVEN = "-vf settb=1/1000,setpts=20*N+N*N -fps_mode passthrough -enc_time_base 1/1000"
VPX = "-deadline realtime -g 10"
TRAILS = """\
pub fn trails(src: Plane) -> Plane {
    let blurred = image(src.size, |p| (src[p] + src[p + [1, 0]]) / 2.0);
    let before = blurred.past(2);
    image(src.size, |p| mix(src[p], before[p], 0.7))
}
"""
GLOW = "pub fn glow(s: Plane) -> Plane { image(s.size, |p| mix(s[p], previous(s)[p], 0.9)) }"
CLOCK = "pub fn clock(src: Plane) -> Plane { src.map(|v| v * src.time + src.index as f32 / 99.0) }"

# Each file's commands, of which the first makes it or else an `a` to make it from.
INDEXED = {
    "open.mp4": [f"{X264}:open-gop=1"],
    "closed.mp4": [X264],
    "cut.mp4": [f"{X264} a.mp4", "-ss 0.53 -i a.mp4 -c copy"],
    "turned.mp4": [f"{X264} a.mp4", "-i a.mp4 -c copy -metadata:s:v rotate=90"],
    "fragments.mp4": [f"{X264} -movflags frag_keyframe+empty_moov"],
    "uneven.mp4": [f"{UNEVEN} {X264}"],
    "late.mkv": [f"-f lavfi -i sine=d=2 -vf setpts=PTS+5 {X264}:open-gop=1 -c:a flac"],
    "stutter.mkv": [f"{UNEVEN} {X264}"],
    "open.ts": [f"-f lavfi -i sine=d=2 {X264}:open-gop=1"],
    "joined.ts": [f"{X264} a.ts", "-i concat:a.ts|a.ts -c copy -f mpegts"],
    "refresh.mp4": ["-c:v libx264 -x264-params keyint=10:intra-refresh=1"],
    "interlaced.mkv": [f"{X264}:tff=1"],
    "full.mov": [f"{X264} -pix_fmt yuv444p"],
    "simple.avi": [f"{X264}:bframes=0"],
    "simple.h264": [f"{X264}:bframes=0"],
    "flash.flv": [X264],
    "hevc.mp4": [f"{X265} -pix_fmt yuv420p10le"],
    "hevc.ts": [f"{X265}:temporal-layers=1"],
    "vp8.webm": [f"-c:v libvpx {VPX}"],
    "vp9.webm": [f"{UNEVEN} -c:v libvpx-vp9 {VPX}"],
    "av1.mkv": ["-c:v libaom-av1 -cpu-used 8 -usage realtime -g 10"],
    "mpeg2.ts": ["-c:v mpeg2video -g 9 -bf 2"],
    "mpeg4.mp4": ["-c:v mpeg4 -g 9 -bf 2"],
    "mpeg4.avi": ["-c:v mpeg4 -g 9"],
    "mjpeg.avi": ["-c:v mjpeg"],
    "ffv1.mkv": ["-c:v ffv1 -g 7"],
    "%03d.png": [""],
    "plain.y4m": ["-r 30000/1001"],
    "still.jpg": ["-frames:v 1"],
}
WALKED = {
    "reordered.h264": [f"{X264}:open-gop=1"],
    "reordered.avi": [X264],
    "reordered.hevc": [X265],
    "packed.avi": ["-c:v libxvid -g 9 -bf 2"],
    "mpeg2.mpg": ["-c:v mpeg2video -g 9 -bf 2"],
    "begun.ts": [f"{X264}:open-gop=1 a.ts", "-i a.ts -ss 0.2 -c copy -copyinkf"],
    "theora.ogv": ["-c:v libtheora"],
    "loop.gif": [""],
}
ONE_BY_ONE = [
    "scale=32:20,format=rgb24",
    "zeta=clock.zeta",
    "fade=in:5:20,hue=h=90*t",
    "crop=32:32:6:4,vflip",
    "zeta=sharpen.zeta:amount=0.8,format=gbrp",
    "negate=enable='between(n,12,20)'",
    "split[a][b];[b]hflip[c];[a][c]hstack",
]
OTHERS = [
    "zeta=trails.zeta",
    "zeta=glow.zeta",
    "tmix=3",
    "bwdif=send_frame",
    "bwdif",
    "tblend=all_mode=difference",
    "fps=10",
    "fps=40,hflip",
    "select='mod(n,3)',scale=32:32",
    "trim=0.4:1,setpts=PTS-STARTPTS",
    "hqdn3d",
    "crop=32:32:n:4",
    "reverse",
]


def make(name):
    first, *rest = (INDEXED | WALKED)[name]
    for encoder in {"libxvid", "libtheora"} & {*first.split()}:
        if encoder.encode() not in ffmpeg("-encoders"):
            pytest.skip(f"this FFmpeg has no {encoder}")
    commands = [f"{PICTURE} {first}", *rest]
    for command in commands[:-1]:
        ffmpeg(command)
    ffmpeg(f"{commands[-1]} {name}")


def of_a_job(name, filters):
    """Each frame's time and digest."""
    chain = f'-vf "{filters}"' if filters else ""
    lines = run(f"-i {name} -map 0:v {chain} -f framemd5 -").stdout.decode().splitlines()
    base = Fraction(next(line for line in lines if line.startswith("#tb 0")).split()[-1])
    rows = [line.split(",") for line in lines if not line.startswith("#")]
    return [(round(float(int(row[2]) * base), 6), row[5].strip()) for row in rows]


def seen(frames):
    return [
        (frame.time, hashlib.md5(b"".join(p.tobytes() for p in frame.planes)).hexdigest())
        for frame in frames
    ]


def check_every_way(name, filters="", threads=None):
    expected = of_a_job(name, filters)
    video = fw.open(name, threads=threads).video
    video = video.filter(filters) if filters else video
    assert seen(iter(video)) == expected
    count = len(expected)
    assert len(video) == count
    assert video.times.tolist() == [time for time, _ in expected]

    chance = random.Random(SEED)
    singles = chance.sample(range(count), min(count, 12 * SCALE))
    for index in [*singles, *range(count // 4, count), -1, -count]:
        assert seen([video[index]]) == [expected[index]], index
    for _ in range(3 * SCALE):
        indices = chance.choices(range(count), k=chance.randint(1, 9))
        assert seen(video[indices]) == [expected[i] for i in indices], indices
    for part in [slice(None), slice(None, None, -3), slice(7, 13), slice(13, 26, 2)]:
        assert seen(video[part]) == expected[part], part
    index = chance.randrange(count)
    for seconds in [expected[index][0], expected[index][0] + 0.0005]:
        assert seen([video.at(seconds)]) == [expected[index]]


@pytest.fixture
def walks(caplog):
    """Tells whether a reader has had to decode from the start."""
    caplog.set_level(logging.DEBUG, "frameweft")
    return lambda: "from the start" in caplog.text


@pytest.mark.parametrize("name", INDEXED)
def test_a_file_is_read_exactly_by_its_index(name, walks):
    make(name)
    check_every_way(name, threads=[3, 1, 2][len(name) % 3])
    assert not walks()


@pytest.mark.parametrize("name", WALKED)
def test_a_file_whose_packets_do_not_tell_its_frames_is_read_exactly(name):
    make(name)
    check_every_way(name)


@pytest.mark.parametrize("filters", ONE_BY_ONE)
def test_filters_of_single_frames_get_their_times_and_numbers(filters, walks):
    Path("clock.zeta").write_text(CLOCK)
    check_every_way("uneven.mkv", filters)
    assert not walks()


@pytest.mark.parametrize("filters", OTHERS)
def test_filters_that_look_at_other_frames_or_change_their_count(filters):
    Path("trails.zeta").write_text(TRAILS)
    Path("glow.zeta").write_text(GLOW)
    check_every_way("in.mp4", filters)


@pytest.mark.thorough
def test_a_stream_that_changes_its_size_gives_each_frame_as_it_is():
    for name, size in [("a.ts", "64x48"), ("b.ts", "32x32")]:
        ffmpeg(f"{PICTURE} -frames:v 12 -s {size} {X264} {name}")
    Path("both.ts").write_bytes(Path("a.ts").read_bytes() + Path("b.ts").read_bytes())
    video = fw.open("both.ts").video
    digests = [digest for name in ["a.ts", "b.ts"] for _, digest in of_a_job(name, "")]
    assert [digest for _, digest in seen(video[::-1])] == digests[::-1]
    assert video.batch([23, 0]).shape == (2, 48, 64, 3)
    with pytest.raises(fw.InvalidError, match="differ in size"):
        video.filter("format=gray")[[23, 0]].__array__()
