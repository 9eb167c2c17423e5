"""Linear light and HDR to SDR, against the standards' formulas in double precision."""

import functools
import os
from pathlib import Path

import light
import numpy as np
import pytest
from arrays import need, parse, random_clip, sampled, write
from light import BT709, BT2020, DISPLAY_P3, TRANSFERS, WHITE

from tools import ffmpeg, probe, run, shape, video

WIDTH = 256
TYPES = {"gbrpf32le": "<f4", "yuv444p": "u1", "yuv444p10le": "<u2", "gbrp10le": "<u2"}


def write_filter(body, kind="Image<Rgb>", name="f.zeta"):
    Path(name).write_text(f"use std::colour::*;\npub fn f(src: {kind}) -> {kind} {{ {body} }}")
    return f"zeta={name}"


def convert(colours, chain, given="gbrpf32le", wanted="gbrpf32le", options=None):
    """Takes and gives a row for each colour, of floats or of codes."""
    if options is None:  # For a few colours, compiling takes longer than interpreting.
        options = "--device interpreter" if len(colours) <= 16 * WIDTH else ""
    planes = (colours[:, [1, 2, 0]] if given.startswith("gbr") else colours).T
    source = f"-f rawvideo -pix_fmt {given} -s {WIDTH}x{len(colours) // WIDTH} -i -"
    job = f"{options} {source} -vf {chain} -pix_fmt {wanted} -f rawvideo -"
    data = run(job, data=planes.astype(TYPES[given]).tobytes()).stdout
    got = np.frombuffer(data, TYPES[wanted]).reshape(3, -1).T.astype(float)
    return got[:, [2, 0, 1]] if wanted.startswith("gbr") else got


def random_colours(count=8 * WIDTH):
    colours = np.random.default_rng(1).random((count, 3)).astype(np.float32).astype(float)
    colours[:8] = np.indices((2, 2, 2)).reshape(3, -1).T
    return colours


@functools.cache
def hard_codes(transfer):
    """10-bit Y'CbCr: any codes, legal colours, the edge of BT.709 at all levels, and all greys."""
    random, count = np.random.default_rng(2), 64 * WIDTH
    edge = random.random((count, 3))
    edge[np.arange(count), random.integers(0, 3, count)] *= 0.01 * random.random(count)
    edge *= 10 ** random.uniform(-3, 4, (count, 1))
    edge = TRANSFERS[transfer][1](light.in_primaries(edge, BT709, BT2020)).clip(0, 1)
    legal = light.to_yuv(np.vstack([random_colours(count), edge]), BT2020, 10).round()
    greys = np.stack([np.arange(1024), *np.full((2, 1024), 512)], axis=1)
    return np.vstack([random.integers(0, 1024, (count, 3)), legal, greys])


def model(transfer, codes, **options):
    return light.to_sdr(TRANSFERS[transfer][0](light.to_rgb(codes, BT2020, 10)), **options)


@pytest.mark.thorough
@pytest.mark.parametrize("transfer", ["PQ", "HLG"])
@pytest.mark.parametrize(
    ("peak", "white", "pixels"),
    [
        (1000, 203, "yuv444p"),
        (1000, 203, "yuv444p10le"),
        (10000, 100, "gbrp10le"),
        (4000, 1000, "yuv444p10le"),
        (150, 203, "gbrp10le"),
    ],
)
def test_sdr_is_within_a_code_of_the_formulas(transfer, peak, white, pixels):
    codes = hard_codes(transfer)
    options = "" if peak == 1000 else f":peak={peak}:white={white}"
    got = convert(codes, f"tosdr=from={transfer.lower()}{options}", "yuv444p10le", pixels)
    rgb = model(transfer, codes, peak=peak, white=white)
    if pixels == "gbrp10le":
        assert np.abs(got - (1023 * rgb).round()).max() <= 1
    else:
        assert np.abs(got - light.to_yuv(rgb, BT709, 10 if "10" in pixels else 8)).max() < 1


