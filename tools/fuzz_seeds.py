"""The fuzzers' first inputs and dictionaries, made from this tree's examples, docs and tests."""

import ast
import random
import re
import shlex
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
C_STRING = r'"(?:[^"\\\n]|\\.)*"'

CUBE = 'TITLE "t"\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 1 1\n' + "0 0.5 1e-1\n" * 8
FILTER = "pub fn f(s: Plane, gain: f32 = 0.5) -> Plane { s.map(|v| v * gain) }"
KERNEL = "pub fn k(a: Vec<u8>, mut b: Vec<u8>, n: u8) { b[global_id().x] = a[0] + n; }"
RELAY = """input_stream: "a" output_stream: "b"
node { calculator: "PassThroughCalculator" input_stream: "a" output_stream: "b" }"""

BMF_NODE = """
"id": 0, "alias": "n0", "module_info": {"name": "pass_through"}, "option": {},
"input_streams": [{"identifier": "a"}], "output_streams": [{"identifier": "b"}]"""
BMF_RELAY = f"""{{"mode": "Normal", "input_streams": [{{"identifier": "a"}}],
"nodes": [{{{BMF_NODE}}}]}}"""


def read(*patterns: str) -> Iterator[str]:
    for pattern in patterns:
        if not (paths := sorted(ROOT.glob(pattern))):
            raise FileNotFoundError(f"no file matches {pattern}")
        yield from (path.read_text() for path in paths)


def c_strings(source: str) -> Iterator[str]:
    """Neighbouring literals are joined, as the compiler joins them."""
    for run in re.findall(rf"'(?:[^'\\\n]|\\.)'|((?:{C_STRING}\s*)+)", source):
        joined = "".join(piece[1:-1] for piece in re.findall(C_STRING, run))
        yield joined.encode().decode("unicode_escape", "replace")


@cache
def snippets() -> list[str]:
    """Each block of code in the manual, and each string in the tests."""
    found = []
    for page in read("README.md", "docs/**/*.md"):
        found += re.findall(r"```\w*\n(.*?)```", page, re.S) + re.findall(r"`([^`\n]+)`", page)
    for source in read("tests/**/*.c"):
        found += c_strings(source)
    for source in read("tests/**/*.py"):
        constants = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
        found += (node.value for node in constants if isinstance(node.value, str))
    return sorted(set(found))


def expanded(*patterns: str) -> Iterator[str]:
    """The strings of tests that put theirs together with macros."""
    for path in sorted(path for pattern in patterns for path in ROOT.glob(pattern)):
        words = ["clang", "-E", "-P", "-Iinclude", "-Isrc", "-Itests", str(path)]
        yield from c_strings(subprocess.check_output(words, cwd=ROOT, text=True))


def matching(pattern: str) -> list[str]:
    return [text for text in snippets() if re.search(pattern, text)]


def chains() -> list[str]:
    names = "|".join(path.stem for path in ROOT.glob("docs/gallery/*.jpg"))
    return matching(rf"^(\[[\w:]+\])*({names}|format|sendcmd|split)[=,]")


def zeta() -> Iterator[str | bytes]:
    yield from read("std/*.zeta", "examples/*.zeta")
    yield from matching(r"\bpub fn \w+\(")
    yield f"use other;\n{KERNEL}\n=== other.zeta\npub const N: i32 = 3;"
    for cases in read("tests/zeta/front/diagnostics.txt"):
        yield from re.findall(r"^===\n(.*?)^---$", cases, re.S | re.M)
    for cases in read("tests/zeta/front/assertions/*.txt"):
        items = cases.split("\nassert ")[0].splitlines()
        for check in re.findall(r"^assert (.*)", cases, re.M):
            used = [item for item in items if set(re.findall(r"^\w+ (\w+)", item)) & words(check)]
            entry = f"pub fn k(mut out: Vec<u32>) {{ out[0] = ({{ {check} }}) as u32; }}"
            yield "\n".join([*used, "fn hide(x) { x }", entry])


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def compiler() -> Iterator[str | bytes]:
    generator = random.Random(1)
    return (generator.randbytes(size) for size in (16, 128, 1024) for _ in range(8))


