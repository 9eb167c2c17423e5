"""Every link of the manual leads somewhere, and every page can be reached from the README."""

import re
from pathlib import Path

from tools import ROOT


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield (page.parent / (name or page.name)).resolve(), anchor


def test_links():
    reached, broken = [(ROOT / "README.md").resolve()], []
    for page in reached:
        for target, anchor in links(page):
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {target.name}#{anchor}")
            elif target.suffix == ".md" and target not in reached:
                reached.append(target)
    assert broken == []
    assert set(map(Path.resolve, ROOT.glob("docs/**/*.md"))) - set(reached) == set()
