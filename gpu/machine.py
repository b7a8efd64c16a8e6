"""Builds the CUDA programs, and runs commands with and without ndscope."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
FLAGS = {
    "limits": ["-lineinfo"],
    "everything": ["-lcuda"],
    "occupancy": ["-lcuda"],
    "own_profiler": ["-lcupti", "-Xlinker", "-znow"],
    "record_buffers": ["-lcupti"],
}
PATIENCE_S = 180

Row = dict[str, Any]


class Failed(Exception):
    """ndscope, or a program under it, did not do what it must."""


class Skipped(Exception):
    """This machine lacks something that the check needs."""


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise Failed(f"{what}: {found!r}, not {wanted!r}")


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str
    wall_ns: int

    def succeeded(self) -> "Outcome":
        require(self.status == 0, f"status {self.status}:\n{self.stderr[-2000:]}")
        return self

    def report(self) -> Row:
        """The JSON line that the program printed."""
        lines = [line for line in self.stdout.splitlines() if line.startswith("{")]
        require(lines, f"no result, and status {self.status}:\n{self.stderr[-2000:]}")
        return dict(json.loads(lines[-1]))


@dataclass(frozen=True)
class Recorded:
    outcome: Outcome
    trace: Path
    summary: Row

    def row(self, table: str, key: str, value: object) -> Row:
        rows = [row for row in self.summary[table] if row[key] == value]
        require(
            len(rows) == 1, f"no {value} in {table}:\n{self.outcome.stderr[-2000:]}"
        )
        return dict(rows[0])

    def kernel(self, short_name: str) -> Row:
        return self.row("kernels", "short_name", short_name)

    def finding(self, name: str) -> str:
        return str(self.row("findings", "id", name)["message"])

    def findings(self) -> set[str]:
        return {finding["id"] for finding in self.summary["findings"]}

    def total(self, table: str, key: str) -> int:
        return sum(row[key] or 0 for row in self.summary[table])


def execute(
    command: Sequence[str],
    env: Mapping[str, str] | None = None,
    patience_s: int = PATIENCE_S,
) -> Outcome:
    start = time.perf_counter_ns()
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        env={**os.environ, **(env or {})},
        process_group=0,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=patience_s)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise Failed(f"`{shlex.join(command)}` hangs") from None
    return Outcome(process.returncode, stdout, stderr, time.perf_counter_ns() - start)


class Machine:
    def __init__(
        self, scratch: Path, ndscope: str, nsys: str | None, cuptis: list[str]
    ) -> None:
        self.scratch = scratch
        self.ndscope = ndscope
        self.nsys = nsys
        self.cuptis = cuptis
        self._building = {
            path.stem: threading.Lock() for path in HERE.glob("programs/*.cu")
        }

    def program(self, name: str) -> str:
        """The executable of programs/NAME.cu, built on first use."""
        nvcc, path = shutil.which("nvcc"), self.scratch / name
        if not nvcc:
            raise Skipped("nvcc is not on the PATH")
        cupti = Path(nvcc).resolve().parent.parent / "extras/CUPTI"
        flags = ["-g", "-arch=native", f"-I{cupti}/include", f"-L{cupti}/lib64"]
        flags += ["-Xlinker", f"-rpath={cupti}/lib64", *FLAGS.get(name, [])]
        with self._building[name]:
            if not path.exists():
                execute(
                    [nvcc, str(HERE / f"programs/{name}.cu"), "-o", str(path), *flags]
                ).succeeded()
        return str(path)

    def workload(self, name: str, module: str) -> list[str]:
        finder = (
            f"import importlib.util as u, sys; sys.exit(not u.find_spec({module!r}))"
        )
        if execute([sys.executable, "-c", finder]).status != 0:
            raise Skipped(f"{module} is not installed")
        return [sys.executable, str(HERE / f"workloads/{name}.py")]

    def record(
        self,
        command: Sequence[str],
        options: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> Recorded:
        trace = Path(tempfile.mkdtemp(dir=self.scratch)) / "trace"
        outcome = execute(
            [self.ndscope, "run", "-o", str(trace), *options, "--", *command], env
        )
        summary = execute([self.ndscope, "summary", "--json", str(trace)]).succeeded()
        recorded = Recorded(outcome, trace, json.loads(summary.stdout))
        faults = recorded.findings() & {
            "internal-fault",
            "trace-damaged",
            "newer-records",
        }
        require(not faults, f"{faults}:\n{outcome.stderr[-2000:]}")
        return recorded


def site(program: str, marker: str) -> str:
    """`NAME.cu:LINE` for the line that ends in `// site: MARKER`."""
    lines = (HERE / f"programs/{program}.cu").read_text().splitlines()
    index = next(
        i for i, line in enumerate(lines) if line.endswith(f"// site: {marker}")
    )
    return f"{program}.cu:{index + 1} "
