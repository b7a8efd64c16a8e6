#!/usr/bin/env python3
"""Compare each finding's estimate with what its fix really saves.

For every flaw, a program that has it and its fixed twin run without ndscope, in turns;
the saving is the difference of their medians. The estimate is the median of as many
recordings. Exits with 1 if a finding is missing, is made of the twin too, or if fewer
than five estimates lie within a factor of two.
"""

import argparse
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from figures import quantity
from harness import TEST_PROGRAMS, BenchmarkError, compile_c, execute, in_scratch

ROOT = Path(__file__).resolve().parent.parent
EVERYWHERE = [
    "device-starved",
    "wait-after-every-launch",
    "tiny-launches",
    "small-transfers",
    "allocation-in-loop",
    "wasted-lanes",
    "too-few-groups",
]
ON_GPUS = ["transfers-not-overlapped", "pageable-copies"]
FLAWS = {
    "opencl-cpu": [*EVERYWHERE, "repeated-build"],
    "opencl-gpu": [*EVERYWHERE, *ON_GPUS, "repeated-build", "cpu-device-used"],
    "cuda": [*EVERYWHERE, *ON_GPUS, "low-occupancy"],
}
PLATFORMS = {"opencl-cpu": "Portable", "opencl-gpu": "NVIDIA", "cuda": ""}
FACTOR = 2
LEAST_CLOSE = 5


@dataclass(frozen=True)
class Result:
    flaw: str
    saving_ns: float
    # 0 if the finding was not made.
    estimate_ns: float
    twin_is_quiet: bool

    @property
    def is_close(self) -> bool:
        return self.saving_ns / FACTOR <= self.estimate_ns <= self.saving_ns * FACTOR

    def __str__(self) -> str:
        cells = [
            self.flaw,
            quantity(self.estimate_ns, "ns") if self.estimate_ns else "**not found**",
            quantity(self.saving_ns, "ns"),
            f"{self.estimate_ns / self.saving_ns:.2f} ×",
            "quiet" if self.twin_is_quiet else "**found too**",
        ]
        return f"| {' | '.join(cells)} |"


def build(target: str, scratch: Path) -> str:
    if target != "cuda":
        return compile_c("flaws", scratch, ["-g", "-l:libOpenCL.so.1"], TEST_PROGRAMS)
    program, source = str(scratch / "flaws"), ROOT / "gpu/programs/flaws.cu"
    execute(["nvcc", "-g", "-arch=native", str(source), "-o", program])
    return program


def estimate(ndscope: str, command: list[str], trace: Path) -> float:
    shutil.rmtree(trace, ignore_errors=True)
    execute([ndscope, "run", "-o", str(trace), "--", *command])
    summary = json.loads(execute([ndscope, "summary", "--json", str(trace)]).stdout)
    savings = (it["saving_ns"] for it in summary["findings"] if it["id"] == command[1])
    return float(next(savings, 0))


def measure(ndscope: str, program: str, flaw: str, repeats: int) -> Result:
    times: dict[str, list[float]] = {"flawed": [], "fixed": []}
    results, estimates = set(), []

    def recorded(variant: str) -> float:
        trace = Path(program).with_name(f"{flaw}-{variant}.ndscope")
        return estimate(ndscope, [program, flaw, variant], trace)

    # First, so that it also fills the drivers' caches.
    twin_is_quiet = recorded("fixed") == 0
    for _ in range(repeats):
        estimates.append(recorded("flawed"))
        for variant, samples in times.items():
            report = json.loads(execute([program, flaw, variant]).stdout)
            samples.append(report["work_ns"])
            results.add(report["result"])
    if len(results) != 1:
        raise BenchmarkError(f"{flaw} and its twin disagree: {results}")
    saving_ns = median(times["flawed"]) - median(times["fixed"])
    return Result(flaw, saving_ns, median(estimates), twin_is_quiet)


def judge(arguments: argparse.Namespace, scratch: Path) -> int:
    os.environ["TEST_PLATFORM"] = arguments.platform or PLATFORMS[arguments.on]
    flaws = arguments.only.split(",") if arguments.only else FLAWS[arguments.on]

    results = []
    program = build(arguments.on, scratch)
    print("| finding | estimate | saving | ratio | twin |\n" + "|---" * 5 + "|")
    for flaw in flaws:
        results.append(measure(arguments.ndscope, program, flaw, arguments.repeats))
        print(results[-1], flush=True)
    close = sum(result.is_close for result in results)
    print(f"\n{close} of {len(results)} estimates lie within {FACTOR} × of the saving")
    are_right = all(it.estimate_ns and it.twin_is_quiet for it in results)
    return 0 if are_right and close >= min(LEAST_CLOSE, len(results)) else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--on", choices=FLAWS, default="opencl-cpu", help="default: opencl-cpu")
    add("--platform", metavar="NAME", help="default: PoCL's or NVIDIA's")
    add("--only", metavar="FINDING,…")
    add("--repeats", type=int, default=5, help="default: 5")
    add("--keep", type=Path, metavar="DIR", help="keep the program and traces here")
    arguments = parser.parse_args()
    return in_scratch(lambda scratch: judge(arguments, scratch), arguments.keep)


if __name__ == "__main__":
    sys.exit(main())
