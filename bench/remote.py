#!/usr/bin/env python3
"""Measure what --on adds to a run, beside `ssh HOST true`, and how a large trace comes back.

The host is an sshd of its own on loopback, with throw-away keys, behind a line that
can delay each byte. Prints a Markdown table of medians. Exits with 1 if a target was
missed, and with 2 if something could not be measured.
"""

import argparse
import contextlib
import json
import os
import queue
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from figures import Figure, markdown_table
from harness import BenchmarkError, Job, check_complete, compile_c, execute, in_scratch

SSHD = "/usr/sbin/sshd"
HOST = "bench"
ROUND_TRIPS_MS = [0, 30]
SMALL = Job("launch", 1_000)
LARGE = Job("launch", 1_000_000)


class Server:
    """Starts an sshd for each connection, and puts an `ssh` that knows it on the PATH."""

    def __init__(self, folder: Path) -> None:
        self.round_trip_ms = 0
        self.bytes_from_host = 0
        self._config = folder / "sshd_config"
        self._listener = socket.create_server(("127.0.0.1", 0))
        port, ssh = self._listener.getsockname()[1], shutil.which("ssh")
        if ssh is None or not os.path.exists(SSHD):
            raise BenchmarkError("it needs OpenSSH's client and server")
        # Only root's sshd needs it, and only root can make it.
        with contextlib.suppress(OSError):
            os.mkdir("/run/sshd")
        for key in ["host", "user"]:
            execute(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", f"{folder}/{key}"])
        self._config.write_text(
            f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            "StrictModes no\nUsePAM no\nPasswordAuthentication no\n"
            f"SetEnv HOME={folder}\n"
        )
        host_key = (folder / "host.pub").read_text()
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {host_key}")
        (folder / "config").write_text(
            f"HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\n"
            f"UserKnownHostsFile {folder}/known_hosts\nBatchMode yes\n"
        )
        wrapper = folder / "bin/ssh"
        wrapper.parent.mkdir()
        command = shlex.join([ssh, "-F", f"{folder}/config"])
        wrapper.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        wrapper.chmod(0o755)
        os.environ["PATH"] = f"{wrapper.parent}:{os.environ['PATH']}"
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            client, _ = self._listener.accept()
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            ours, theirs = socket.socketpair()
            with theirs:
                command = [SSHD, "-i", "-f", str(self._config), "-E", os.devnull]
                subprocess.Popen(command, stdin=theirs.fileno(), stdout=theirs.fileno())
            self._carry(client, ours, is_counted=False)
            self._carry(ours, client, is_counted=True)

    def _carry(
        self, source: socket.socket, sink: socket.socket, is_counted: bool
    ) -> None:
        line: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

        def take() -> None:
            with contextlib.suppress(OSError):
                while piece := source.recv(1 << 18):
                    self.bytes_from_host += len(piece) if is_counted else 0
                    line.put((time.monotonic() + self.round_trip_ms / 2000, piece))
            line.put((0, b""))

        def deliver() -> None:
            with contextlib.suppress(OSError):
                while (next_up := line.get())[1]:
                    time.sleep(max(0, next_up[0] - time.monotonic()))
                    sink.sendall(next_up[1])
                sink.shutdown(socket.SHUT_WR)

        for work in [take, deliver]:
            threading.Thread(target=work, daemon=True).start()


class Bench:
    def __init__(self, scratch: Path, arguments: argparse.Namespace) -> None:
        self.ndscope, self.repeats = arguments.ndscope, arguments.repeats
        self.trace, self.kept = scratch / "trace", scratch / "kept"
        workload = compile_c("workload", scratch, ["-pthread", "-l:libOpenCL.so.1"])
        self.workload = [workload, arguments.platform]
        self.server = Server(scratch)

    def run(self, job: Job, trace: Path, flags: Sequence[str] = ()) -> list[str]:
        program = [*self.workload, job.mode, str(job.count), str(job.threads)]
        return [self.ndscope, "run", *flags, "-o", str(trace), "--", *program]

    def time_ns(self, command: Sequence[str]) -> int:
        shutil.rmtree(self.trace, ignore_errors=True)
        start = time.perf_counter_ns()
        execute(command)
        return time.perf_counter_ns() - start

    def in_turns(self, *commands: Sequence[str]) -> list[float]:
        # The first turn copies the binary, and fills the driver's cache.
        turns = [list(map(self.time_ns, commands)) for _ in range(self.repeats + 1)]
        return [median(times) for times in zip(*turns[1:], strict=True)]

    def check_trace(self, printed: str, job: Job) -> None:
        summary = execute([self.ndscope, "summary", "--json", str(self.trace)]).stdout
        check_complete(json.loads(summary), job, json.loads(printed)["operations"], 1)

    def second_run(self, round_trip_ms: int) -> Figure:
        self.server.round_trip_ms = round_trip_ms
        here = self.run(SMALL, self.trace)
        printed = execute(self.run(SMALL, self.kept, ["--force"]))
        there = self.run(SMALL, self.trace, ["--on", HOST])
        login, local, remote = self.in_turns(["ssh", HOST, "true"], here, there)
        self.check_trace(printed.stdout, SMALL)
        name = f"added to a second run, round trip {round_trip_ms} ms"
        return Figure(name, "ns", remote - local, "ssh HOST true", login, max_ratio=3)

    def large_trace(self) -> Iterator[Figure]:
        self.server.round_trip_ms = 0
        printed = execute(self.run(LARGE, self.kept, ["--force"])).stdout
        fetch = [self.ndscope, "fetch", HOST, str(self.kept), "-o", str(self.trace)]
        login, fetched = self.in_turns(["ssh", HOST, "true"], fetch)
        self.server.bytes_from_host = 0
        self.time_ns(fetch)
        self.check_trace(printed, LARGE)
        size = sum(path.stat().st_size for path in self.trace.iterdir())
        name = f"`fetch` of {LARGE.count:,} launches"
        sent = self.server.bytes_from_host
        yield Figure(f"{name}, on the line", "bytes", sent, "the trace", size)
        yield Figure(f"{name}, with its summary", "ns", fetched, "ssh HOST true", login)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--platform", default="Portable", help="part of its name (default: Portable)")
    add("--repeats", type=int, default=11, help="of each, in turns (default: 11)")
    arguments = parser.parse_args()

    def measure(scratch: Path) -> int:
        bench = Bench(scratch, arguments)
        figures = [*map(bench.second_run, ROUND_TRIPS_MS), *bench.large_trace()]
        print(markdown_table(figures))
        return int(any(figure.met is False for figure in figures))

    return in_scratch(measure)


if __name__ == "__main__":
    sys.exit(main())
