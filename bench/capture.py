#!/usr/bin/env python3
"""Measure what capturing costs: for launches that are not captured, and for 1 GiB.

Prints a Markdown table of medians. Exits with 1 if a target was missed, and with 2 if
something could not be measured. $TMPDIR should be on a disk with 4 GB free.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from figures import Figure, markdown_table
from harness import BenchmarkError, compile_c, execute, in_scratch

LAUNCHES = 50_000
LOADER = ["-pthread", "-l:libOpenCL.so.1"]

Sample = dict[str, float]


class Bench:
    def __init__(self, scratch: Path, arguments: argparse.Namespace) -> None:
        self.scratch, self.output = scratch, scratch / "output"
        self.ndscope, self.repeats = arguments.ndscope, arguments.repeats
        self.platform = os.environ["TEST_PLATFORM"] = arguments.platform

    def sample(self, command: Sequence[str]) -> Sample:
        """The program's own figures, with the whole command's time and what it stored."""
        shutil.rmtree(self.output, ignore_errors=True)
        (self.scratch / "floor").unlink(missing_ok=True)
        os.sync()
        start = time.perf_counter_ns()
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        wall_ns = time.perf_counter_ns() - start
        lines = (result.stdout + result.stderr).splitlines()
        reports = [json.loads(line) for line in lines if line.startswith('{"')]
        if not reports:
            raise BenchmarkError(f"{command} printed no result:\n{result.stderr}")
        stored = sum(path.stat().st_size for path in self.output.glob("memory/*"))
        return {**reports[0], "wall_ns": wall_ns, "stored": stored}

    def in_turns(self, commands: dict[str, list[str]]) -> Callable[[str, str], float]:
        samples: dict[str, list[Sample]] = {name: [] for name in commands}
        for _ in range(self.repeats):
            for name, command in commands.items():
                samples[name].append(self.sample(command))
        return lambda name, key: median(sample[key] for sample in samples[name])

    def capture(self, kernel: str, launch: int) -> list[str]:
        flags = ["--kernel", kernel, "--launch", str(launch), "-o", str(self.output)]
        return [self.ndscope, "capture", *flags, "--"]

    def other_launches(self) -> Iterator[Figure]:
        workload = compile_c("workload", self.scratch, LOADER)
        program = [workload, self.platform, "launch", str(LAUNCHES), "1"]
        print(execute([workload, self.platform, "describe"]).stdout.replace("\n", " "))
        # The wanted launch never comes, so every launch is looked at.
        of = self.in_turns(
            {
                "run": [self.ndscope, "run", "-o", str(self.output), "--", *program],
                "its kernel": [*self.capture("empty", 10**9), *program],
                "another kernel": [*self.capture("absent", 1), *program],
            }
        )
        for name in ["its kernel", "another kernel"]:
            title = f"a launch that is not captured, of {name}"
            yield Figure(
                title, "ns", of(name, "ns_each"), "run", of("run", "ns_each"), 1
            )

    def large_buffer(self, mode: str, which: str) -> Iterator[Figure]:
        program = [compile_c("large_buffer", self.scratch, LOADER), mode]
        of = self.in_turns(
            {
                "plain": program,
                "floor": [*program, str(self.scratch / "floor")],
                "capture": [*self.capture("large", 2), *program],
            }
        )

        def added(name: str, key: str) -> float:
            return of(name, key) - of("plain", key)

        floor = "read back and written"
        time_of = partial(Figure, unit="ns", peer_name=floor, max_ratio=2)
        for title, key in [("the launch", "ns"), ("the whole command", "wall_ns")]:
            name = f"1 GiB, {which}: added to {title}"
            yield time_of(name, value=added("capture", key), peer=added("floor", key))
        memory = added("capture", "peak_memory_bytes")
        yield Figure(f"1 GiB, {which}: added memory", "bytes", memory, max_value=256e6)
        most = (2 if mode == "changes" else 1) << 30
        stored = of("capture", "stored")
        if stored < most:
            raise BenchmarkError(f"the capsule holds only {stored:,} bytes")
        yield Figure(f"1 GiB, {which}: stored", "bytes", stored, max_value=most)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--platform", default="Portable", help="part of its name (default: Portable)")
    add("--repeats", type=int, default=7, help="of each variant, in turns (default: 7)")
    arguments = parser.parse_args()

    def measure(scratch: Path) -> int:
        bench = Bench(scratch, arguments)
        figures = [
            *bench.other_launches(),
            *bench.large_buffer("reads", "unchanged"),
            *bench.large_buffer("changes", "changed"),
        ]
        print(markdown_table(figures))
        return int(any(figure.met is False for figure in figures))

    return in_scratch(measure)


if __name__ == "__main__":
    sys.exit(main())
