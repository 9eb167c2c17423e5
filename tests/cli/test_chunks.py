"""A job in chunks gives the frames, times and sound of the same job in one piece."""

import json
import shlex
from pathlib import Path

import pytest

from resuming import HDR, HEVC, PICTURE, contents, make_inputs, resume, sweep
from tools import explain, ffmpeg, pixels, probe, psnr, run, times, video, weft

EXACT = "-c:v ffv1"
TRAILS = "zeta=trails.zeta"
CLOCK = "zeta=clock.zeta"


def make_both(command, ending="mkv"):
    make_inputs(command)
    run(f"{command} whole.{ending}")
    log = run(f"--resume --report report.json -v debug {command} parts.{ending}").stderr
    chunks = json.loads(Path("report.json").read_text())["chunks"]
    assert chunks["made"] == chunks["count"] > 1
    assert "is not as planned" not in log
    assert not Path(f"parts.{ending}.chunks").exists()
    return log


def assert_same(command, ending="mkv"):
    log = make_both(command, ending)
    assert contents(f"parts.{ending}") == contents(f"whole.{ending}")
    return log


@sweep(
    "source",
    [
        "uneven.mp4",
        "open.ts",
        "hevc.mp4",
        "open.mp4",
        "open.mkv",
        "fields.mpg",
        "vp9.webm",
        "long.y4m",
        "p%03d.png",
    ],
    usual=3,
)
def test_each_chunk_starts_near_its_frames(source):
    command = f"-i {source} -vf {TRAILS},{CLOCK} {EXACT}"
    assert "from its start" not in assert_same(command)
    assert explain(f"--resume {command} out.mkv")["resume"]["sources"][0]["has_index"]


@sweep(
    "source",
    [
        "-i unlisted.wmv",
        "-stream_loop 1 -i open.mp4",
        "-ss 1.02 -t 2.2 -i hevc.mp4",
        "-i open.h264",
        "-i palette.mov",
        "-r 10 -i open.mp4",
        "-loop 1 -t 3 -i p%03d.png",
        "-loop 1 -t 2 -i logo.png",
        "-f lavfi -i testsrc=s=64x48:d=2",
        "-ss 1.3 -i open.mp4",
        "-ss 0.9 -to 3 -i open.ts",
        "-sseof -2 -i open.mkv",
        "-itsoffset 3 -i uneven.mp4",
        "-copyts -i open.ts",
        "-ss 0.5 -i long.y4m",
    ],
    usual=3,
)
def test_other_ways_in(source):
    assert_same(f"{source} -vf {TRAILS},{CLOCK} {EXACT}")


@sweep(
    "options",
    [
        f"-vf {TRAILS},fps=11,{CLOCK},tblend=all_mode=average,{TRAILS} -r 17",
        f"-vf {TRAILS} -ss 1.1 -t 2",
        f"-vf trim=1:3,setpts=PTS-STARTPTS,{CLOCK}",
        f"-vf {TRAILS},bwdif=send_field,bwdif=send_frame,tmix=5",
        "-vf \"fade=in:10:40,fade=out:st=3:d=1,negate=enable='between(n,20,50)'\"",
        f"-vf {TRAILS},deband,fps=10,drawgrid=w=9:h=9,{CLOCK}",
        f"-vf {CLOCK} -r 60",
        f"-vf {TRAILS} -fps_mode cfr",
        f"-vf fps=50,{TRAILS},{CLOCK}",
        f"-vf {CLOCK} -to 2.5",
        f"-vf {TRAILS} -frames:v 41",
        "-vf hflip -frames:v 41",
        f"-vf trim=start_frame=30:end_frame=77,{TRAILS},setpts=N/10/TB",
        f"-vf setpts=0.5*PTS,{CLOCK},framestep=3,{TRAILS}",
        f"-vf \"select='not(mod(n,4))+between(t,2,3)',{TRAILS},{CLOCK}\"",
        f"-vf bwdif=send_field,{CLOCK}",
        "-vf tmix=4,gblur=sigma=2,tmix=3,scale=48:32,tmix=2",
        "-vf \"tmix=4:enable='gt(t,2)',crop=64:48:'mod(n,20)':t\"",
        "-vf \"drawtext=text='n at %{pts}':x=t*9:fontcolor=white\",subtitles=cues.srt",
        "-vf zscale=w=48:h=32,format=yuv444p10le",
        f'-vf "split[a][b];[a]{TRAILS}[c];[b]setpts=PTS+0.5/TB[d];[c][d]blend=all_mode=average"',
    ],
    usual=5,
)
def test_filters_see_the_whole_jobs_frames(options):
    if "zscale" in options and b" zscale " not in ffmpeg("-filters"):
        pytest.skip("this FFmpeg has no zscale")
    assert_same(f"-i uneven.mp4 {options} {EXACT}")


