#!/usr/bin/env python3
"""Times one hop of a packet in Frameweft, MediaPipe, BMF and GStreamer; then start-up and memory.

A hop is the slope between chains of 10 and 110 relays, each the best of the rounds. The exit status
is 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent.parent / ".venv/peers"
SHORT, LONG = 10, 110
LEAST_RATIO, MOST_START_MS, MOST_GROWTH_KIB = 3, 50, 1024


def output(*command: object, **variables: str) -> str:
    words = [str(word) for word in command]
    return subprocess.check_output(words, env={**os.environ, **variables}, text=True)


def ours(build: Path, relays: int, packets: int, threads: int) -> list[float]:
    program, module = build / "bench/bench_chain", build / "bench/librelay.so"
    return [float(word) for word in output(program, module, relays, packets, threads).split()]


def peer(home: Path, name: str, threads: int, relays: int, packets: int) -> float:
    variables = {"BMF_LOG_LEVEL": "DISABLE", "GLOG_minloglevel": "2"}
    if name == "bmf" and (home / "ffmpeg4").exists():
        variables["LD_LIBRARY_PATH"] = str(home / "ffmpeg4/lib")
    command = [home / "bin/python", HERE / "peers.py", name, relays, packets, threads]
    return float(output(*command, **variables).split()[-1])


def gstreamer(relays: int, packets: int) -> float:
    chain = f"fakesrc num-buffers={packets} ! {'queue silent=true ! ' * relays} fakesink"
    start = time.perf_counter()
    output("gst-launch-1.0", "-q", *chain.split())
    return time.perf_counter() - start


def hop_ns(run: Callable[[int, int], float], packets: int, rounds: int) -> float:
    short, long = (min(run(relays, packets) for _ in range(rounds)) for relays in (SHORT, LONG))
    return (long - short) / (LONG - SHORT) / packets * 1e9


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent.parent / "build")
    parser.add_argument("--peers", type=Path, default=PEERS, help="what tools/setup.sh installs")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    build, rounds = args.build.resolve(), args.rounds
    subprocess.run(["ninja", "-C", build, "bench/bench_chain", "bench/librelay.so"], check=True)

    def our_seconds(threads: int, relays: int, packets: int) -> float:
        return ours(build, relays, packets, threads)[1]

    met = True
    queues = hop_ns(gstreamer, 10_000, rounds)
    for threads in (1, 0):
        hop = hop_ns(partial(our_seconds, threads), 30_000, rounds)
        rivals = {
            "MediaPipe": hop_ns(partial(peer, args.peers, "mediapipe", threads), 1000, rounds),
            "BMF": hop_ns(partial(peer, args.peers, "bmf", threads), 5000, rounds),
            "GStreamer": queues,
        }
        cells = [f"{name} {ns:.0f} ns ({ns / hop:.1f}x)" for name, ns in rivals.items()]
        print(f"a hop, threads={threads or 'default'}: Frameweft {hop:.0f} ns", *cells, sep=", ")
        met &= min(rivals.values()) >= LEAST_RATIO * hop

    start_ms = 1e3 * min(ours(build, 1000, 1, 0)[0] for _ in range(rounds))
    print(f"1,000 nodes start in {start_ms:.1f} ms")
    few, many = (ours(build, 2, packets, 0)[2] for packets in (100_000, 10_000_000))
    print(f"peak memory: {few:.0f} KiB for 100,000 packets, {many:.0f} KiB for ten million")
    return 0 if met and start_ms < MOST_START_MS and many - few < MOST_GROWTH_KIB else 1


if __name__ == "__main__":
    sys.exit(main())
