"""Writes the C file that embeds the Zeta files of std/: embed_std.py OUTPUT FILE..."""

import sys
from pathlib import Path

BYTES_PER_LINE = 24


def array(name: str, data: bytes) -> str:
    """As numbers, because MSVC limits the length of a string."""
    data += b"\0"
    lines = (data[at : at + BYTES_PER_LINE] for at in range(0, len(data), BYTES_PER_LINE))
    body = "".join("    " + "".join(f"{byte}," for byte in line) + "\n" for line in lines)
    return f"static const unsigned char {name}[] = {{\n{body}}};\n"


def main() -> None:
    files = sorted(Path(name) for name in sys.argv[2:])
    parts = ['#include "zeta/front/library.h"\n']
    parts += [array(f"text_{file.stem}", file.read_text("utf-8").encode()) for file in files]
    parts.append("const WeftStdFile weft_std_files[] = {")
    parts += [f'    {{"{f.stem}", "std/{f.name}", (const char *)text_{f.stem}}},' for f in files]
    parts.append("    {NULL, NULL, NULL},\n};\n")
    Path(sys.argv[1]).write_text("\n".join(parts), "utf-8")


if __name__ == "__main__":
    main()
