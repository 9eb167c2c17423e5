"""Senders on the loopback interface that stall, drop and return, and a live job to receive them."""

import contextlib
import http.server
import json
import os
import re
import shlex
import signal
import socket
import struct
import subprocess
import threading
from pathlib import Path

from tools import PROGRAM, TIME_LIMIT_S, wait_until

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"


class Connection:
    def __init__(self, peer, is_http):
        self.peer = peer
        self.is_http = self.needs_header = is_http
        self.request = b""
        peer.settimeout(TIME_LIMIT_S)
        while is_http and b"\r\n\r\n" not in self.request:
            more = peer.recv(4096)
            assert more, "the request was cut short"
            self.request += more

    def send(self, data):
        """Over HTTP it is one chunk, and an empty one is the end."""
        if self.is_http:
            data = CHUNKED * self.needs_header + b"%x\r\n%b\r\n" % (len(data), data)
            self.needs_header = False
        self.peer.sendall(data)

    def answer(self, status, body=b"", *headers):
        lines = [f"HTTP/1.1 {status}", "Connection: close", *headers, "", ""]
        self.peer.sendall("\r\n".join(lines).encode() + body)
        self.close()

    def close(self):
        self.peer.close()

    def reset(self):
        self.peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def stall(self):
        """Says nothing until the receiver hangs up."""
        assert self.peer.recv(1) == b""
        self.close()


class Server:
    """It holds its port from the start, and refuses connections until the first accept()."""

    def __init__(self, scheme):
        self.scheme = scheme
        self.socket = socket.socket()
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(0.01)
        self.url = f"{scheme}://127.0.0.1:{self.socket.getsockname()[1]}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def listen(self):
        self.socket.listen()
        return self.url

    def accept(self, job):
        peers = []

        def has_come():
            with contextlib.suppress(TimeoutError):
                peers.append(self.socket.accept()[0])
            return peers

        self.listen()
        wait_until(has_come, job.process)
        return Connection(peers[0], self.scheme == "http")


@contextlib.contextmanager
def web(page_of):
    """A server of pages. `page_of` gives the bytes for a name, or None."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            page = page_of(self.path.lstrip("/"))
            self.send_response(404 if page is None else 200)
            self.send_header("Content-Length", str(len(page or b"")))
            self.end_headers()
            self.wfile.write(page or b"")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Job:
    def __init__(self, command, **options):
        words = "run -progress progress.txt -stats_period 0.02 --report report.json"
        environment = {k: v for k, v in os.environ.items() if k.lower() != "http_proxy"}
        with open("log.txt", "wb") as log:
            self.process = subprocess.Popen(
                [PROGRAM, *shlex.split(f"{words} {command}")],
                stderr=log,
                env=environment,
                **options,
            )

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        self.process.kill()
        self.process.__exit__(*problem)
        print(self.log())

    def log(self):
        return Path("log.txt").read_text()

    def progress(self, key):
        path = Path("progress.txt")
        found = re.findall(rf"^{key}=(\d+)\n", path.read_text() if path.exists() else "", re.M)
        return int(found[-1]) if found else 0

    def frames(self):
        """How many it has dealt with. A machine that is busy enough makes any of them late."""
        return self.progress("frame") + self.progress("drop_frames")

    def wait_until(self, condition):
        wait_until(condition, self.process)

    def finish(self, status=0):
        assert self.process.wait(TIME_LIMIT_S) == status
        path = Path("report.json")
        return json.loads(path.read_text()) if path.exists() else None

    def interrupt(self, status=0):
        self.process.send_signal(signal.SIGINT)
        return self.finish(status)
