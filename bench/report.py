#!/usr/bin/env python3
"""Measure `ndscope report` and its timeline on traces of 10 M and 100 M events.

Prints a Markdown table. Exits with 1 if a target was missed, and with 2 if something
could not be measured. It needs Chromium, and Node.js with the packages that
scripts/node-tools installs. Traces go under $TMPDIR, which needs 5 GB free.
"""

import argparse
import json
import os
import resource
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from figures import Figure, markdown_table
from harness import SOURCES, Harness, Job, execute, in_scratch

REPEATS = 3
MAX_PAGE_BYTES = 25e6
MAX_MEMORY_BYTES = 1e9
MAX_SHOWN_NS = 2e9
MAX_FRAME_NS = 33e6
# Linear growth keeps the time for each event. This much more counts as noise.
MAX_GROWTH = 1.2


@dataclass(frozen=True)
class Mix:
    """A loop of workload.c, and the events that each of its turns makes."""

    name: str
    mode: str
    events_each: int
    threads: int = 1


# A launch is a call and a command. With an event, five more calls read and release it.
LAUNCHES = Mix("launches", "launch", 2)
TIMED_LAUNCHES = Mix("launches with events", "launch-event", 7)
THREADS = Mix("calls on 16 threads", "set-arg", 1, threads=16)


@dataclass(frozen=True)
class Case:
    mix: Mix
    events: int

    def __str__(self) -> str:
        return f"{self.events / 1e6:g} M, {self.mix.name}"

    def job(self) -> Job:
        turns = self.events // (self.mix.events_each * self.mix.threads)
        return Job(self.mix.mode, turns, self.mix.threads)


@dataclass(frozen=True)
class Cost:
    """The fastest of the repeats, and the most memory."""

    report_ns: int
    summary_ns: int
    memory_bytes: int


class ReportHarness(Harness):
    def read(self, verb: str, *options: str) -> tuple[int, int]:
        """The CPU time and the peak memory. One thread reads a process's trace."""
        command = [self._ndscope, verb, str(self._trace), *options]
        start_ns = childrens_cpu_ns()
        result = execute([self._peak_memory, *command])
        return childrens_cpu_ns() - start_ns, int(result.stderr.split()[-1])


def childrens_cpu_ns() -> int:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return round(1e9 * (usage.ru_utime + usage.ru_stime))


def measure_cost(harness: ReportHarness, page: Path, repeats: int) -> Cost:
    reports = [harness.read("report", "-o", str(page)) for _ in range(repeats)]
    summaries = [harness.read("summary") for _ in range(repeats)]
    return Cost(
        report_ns=min(ns for ns, _ in reports),
        summary_ns=min(ns for ns, _ in summaries),
        memory_bytes=max(memory for _, memory in reports),
    )


def figures_of(case: Case, cost: Cost, page: Path) -> list[Figure]:
    memory = cost.memory_bytes
    return [
        Figure(f"{case}: CPU time", "ns", cost.report_ns, "summary", cost.summary_ns),
        Figure(f"{case}: memory", "bytes", memory, max_value=MAX_MEMORY_BYTES),
        *page_figures(str(case), page),
    ]


def page_figures(case: str, page: Path) -> list[Figure]:
    script = str(SOURCES / "report.js")
    times = json.loads(execute(["node", script, str(page)]).stdout)
    shown_ns = 1e6 * statistics.median(times["shown_ms"])
    frames_ns = [1e6 * ms for ms in times["frames_ms"]]
    slow_frame_ns = statistics.quantiles(frames_ns, n=100)[-1]
    size = page.stat().st_size
    return [
        Figure(f"{case}: page", "bytes", size, max_value=MAX_PAGE_BYTES),
        Figure(f"{case}: shows in", "ns", shown_ns, max_value=MAX_SHOWN_NS),
        Figure(f"{case}: median frame", "ns", statistics.median(frames_ns)),
        Figure(f"{case}: p99 frame", "ns", slow_frame_ns, max_value=MAX_FRAME_NS),
    ]


def measure(arguments: argparse.Namespace, scratch: Path) -> int:
    harness = ReportHarness(scratch, arguments.ndscope, None, arguments.platform)
    device, cores = harness.device(), len(os.sched_getaffinity(0))
    print(f"{device.platform} {device.driver}, {device.name}, {cores} host cores.\n")

    small = Case(TIMED_LAUNCHES, arguments.events)
    large = Case(TIMED_LAUNCHES, 10 * arguments.events)
    cases = [Case(THREADS, arguments.events), Case(LAUNCHES, arguments.events), small]
    page, figures, ns_each = scratch / "report.html", [], {}
    for case in cases if arguments.quick else [*cases, large]:
        print(f"measuring {case}", file=sys.stderr)
        harness.ndscope(case.job())
        cost = measure_cost(harness, page, 1 if case == large else REPEATS)
        ns_each[case] = cost.report_ns / case.events
        figures += figures_of(case, cost, page)
    if large in ns_each:
        name, peer = f"{large}: time for each event", "a tenth of the events"
        growth = Figure(name, "ns", ns_each[large], peer, ns_each[small], MAX_GROWTH)
        figures.append(growth)

    print(markdown_table(figures))
    return 1 if any(figure.met is False for figure in figures) else 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--platform", default="", metavar="SUBSTRING", help="part of a platform's name")
    add("--events", type=int, default=10_000_000, help="of the smaller traces")
    add("--quick", action="store_true", help="leave out the trace of ten times as many")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    return in_scratch(lambda scratch: measure(arguments, scratch))


if __name__ == "__main__":
    sys.exit(main())
