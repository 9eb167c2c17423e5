"""Filter graphs: their pictures against FFmpeg's, and how they are cut into nodes."""

import itertools
import random
import struct
from pathlib import Path

import pytest

from tools import codecs, explain, ffmpeg, pixels, psnr, run, samples, shape, video

RAW = "-f rawvideo -"


@pytest.mark.parametrize(
    ("chain", "nodes"),
    [
        ("crop=64:32:8:4,hflip,vflip", [("kernel", ["crop", "hflip", "vflip"])]),
        ("swapuv,il=l=d", [("libavfilter", ["swapuv", "il"])]),
        (
            "hflip,swapuv,vflip,crop=iw/2",
            [("kernel", ["hflip"]), ("libavfilter", ["swapuv"]), ("kernel", ["vflip", "crop"])],
        ),
        (
            "split[a][b];[a]hflip[c];[b][c]framepack",
            [("kernel", ["hflip"]), ("libavfilter", ["framepack"])],
        ),
        (
            "split[a][b];[a]swapuv[c];[b][c]framepack",
            [("libavfilter", ["split", "swapuv", "framepack"])],
        ),
        ("crop=48:32:x=n", [("libavfilter", ["crop"])]),
        (r"[in] crop@middle = w='min(iw,40)' : h=max(16\,8) [out]", [("kernel", ["crop"])]),
        (r"select='lt(n,3)',drawgrid=c=red@0.5", [("libavfilter", ["select", "drawgrid"])]),
        (
            "sendcmd='0.2 crop x 8',crop=32:32:0:0",
            [("libavfilter", ["sendcmd", "crop"])],
        ),
    ],
)
def test_chain_gives_ffmpegs_bytes(chain, nodes):
    command = f'-i in.mp4 -an -vf "{chain}" {RAW}'
    assert run(command).stdout == pixels("in.mp4", f'-vf "{chain}"')
    assert shape(command) == nodes


@pytest.mark.parametrize(
    "graph",
    [
        "[0:v]hflip[a];[1:v]swapuv[b];[a][b]hstack",
        "hstack,vflip",
        "[1:v]crop=32:32[small];[0:v][small]overlay=8:8",
        "[a][b]vstack;[0]vflip[a];[1:0]hflip[b]",
        "[0:v][1:v]concat,hflip",
    ],
)
def test_complex_graph_gives_ffmpegs_bytes(graph):
    command = f"-i in.mp4 -i beach.mp4 -filter_complex '{graph}' -an {RAW}"
    assert run(command).stdout == ffmpeg(command)


def test_side_branch_joins_the_graph_that_reads_it():
    graph = "[0:v]hflip[a];[1:v]swapuv[b];[a][b]framepack"
    assert shape(f"-i in.mp4 -i beach.mp4 -lavfi '{graph}' out.mkv") == [
        ("kernel", ["hflip"]),
        ("libavfilter", ["swapuv", "framepack"]),
    ]


def test_filter_of_two_inputs_fuses_with_both_branches():
    inputs, branches = "-i in.mp4 -i beach.mp4", "[1:v]vflip[b];[0:v]hflip[a]"
    command = f"{inputs} -filter_complex '{branches};[a][b]zeta=wipe.zeta' -an {RAW}"
    halves = "[a]crop=48:64:0:0[l];[b]crop=48:64:48:0[r];[l][r]hstack"
    assert run(command).stdout == ffmpeg(f"{inputs} -lavfi '{branches};{halves}' -an {RAW}")
    assert shape(command) == [("kernel", ["vflip", "hflip", "zeta"])]


@pytest.mark.parametrize("order", ["[0:v][1:v]", "[1:v][0:v]"])
def test_untagged_chroma_meets_sited_chroma_unchanged(order):
    inputs = "-i beach.mp4 -f rawvideo -s 96x64 -i in.yuv"
    command = f"{inputs} -filter_complex {order}hstack -an {RAW}"
    assert run(command).stdout == ffmpeg(command)


def test_graph_with_no_input():
    command = f"-filter_complex testsrc2=s=32x32:d=0.2,hflip {RAW}"
    assert run(command).stdout == ffmpeg(command)


def test_labelled_results_go_to_several_outputs():
    graph = "[0:v]split[a][b];[a]hflip[x];[b]vflip[y];[0:a]volume=0.5[quiet]"
    run(f"-i in.mp4 -lavfi '{graph}' -map [x] x.y4m -map [y] -map [quiet] -c:v ffv1 y.mkv")
    assert pixels("x.y4m") == pixels("in.mp4", "-vf hflip")
    assert pixels("y.mkv") == pixels("in.mp4", "-vf vflip")
    assert codecs("y.mkv") == ["ffv1", "vorbis"]


def test_audio_filters():
    run("-i in.wav -af volume=0.5,atrim=0:0.5 out.wav")
    assert samples("out.wav") == samples("in.wav", "-af volume=0.5,atrim=0:0.5")


def test_scripts():
    Path("chain.txt").write_bytes(b"\xef\xbb\xbfhflip,\r\n  vflip\r\n")
    expected = pixels("in.y4m", "-vf hflip,vflip")
    assert run(f"-i in.y4m -filter_script:v chain.txt {RAW}").stdout == expected
    assert run(f"-i in.y4m -filter_complex_script chain.txt {RAW}").stdout == expected


