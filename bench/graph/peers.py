"""Prints the seconds that packets take through a chain of a peer's native pass-through nodes.

Usage: peers.py mediapipe|bmf RELAYS PACKETS THREADS, where 0 threads is the peer's default.
"""

import importlib
import importlib.util
import sys
import time
import types


def mediapipe(relays: int, packets: int, threads: int) -> float:
    # The packages' own start-up code imports OpenCV and Matplotlib, which graphs do not need.
    spec = importlib.util.find_spec("mediapipe")
    if not spec or not spec.submodule_search_locations:
        sys.exit("mediapipe is not installed")
    for name, folder in (("mediapipe", ""), ("mediapipe.python", "/python")):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [spec.submodule_search_locations[0] + folder]
    bindings = importlib.import_module("mediapipe.python._framework_bindings")

    text = 'input_stream: "s0" ' + (f"num_threads: {threads} " if threads else "")
    for i in range(relays):
        streams = f'input_stream: "s{i}" output_stream: "s{i + 1}"'
        text += f'node {{ calculator: "PassThroughCalculator" {streams} }} '
    graph = bindings.calculator_graph.CalculatorGraph(graph_config=text)
    made = [bindings._packet_creator.create_int(i).at(i) for i in range(packets)]
    graph.start_run()
    start = time.perf_counter()
    for packet in made:
        graph.add_packet_to_input_stream("s0", packet)
    graph.close_all_packet_sources()
    graph.wait_until_done()
    return time.perf_counter() - start


def bmf(relays: int, packets: int, threads: int) -> float:
    sdk = importlib.import_module("bmf")
    graph = sdk.graph({"scheduler_count": threads} if threads else {})
    first = last = graph.input_stream("s0")
    for _ in range(relays):
        last = last.module("pass_through")
    made = [sdk.Packet(i) for i in range(packets)]
    for i, packet in enumerate(made):
        packet.timestamp = i
    graph.run_wo_block(mode=sdk.GraphMode.PUSHDATA)
    start = time.perf_counter()
    for packet in [*made, sdk.Packet.generate_eof_packet()]:
        graph.fill_packet(first.get_name(), packet)
    graph.close()
    return time.perf_counter() - start


if __name__ == "__main__":
    print({"mediapipe": mediapipe, "bmf": bmf}[sys.argv[1]](*map(int, sys.argv[2:])))
