"""The files of editors/, against the compiler's tables and its real diagnostics."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tools import PROGRAM, ROOT, weft

CODE, VIM = ROOT / "editors/vscode", ROOT / "editors/vim"
GRAMMAR = json.loads((CODE / "zeta.tmLanguage.json").read_text())
EXTENSION = json.loads((CODE / "package.json").read_text())["contributes"]
# The $gcc of VS Code's C/C++ extension.
GCC = r"^(.*?):(\d+):(\d*):?\s+(?:fatal\s+)?(warning|error):\s+(.*)$"


def expand(rules):
    for rule in rules:
        rule = GRAMMAR["repository"][rule["include"][1:]] if "include" in rule else rule
        yield from [rule] if "match" in rule or "begin" in rule else expand(rule["patterns"])


def tokens(text):
    """(text, innermost scope), by TextMate's rule: the earliest match, and of those the first."""
    stack = [{"patterns": GRAMMAR["patterns"]}]
    for line in text.splitlines():
        at = 0
        while at < len(line):
            inside = stack[-1]
            choices = [(inside["end"], None)] if "end" in inside else []
            choices += [(r.get("match") or r["begin"], r) for r in expand(inside["patterns"])]
            matches = [
                (m, r) for pattern, r in choices if (m := re.compile(pattern).search(line, at))
            ]
            found, rule = min(matches, key=lambda pair: pair[0].start(), default=(None, None))
            if skipped := line[at : found.start() if found else None].strip():
                yield skipped, inside.get("name")
            if not found:
                break
            if rule is None:
                yield found[0], stack.pop()["name"]
            elif captures := rule.get("captures") or rule.get("beginCaptures"):
                yield from ((found[int(group)], scope["name"]) for group, scope in captures.items())
            else:
                yield found[0], rule["name"]
            stack += [rule] if rule and "begin" in rule else []
            at = found.end()
    assert len(stack) == 1


def listed(*scopes):
    """The words that the grammar spells out for scopes that start so."""
    rules = [
        rule for rule in expand(GRAMMAR["patterns"]) if rule.get("name", "").startswith(scopes)
    ]
    lists = [re.match(r"\\b\(\?:([\w|]+)\)\\b", rule["match"]) for rule in rules]
    return {word for words in lists if words for word in words[1].split("|")}


def vim_listed(*groups):
    lines = re.findall(r"syntax keyword zeta(\w+) (.*)", (VIM / "syntax/zeta.vim").read_text())
    words = {word for group, line in lines if group in groups for word in line.split()}
    return {word for word in words if word not in ("contained", "skipwhite") and "=" not in word}


def table(file, name, pattern=r'"(\w+)"'):
    source = (ROOT / "src/zeta" / file).read_text()
    return set(re.findall(pattern, re.search(rf"{name}\[\w*\] = {{(.*?)}};", source, re.DOTALL)[1]))


def test_the_words_are_the_compilers():
    keywords = table("front/lexer.c", "keywords") | {"self"}
    assert listed("keyword", "storage", "constant", "variable") == keywords
    assert vim_listed("Control", "Keyword", "Boolean", "Self") == keywords - {"_"}
    builtins = table("front/builtins.c", "Builtin builtins", r'{"(\w+)"')
    assert listed("support.function") == vim_listed("Builtin") == builtins

    scalars = set(re.findall(r'"(\w+)", \.size = [1248]', (ROOT / "src/zeta/ir/ops.c").read_text()))
    assert listed("support.type") == scalars | {"usize", "isize"}
    compared = (ROOT / "src/zeta/front/types.c").read_text()
    assert listed("support.class") == {"Self", *re.findall(r'same\([^,]+, "([A-Z]\w+)"', compared)}
    assert vim_listed("Type") == listed("support.type", "support.class")


SAMPLE = """\
/// Help.
#[workgroup(8)] /* a /* nested */ fn */
pub fn shade(src: Image<Rgb>, noise: f32 = 1e-3) { // let
    'rows: for i in 0..0xFFu8 { pair.0.1 + 1.max(2.) + MAX + image(src.map(format)) }
}
"""


