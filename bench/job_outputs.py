#!/usr/bin/env python3
"""Measure the report and the Parquet export of a generated job of 1,000 ranks.

Prints a Markdown table. Exits with 1 if a target was missed, and with 2 if something
could not be measured. It needs what report.py does, and 6 GB free under $TMPDIR.
"""

import argparse
import sys
import time
from pathlib import Path

from cloned_job import clone
from figures import Figure, markdown_table
from harness import Job, in_scratch
from report import MAX_MEMORY_BYTES, ReportHarness, page_figures

PER_HOST = 8


class JobHarness(ReportHarness):
    def multiply(self, ranks: int) -> None:
        """Puts a job of copies of the last trace in its place."""
        source = self._trace.rename(self._trace.with_name("one-rank"))
        clone([source] * ranks, self._trace, PER_HOST)

    def cost(self, verb: str, *options: str) -> list[Figure]:
        start_ns = time.perf_counter_ns()
        cpu_ns, memory = self.read(verb, *options)
        return [
            Figure(f"{verb}: wall time", "ns", time.perf_counter_ns() - start_ns),
            Figure(f"{verb}: CPU time", "ns", cpu_ns),
            Figure(f"{verb}: memory", "bytes", memory, max_value=MAX_MEMORY_BYTES),
        ]


def measure(arguments: argparse.Namespace, scratch: Path) -> int:
    harness = JobHarness(scratch, arguments.ndscope, None, arguments.platform)
    # A launch is two events: a call and a command.
    harness.ndscope(Job("launch", arguments.events // 2))
    harness.multiply(arguments.ranks)
    page, tables = scratch / "report.html", scratch / "tables"
    figures = harness.cost("summary") + harness.cost("report", "-o", str(page))
    figures += page_figures("report", page)
    figures += harness.cost("export", "--to=parquet", "-o", str(tables))
    size = sum(part.stat().st_size for part in tables.rglob("part.parquet"))
    print(markdown_table([*figures, Figure("export: size", "bytes", size)]))
    return 1 if any(figure.met is False for figure in figures) else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--platform", default="", metavar="SUBSTRING", help="part of a platform's name")
    add("--ranks", type=int, default=1000)
    add("--events", type=int, default=100_000, help="of each rank")
    arguments = parser.parse_args()
    return in_scratch(lambda scratch: measure(arguments, scratch))


if __name__ == "__main__":
    sys.exit(main())
