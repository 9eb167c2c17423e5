"""Usage: python -m frameweft.ray [OPTIONS] run|batch ARGUMENTS"""

import argparse
import logging
import signal
import sys
import warnings
from typing import Any

import frameweft as fw
import frameweft.ray

_FAILED, _WRONG_REQUEST, _SALVAGED, _INTERRUPTED = 1, 2, 3, 130


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"weft: warning: {message}", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m frameweft.ray", description="Runs a line of weft run or weft batch on Ray."
    )
    parser.add_argument("--num-cpus", type=float, default=1, help="for each task; default: 1")
    parser.add_argument("--num-gpus", type=float, default=0, help="for each task; default: 0")
    parser.add_argument("--max-retries", type=int, default=3, help="after a worker dies")
    parser.add_argument("command", choices=["run", "batch"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = vars(parser.parse_args())
    run = frameweft.ray.run if options.pop("command") == "run" else frameweft.ray.run_batch
    warnings.showwarning = _show_warning
    log = logging.getLogger("frameweft")
    log.setLevel(logging.DEBUG)  # The engine has applied -v already.
    log.addHandler(logging.StreamHandler())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        report = run(**options, progress=True)
    except KeyboardInterrupt:
        print("weft: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except fw.Error as error:
        print(f"weft: error: {error}", file=sys.stderr)
        is_wrong = isinstance(error, fw.InvalidError | fw.UnsupportedError)
        return _WRONG_REQUEST if is_wrong else _FAILED
    return _SALVAGED if report["status"] == "salvaged" else 0


if __name__ == "__main__":
    sys.exit(main())
