"""Random spellings of a graph mean the same to us as to protobuf's C++ parser in MediaPipe."""

import math
import re
import string

from engines import GraphError, MediaPipe, Weft, transcript

ESCAPES = dict(zip("\a\b\f\n\r\t\v?\\'\"", "abfnrtv?\\'\"", strict=True))
MARKS = "{}<>[]:;,'\"#- \n"
OPTIONS = "mediapipe.ConstantSidePacketCalculatorOptions"


class Speller:
    def __init__(self, rng):
        self.rng = rng

    def blank(self):
        return self.rng.choice(["", "", "", " ", "\n", "\t", "\r\n", "\v\f", " # {'\"é\n"])

    def character(self, char):
        data, code = char.encode(), ord(char)
        forms = ["".join(f"\\{b:03o}" for b in data), "".join(f"\\x{b:02x}" for b in data)]
        forms += [f"\\U{code:08x}"] + [f"\\u{code:04X}"] * (code < 0x10000)
        return self.rng.choice(forms + [f"\\{ESCAPES[char]}" if char in ESCAPES else char] * 12)

    def string(self, text):
        cut = self.rng.randint(0, len(text))
        pieces = self.rng.choice([[text], [text[:cut], text[cut:]]])
        quotes = [self.rng.choice("'\"") for _ in pieces]
        return self.blank().join(
            quote + "".join(map(self.character, piece)) + quote
            for quote, piece in zip(quotes, pieces, strict=True)
        )

    def number(self, value):
        size = abs(value)
        if isinstance(value, int):
            forms = [f"{size}", f"0{size:o}", f"0x{size:x}", f"0X{size:X}"]
        elif not math.isfinite(size):
            forms = ["nan", "NaN"] if math.isnan(size) else ["inf", "Infinity", "INF", "1e999"]
        else:
            forms = [repr(size), f"{size:e}", f"{size:.3E}f", f"{size:.0f}."]
            # Without a schema, -0 is an integer, which has no sign.
            forms.append(str(math.ceil(size)))
            forms += [f"{size:.0f}F", f"{size:.4f}".removeprefix("0")]
        return f"-{self.blank()}" * (value < 0) + self.rng.choice(forms)

    def value(self, value):
        if isinstance(value, dict):
            opening, closing = self.rng.choice(["{}", "<>"])
            return opening + self.fields(value) + closing
        if isinstance(value, bool):
            return self.rng.choice(
                (["false", "False", "f", "0"], ["true", "True", "t", "1"])[value]
            )
        return self.string(value) if isinstance(value, str) else self.number(value)

    def field(self, name, values, *, listed):
        colon = self.rng.choice([":", ""]) if isinstance(values[0], dict) else ":"
        items = ",".join(self.blank() + self.value(value) + self.blank() for value in values)
        if name.startswith("["):
            name = "".join(self.blank() + c + self.blank() if c in "[./]" else c for c in name)
        # The format allows a separator after an Any, but this release of protobuf does not.
        ending = self.rng.choice(" \n" if "/" in name else " \n,;")
        return f"{name}{self.blank()}{colon}{f'[{items}]' if listed else items}{ending}"

    def fields(self, message):
        """A list is a repeated field. Fields mix freely, but each keeps its values in order."""
        left = {name: v[:] if isinstance(v, list) else [v] for name, v in message.items()}
        text = self.blank()
        while left := {name: values for name, values in left.items() if values}:
            name = self.rng.choice(list(left))
            listed = isinstance(message[name], list) and self.rng.random() < 0.4
            count = self.rng.randint(1, len(left[name])) if listed else 1
            text += self.field(name, left[name][:count], listed=listed) + self.blank()
            del left[name][:count]
        return text


def random_graph(rng, *, as_any):
    """The text of a graph whose results show every value in it, and how to run it."""
    alphabet = string.printable + "\a\bé€\u201c\u00a0😀"
    real = rng.choice([rng.uniform(-2, 2), rng.uniform(-1e12, 1e12), float("-inf"), float("nan")])
    packets = [
        {"int_value": rng.randint(-(2**31), 2**31 - 1)},
        {"int64_value": rng.randint(-(2**63), 2**63 - 1)},
        {"float_value": real},
        {"bool_value": rng.random() < 0.5},
        {"string_value": "".join(rng.choices(alphabet, k=rng.randint(0, 12)))},
    ]
    names = [f"p{index}" for index in range(len(packets))]
    constants = {
        "calculator": "ConstantSidePacketCalculator",
        "output_side_packet": [f"PACKET:{index}:{name}" for index, name in enumerate(names)],
    }
    if as_any:
        constants["node_options"] = [{f"[type.googleapis.com/{OPTIONS}]": {"packet": packets}}]
    else:
        constants["options"] = {f"[{OPTIONS}.ext]": {"packet": packets}}
    gate = {
        "calculator": "GateCalculator",
        "input_stream": ["a", "b"],
        "output_stream": ["x", "y"],
        "input_side_packet": ["ALLOW:p3"],
    }
    graph = {"input_stream": ["a", "b"], "node": [constants, gate], "max_queue_size": 20}
    run = {"watched": "xy", "events": [("a", 1, 1), ("b", 1, 2)], "read": names}
    return Speller(rng).fields(graph), run


def test_legal_spellings(rounds):
    for rng in rounds(100):
        text, run = random_graph(rng, as_any=rng.random() < 0.5)
        assert transcript(Weft, text, **run) == transcript(MediaPipe, text, **run), text


def outcome(engine, text, run):
    try:
        return transcript(engine, text, **run)
    except GraphError as error:
        return str(error)


def test_damaged_spellings(rounds):
    for rng in rounds(200):
        text, run = random_graph(rng, as_any=False)
        # Only MediaPipe knows which names of extensions exist, so that name is left whole.
        name = range(*re.search(r"\[[^[]*mediapipe[^]]*]", text).span())
        at = rng.choice([i for i, char in enumerate(text) if char in MARKS and i not in name])
        text = text[:at] + rng.choice(["", *MARKS]) + text[at + 1 :]
        ours, theirs = outcome(Weft, text, run), outcome(MediaPipe, text, run)
        if isinstance(theirs, str):
            assert isinstance(ours, str), f"{text}\n{theirs}"
        else:
            assert ours == theirs, text
