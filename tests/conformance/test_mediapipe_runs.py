"""Both engines get the same packets one at a time, and must give the same ones after each.

That holds them to the same timestamp bounds too: every output is merged with a clock that has a
packet at each time, and the clock's packets come out as soon as the output's bound passes them.
"""

import pytest

from engines import GraphError, MediaPipe, Weft, transcript

SPAN = 16


def node(calculator, inputs, outputs, more=""):
    streams = f"input_stream: {list(inputs)} output_stream: {list(outputs)}"
    return f"node {{ calculator: '{calculator}Calculator' {streams} {more} }}\n"


def options(message, **fields):
    text = " ".join(f"{name}: {value}" for name, value in fields.items())
    return f"options {{ [mediapipe.{message}Options.ext] {{ {text} }} }}"


def handler(name, more=""):
    return f"input_stream_handler {{ input_stream_handler: '{name}InputStreamHandler' {more} }}"


def back_edge(tag):
    return f"input_stream_info {{ tag_index: '{tag}' back_edge: true }}"


class Case:
    def __init__(self, rng):
        self.rng = rng
        self.text = "num_threads: 1 max_queue_size: -1 input_stream: 'clock'\n"
        self.feeds, self.watched, self.sides = [], [], {}
        self.has_fixed_moments = True

    def add(self, *fields):
        self.text += node(*fields)

    def _times(self):
        return sorted(self.rng.sample(range(SPAN), self.rng.randint(0, SPAN - 4)))

    def input(self, name, *, flags=False):
        """Packets at some times, and bounds at others: a gate turns a `false` into one."""
        self.text += f"input_stream: ['{name}_data', '{name}_open']\n"
        self.add("Gate", [f"{name}_data", f"ALLOW:{name}_open"], [name])
        feed = []
        for time in self._times():
            value = self.rng.random() < 0.6 if flags else self.rng.randrange(1000)
            passes = self.rng.random() < 0.75
            feed += [(f"{name}_data", time, value), (f"{name}_open", time, passes)]
        self.feeds.append([*feed, (f"{name}_data",), (f"{name}_open",)])
        return name

    def watch(self, *streams):
        for stream in streams:
            self.add("Merge", [stream, "clock"], [f"{stream}_timed"])
            self.watched += [stream, f"{stream}_timed"]

    def compare(self):
        events = [("clock", time, -1) for time in range(SPAN + 1)] + [("clock",)]
        feeds = [feed[:] for feed in self.feeds]
        while feeds := [feed for feed in feeds if feed]:
            events.append(self.rng.choice(feeds).pop(0))
        run = {"watched": self.watched, "events": events, "sides": self.sides}
        want = transcript(MediaPipe, self.text, **run)
        assert any(outputs for _, outputs in want)
        got = transcript(Weft, self.text, **run)
        if not self.has_fixed_moments:
            got, want = self._whole_streams(got), self._whole_streams(want)
        assert got == want, self.text

    def _whole_streams(self, lines):
        return {s: [p for _, outputs in lines for p in outputs.get(s, [])] for s in self.watched}


def pass_through(case):
    inputs = [case.input("a"), f"B:{case.input('b')}"]
    case.add("PassThrough", inputs, ["x", "B:y"])
    case.watch("x", "y")


def gate(case):
    rng = case.rng
    inputs = [case.input("a"), case.input("b")]
    more = options(
        "GateCalculator", empty_packets_as_allow=rng.random() < 0.5, allow=rng.random() < 0.5
    )
    tag, source = rng.choice(["ALLOW", "DISALLOW"]), rng.choice(["stream"] * 3 + ["side", "option"])
    if source == "stream":
        inputs.append(f"{tag}:{case.input('c', flags=True)}")
    elif source == "side":
        more += f" input_side_packet: '{tag}:s'"
        case.sides["s"] = rng.random() < 0.5
    case.add("Gate", inputs, ["x", "y", "STATE_CHANGE:z"], more)
    case.watch("x", "y", "z")


def merge(case):
    case.add("Merge", [case.input(name) for name in "abc"], ["x"])
    case.watch("x")


def previous_loopback(case):
    inputs = [f"MAIN:{case.input('a')}", f"LOOP:{case.input('b')}"]
    case.add("PreviousLoopback", inputs, ["PREV_LOOP:x"])
    case.watch("x")


def previous_loopback_in_a_cycle(case):
    inputs = [f"MAIN:{case.input('a')}", "LOOP:z"]
    case.add("PreviousLoopback", inputs, ["PREV_LOOP:x"], back_edge("LOOP"))
    case.add("Merge", ["x", "a"], ["y"])
    case.add("Gate", ["y", f"ALLOW:{case.input('c', flags=True)}"], ["z"])
    case.watch("x", "z")


