"""Installing: pip's three ways outside the checkout, and what `meson install` gives."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from frameweft._loading import advice
from tools import PROGRAM, ROOT, packets, times, video

MAIN_JOB = """
import frameweft as fw, sys
assert fw.__file__.startswith(sys.prefix)
clip = fw.open("in.mp4").video
clip.filter("scale=48:-2").zeta("sharpen.zeta", amount=0.8).save("python.mp4", crf=20)
"""
# As in the build under test, so that ccache has every object already.
STRICT = "--config-settings=setup-args=-Dwerror=true"
needs_the_release_build = pytest.mark.skipif(
    "sanitize" in PROGRAM.parent.name, reason="pip makes a build of its own"
)


def call(*words, status=0, **variables):
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    ours = "PYTHONPATH", "LD_PRELOAD"
    env = {name: value for name, value in os.environ.items() if name not in ours} | variables
    done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def environment(name):
    """A clean one. To spare a download it borrows NumPy, the package's one dependency."""
    call(sys.executable, "-m", "venv", "--without-pip", name)
    site = next(Path(name).glob("lib/*/site-packages"))
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (site / part.name).symlink_to(part)
    return Path(name, "bin").resolve()


def pip(programs, *words, **options):
    return call(sys.executable, "-m", "pip", "--python", programs / "python", *words, **options)


def run_main_job(programs):
    call(programs / "python", "-c", MAIN_JOB)
    chain = "scale=48:-2,zeta=sharpen.zeta:amount=0.8"
    call(programs / "weft", "run", "-y", "-i", "in.mp4", "-vf", chain, "-crf", "20", "weft.mp4")
    for output in "python.mp4", "weft.mp4":
        assert video(output)["width"] == 48
        assert times(output) == times("in.mp4")
        assert packets(output, "a") == packets("in.mp4", "a")
    assert packets("python.mp4", "v") == packets("weft.mp4", "v")


@pytest.mark.thorough
@needs_the_release_build
def test_a_wheel_and_a_git_url_give_the_package_and_the_command():
    # A repository of the tree as it is now, which need be neither committed nor a checkout.
    ignored = shutil.ignore_patterns(".*", "build", "build-*", "__pycache__")
    source = shutil.copytree(ROOT, Path("source").resolve(), ignore=ignored)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]:
        call(*git, *words)

    from_git = environment("from_git")
    pip(from_git, "install", STRICT, f"git+{source.as_uri()}")
    from_wheel = environment("from_wheel")
    pip(from_wheel, "wheel", STRICT, "--no-deps", source)
    shutil.rmtree(source)
    (wheel,) = Path().glob("frameweft-*-abi3-*.whl")
    pip(from_wheel, "install", wheel)
    held = zipfile.Path(wheel)
    for name in "py.typed", "_native.pyi", "ray/__main__.py":
        assert (held / "frameweft" / name).is_file()
    (about,) = [folder for folder in held.iterdir() if folder.name.endswith(".dist-info")]
    assert "Provides-Extra: ray\nRequires-Dist: ray[data]" in (about / "METADATA").read_text(
        "utf-8"
    )
    run_main_job(from_git)
    run_main_job(from_wheel)

    # As on a machine that lacks a library.
    (package,) = from_wheel.parent.glob("lib/*/site-packages/frameweft")
    for name in "_native.abi3.so", "libraries.txt":
        data = (package / name).read_bytes()
        (package / name).write_bytes(data.replace(b"libjansson.so.4", b"libjansson.so.0"))
    for words in (
        [from_wheel / "weft", "devices"],
        [from_wheel / "python", "-c", "import frameweft"],
    ):
        assert "sudo apt-get install libjansson0" in call(*words, status=1)


def test_a_missing_library_gets_its_package():
    said = "libavformat.so.59: cannot open shared object file: No such file or directory"
    assert "apt-get install libavformat59 ffmpeg\n" in advice(said)
    assert "apt-get install libx264-164\n" in advice(said.replace("avformat.so.59", "x264.so.164"))
    assert advice("undefined symbol: weft_version") is None


@pytest.mark.thorough
def test_a_build_names_all_the_packages_that_it_lacks():
    said = call("meson", "setup", "new", ROOT, "-Dffmpeg=enabled", status=1, PKG_CONFIG_LIBDIR=".")
    assert "sudo apt-get install pkgconf libjansson-dev libavcodec-dev libavfilter-dev" in said


def test_the_man_page_and_the_completions_of_an_install():
    call("meson", "install", "--no-rebuild", "-C", PROGRAM.parent, "--destdir", Path("x").resolve())
    share = next(Path("x").resolve().rglob("share"))
    page = share / "man/man1/weft.1"
    assert call("groff", "-man", "-ww", "-z", page) == ""
    text = call("groff", "-man", "-Tascii", "-P-cbou", page)
    for part in ["--salvage\n", "\nSYNOPSIS\n", "NAME=FILE:COUNT\n", " 130    interrupted\n"]:
        assert part in text

    path = f"{share.parent / 'bin'}{os.pathsep}{os.environ['PATH']}"
    shells = {
        "bash": f"source {share}/bash-completion/completions/weft; COMP_WORDS=(LINE);"
        " COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _weft weft; echo ${COMPREPLY[@]}",
        "zsh": f"fpath=({share}/zsh/site-functions); autoload _weft; words=(LINE); CURRENT=$#words;"
        " compadd() { print -r -- ${(P)2} }; _weft",
        "fish": f"source {share}/fish/vendor_completions.d/weft.fish; complete -C 'LINE'",
    }
    for shell, script in shells.items():
        for line, offered in [
            ("weft dis", "dispatch"),
            ("weft explain --no-f", "--no-fuse"),
            ("weft run --device inter", "interpreter"),
            ("weft run -vf hflip,unsh", "hflip,unsharp"),
        ]:
            said = call(shell, "-c", script.replace("LINE", line), PATH=path, HOME=os.getcwd())
            assert offered in said.split()
