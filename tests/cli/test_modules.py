"""Modules in shared libraries, built outside the tree against an installed Frameweft."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tools import PROGRAM, ROOT, run, weft

WORDS = b"warp\nweft\nwarp\n"
COUNTS = b"2 WARP!!\n1 WEFT!!\n"
TABLE = """\
#include <weft/module.h>
void function_of_a_later_release(void);
WeftStatus add(WeftRegistry *registry, WeftError *err) {{ {body} return WEFT_OK; }}
const WeftModuleTable *{symbol}(void)
{{
    static const WeftModuleTable table = {{{version}, add}};
    return &table;
}}
"""


def call(*words, **variables):
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    done = subprocess.run(
        words, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def prefix(tmp_path):
    stage = tmp_path / "stage"
    call("meson", "install", "--no-rebuild", "-C", PROGRAM.parent, "--destdir", stage)
    shutil.copytree(ROOT / "examples" / "module", "words")
    return next(stage.rglob("include")).parent


def test_hello_world():
    output = subprocess.check_output([PROGRAM.parent / "examples" / "example_hello_graph"])
    assert output == b"".join(b"%d: Hello, world!\n" % i for i in range(10))


def test_example_builds_with_pkg_config(prefix):
    folder = next(prefix.rglob("frameweft.pc")).parent
    stage = Path("stage").resolve()
    call("make", "-C", "words", PKG_CONFIG_PATH=str(folder), PKG_CONFIG_SYSROOT_DIR=str(stage))
    command = "--feed words=- --print counts"
    assert run(f"words/words.pbtxt {command}", data=WORDS).stdout == COUNTS

    # The same modules, away from the graph file.
    shutil.move("words/words.pbtxt", ".")
    said = weft("check words.pbtxt", 2).stderr
    assert "libShout.so" in said
    assert "Tally" in said
    assert run(f"words.pbtxt {command} --module-path words", data=WORDS).stdout == COUNTS
    env = os.environ | {"WEFT_MODULE_PATH": "nowhere:words"}
    assert run(f"words.pbtxt {command}", data=WORDS, env=env).stdout == COUNTS


@pytest.mark.thorough
def test_example_builds_with_cmake(prefix):
    call("cmake", "-S", "words", "-B", "built", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "built")
    assert run("built/words.pbtxt --feed words=- --print counts", data=WORDS).stdout == COUNTS


@pytest.mark.parametrize(
    ("symbol", "version", "body", "message"),
    [
        ("weft_module", 99, "function_of_a_later_release();", "built for version 99"),
        ("weft_module", 0, "", "built for version 0"),
        ("weft_module", 1, "function_of_a_later_release();", "function_of_a_later_release"),
        ("weft_module", 1, 'return weft_error(err, WEFT_FAILED, "no licence");', "no licence"),
        ("weft_module", 1, "", "Mine"),
        ("other", 1, "", "not a Frameweft module"),
    ],
)
def test_wrong_module(symbol, version, body, message):
    Path("mine.c").write_text(TABLE.format(symbol=symbol, version=version, body=body))
    call("cc", "-shared", "-fPIC", f"-I{ROOT}/include", "mine.c", "-o", "mine.so")
    Path("graph.pbtxt").write_text('\nnode { calculator: "Mine" module: "mine.so" }')
    said = weft("check graph.pbtxt", 2).stderr
    assert said.startswith("graph.pbtxt:2:")
    assert message in said


def test_a_file_that_is_no_library():
    Path("graph.pbtxt").write_text('node { calculator: "Mine" module: "./in.mp4" }')
    assert "cannot load the module" in weft("check graph.pbtxt", 2).stderr
