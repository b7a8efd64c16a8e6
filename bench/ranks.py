#!/usr/bin/env python3
"""Measure `summary` on generated jobs of 100 and of 1,000 ranks.

Prints a Markdown table. Exits with 1 if a target was missed, and with 2 if something
could not be measured. Files go under $TMPDIR, which needs 4 GB free.
"""

import argparse
import json
import os
import resource
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cloned_job import clone
from figures import Figure, markdown_table
from harness import BenchmarkError, Harness, Job, execute, in_scratch

FEW, MANY, PER_HOST = 100, 1000, 8
MAX_MEMORY_BYTES = 1e9
MAX_RATIO = 11
# "All cores": the process may idle for a tenth of their time.
LEAST_USE_OF_CORES = 0.9


@dataclass(frozen=True)
class Cost:
    wall_ns: float
    cpu_ns: float
    peak_memory_bytes: int


class Cluster(Harness):
    def job(self, ranks: int) -> Path:
        """Copies of the last trace."""
        trace = self._trace.with_name(f"job-{ranks}")
        clone([self._trace] * ranks, trace, PER_HOST)
        return trace

    def cost(self, trace: Path, launches: int) -> Cost:
        def cpu_ns() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return (usage.ru_utime + usage.ru_stime) * 1e9

        command = [self._peak_memory, self._ndscope, "summary", "--json", str(trace)]
        cpu_before, start = cpu_ns(), time.perf_counter_ns()
        result = execute(command)
        wall_ns, used_ns = time.perf_counter_ns() - start, cpu_ns() - cpu_before
        timed = sum(row["timed"] for row in json.loads(result.stdout)["kernels"])
        if timed != launches:
            raise BenchmarkError(f"the summary has {timed:,} of {launches:,} launches")
        return Cost(wall_ns, used_ns, int(result.stderr.split()[-1]))


def measure(arguments: argparse.Namespace, scratch: Path) -> int:
    cluster = Cluster(scratch, arguments.ndscope, None, arguments.platform)
    # A launch is two events: a call and a command.
    launches = cluster.ndscope(Job("launch", arguments.events // 2)).operations
    traces = {ranks: cluster.job(ranks) for ranks in (FEW, MANY)}
    # Writing them back must not take a core from the reader.
    os.sync()
    costs: dict[int, list[Cost]] = {FEW: [], MANY: []}
    for _ in range(arguments.repeats):
        # In turns, and as much work on each, so that both meet the same noise.
        for ranks, trace in traces.items():
            runs = [cluster.cost(trace, ranks * launches) for _ in range(MANY // ranks)]
            wall_ns, cpu_ns = (
                sum(getattr(run, name) for run in runs) / len(runs)
                for name in ("wall_ns", "cpu_ns")
            )
            peak = max(run.peak_memory_bytes for run in runs)
            costs[ranks].append(Cost(wall_ns, cpu_ns, peak))

    few, many = (min(costs[it], key=lambda cost: cost.wall_ns) for it in (FEW, MANY))
    cores = len(os.sched_getaffinity(0))
    peak = max(cost.peak_memory_bytes for cost in costs[MANY])
    name = f"{MANY:,} ranks of {2 * launches:,} events"
    figures = [
        Figure(name, "ns", many.wall_ns, f"{FEW} ranks", few.wall_ns, MAX_RATIO),
        Figure(
            "the same",
            "ns",
            many.wall_ns,
            f"its CPU time over {cores} cores",
            many.cpu_ns / cores,
            1 / LEAST_USE_OF_CORES,
        ),
        Figure("its peak memory", "bytes", peak, max_value=MAX_MEMORY_BYTES),
    ]
    print(markdown_table(figures))
    return 0 if all(figure.met for figure in figures) else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--platform", default="", help="part of an OpenCL platform's name")
    add("--events", type=int, default=100_000, help="of each rank (default: 100000)")
    add("--repeats", type=int, default=3, help="the fastest counts (default: 3)")
    return in_scratch(partial(measure, parser.parse_args()))


if __name__ == "__main__":
    sys.exit(main())