def test_subsampled_chroma_is_within_a_code_too():
    clip = random_clip("yuv420p10le", 1, 32, 64)
    job = f"{write('in.raw', clip, 'yuv420p10le')} -vf tosdr=from=pq -f rawvideo -"
    got = parse(run(job).stdout, "yuv420p", 32, 64)
    # Untagged chroma is centred. It is interpolated on the way in, and a tent takes it back.
    rows, columns = np.indices((32, 64))
    chroma = [sampled(plane, columns / 2 - 0.25, rows / 2 - 0.25) for plane in clip[1:]]
    want = light.to_yuv(model("PQ", 1023 * np.stack([clip[0], *chroma], axis=-1)), BT709, 8)
    assert np.abs(255 * got[0] - want[..., 0]).max() < 1
    rows, columns = np.indices((16, 32))
    corners = [(2 * columns + dx, 2 * rows + dy) for dx in (-0.25, 1.25) for dy in (-0.25, 1.25)]
    for i in (1, 2):
        tent = np.mean([sampled(want[..., i], x, y) for x, y in corners], axis=0)
        assert np.abs(255 * got[i] - tent).max() < 1


@pytest.mark.parametrize("transfer", ["PQ", "HLG"])
def test_greys_follow_bt2390_and_bt1886_alone(transfer):
    codes = hard_codes(transfer)[-1024:]
    got = convert(codes, f"tosdr=from={transfer.lower()}", "yuv444p10le")
    nits = TRANSFERS[transfer][0](light.to_rgb(codes, BT2020, 10))
    want = (light.eetf(nits, 1000, WHITE) / WHITE) ** (1 / 2.4)
    assert np.abs(got - want).max() < 1 / 219
    assert got[:65].max() < 1e-6
    assert np.abs(got[940:] - 1).max() < 1e-5
    assert np.diff(got, axis=0).min() > -1e-6


def test_the_table_follows_the_curve_wherever_the_peak_falls_in_its_octave():
    """Each frame has its own peak. The hardest has the whole spline in one octave."""
    peaks = [203.0, 203.01, 204.0, 215.0, *np.linspace(300, 340, 9), 9999.0]
    listed = ", ".join(map(str, peaks))
    chain = write_filter(f"src.with_transfer(PQ).to_sdr([{listed}][src.index])")
    signal = np.linspace(0.4, 1, WIDTH, dtype="<f4")
    job = f"-f rawvideo -pix_fmt gbrpf32le -s {WIDTH}x1 -i - -vf {chain} -f rawvideo -"
    data = run(f"--device interpreter {job}", data=signal.tobytes() * 3 * len(peaks)).stdout
    for got, peak in zip(np.frombuffer(data, "<f4").reshape(-1, 3, WIDTH), peaks, strict=True):
        want = (light.eetf(light.pq_eotf(signal.astype(float)), peak, WHITE) / WHITE) ** (1 / 2.4)
        assert np.abs(got - want).max() < 0.3 / 1023


def test_sdr_inside_hdr_comes_back_up_to_the_knee():
    colours = 0.1 + 0.6 * random_colours()
    up = write_filter("src.to_linear().to_primaries(BT2020).to_transfer(PQ)")
    assert np.abs(convert(colours, f"{up},tosdr") - colours).max() < 1 / 1023


@pytest.mark.thorough
@pytest.mark.parametrize("transfer", TRANSFERS)
def test_to_linear_and_back(transfer):
    colours = random_colours()
    want = TRANSFERS[transfer][0](colours) / WHITE
    got = convert(colours, write_filter(f"src.with_transfer({transfer}).to_linear()"))
    assert np.allclose(got, want, rtol=1e-5, atol=1e-9)
    got = convert(want, write_filter(f"src.with_transfer(LINEAR).to_transfer({transfer})"))
    assert np.abs(got - colours).max() < 1 / 65535


def test_hlg_white_is_pq_white():
    """BT.2408 puts reference white at 75% of HLG and 58% of PQ."""
    got = convert(np.full((WIDTH, 3), 0.75), write_filter("src.with_transfer(HLG).to_transfer(PQ)"))
    assert np.abs(got - 0.58).max() < 0.001


@pytest.mark.parametrize(("source", "target"), [("BT2020", "BT709"), ("BT709", "DISPLAY_P3")])
def test_primaries(source, target):
    colours = random_colours()
    known = {"BT709": BT709, "BT2020": BT2020, "DISPLAY_P3": DISPLAY_P3}
    want = light.in_primaries(light.srgb_eotf(colours), known[source], known[target])
    # Floats keep the colours that lie outside the gamut.
    want = np.sign(want) * light.srgb_inverse_eotf(np.abs(want))
    body = f"src.with_transfer(SRGB).with_primaries({source}).to_primaries({target})"
    assert np.abs(convert(colours, write_filter(body)) - want).max() < 1e-5