@sweep(
    ("inputs", "graph"),
    [
        ("-i open.mkv", f"[1:v]{TRAILS},scale=32:24[small];[0:v][small]overlay=t*9:4,{TRAILS}"),
        ("-i logo.png", f"[0:v][1:v]overlay=n/2:4,{TRAILS}"),
        ("-i open.mp4", f"[0:v][1:v]concat,{CLOCK},{TRAILS}"),
        ("-loop 1 -i logo.png", "[1:v]fade=in:0:50[a];[0:v][a]overlay=shortest=1"),
        ("-itsoffset 1.5 -t 1 -i open.mp4", "[1:v]scale=32:24[a];[0:v][a]overlay=eof_action=pass"),
        ("-itsoffset 2 -i open.mp4", f"[1:v]{CLOCK}[a];[0:v][a]overlay=30:30,{CLOCK}"),
        ("-i open.ts", f"[0:v][1:v]hstack,{TRAILS}"),
        ("-i open.mkv", "[0:v][1:v]zeta=wipe.zeta"),
        ("", "color=red:128x96:d=3,format=yuv420p[back];[back][0:v]overlay=shortest=1"),
    ],
    usual=3,
)
def test_several_sources(inputs, graph):
    assert_same(f"-i uneven.mp4 {inputs} -filter_complex '{graph}' {EXACT}")


@sweep(
    "still",
    [
        "-loop 1 -i logo.png",
        "-loop 1 -framerate 30000/1001 -t 2.51 -i logo.png",
        "-f image2 -loop 1 -r 7 -itsoffset 1 -t 2 -i logo.png",
    ],
    usual=1,
)
def test_a_looped_picture_is_decoded_once(still):
    graph = f"[1:v]{CLOCK}[a];[0:v][a]overlay=shortest=1"
    command = f"-i uneven.mp4 {still} -lavfi '{graph}' {EXACT}"
    assert "from its start" not in assert_same(command)
    assert explain(f"--resume {command} out.mkv")["resume"]["sources"][1]["is_still"]


def test_a_clock_that_restarts():
    """The stream that jumps first moves the others, though a chunk reads only the video."""
    make_inputs("open.ts")
    ffmpeg("-i in.mp4 -c:v libx264 -g 10 -c:a mp2 short.ts")
    Path("spliced.ts").write_bytes(
        b"".join(Path(f"{n}.ts").read_bytes() for n in ["short", "open"] * 2)
    )
    assert_same(f"-i spliced.ts -vf {CLOCK} {EXACT}")


@pytest.mark.thorough
@sweep("kind", ["begun late", "edit list", "new size", "avi"], usual=1)
def test_untidy_inputs(kind):
    make_inputs("open.mp4 open.ts")
    name = {"edit list": "odd.mp4", "avi": "odd.avi"}.get(kind, "odd.ts")
    if kind == "edit list":
        ffmpeg("-ss 0.7 -i open.mp4 -c copy odd.mp4")
    elif kind == "avi":
        ffmpeg("-i open.mp4 -c:v mpeg4 -bf 2 -c:a mp2 odd.avi")
    elif kind == "begun late":
        Path(name).write_bytes(Path("open.ts").read_bytes()[188 * 45 :])
    else:
        ffmpeg("-i open.ts -an -s 64x48 -c:v libx264 -g 10 small.ts")
        ffmpeg("-i open.ts -an -c copy large.ts")
        Path(name).write_bytes(Path("large.ts").read_bytes() + Path("small.ts").read_bytes())
    log = assert_same(f"-i {name} -vf {TRAILS},{CLOCK},deband {EXACT}")
    assert kind != "begun late" or "from its start" not in log


