"""Runs a command in a network of its own, which has only loopback, with Ray set to be quiet there.

    loopback.py COMMAND...

Ray listens on the machine's address, reports usage and asks clouds' metadata services, so whatever
starts it for a test or a benchmark goes through this. The exit status is 77 if there can be no such
network here, and the command is then not run.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

UNAVAILABLE = 77
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
MARK = "WEFT_ONLY_LOOPBACK"
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Which has it use 127.0.0.1.
    "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(100 << 20),
    MARK: "1",
}


def is_inside() -> bool:
    """Some kernels give every network their tunnels' placeholders, which are down and lead nowhere.
    So it is the lack of any route that counts."""
    with open("/proc/net/route", encoding="ascii") as routes:
        return MARK in os.environ and len(routes.readlines()) <= 1


def main(words: list[str]) -> int:
    if words[0] == "--inside":
        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        kept = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"}
        os.execvpe(words[1], words[1:], kept | SETTINGS)
    for flags in ("-n", "-rn") if shutil.which("unshare") else ():
        enter = ["unshare", flags, sys.executable, __file__, "--inside"]
        if subprocess.run([*enter, "true"], capture_output=True).returncode == 0:
            os.execvp("unshare", [*enter, *words])
    print("skipped: no network namespace can be made here, so Ray is not started", file=sys.stderr)
    return UNAVAILABLE


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