@pytest.mark.parametrize("transfer", ["PQ", "HLG"])
def test_work_in_linear_light_is_tone_mapped(transfer):
    colours = random_colours()
    body = f"src.with_transfer({transfer}).to_linear().map(|c| 0.5 * c.rgb).to_sdr()"
    want = light.to_sdr(0.5 * TRANSFERS[transfer][0](colours))
    assert np.abs(convert(colours, write_filter(body)) - want).max() < 0.5 / 1023


def test_light_above_white_reaches_the_next_filter():
    codes = (1023 * random_colours()).round()
    chain = write_filter("src.with_transfer(PQ).to_linear()") + ",tosdr=peak=4000"
    want = light.to_sdr(light.pq_eotf(codes / 1023), peak=4000)
    assert np.abs(convert(codes, chain, "gbrp10le") - want).max() < 0.5 / 1023


def test_linear_sdr_goes_back_as_it_was_unless_it_has_a_peak():
    colours, linear = random_colours(), "src.with_transfer(SRGB).to_linear()"
    assert np.abs(convert(colours, write_filter(f"{linear}.to_sdr()")) - colours).max() < 1e-6
    got = convert(colours, write_filter(f"{linear}.map(|c| 3.0 * c.rgb).to_sdr(609.0)"))
    want = light.to_sdr(3 * light.srgb_eotf(colours), peak=609, primaries=BT709)
    assert np.abs(got - want).max() < 0.5 / 1023


def test_floats_that_are_no_light_give_colours():
    colours = np.resize([np.nan, np.inf, -np.inf, -1, 1e38, 0.5, 0], (WIDTH, 3))
    for transfer in ("PQ", "HLG", "LINEAR"):
        got = convert(colours, write_filter(f"src.with_transfer({transfer}).to_sdr()"))
        assert np.all((got >= 0) & (got < 1.001))


@pytest.mark.thorough
@pytest.mark.parametrize("device", ["interpreter", "vulkan"])
def test_devices_give_the_same_bytes(device):
    need(device)
    codes = hard_codes("PQ")[::49][: 4 * WIDTH]
    for chain in ("tosdr=from=pq", "tosdr=from=hlg"):
        got, want = (
            convert(codes, chain, "yuv444p10le", "yuv444p10le", f"--device {name}")
            for name in (device, "cpu")
        )
        assert np.array_equal(got, want)


@pytest.mark.thorough
@pytest.mark.parametrize("isa", ["sse2", "avx2", ""])
def test_long_rows_are_the_same_in_legs(isa):
    """In a row this long, the emitter works on several vectors at once. The last overlaps."""
    if isa not in Path("/proc/cpuinfo").read_text():
        pytest.skip(f"this processor has no {isa}")
    Path("in.raw").write_bytes(hard_codes("PQ")[:1900].astype("<u2").tobytes())
    job = "-f rawvideo -pix_fmt yuv420p10le -s 950x4 -i in.raw -vf tosdr=from=pq -f rawvideo -"
    got = run(f"--device cpu {job}", env=os.environ | {"WEFT_ISA": isa}).stdout
    assert got == run(f"--device interpreter {job}").stdout


DISPLAY = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,1)"
RAMP = "geq=lum=64+X*876/127:cb=512:cr=512"


def make_hdr(path, transfer="smpte2084", data=f"{DISPLAY}:max-cll=600,200", options=""):
    tags = f"-colorspace bt2020nc -color_primaries bt2020 -color_trc {transfer}"
    ffmpeg(
        f"-f lavfi -i nullsrc=128x64:r=10,format=yuv420p10le,{RAMP} -frames:v 3 {tags} {options}"
        f" -c:v libx265 -preset ultrafast -x265-params 'log-level=error:lossless=1:{data}' {path}"
    )


def tags_of(path):
    stream = video(path)
    keys = ("pix_fmt", "color_transfer", "color_primaries", "color_space", "color_range")
    return [stream.get(key) for key in keys]


def hdr_data_in(path):
    found = probe(path, "-show_streams -show_frames")
    holders = found["streams"] + found["frames"]
    kinds = {side["side_data_type"] for at in holders for side in at.get("side_data_list", [])}
    return kinds & {"Mastering display metadata", "Content light level metadata"}