@pytest.mark.thorough
def test_commands_follow_the_whole_jobs_time():
    Path("gain.zeta").write_text(
        "pub fn gain(src: Plane, #[live] by: f32 = 1.0) -> Plane { src.map(|v| by * v) }"
    )
    Path("commands.txt").write_text("0.7 zeta by 0.5;\n2.1 zeta by 0.8;\n")
    assert_same(f"-i open.mp4 -vf sendcmd=f=commands.txt,zeta=gain.zeta {EXACT}")


@pytest.mark.thorough
@sweep("device", ["interpreter --no-fuse", "vulkan"], usual=1)
def test_on_another_device(device):
    if device.split()[0] not in weft("devices").stdout.decode():
        pytest.skip(f"there is no {device} device")
    assert_same(f"--device {device} -t 1.5 -i open.mp4 -vf {TRAILS},fps=20,{CLOCK},tmix {EXACT}")


def test_the_sound_may_end_the_video():
    assert_same(f"-i open.mp4 -i in.wav -map 0:v -map 1:a -shortest -vf {TRAILS} {EXACT}")
    assert_same(f"-loop 1 -i logo.png -i in.wav -shortest -vf {CLOCK} {EXACT}", "nut")


@sweep(
    ("codec", "ending"),
    [
        ("-c:v libx264 -qp 0", "mp4"),
        ("", "y4m"),
        ("-pix_fmt yuv420p10le", "y4m"),
        ("-c:v libx265 -preset ultrafast -x265-params lossless=1", "mov"),
        ("-c:v libx265 -preset ultrafast -x265-params lossless=1", "ts"),
        ("-c:v libvpx-vp9 -lossless 1 -cpu-used 8 -c:a libopus", "webm"),
        ("-c:v prores_ks", "mov"),
        ("-c:v rawvideo", "nut"),
        ("-c:v mjpeg -q:v 3 -r 25", "avi"),
    ],
    usual=1,
)
def test_codecs_that_lose_nothing_to_a_cut(codec, ending):
    assert_same(f"-i uneven.mp4 -vf {TRAILS} {codec}", ending)


def stamps(path):
    found = probe(path, "-select_streams v -show_entries packet=pts,dts")["packets"]
    return sorted(p["pts"] for p in found), [p.get("dts") for p in found]


@sweep(
    ("codec", "ending"),
    [
        ("-c:v libx264 -preset veryfast", "mp4"),
        ("-c:v libx265 -preset ultrafast", "mp4"),
        ("-c:v libx264 --chunk-length 0.1", "mov"),
        ("-c:v libx264 -c:a aac --threads 2 --chunk-length 1.4", "mp4"),
        ("-c:v libx264 -x264-params open-gop=1:keyint=5", "ts"),
        ("-c:v libx264 -crf 20 -bf 8", "mkv"),
        ("-c:v libx264 -b:v 3M", "mkv"),
        ("-c:v libx265 -preset ultrafast --chunk-length 0.15", "mkv"),
        ("-c:v libx265 -preset ultrafast", "ts"),
        ("-c:v libvpx-vp9 -crf 25 -b:v 0 -cpu-used 4 -an", "webm"),
        ("-c:v libaom-av1 -crf 25 -cpu-used 8 -an", "mkv"),
        ("-c:v libsvtav1 -crf 25 -preset 12 -an", "mp4"),
        ("-c:v mpeg4 -bf 2 -q:v 2", "mp4"),
        ("-c:v mpeg2video -bf 2 -q:v 2", "ts"),
    ],
    usual=4,
)
def test_lossy_chunks_join_cleanly(codec, ending):
    if "--chunk-length" in codec:
        codec, length = codec.split(" --chunk-length ")
        make_inputs("uneven.mp4")
        run(f"-i uneven.mp4 -vf {TRAILS} {codec} whole.{ending}")
        resume(f"--chunk-length {length} -i uneven.mp4 -vf {TRAILS} {codec} parts.{ending}")
    else:
        make_both(f"-i uneven.mp4 -vf {TRAILS} {codec}", ending)
    assert stamps(f"parts.{ending}") == stamps(f"whole.{ending}")
    weft(f"run -i parts.{ending} -f null -")
    ffmpeg(f"-xerror -err_detect explode -i parts.{ending} -f null -")

    run(f"-i uneven.mp4 -vf {TRAILS} exact.yuv")
    exact, parts, whole = (
        Path("exact.yuv").read_bytes(),
        *map(pixels, sorted(Path().glob(f"[pw]*.{ending}"))),
    )
    size = 96 * 64 * 3 // 2

    def worst(frames):
        return min(
            psnr(frames[i : i + size], exact[i : i + size]) for i in range(0, len(exact), size)
        )

    assert worst(parts) > min(worst(whole) - 2, 45)


