#!/usr/bin/env python3
"""Measure what recording OpenCL costs, beside cliloader's timeline mode in the same run.

Prints a Markdown table. Exits with 1 if a target was missed, and with 2 if something
could not be measured. The workload is compiled with $CC, $CFLAGS and $LDFLAGS. Traces
go under $TMPDIR, which should be on a disk with 10 GB free.
"""

import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks import BENCHMARKS, FULL, QUICK, STATISTIC, default_names
from figures import Figure, markdown_table
from harness import BenchmarkError, Device, Harness, in_scratch


def benchmark_names(text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in BENCHMARKS:
            known = ", ".join(BENCHMARKS)
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {known}")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--cliloader", metavar="PATH", help="the peer; some targets need it")
    add(
        "--platform",
        default="",
        metavar="SUBSTRING",
        help="part of a platform's name (default: the first GPU, else the first device)",
    )
    add(
        "--only",
        type=benchmark_names,
        metavar="NAME,…",
        help=f"any of {', '.join(BENCHMARKS)} "
        "(default: gpu-launches on a GPU, all others elsewhere)",
    )
    add("--quick", action="store_true", help="shorter loops and fewer repeats")
    add("--json", type=Path, metavar="FILE", help="also write every sample here")
    return parser.parse_args()


def write_json(path: Path, device: Device, quick: bool, figures: list[Figure]) -> None:
    document = {
        "device": asdict(device),
        "quick": quick,
        "statistic": STATISTIC,
        "figures": [
            {**asdict(figure), "ratio": figure.ratio, "met": figure.met}
            for figure in figures
        ],
    }
    path.write_text(json.dumps(document, indent=2) + "\n")


def measure(arguments: argparse.Namespace, scratch: Path) -> int:
    harness = Harness(
        scratch, arguments.ndscope, arguments.cliloader, arguments.platform
    )
    device = harness.device()
    cores = len(os.sched_getaffinity(0))
    print(f"{device.platform} {device.driver}, {device.name}, {cores} host cores.")
    print(f"{STATISTIC}\n", flush=True)

    figures: list[Figure] = []
    failed = False
    for name in arguments.only or default_names(device.is_gpu):
        print(f"measuring {name}", file=sys.stderr)
        try:
            figures.extend(
                BENCHMARKS[name](harness, QUICK if arguments.quick else FULL)
            )
        except BenchmarkError as error:
            # The other benchmarks take minutes, and their figures still stand.
            print(f"{name} failed: {error}", file=sys.stderr)
            failed = True

    print(markdown_table(figures))
    if arguments.json:
        write_json(arguments.json, device, arguments.quick, figures)
    if failed:
        return 2
    return 1 if any(figure.met is False for figure in figures) else 0


def main() -> int:
    arguments = parse_arguments()
    return in_scratch(lambda scratch: measure(arguments, scratch))


if __name__ == "__main__":
    sys.exit(main())
