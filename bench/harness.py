"""Builds the workload and runs it plain, under ndscope or under cliloader."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parent
TEST_PROGRAMS = SOURCES.parent / "crates/ndscope/tests/programs"

# The call that each mode repeats, and that a complete trace must therefore count exactly.
REPEATED_CALL = {
    "start": "clCreateContext",
    "set-arg": "clSetKernelArg",
    "query": "clGetKernelInfo",
    "launch": "clEnqueueNDRangeKernel",
    "launch-event": "clEnqueueNDRangeKernel",
}


class BenchmarkError(Exception):
    """A figure could not be measured, or would not mean what it says."""


@dataclass(frozen=True)
class Job:
    """One loop of workload.c."""

    mode: str
    count: int = 1
    threads: int = 1


@dataclass(frozen=True)
class Device:
    platform: str
    name: str
    driver: str
    is_gpu: bool


@dataclass(frozen=True)
class Reading:
    """What one run of `ndscope summary` cost."""

    wall_ns: int
    peak_memory_bytes: int


@dataclass(frozen=True)
class Run:
    """What one run of the workload cost."""

    ns_each: float
    operations: int
    peak_memory_bytes: int
    wall_ns: int
    trace_bytes: int

    @property
    def bytes_each(self) -> float:
        return self.trace_bytes / self.operations


class Harness:
    """Keeps one trace at a time in `scratch`; the largest takes several gigabytes."""

    def __init__(
        self, scratch: Path, ndscope: str, cliloader: str | None, platform: str
    ) -> None:
        self._ndscope = ndscope
        self._cliloader = cliloader
        self._trace = scratch / "trace"
        self._peak_memory = compile_c("peak_memory", scratch, [])
        # The versioned name is there even where the development link is not.
        workload = compile_c("workload", scratch, ["-pthread", "-l:libOpenCL.so.1"])
        self._workload = [workload, platform]

    @property
    def has_cliloader(self) -> bool:
        return self._cliloader is not None

    def device(self) -> Device:
        lines = execute([*self._workload, "describe"]).stdout.splitlines()
        platform, name, driver, kind = (line.strip() for line in lines[-4:])
        return Device(platform, name, driver, kind == "GPU")

    def plain(self, job: Job) -> Run:
        return self._run([], job)

    def cliloader(self, job: Job) -> Run:
        assert self._cliloader is not None
        options = ["-q", "-ccl", "-cdt", "--dump-dir", str(self._trace)]
        run = self._run([self._cliloader, *options], job)
        if run.trace_bytes < run.operations:
            raise BenchmarkError(f"cliloader did not record {job}")
        return run

    def ndscope(self, job: Job, time_every: int = 1) -> Run:
        """Record `job`, and refuse the result unless the trace holds all of it."""
        options = ["-o", str(self._trace)]
        if time_every > 1:
            options += ["--time-every", str(time_every)]
        run = self._run([self._ndscope, "run", *options, "--"], job)
        summary = json.loads(execute(self._summary_command()).stdout)
        check_complete(summary, job, run.operations, time_every)
        return run

    def read_last_trace(self) -> Reading:
        start = time.perf_counter_ns()
        result = execute([self._peak_memory, *self._summary_command()])
        return Reading(time.perf_counter_ns() - start, int(result.stderr.split()[-1]))

    def _summary_command(self) -> list[str]:
        return [self._ndscope, "summary", str(self._trace), "--json"]

    def _run(self, tool: Sequence[str], job: Job) -> Run:
        shutil.rmtree(self._trace, ignore_errors=True)
        command = [*tool, *self._workload, job.mode, str(job.count), str(job.threads)]
        start = time.perf_counter_ns()
        result = execute(command)
        wall_ns = time.perf_counter_ns() - start
        try:
            report = json.loads(result.stdout)
        except json.JSONDecodeError:
            raise BenchmarkError(
                f"`{shlex.join(command)}` printed no result:\n{result.stdout}"
            ) from None
        files = (path for path in self._trace.rglob("*") if path.is_file())
        trace_bytes = sum(path.stat().st_size for path in files)
        return Run(**report, wall_ns=wall_ns, trace_bytes=trace_bytes)


def check_complete(
    summary: dict[str, Any], job: Job, operations: int, time_every: int
) -> None:
    """A recorder that drops records is fast for the wrong reason."""
    call = REPEATED_CALL[job.mode]
    calls = sum(row["count"] for row in summary["calls"] if row["name"] == call)
    if calls != operations:
        raise BenchmarkError(f"the trace holds {calls:,} of {operations:,} {call}")
    if job.mode.startswith("launch"):
        launches = sum(row["launches"] for row in summary["kernels"])
        timed = sum(row["timed"] for row in summary["kernels"])
        due = operations // time_every
        if launches != operations or timed < due:
            raise BenchmarkError(
                f"the trace holds {launches:,} of {operations:,} launches, "
                f"and times for {timed:,} of {due:,}"
            )


def compile_c(
    name: str, folder: Path, libraries: Sequence[str], sources: Path = SOURCES
) -> str:
    def words(variable: str, default: str = "") -> list[str]:
        return shlex.split(os.environ.get(variable, default))

    program = str(folder / name)
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", *words("CFLAGS")]
    files = [str(sources / f"{name}.c"), "-o", program]
    execute([*words("CC", "cc"), *flags, *files, *words("LDFLAGS"), *libraries])
    return program


def execute(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise BenchmarkError(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode != 0:
        raise BenchmarkError(
            f"`{shlex.join(command)}` ended with status {result.returncode}:\n"
            f"{result.stderr.strip()}"
        )
    return result


def in_scratch(measure: Callable[[Path], int], keep: Path | None = None) -> int:
    """The status of `measure` on a fresh folder or on `keep`; 2 if it cannot measure."""
    try:
        with tempfile.TemporaryDirectory(prefix="ndscope-bench-") as temporary:
            scratch = (keep or Path(temporary)).resolve()
            scratch.mkdir(parents=True, exist_ok=True)
            return measure(scratch)
    except (BenchmarkError, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        return 2
