#!/usr/bin/env python3
"""Run ndscope's checks and benchmarks on an NVIDIA GPU.

Needs nvcc on the PATH. PyTorch, Triton, CuPy and JAX are taken from this interpreter; a
check whose tool is missing is skipped, and says so. Every kernel ends by itself within
seconds. Exits with 1 if a check failed or a target was missed.
"""

import argparse
import fnmatch
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "bench"))

import build_checks
import capture_checks
import costs
import counter_checks
import debug_checks
import instrument_checks
import native_checks
import old_log_checks
import python_checks
import rank_checks
import register_checks
import replay_checks
import sampling_checks
from figures import Figure, markdown_table
from machine import Failed, Machine, Skipped, execute

BENCHMARKS = costs.BENCHMARKS | counter_checks.BENCHMARKS | sampling_checks.BENCHMARKS

# These depend on timing, or keep the GPU from others, and so run one at a time.
ALONE = [
    "ending-*hang",
    "ending-behind",
    "ending-midstream",
    "killed-*",
    "delay-*",
    "capture-time-*",
    "counters-*",
    "old-counters*",
    "old-real-configs",
    "old-ending-*",
    "replay-time-*",
    "instrument-latency",
    "instrument-sectors",
    "instrument-speed",
    "sampling-*",
    "stacks",
    "opencl-*",
    "ranks-*",
    "registers-occupancy",
    "unusual-huge-graph",
    "torch-advice",
    "torch-profiler-agrees",
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--nsys", metavar="PATH", help="the peer of the launch benchmark")
    add(
        "--cupti",
        action="append",
        default=[],
        metavar="PATH",
        help="another CUPTI to try",
    )
    add("--only", default="*", metavar="PATTERN,…", help="such as 'ending-*,cost-*'")
    add("--repeats", type=int, default=3, help="more steady the figures (default: 3)")
    add("--jobs", type=int, default=8, help="checks at once (default: 8)")
    add("--keep", type=Path, metavar="DIR", help="keep the programs and traces here")
    return parser.parse_args()


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch.fnmatch(name, pattern) for pattern in patterns)


def passes(name: str, check: native_checks.Check, machine: Machine) -> bool:
    start = time.monotonic()
    try:
        verdict, detail = "pass", check(machine) or ""
    except Skipped as reason:
        verdict, detail = "SKIPPED", str(reason)
    except (Failed, LookupError, TypeError, ValueError) as error:
        verdict, detail = "FAILED", f"{type(error).__name__}: {error}"
    print(f"{verdict} {name} ({time.monotonic() - start:.0f} s) {detail}", flush=True)
    return verdict != "FAILED"


def run(arguments: argparse.Namespace, scratch: Path) -> bool:
    machine = Machine(scratch, arguments.ndscope, arguments.nsys, arguments.cupti)
    print(execute([machine.ndscope, "devices"]).stdout, flush=True)
    figures: list[Figure] = []
    checks = {**python_checks.CHECKS, **native_checks.checks(machine)}
    checks |= register_checks.CHECKS | instrument_checks.CHECKS | debug_checks.CHECKS
    checks |= build_checks.CHECKS | capture_checks.CHECKS | replay_checks.CHECKS
    checks |= counter_checks.CHECKS | sampling_checks.CHECKS | old_log_checks.CHECKS
    checks |= rank_checks.CHECKS

    def measure(name: str, machine: Machine) -> None:
        figures.extend(BENCHMARKS[name](machine, arguments.repeats))

    checks.update({name: partial(measure, name) for name in BENCHMARKS})
    chosen = [name for name in checks if matches(name, arguments.only.split(","))]
    if not chosen:
        sys.exit(f"--only matches none of: {', '.join(checks)}")

    alone = [name for name in chosen if matches(name, [*ALONE, *BENCHMARKS])]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        together = (name for name in chosen if name not in alone)
        verdicts = list(
            pool.map(lambda name: passes(name, checks[name], machine), together)
        )
    verdicts += [passes(name, checks[name], machine) for name in alone]

    if figures:
        print(f"\n{markdown_table(figures)}\n")
    return all(verdicts) and all(figure.met is not False for figure in figures)


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="ndscope-gpu-") as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        scratch.mkdir(parents=True, exist_ok=True)
        return 0 if run(arguments, scratch) else 1


if __name__ == "__main__":
    sys.exit(main())