def test_the_grammar_tells_tokens_apart():
    scopes = {text: scope.removesuffix(".zeta") for text, scope in tokens(SAMPLE)}
    assert scopes["/// Help."] == "comment.line.documentation"
    assert scopes["workgroup"] == "entity.other.attribute-name"
    assert scopes["// let"] == "comment.line.double-slash"
    assert scopes["shade"] == "entity.name.function"
    assert scopes["noise"] == scopes["format"] == "variable.other"
    assert scopes["image"] == "support.function"
    assert scopes["map"] == scopes["max"] == "entity.name.function.member"
    assert scopes["'rows"] == "entity.name.label"
    assert scopes[".."] == "keyword.operator"
    numbers = [text for text, scope in tokens(SAMPLE) if scope == "constant.numeric.zeta"]
    assert numbers == ["8", "1e-3", "0", "0xFFu8", "1", "2."]
    assert ("fn", "comment.block.zeta") in tokens(SAMPLE)


@pytest.mark.thorough
def test_the_grammar_covers_our_files():
    files = [*(ROOT / "examples").rglob("*.zeta"), *(ROOT / "std").glob("[a-c]*.zeta")]
    assert len(files) > 20
    for file in files:
        text = file.read_text()
        found = list(tokens(text))
        assert [word for word, scope in found if not scope] == [], file
        code = re.sub(r"//.*", "", text)
        assert found.count(("let", "storage.type.zeta")) == len(re.findall(r"\blet\b", code)), file


FILTER = "pub fn f(src: Plane) -> Plane {\n    BODY\n}\n"
LINE = "-i in.y4m --device interpreter -vf 'zeta=my kernels/k.zeta'"
FAULTS = [
    ("src.map(|v| w)", "check 'my kernels/k.zeta'", 2, 17, "'w'"),
    ("src.map(|v| w)", f"run {LINE} -f null -", 2, 17, "'w'"),
    ("image(src.size * 999, |p| 0.5)", f"run {LINE} -f null -", 2, 11, "width is 95904"),
    ("src.map(|v| v / src.time)", f"run {LINE} --checked -f null -", 1, 17, "division by zero"),
    ("src.map(|v| v +)", f"preview {LINE}", 2, 20, "expected"),
    ("src.map(|v| v / src.time)", f"preview {LINE} --checked", 1, 17, "at pixel 0,0"),
]


def write_kernel(body):
    Path("my kernels").mkdir(exist_ok=True)
    Path("my kernels/k.zeta").write_text(FILTER.replace("BODY", body))


@pytest.mark.thorough
def test_problem_matchers_read_real_diagnostics():
    (pattern,) = EXTENSION["problemPatterns"]
    assert [pattern[key] for key in ("file", "line", "column", "severity", "message")] == [
        1,
        2,
        3,
        4,
        5,
    ]
    for body, command, status, column, message in FAULTS:
        write_kernel(body)
        text = weft(command, status).stderr
        for regexp in pattern["regexp"], GCC:
            (problem,) = [
                m.groups() for line in text.splitlines() if (m := re.search(regexp, line))
            ]
            assert problem[:4] == ("my kernels/k.zeta", "2", str(column), "error")
            assert message in problem[4]
    for part in [*EXTENSION["grammars"], *EXTENSION["languages"]]:
        json.loads((CODE / (part.get("path") or part["configuration"])).read_text())


VIM_GROUPS = {
    "Help": "Help",
    "workgroup": "Attribute",
    "fn .": "BlockComment",
    "shade": "Function",
    "Rgb": "Type",
    "noise": "",
    "1e-3": "Number",
    "let": "Comment",
    "for": "Control",
    "image": "Builtin",
    "MAX": "Constant",
}


@pytest.mark.thorough
def test_vim_highlights_and_reads_diagnostics(monkeypatch):
    if not shutil.which("vim"):
        pytest.skip("Vim is not installed")
    write_kernel("src.map(|v| w)")
    Path("sample.zeta").write_text(SAMPLE)
    Path("test.vim").write_text(f"""
        set runtimepath^={VIM}
        filetype plugin on
        syntax on
        edit sample.zeta
        let groups = {{}}
        for word in {list(VIM_GROUPS)}
            call search(word, 'w')
            let groups[word] = synIDattr(synID(line('.'), col('.'), 1), 'name')
        endfor
        edit my\\ kernels/k.zeta
        silent make
        let problems = filter(getqflist(), 'v:val.valid')
        call map(problems, '[bufname(v:val.bufnr), v:val.lnum, v:val.col, v:val.type]')
        call writefile([json_encode([groups, problems])], 'found.json')
        qall!
    """)
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")
    command = ["vim", "-N", "-u", "NONE", "-i", "NONE", "-n", "-es", "-S", "test.vim"]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True)
    groups, problems = json.loads(Path("found.json").read_text())
    assert problems == [["my kernels/k.zeta", 2, 17, "e"]]
    assert {word: group.removeprefix("zeta") for word, group in groups.items()} == VIM_GROUPS
