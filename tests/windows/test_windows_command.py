"""What is different about the command on Windows. None of it needs FFmpeg."""

import contextlib
import fcntl
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from tools import ROOT, TIME_LIMIT_S, wait_until
from wine import FRAME, PROGRAM, RAW, WINE, mirrored, needs_build, on_drive, weft

pytestmark = needs_build
INVERT = "pub fn invert(src: Plane) -> Plane { image(src.size, |p| 1.0 - src[p]) }"
INVERTED = bytes(255 - code for code in 2 * FRAME)


def convert(source, filters, target, *words, **options):
    return weft("run", *words, *RAW, "-i", source, "-vf", filters, *RAW[:2], target, **options)


def test_long_paths_in_other_scripts():
    folder = Path(*["кино 映画 🎞 " + "x" * 40] * 7)
    folder.mkdir(parents=True)
    shutil.move("in.gray", folder / "вход.gray")
    (folder / "色.zeta").write_text(INVERT)
    place = on_drive(folder)
    assert len(place) > 260
    convert(f"{place}\\вход.gray", f"zeta={place}\\色.zeta", f"{folder}/έξοδος.gray")
    assert (folder / "έξοδος.gray").read_bytes() == INVERTED
    assert "нет.gray: cannot open" in convert("нет.gray", "null", "out.gray", status=2).stderr


def test_drive_letters_need_no_escape_in_filter_options():
    Path("invert.zeta").write_text(INVERT)
    path = on_drive("invert.zeta")
    forward = path.replace("\\", "/")
    escaped = forward.replace(":", "\\:")  # As FFmpeg wants it.
    chain = f"zeta={path},hflip,zeta={forward},zeta='{escaped}'"
    assert convert("in.gray", chain, "-").stdout == mirrored(INVERTED)


def test_pipes_carry_every_byte():
    assert convert("-", "hflip", "-", data=300 * FRAME).stdout == 300 * mirrored(FRAME)


def test_a_file_is_replaced_only_by_a_whole_one():
    Path("out.gray").write_bytes(b"older")
    convert("-", "hflip", "out.gray", "-y", data=FRAME + b"cut short", status=1)
    assert Path("out.gray").read_bytes() == b"older"
    convert("in.gray", "hflip", "out.gray", "-y")
    assert Path("out.gray").read_bytes() == 2 * mirrored(FRAME)
    assert not list(Path().glob(".*"))


def test_ctrl_c_keeps_the_older_file():
    Path("out.gray").write_bytes(b"older")
    words = [WINE, PROGRAM, "run", "-y", *RAW, "-i", "-", *RAW[:2], "out.gray"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(20 * FRAME)
        process.stdin.flush()
        wait_until(lambda: any(Path().glob(".*weft-part")), process)
        process.send_signal(signal.SIGINT)  # Wine makes a CTRL_C_EVENT of it.
        assert process.wait(TIME_LIMIT_S) == 130
        assert b"interrupted" in process.stderr.read()
    assert Path("out.gray").read_bytes() == b"older"
    assert not list(Path().glob(".*"))


def test_a_console_gets_a_progress_bar_and_a_pipe_none():
    screen, console = pty.openpty()
    fcntl.ioctl(console, termios.TIOCSWINSZ, struct.pack("4H", 25, 100, 0, 0))
    words = [WINE, PROGRAM, "run", *RAW, "-i", "in.gray", *RAW[:2], "out.gray"]
    shown = b""
    with subprocess.Popen(words, stdin=console, stdout=console, stderr=console) as process:
        os.close(console)
        with contextlib.suppress(OSError):
            while b"took" not in shown and (more := os.read(screen, 4096)):
                shown += more
    os.close(screen)
    assert process.returncode == 0
    assert re.search(rb"100%.*\[=+\].*frames.*took", shown), shown
    assert "%" not in convert("in.gray", "null", "NUL").stderr


@pytest.mark.skipif("WEFT_LLVM" not in os.environ, reason="WEFT_LLVM names no LLVM-C.dll")
def test_the_cpu_device_agrees_with_the_interpreter():
    chain = "scale=75:43:flags=bicubic,gblur=1.5,transpose"
    expected = convert("in.gray", chain, "-", "--device", "interpreter").stdout
    assert len(expected) == 2 * 75 * 43
    for words in ("compiled for", "found in the cache"):
        done = convert("in.gray", chain, "-", "--device", "cpu", "-v", "debug")
        assert done.stdout == expected
        assert words in done.stderr
        assert "ORC" not in done.stderr


def test_a_module_is_a_dll():
    """It is built as its author would, against the headers and the import library."""
    home = PROGRAM.parents[1] if PROGRAM.parent.name == "bin" else None
    headers, libraries = (home or ROOT) / "include", home / "lib" if home else PROGRAM.parent
    is_x86 = b"pei-i386" in subprocess.check_output(["objdump", "-f", PROGRAM])
    compiler = f"{'i686' if is_x86 else 'x86_64'}-w64-mingw32-gcc"
    Path("модули").mkdir()
    source = ROOT / "examples" / "module" / "shout.c"
    flags = ["-shared", f"-I{headers}", f"-L{libraries}", "-lweft", "-o", "модули/Shout.dll"]
    subprocess.run([compiler, source, *flags], check=True)
    Path("words.pbtxt").write_text(
        'input_stream: "in" output_stream: "out"\n'
        'node { calculator: "Shout" input_stream: "in" output_stream: "out" }'
    )
    words = ["run", "words.pbtxt", "--feed", "in=-", "--print", "out"]
    folders = f"C:\\nowhere;{on_drive('модули')}"
    assert (
        weft(*words, data=b"warp\r\nweft\n", WEFT_MODULE_PATH=folders).stdout == b"WARP!\nWEFT!\n"
    )

    Path("модули/Shout.dll").write_text("not a library")
    assert "cannot load the module" in weft(*words, status=2, WEFT_MODULE_PATH=folders).stderr


def test_a_batch_expands_its_own_globs_and_knows_one_name_in_two_cases():
    Path("клипы/day").mkdir(parents=True)
    for name in ["клипы/A.GRAY", "клипы/day/b.gray"]:
        shutil.copy("in.gray", name)
    Path("клипы/bad.gray").write_bytes(FRAME[:-1])
    line = ["batch", "--jobs", "2", *RAW, "-i", "клипы\\**\\*.gray", "-vf", "hflip", *RAW[:2]]
    assert "3 files: 2 made, 1 failed" in weft(*line, "out\\", status=1).stderr
    assert Path("out/day/b.gray").read_bytes() == mirrored(2 * FRAME)
    assert "3 files: 2 skipped, 1 failed" in weft(*line, "out\\", status=1).stderr
    assert "but is an input" in weft(*line, "-y", "КЛИПЫ/{dir}/{stem}.gray", status=2).stderr
