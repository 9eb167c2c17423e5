"""What a newcomer reads: the first pages' filters and commands are run, and so are the help's."""

import re
import shutil
import subprocess
from array import array
from pathlib import Path

import pytest

from tools import PROGRAM, ROOT, run, times, weft


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/getting-started.md", "docs/zeta-tutorial.md"])
def test_page(page):
    for source in blocks(page, "zeta"):
        if entry := re.search(r"pub fn (\w+)\((\w+)", source):
            Path(f"{entry[1]}.zeta").write_text(source)
            if entry[2] == "src":
                run(f"-i in.mp4 -vf zeta={entry[1]}.zeta -y filtered.mkv")
                assert len(times("filtered.mkv")) == len(times("in.mp4"))

    shutil.copy("in.mp4", "a.mp4")
    shutil.copy("beach.mp4", "b.mp4")
    Path("in.bin").write_bytes(bytes(range(256)) * 4)
    commands = re.findall(r"^(?:build/)?weft ([^#\n]*)", "".join(blocks(page, "sh")), re.MULTILINE)
    assert commands
    for command in commands:
        output = Path(command.split()[-1]) if command.startswith("run ") else None
        if output:
            output.unlink(missing_ok=True)
        # The same clip, but short enough for an everyday test.
        weft(command.replace("d=3", "d=0.12"))
        assert not output or times(output)


def test_the_kernel_of_the_help_is_in_the_examples():
    shutil.copy(ROOT / "examples/histogram.zeta", ".")
    data = Path("in.mp4").read_bytes()
    Path("in.bin").write_bytes(data)
    weft(weft("help dispatch").stdout.decode().split("\n  weft ")[-1])
    assert list(array("I", Path("counts.bin").read_bytes())) == [*map(data.count, range(256))]


def test_the_program_of_the_page_on_the_c_library():
    (c,) = blocks("docs/c-library.md", "c")
    Path("page.c").write_text(c)
    command = ["cc", "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}/include", "page.c"]
    subprocess.run(command, check=True)


def test_completions():
    def offers(line):
        return weft(f"--complete {line}").stdout.decode().split()

    for command in offers("''"):
        options = offers(f"{command} -")
        assert len(options) == len(set(options))
    assert offers("bench --verb") == ["--verbose"]
    assert offers("compile --target s") == ["spirv", "sv"]
    Path("none.zeta").write_text("pub fn none(mut out: Vec<u8>) {}")
    for isa in offers("compile --isa ''"):
        weft(f"compile none.zeta --target llvm --isa {isa}")
    for level in offers("run -v ''"):
        weft(f"check -v {level} -i in.y4m out.y4m")


@pytest.mark.thorough
def test_the_commands_and_the_c_of_the_page_on_compute():
    (c,) = blocks("docs/compute.md", "c")
    head = "void f(WeftDevice *device, WeftBuffer *buffer, size_t count, WeftError err)"
    Path("page.c").write_text(f"#include <stdio.h>\n#include <weft/weft.h>\n{head} {{{c}}}")
    includes = [f"-I{folder}/include" for folder in (ROOT, PROGRAM.parent)]
    subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Werror", *includes, "page.c"], check=True)

    commands = re.findall(r"^weft (.*)", "".join(blocks("docs/compute.md", "sh")), re.MULTILINE)
    assert len(commands) == 2
    for command in commands:
        if "vulkan" in command and "vulkan" not in weft("devices").stdout.decode():
            pytest.skip("there is no vulkan device")
        # The same zoom, but short and small.
        weft(re.sub(r"-i (\S+)", r"-t 0.08 -i \1:size=64x36", command))
        assert len(times(command.split()[-1])) == 2
