#!/usr/bin/env python3
"""Measure `export` and `query`, beside `summary` on the same trace.

Prints a Markdown table. Exits with 1 if memory missed its target, and with 2 if
something could not be measured. Files go under $TMPDIR, which needs 5 GB free.
"""

import argparse
import resource
import shutil
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from figures import quantity
from harness import Harness, Job, execute, in_scratch

FORMATS = ["perfetto", "chrome", "sqlite", "parquet", "csv"]
MAX_MEMORY_BYTES = 1e9


@dataclass(frozen=True)
class Workload:
    mode: str
    # A launch is two events: a call and a command.
    events_each: int
    question: str


WORKLOADS = {
    "launches": Workload(
        "launch",
        2,
        "select name, count(*), sum(duration_ns) from kernels group by name",
    ),
    "calls": Workload(
        "set-arg", 1, "select count(*) from calls where name = 'clFinish'"
    ),
}


@dataclass(frozen=True)
class Cost:
    wall_ns: float
    cpu_ns: float
    peak_memory_bytes: int
    output_bytes: int | None


class Exporter(Harness):
    """Runs ndscope's readers on the last trace."""

    def measure(self, workload: Workload, repeats: int) -> dict[str, Cost]:
        output = self._trace.with_name("output")
        commands = {
            "summary": ["summary", "--json"],
            "query": ["query", workload.question],
            **{to: ["export", "--to", to, "-o", str(output)] for to in FORMATS},
        }
        # In turns, so that all meet the same noise.
        turns = [
            {name: self._cost(words, output) for name, words in commands.items()}
            for _ in range(repeats)
        ]
        return {
            name: min((turn[name] for turn in turns), key=lambda cost: cost.cpu_ns)
            for name in commands
        }

    def _cost(self, words: Sequence[str], output: Path) -> Cost:
        command = [self._ndscope, words[0], str(self._trace), *words[1:]]
        start_ns, start_cpu_ns = time.perf_counter_ns(), cpu_of_children_ns()
        result = execute([self._peak_memory, *command])
        return Cost(
            time.perf_counter_ns() - start_ns,
            cpu_of_children_ns() - start_cpu_ns,
            int(result.stderr.split()[-1]),
            remove(output),
        )


def cpu_of_children_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def remove(output: Path) -> int | None:
    """Returns its size, if it was there."""
    if output.is_dir():
        size = sum(file.stat().st_size for file in output.iterdir())
        shutil.rmtree(output)
        return size
    if output.exists():
        size = output.stat().st_size
        output.unlink()
        return size
    return None


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def measure(arguments: argparse.Namespace, scratch: Path) -> int:
    exporter = Exporter(scratch, arguments.ndscope, None, arguments.platform)
    header = ["trace", "command", "wall", "CPU", "over `summary`", "size", "memory"]
    print_row(header)
    print_row(["---"] * len(header))
    missed = False
    for name, workload in WORKLOADS.items():
        for events in arguments.events:
            run = exporter.ndscope(Job(workload.mode, events // workload.events_each))
            trace = f"{events:,} events of {name}, {quantity(run.trace_bytes, 'bytes')}"
            costs = exporter.measure(workload, arguments.repeats)
            for command, cost in costs.items():
                missed |= cost.peak_memory_bytes > MAX_MEMORY_BYTES
                size = cost.output_bytes
                print_row(
                    [
                        trace if command == "summary" else "",
                        command,
                        quantity(cost.wall_ns, "ns"),
                        quantity(cost.cpu_ns, "ns"),
                        f"{cost.cpu_ns / costs['summary'].cpu_ns:.3g} ×",
                        "" if size is None else quantity(size, "bytes"),
                        quantity(cost.peak_memory_bytes, "bytes"),
                    ]
                )
    return int(missed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--platform", default="", metavar="SUBSTRING", help="part of a platform's name")
    add("--events", type=int, nargs="+", default=[1_000_000, 10_000_000], metavar="N")
    add("--repeats", type=int, default=3, metavar="N", help="the fastest counts")
    arguments = parser.parse_args()
    return in_scratch(lambda scratch: measure(arguments, scratch))


if __name__ == "__main__":
    sys.exit(main())