def assert_ramps(path, chain, peaks):
    data = run(f"-i {path} -vf {chain} -pix_fmt yuv420p10le -f rawvideo -").stdout
    rows = np.frombuffer(data, "<u2").reshape(len(peaks), -1)[:, :128]
    nits = light.pq_eotf(np.floor(np.arange(128) * 876 / 127) / 876)[:, None].repeat(3, axis=1)
    for row, peak in zip(rows, peaks, strict=True):
        assert np.abs(row - light.to_yuv(light.to_sdr(nits, peak), BT709, 10)[:, 0]).max() < 1


@pytest.mark.thorough
def test_each_frame_gives_its_own_peak():
    parts = {"": 1000, f"{DISPLAY}:max-cll=600,200": 600, f"{DISPLAY}:max-cll=0,0": 4000}
    parts["max-cll=65535,1"] = 10000
    for i, data in enumerate(parts):
        make_hdr(f"{i}.hevc", data=data)
    Path("all.hevc").write_bytes(b"".join(Path(f"{i}.hevc").read_bytes() for i in range(4)))
    peaks = np.repeat(list(parts.values()), 3)
    assert_ramps("all.hevc", "tosdr", peaks)
    assert_ramps("all.hevc", write_filter("src.to_linear().to_sdr(src.peak)"), peaks)
    assert_ramps("all.hevc", "tosdr=peak=2000", [2000] * 12)


@pytest.mark.thorough
@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_a_phone_clip_needs_one_filter(transfer):
    make_hdr("flat.mov", transfer)
    ffmpeg("-i flat.mov -c copy -metadata:s:v rotate=90 phone.mov")
    assert not run("-i phone.mov -vf tosdr -v warning out.mp4").stderr
    assert [kind for kind, _ in shape("-i phone.mov -vf tosdr other.mp4")] == ["kernel"]
    assert tags_of("out.mp4") == ["yuv420p", "bt709", "bt709", "bt709", "tv"]
    assert (video("out.mp4")["width"], video("out.mp4")["height"]) == (64, 128)
    assert hdr_data_in("phone.mov")
    assert not hdr_data_in("out.mp4")
    assert b"mdcv" not in Path("out.mp4").read_bytes()


@pytest.mark.thorough
def test_rgb_keeps_no_tags_of_the_yuv_that_it_was():
    make_hdr("hdr.mkv")
    run("-i hdr.mkv -vf zscale=t=linear,format=gbrpf32le,tosdr -c:v ffv1 -pix_fmt bgr0 a.mkv")
    run("-i hdr.mkv -vf zscale=t=linear,format=gbrpf32le,tosdr -c:v libx265 b.mkv")
    assert tags_of("a.mkv")[3:] == tags_of("b.mkv")[3:] == ["gbr", "pc"]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("body", "tags", "keeps_data"),
    [
        ("src.to_sdr()", ["bt709", "bt709", "bt709"], False),
        ("src.to_linear()", ["linear", "bt2020", "bt2020nc"], False),
        ("src.to_transfer(HLG)", ["arib-std-b67", "bt2020", "bt2020nc"], False),
        ("src.with_transfer(BT709)", ["bt709", "bt2020", "bt2020nc"], False),
        ("src.with_primaries(DISPLAY_P3)", ["smpte2084", "smpte432", "bt2020nc"], True),
        ("src.to_linear().to_transfer(PQ)", ["smpte2084", "bt2020", "bt2020nc"], True),
    ],
)
def test_the_file_has_the_tags_and_only_true_hdr_data(body, tags, keeps_data):
    make_hdr("hdr.mkv")
    encoder = "-c:v libx265 -preset ultrafast"
    run(f"--device interpreter -i hdr.mkv -vf {write_filter(body)} {encoder} out.mkv")
    assert tags_of("out.mkv") == ["yuv420p10le", *tags, "tv"]
    assert len(hdr_data_in("out.mkv")) == 2 * keeps_data