def key_times(path):
    found = probe(path, "-select_streams v -show_entries packet=pts_time,flags")["packets"]
    return [float(p["pts_time"]) for p in found if p["flags"][0] == "K"]


@sweep("wish", ["expr:gte(t,n_forced*0.6)", "0.52,1,1.6,2.4,3", "source"], usual=1)
def test_chunks_begin_at_forced_key_frames(wish):
    make_inputs("open.mp4")
    command = f"-i open.mp4 -c:v libx264 -preset veryfast -sc_threshold 0 -force_key_frames {wish}"
    run(f"{command} whole.mp4")
    resume(f"--chunk-length 1 {command} parts.mp4")
    whole, parts = key_times("whole.mp4"), key_times("parts.mp4")
    assert set(whole) <= set(parts) if wish == "source" else whole == parts


def description(path):
    found = probe(path)
    del found["format"]["filename"], found["format"]["size"], found["format"]["bit_rate"]
    return found


def test_the_other_streams_and_the_tags_are_kept():
    make_both(f"-i film.mkv -vf {TRAILS} {EXACT} -af volume=0.5 -metadata artist=Nobody")
    assert contents("parts.mkv") == contents("whole.mkv")
    assert description("parts.mkv") == description("whole.mkv")
    assert ffmpeg("-i parts.mkv -f srt -") == ffmpeg("-i whole.mkv -f srt -") != b""


@pytest.mark.thorough
def test_hdr_data_is_in_every_chunk():
    make_both("-i hdr.mp4 -vf hflip -c:v libx265 -preset ultrafast", "mp4")
    frames = probe("parts.mp4", "-show_frames")["frames"]
    for frame in (frames[0], [f for f in frames if f["key_frame"]][-1]):
        assert frame["color_transfer"] == "smpte2084"
        assert any(side.get("max_content") == 1000 for side in frame["side_data_list"])


@pytest.mark.thorough
def test_hdr_data_that_is_only_at_the_start():
    """The decoder remembers it, unless it starts in the middle."""
    make_inputs("")
    clip = f"{PICTURE} -t 0.8 -pix_fmt yuv420p10le {HEVC}"
    stated, bare = HDR.replace("1000,400", "4000,400"), HDR[HDR.index(" ") :]
    Path("once.ts").write_bytes(b"".join(ffmpeg(f"{clip}{x} -f mpegts -") for x in (stated, bare)))
    command = f"-i once.ts -vf tosdr {EXACT}"
    run(f"{command} whole.mkv")
    (warning,) = resume(f"--chunk-length 0.6 {command} parts.mkv")["warnings"]
    assert "HDR data is not at every key frame" in warning
    assert contents("parts.mkv") == contents("whole.mkv")


@pytest.mark.thorough
@sweep("option", ["", "-noautorotate"], usual=1)
def test_rotation(option):
    ffmpeg("-i in.mp4 -c copy -metadata:s:v rotate=90 turned.mp4")
    assert_same(f"{option} -i turned.mp4 -vf {TRAILS} -c:v libx264 -qp 0", "mp4")
    assert video("parts.mp4").get("side_data_list") == video("whole.mp4").get("side_data_list")


def test_the_length_of_a_chunk():
    def lengths(command):
        chunks = explain(f"--resume {command} {EXACT} out.mkv")["resume"]["chunks"]
        assert [c["start_s"] for c in chunks[1:]] == [c["end_s"] for c in chunks[:-1]]
        return [round(c["end_s"] - c["start_s"], 6) for c in chunks]

    assert lengths("-f lavfi -i color=s=16x16:r=2:d=50") == [5] * 10
    assert lengths("-f lavfi -i color=s=16x16:r=1:d=750") == [60] * 12 + [30]
    assert lengths("-f lavfi -i color=s=16x16:r=1:d=750 --chunk-length 5:00") == [300, 300, 150]
    assert not Path("out.mkv.chunks").exists()
    assert "made in 13 chunks" in weft("explain --resume -i in.mp4 -vf hflip o.mp4").stdout.decode()