def limits(rng):
    return options(
        "FlowLimiterCalculator",
        max_in_flight=rng.randint(1, 3),
        max_in_queue=rng.randint(0, 2),
        in_flight_timeout=rng.choice([0, 0, 3]),
    )


def flow_limiter(case):
    inputs = [case.input("a"), case.input("b"), f"FINISHED:{case.input('f')}"]
    case.add("FlowLimiter", inputs, ["x", "y", "ALLOW:z"], limits(case.rng))
    case.watch("x", "y", "z")


def flow_limiter_in_a_cycle(case):
    more = limits(case.rng) + back_edge("FINISHED")
    case.add("FlowLimiter", [case.input("a"), "FINISHED:y"], ["x", "ALLOW:z"], more)
    case.add("PassThrough", ["x", case.input("slow")], ["y", "unused"])
    case.watch("x", "y", "z")


def immediate_handler(case):
    case.add("PassThrough", [case.input("a")], ["x"], handler("Immediate"))
    case.watch("x")


def fixed_size_handler(case):
    target = case.rng.randint(1, 3)
    sizes = options(
        "FixedSizeInputStreamHandler",
        target_queue_size=target,
        trigger_queue_size=target + case.rng.randint(1, 2),
        fixed_min_size=case.rng.random() < 0.4,
    )
    inputs = [case.input("a"), case.input("b")]
    case.add("PassThrough", inputs, ["x", "y"], handler("FixedSize", sizes))
    case.watch("x", "y")


def random_graph(case):
    rng = case.rng
    streams, flags = [case.input("a"), case.input("b")], [case.input("c", flags=True)]
    for number in range(rng.randint(3, 8)):
        first, second, out = rng.choice(streams), rng.choice(streams), f"s{number}"
        kind = rng.choice(["PassThrough", "Merge", "Gate", "PreviousLoopback"])
        inputs, outputs = {
            "PassThrough": ([first, second], [out, f"{out}_too"]),
            "Merge": ([first, second], [out]),
            "Gate": ([first, f"ALLOW:{rng.choice(flags)}"], [out, f"STATE_CHANGE:{out}_change"]),
            "PreviousLoopback": ([f"MAIN:{first}", f"LOOP:{second}"], [f"PREV_LOOP:{out}"]),
        }[kind]
        case.add(kind, inputs, outputs)
        # When a loopback's bound moves depends on which of its inputs' bounds it sees first.
        case.has_fixed_moments &= kind != "PreviousLoopback"
        case.watch(out)
        streams.append(out)
        flags += [f"{out}_change"] * (kind == "Gate")


@pytest.mark.parametrize(
    "build",
    [
        pass_through,
        gate,
        merge,
        previous_loopback,
        previous_loopback_in_a_cycle,
        flow_limiter,
        flow_limiter_in_a_cycle,
        immediate_handler,
        fixed_size_handler,
        random_graph,
    ],
)
def test_same_packets_at_the_same_moments(build, rounds):
    for rng in rounds(8):
        case = Case(rng)
        build(case)
        case.compare()


PRE_STREAM, POST_STREAM = -(2**63) + 2, 2**63 - 3
TWO = "input_stream: ['a', 'b']" + node("PassThrough", "ab", "xy")


@pytest.mark.parametrize("time", [PRE_STREAM, PRE_STREAM + 1, POST_STREAM - 1, POST_STREAM])
def test_the_ends_of_time(time):
    events = [("a", time, 1), ("b", 5, 2), ("b",), ("a",)]
    ours, theirs = (transcript(e, TWO, watched="xy", events=events) for e in (Weft, MediaPipe))
    assert ours == theirs


@pytest.mark.parametrize(
    ("text", "events"),
    [
        (TWO, [("a", 2, 0), ("a", 2, 0)]),
        (TWO, [("a", PRE_STREAM, 0), ("a", 2, 0)]),
        (TWO, [("a", 2, 0), ("a", POST_STREAM, 0)]),
        (TWO, [("a",), ("a", 2, 0)]),
        (TWO + node("PassThrough", "a", "x"), []),
        (TWO + node("PassThrough", "c", "d"), []),
        (TWO + node("PassThrough", ["A:a"], ["B:c"]), []),
        (TWO + node("Merge", "ac", "c"), []),
        (TWO + node("Gate", ["a", "ALLOW:b"], "c"), [("b", 1, 7), ("a", 1, 0)]),
        (TWO + node("PassThrough", "a", "c", "input_side_packet: 'missing'"), []),
        (TWO + node("FlowLimiter", "a", "c"), []),
    ],
)
@pytest.mark.parametrize("engine", [MediaPipe, Weft])
def test_both_refuse(engine, text, events):
    with pytest.raises(GraphError):
        transcript(engine, text, events=events)