def test_dynamic_data_and_that_of_the_container_go_too():
    make_hdr("plain.hevc")
    # An SEI of HDR10+, with one window and no curve. Ones keep it free of start codes.
    bits = "01" + "1" * 27 + "0" + "1" * 68 + "0000" + "1" * 10 + "000" + "11111"
    payload = bytes.fromhex("b5003c00010401") + int(bits, 2).to_bytes(len(bits) // 8)
    sei = b"\0\0\1\x4e\1\4" + bytes([len(payload)]) + payload + b"\x80"
    stream, first_slice = Path("plain.hevc").read_bytes(), b"\0\0\1\x28\1"
    Path("plus.hevc").write_bytes(stream.replace(first_slice, sei + first_slice, 1))
    assert "HDR10+" in run("-i plus.hevc -c:v ffv1 held.mkv").stderr
    assert "HDR" not in run("-i plus.hevc -vf tosdr -c:v ffv1 direct.mkv").stderr

    assert len(hdr_data_in("held.mkv")) == 2
    run("-i held.mkv -vf tosdr,showinfo -v error -c:v ffv1 out.mkv")
    assert not hdr_data_in("out.mkv")
    assert tags_of("out.mkv") == ["yuv420p", "bt709", "bt709", "bt709", "tv"]


def test_yuv_that_is_sdr_stays_exact_and_planes_must_fit():
    got = run(f"-i in.y4m -vf {write_filter('src.to_sdr()', 'Image<Yuv>')} -f rawvideo -").stdout
    assert got == ffmpeg("-i in.y4m -f rawvideo -")
    chain = write_filter("src.with_u(src.y).to_linear()", "Image<Yuv>")
    assert "no longer fits" in run(f"-i in.y4m -vf {chain} -f null -", status=2).stderr


@pytest.mark.parametrize("kind", ["Plane", "Image<Yuv>"])
def test_retagging_changes_no_sample(kind):
    chain = write_filter("src.with_transfer(HLG).with_primaries(BT2020)", kind)
    run(f"-i in.y4m -vf {chain} -c:v ffv1 out.mkv")
    assert tags_of("out.mkv")[1:3] == ["arib-std-b67", "bt2020"]
    assert ffmpeg("-i out.mkv -f rawvideo -") == ffmpeg("-i in.y4m -f rawvideo -")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("pixels", "tags", "body"),
    [
        ("yuv420p10le", "-chroma_sample_location topleft", "src.to_sdr()"),
        ("yuv422p10le", "-color_range pc", "src.to_transfer(HLG)"),
        ("yuva444p10le", "", "src.to_primaries(BT709)"),
    ],
)
def test_yuv_converts_as_rgb_does(pixels, tags, body):
    tags += " -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084"
    muted = f"testsrc2=64x32,lutyuv=u=val/4+96:v=val/4+96,scale=33:17,format={pixels}"
    ffmpeg(f"-f lavfi -i {muted} -frames:v 1 {tags} -c:v ffv1 hdr.mkv")
    results = []
    for kind in ("Image<Yuv>", "Image<Rgb>"):
        run(f"-y --device interpreter -i hdr.mkv -vf {write_filter(body, kind)} -c:v ffv1 out.mkv")
        codes = np.frombuffer(ffmpeg("-i out.mkv -f rawvideo -"), "<u2").astype(int)
        results.append((tags_of("out.mkv"), codes))
    assert results[0][0] == results[1][0]
    assert np.abs(results[0][1] - results[1][1]).max() <= 1


@pytest.mark.thorough
def test_sdr_passes_through():
    make_hdr("wide.mkv", "bt2020-10")
    for source in ("in.y4m", "wide.mkv"):
        run(f"-y -i {source} -vf tosdr -c:v ffv1 out.mkv")
        assert tags_of("out.mkv")[:4] == tags_of(source)[:4]
        assert ffmpeg("-i out.mkv -f rawvideo -") == ffmpeg(f"-i {source} -f rawvideo -")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("src.with_transfer(9).to_linear()", "there is no conversion for H.273's transfer 9"),
        ("src.to_primaries(10)", "there is no conversion from H.273's primaries 1 to 10"),
        ("src.with_transfer(256)", "it must be 0 to 255"),
        ("src.to_transfer(src.index)", "code point must be known when compiling"),
        ("src.to_sdr(1.0, 2.0, 3.0)", "'to_sdr' takes 2 arguments, but is given 3"),
        ("src.to_sdr(src)", "expected f32"),
        ("src.r.to_linear()", "as 'pub fn f(src: Image<Rgb>) -> Image<Rgb>'"),
        ("if src.index > 1 { src.to_linear() } else { src }", "all frames of a video share"),
    ],
)
def test_faults_are_named(body, message):
    assert message in run(f"-i in.y4m -vf {write_filter(body)} -f null -", status=2).stderr