def test_an_encoder_that_gets_no_frame_closes():
    """SVT-AV1 would wait for ever. Only a chunk's encoder gets frames."""
    if b"libsvtav1" not in ffmpeg("-encoders"):
        pytest.skip("this FFmpeg has no libsvtav1")
    weft("check -i in.mp4 -c:v libsvtav1 -preset 12 out.mp4")


def test_a_video_of_one_frame_or_none():
    assert resume(f"-i in.mp4 -an -frames:v 1 {EXACT} one.mkv")["chunks"]["count"] == 1
    assert times("one.mkv") == [0]
    report = resume(f"-i in.mp4 -vf trim=start=9 {EXACT} none.mkv")
    assert report["chunks"]["count"] == 0
    assert "is empty" in report["warnings"][0]


REFUSALS = {
    "-i in.mp4 -vf hflip,zeta=echo.zeta o.mp4": "zeta=echo.zeta (-vf, column 7) remembers what",
    "-i in.mp4 -vf hqdn3d o.mp4": "hqdn3d (-vf, column 1) is run by libavfilter",
    "-i in.mp4 -vf yadif o.mp4": "bwdif can be resumed",
    "-i in.mp4 -vf \"deband=enable='gt(n,3)'\" o.mp4": "deband (-vf, column 1) counts frames ('n')",
    "-i in.mp4 -vf \"drawtext=text='%{frame_num}'\" o.mp4": "counts frames ('frame_num')",
    "-i in.mp4 -vf \"select='gt(scene,0.3)'\" o.mp4": "select (-vf, column 1) reads 'scene'",
    "-i in.mp4 -vf scale=48:32:flags=spline,fps=5,deband o.mp4": "must not be parted from scale",
    "-i in.mp4 -i in.mp4 -lavfi concat=v=1:a=1 o.mp4": "takes sound along with the video",
    "-i in.mp4 -lavfi showwaves o.mp4": "showwaves",
    "-f lavfi -i life -t 1 o.mp4": "life (-f lavfi) is not known to give the same frames",
    "-i - o.mp4": "- is not a file",
    "-i in.mp4 -vf hflip -f matroska -": "the output - is not one file",
    "-i in.mp4 -vf hflip -f null -": "is not one file",
    "-i in.mp4 -vf hflip o%d.png": "is not one file",
    "-i in.mp4 -vf hflip o.m3u8": "is not one file",
    "-i in.mp4 -vf hflip o.mp4 p.mp4": "it takes one output",
    "-i in.mp4 -i in.mp4 -map 0:v -map 1:v -vf hflip o.mp4": "more than one video is encoded",
    "-i in.mp4 o.mkv": "no video is encoded",
    "-i in.mp4 o.gif": "pieces of gif video cannot be joined",
    "-i in.mp4 -an o.webp": "pieces of libwebp_anim video cannot be joined",
    "-i in.mp4 -vf drawtext=text=a:y=y+1 o.mp4": "takes y from where the text was",
    "-i in.mp4 -x264-params zones=0,9,q=20 o.mp4": "option 'zones' needs the whole video",
    "-i in.mp4 -c:v mpeg4 -flags +pass1 o.mp4": "option 'pass1' needs the whole video",
    "--live -i in.mp4 -vf hflip o.mp4": "cannot go with --live",
    "--salvage -i in.mp4 -vf hflip o.mp4": "cannot go with --salvage",
    "-re -i in.mp4 -vf hflip o.mp4": "real time",
    "--chunk-length 0 -i in.mp4 -vf hflip o.mp4": "must be more than 0",
}


def test_what_cannot_be_resumed_is_refused_with_the_reason():
    make_inputs("")
    before = set(Path().iterdir())
    for number, (command, reason) in enumerate(REFUSALS.items()):
        message = weft(f"{'check' if number % 2 else 'run'} --resume {command}", 2).stderr
        assert reason in message, shlex.split(command)
    assert set(Path().iterdir()) == before