def graph() -> Iterator[str | bytes]:
    tests = ["graph/pbtxt", "graph/bmf_read", "nodes/calculators", "nodes/resampler"]
    tests += ["job/test_tasks", "job/test_updates", "job/test_islands", "app/test_checking"]
    found = {*snippets(), *expanded(*(f"tests/{name}.c" for name in tests))}
    found |= {*read("examples/**/*.pbtxt", "tests/**/*.json")}
    for text in sorted(found):
        text = text if '"' in text else text.replace("'", '"')
        text = re.sub(r"[\w/]+\.(mp4|mkv|mov)", "in.y4m", text)
        if '"action"' in text:
            yield f"{BMF_RELAY}\n=== update\n{text}"
        elif re.search(r'\bnode\s*[:{]|"nodes":', text):
            yield text
            yield re.sub(r'("module_info": *{"name": *")(?!c_)\w+', r"\1pass_through", text)
    yield RELAY.replace("PassThroughCalculator", "Sub") + f'\n=== Sub.pbtxt\ntype: "Sub" {RELAY}'
    for mode in ("Normal", "Server", "Generator", "Subgraph", "Pushdata"):
        yield BMF_RELAY.replace("Normal", mode)
    for action in ("add", "remove", "reset"):
        node = BMF_NODE.replace('"b"', '"c"').replace("0", "1") if action == "add" else BMF_NODE
        yield f'{BMF_RELAY}\n=== update\n{{"nodes": [{{"action": "{action}", {node}}}]}}'


def command() -> Iterator[str | bytes]:
    files = (
        f"\n=== f.zeta\n{FILTER}\n=== k.zeta\n{KERNEL}\n=== g.pbtxt\n{RELAY}\n=== s\nhflip,\nnull"
    )
    lines = [
        "-i in.y4m -filter_script:v s -vf zeta=f.zeta:gain=2 -map 0:v:0? -ss 0.1 -t 1 out.y4m",
        "-f rawvideo -s 4x2 -pix_fmt yuv420p -r 30000/1001 -i in.yuv -c:v rawvideo out.yuv",
        "dispatch k.zeta --groups 2,1 a=in.yuv b=out:4 n=3",
        "compile f.zeta --target llvm --isa avx2 -s 8x8 gain=2 -o out.ll",
        "graph g.pbtxt --feed a=- --print b --side n=1 --memory 1M",
        "nodes f.zeta --json",
        "preview -i in.y4m -vf zeta=f.zeta --time=1.5 --probe 3,4,5 --checked -o a.png b.mp4",
        "batch -i in.y4m [a-i]*/**/?.yuv -vf zeta={stem}.zeta o/{dir}/{number:3}-%2d.{ext}",
        "batch -n --timeout 9 --list s -i {parent}/{name} -vf zeta=f.zeta o/ -f null -",
    ]
    yield from ("\n".join(line.split()) + files for line in lines)
    for text in matching(r"(^|\s)-i \S"):
        for line in text.replace("\\\n", " ").splitlines():
            line = re.sub(r"(?<=-i )\S+", "in.y4m", re.sub(r"^\W*weft (run )?", "", line))
            if line.count("'") % 2 == 0 and not re.search(r'["\\]', line) and "-i " in line:
                yield "\n".join(shlex.split(re.sub(r"\.(mp4|mkv|mov|png)\b", ".y4m", line)))
    for chain in chains()[::8] + matching(r"^\[\d:v\]"):
        yield f"-i\nin.y4m\n-i\nin.y4m\n-filter_complex\n{chain}\n-f\nnull\n-"


def filter_() -> Iterator[str | bytes]:
    formats = ["yuv420p", "rgba", "gray", "yuv444p10le", "gbrpf32le", "nv12", "yuva420p"]
    # A median's sorting network takes seconds to compile under the sanitizers.
    quick = [chain for chain in chains() if "median" not in chain]
    yield from [*quick[::2], "median=1"]
    for i, chain in enumerate(quick[::24]):
        yield f"{formats[i % len(formats)]}\n{chain}"
    yield f"rgb24\nlut3d=a.cube:interp=trilinear\n=== a.cube\n{CUBE}"
    yield f"gray\nzeta=f.zeta:gain=2\n=== f.zeta\n{FILTER}"


