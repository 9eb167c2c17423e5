"""A newcomer's pages: each filter in them is run, and so is each command."""

import re
import shutil
from pathlib import Path

import pytest

from tools import ROOT, run, times, weft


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