@pytest.mark.parametrize(
    "options",
    ["-vf 'sws_flags=neighbor;scale=192:128'", "-s 192x128 -sws_flags neighbor"],
)
def test_scale_flags(options):
    expected = pixels("in.y4m", "-vf scale=192:128:flags=neighbor")
    assert run(f"-i in.y4m {options} {RAW}").stdout == expected


@pytest.mark.parametrize(
    "options", ["--no-fuse", "--threads 1", "--threads=5", "--device interpreter", "--memory 1M"]
)
def test_same_bytes_however_it_runs(options):
    chain = "crop=90:60,scale=71:45,zeta=sharpen.zeta:amount=0.8,zeta=dim.zeta,hflip"
    command = f"-i in.y4m -vf {chain} -frames:v 3 -pix_fmt yuv444p {RAW}"
    assert run(f"{options} {command}").stdout == run(f"--device cpu {command}").stdout


@pytest.mark.parametrize("chain", ["zeta=dim.zeta", "colorchannelmixer=rr=0.5,rgbashift"])
def test_file_keeps_the_inputs_pixels(chain):
    done = run(f"-i in.y4m -vf {chain} -c:v ffv1 out.mkv")
    assert video("out.mkv")["pix_fmt"] == "yuv420p"
    assert "alpha" not in done.stderr
    expected = pixels("in.y4m", "-vf colorchannelmixer=rr=0.5,format=yuv420p")
    assert psnr(pixels("out.mkv"), expected) > 30


def test_format_filter_decides_the_files_pixels():
    run("-i in.y4m -vf format=yuv444p,swapuv -c:v ffv1 out.mkv")
    assert video("out.mkv")["pix_fmt"] == "yuv444p"


def test_alpha_is_added_or_its_loss_is_told():
    run("-i in.y4m -vf zeta=veil.zeta -frames:v 1 -c:v ffv1 out.mkv")
    assert video("out.mkv")["pix_fmt"] == "yuva420p"
    assert set(pixels("out.mkv", "-vf alphaextract")) == {64}
    done = run("-i in.y4m -vf zeta=veil.zeta -frames:v 1 -c:v libx264 out.mp4")
    assert "libx264 cannot hold alpha" in done.stderr


def test_last_conversion_is_folded_into_the_last_kernel():
    command = "-i in.mp4 -an -vf hflip -s 48x32 -pix_fmt rgb24 -c:v png out.mov"
    (kernel,) = [node for node in explain(command)["nodes"] if node["kind"] == "kernel"]
    assert kernel["gives"].startswith("48x32 rgb24")
    assert any("-pix_fmt" in conversion["why"] for conversion in kernel["conversions"])


def test_jpeg_gets_full_range():
    run("-i in.y4m -vf hflip -frames:v 1 -q:v 1 out.jpg")
    assert video("out.jpg")["color_range"] == "pc"
    expected = pixels("in.y4m", "-vf hflip,format=yuvj420p -frames:v 1")
    assert psnr(pixels("out.jpg"), expected) > 36


def test_palette_reaches_the_encoder_untouched():
    chain = "-vf 'hflip,split[a][b];[a]palettegen[p];[b][p]paletteuse'"
    run(f"-i in.y4m {chain} out.gif")
    ffmpeg(f"-i in.y4m {chain} theirs.gif")
    assert pixels("out.gif") == pixels("theirs.gif")


def turned(a, b, c, d):
    """A copy of in.mp4 whose video track has this display matrix."""
    data = bytearray(Path("in.mp4").read_bytes())
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    Path("turned.mp4").write_bytes(data)


@pytest.mark.parametrize(
    "matrix", [(0, 1, -1, 0), (0, -1, 1, 0), (-1, 0, 0, -1), (-1, 0, 0, 1), (0, 1, 1, 0)]
)
def test_display_matrix_is_applied_before_the_filters(matrix):
    turned(*matrix)
    run("-i turned.mp4 -vf crop=32:16:0:0 -c:v ffv1 out.mov")
    assert pixels("out.mov") == pixels("turned.mp4", "-vf crop=32:16:0:0")


def test_noautorotate():
    turned(0, 1, -1, 0)
    assert run(f"-noautorotate -i turned.mp4 -an {RAW}").stdout == pixels("in.mp4")


def random_graph(rng):
    """Exact filters, native and not, on branches that part and meet again."""
    ends, chains, labels = ["[0:v]", "[1:v]"], [], (f"[n{i}]" for i in itertools.count())
    for step in itertools.count():
        if step >= 10 and len(ends) == 1:
            return ";".join([*chains, f"{ends[0]}null"])
        rng.shuffle(ends)
        if len(ends) > 1 and (step >= 10 or rng.random() < 0.25):
            taken, name, given = 2, rng.choice(["WIPE", "lut2=c0=y:c1=x:c2=y"]), 1
        else:
            name = rng.choice(["hflip", "vflip", "il=l=d", "swapuv", "split"])
            taken, given = 1, 2 if name == "split" else 1
        outputs = [next(labels) for _ in range(given)]
        chains.append("".join([*ends[:taken], name, *outputs]))
        ends[:taken] = outputs


@pytest.mark.parametrize("seed", range(8))
def test_random_graph_gives_ffmpegs_bytes(seed):
    command = f'-i in.mp4 -i beach.mp4 -lavfi "{random_graph(random.Random(seed))}" -an {RAW}'
    theirs = ffmpeg(command.replace("WIPE", "blend=all_expr='if(lt(2*X,W),A,B)'"))
    assert run(command.replace("WIPE", "zeta=wipe.zeta")).stdout == theirs