def formats() -> Iterator[str | bytes]:
    yield CUBE
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252"):
        yield f"# caf\xe9 \u201c\r\n{CUBE}".encode(encoding)
    yield struct.pack(">12H", 4, 2, 2, 0, 0, 255, 255, 2, 10, 20, 200, 250)
    yield from ('{"a": [1, 2.5e3, null]}', "-12", "true")
    for header in matching("^YUV4MPEG2 "):
        yield header.splitlines()[0] + "\nFRAME\n" + "0123456789ab"
    yield "YUV4MPEG2 W4 H2 F25:1 It A1:1 C420mpeg2 XCOLORRANGE=FULL\n" + "FRAME\n0123456789ab" * 3
    source = b"static const int t[] = {3, 1, 4, 1}; int weft_kernel(int i) { return t[i]; }"
    compile_ = ["clang", "-O1", "-fPIC", "-c", "-xc", "-", "-o", "-"]
    yield subprocess.run(compile_, input=source, capture_output=True, check=True).stdout


def chunks() -> Iterator[str | bytes]:
    for path in sorted(ROOT.glob("tests/cli/chunks_format_*/*.chunks/*")):
        yield path.read_bytes()


def containers() -> Iterator[str | bytes]:
    """Tiny files as FFmpeg writes them, by their demuxers' names."""
    sound, picture = "-vn -ar 8000 -b:a 8k -f", "-an -f"
    ways = {name: f"{sound} {name}" for name in ("aiff", "au", "caf", "flac", "mp3", "w64", "wav")}
    ways |= {name: f"{picture} {name}" for name in ("asf", "avi", "flv", "gif", "mpegts", "mxf")}
    ways |= {"aac": f"{sound} adts", "ac3": "-vn -b:a 32k -f ac3", "ogg": f"{sound} oga"}
    ways |= {"mpeg": f"{picture} vob -packetsize 256", "mp4": f"{picture} mp4 -movflags dash"}
    line = "ffmpeg -nostdin -v error -f lavfi -i color=s=16x16:d=0.1 -f lavfi -i sine=r=32000:d=0.5"
    line += "".join(f" {way} {name}" for name, way in ways.items())
    tags = b"APETAGEX\xd0\7\0\0 " + bytes(19) + b"TAG".ljust(128) + b"ID3\4\0\0\0\0\0\1\0"
    marks = {"flac": b"\xff\xf8", "avi": b"00dc", "asf": b"\x82\0\0", "flv": b"\x12"}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(line.split(), cwd=folder, check=True)
        for name in ways:
            data = re.sub(b"\0{4000,}", b"", Path(folder, name).read_bytes())[:2500]
            packet = data.find(marks.get(name, b""))
            yield f"{name} {packet} 188\n".encode() + data
            yield f"{name} {packet} 1500\n".encode() + data[:1000] + tags + data[:1000]


LAYOUT = [
    f"src/nodes/ffmpeg/damage/{name}.c" for name in ("bare_audio", "promise", "truncation", "units")
]
JOBS = [f"src/job/{folder}*.c" for folder in ("", "arguments/", "batch/", "preview/")]
# For each target: its seeds, and the sources whose short strings are its dictionary.
TARGETS: dict[str, tuple[Callable[[], Iterator[str | bytes]], list[str]]] = {
    "zeta": (zeta, ["src/zeta/front/*.c"]),
    "compiler": (compiler, []),
    "graph": (graph, ["src/graph/*/*.c", "src/nodes/calculators/*.c", "src/job/islands/*.c"]),
    "command": (command, [*JOBS, "src/cli/*.c", "src/media/*.c"]),
    "filter": (filter_, ["src/plan/filters/*.c", "src/media/format.c"]),
    "formats": (formats, ["src/plan/filters/cube.c", "src/nodes/raw/*.c"]),
    "containers": (containers, LAYOUT),
    "chunks": (chunks, ["src/job/chunks/manifest.c"]),
}
EDGES = ["-1", "255", "65536", "2147483647", "-2147483648", "9223372036854775807", "1e308", "nan"]


def seeds(target: str) -> set[bytes]:
    made = TARGETS[target][0]()
    return {seed.encode(errors="replace") if isinstance(seed, str) else seed for seed in made}


def dictionary(target: str) -> str:
    strings = {text for source in read(*TARGETS[target][1]) for text in c_strings(source)}
    tokens = [text for text in strings if re.fullmatch(r"[!#$&-\[\]-~]{2,40}", text)]
    return "".join(f'"{token}"\n' for token in sorted(tokens + EDGES) if not token.endswith(".h"))
