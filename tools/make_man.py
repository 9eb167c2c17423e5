"""Prints the man page, made from the help of the program that is given, so the two always agree."""

import re
import subprocess
import sys
from collections.abc import Iterator


def ask(program: str, *words: str) -> str:
    return subprocess.run([program, *words], check=True, capture_output=True, text=True).stdout


def escape(line: str) -> str:
    return r"\&" + line.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def verbatim(lines: list[str]) -> Iterator[str]:
    yield from (".PP", ".nf", *(escape(line) for line in lines), ".fi")


def table(lines: list[str]) -> Iterator[str]:
    """A row is a term, two spaces or more, and its meaning, which may go on further in."""
    for line in lines:
        if line.startswith("   "):
            yield escape(line.strip())
        else:
            term, meaning = re.split(r"\s{2,}", line.strip(), maxsplit=1)
            yield from (".TP", rf"\fB{escape(term)}\fR", escape(meaning))


def paragraph(text: str) -> Iterator[str]:
    lines = text.splitlines()
    if text.startswith("Usage: "):
        yield from verbatim([line[len("Usage: ") :] for line in lines])
        return
    prose = [line for line in lines if not line.startswith(" ")]
    rows = lines[len(prose) :]
    if prose:
        yield from (".PP", *map(escape, prose))
    has_two_columns = all(re.match(r"   |  \S.*?  +(?!.*  )\S", row) for row in rows)
    if rows:
        yield from table(rows) if has_two_columns else verbatim(rows)


def section(title: str, text: str) -> Iterator[str]:
    yield f'.SH "{title}"'
    for part in text.strip("\n").split("\n\n"):
        yield from paragraph(part)


def page(program: str) -> Iterator[str]:
    overview = ask(program, "--help")
    yield f'.TH WEFT 1 "" "{ask(program, "--version").strip()}" "Frameweft"'
    yield from (".nh", ".ad l", ".SH NAME", r"weft \- run video through fused, vectorised filters")
    usage = re.findall(r"^Usage: .*\n\n", overview, re.MULTILINE)[0]
    description, statuses = overview.replace(usage, "").split("Exit status: ")
    yield from section("SYNOPSIS", usage)
    yield from section("DESCRIPTION", description)
    for command in re.findall(r"^  (\w+)  ", overview, re.MULTILINE):
        yield from section(f"WEFT {command.upper()}", ask(program, "help", command))
    rows = re.findall(r"(\d+) ([^,.]+)", statuses)
    yield from section("EXIT STATUS", "\n".join(f"  {code}  {meaning}" for code, meaning in rows))
    yield from ('.SH "SEE ALSO"', r"\fBffmpeg\fR(1), \fBffmpeg\-filters\fR(1)")


if __name__ == "__main__":
    print("\n".join(page(sys.argv[1])))
