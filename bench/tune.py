#!/usr/bin/env python3
"""Hold `tune`'s search against its exhaustive search, and count its false gains.

Every search starts with a cold compiler cache. Each winner is then timed in turns with
the exhaustive one. Exits with 1 if a search is over 3% slower or takes over a quarter of
the time, or if more than one in 20 tunings of equal variants claims a gain.
"""

import argparse
import json
import os
import shlex
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from harness import SOURCES, execute, in_scratch

MAX_SLOWDOWN = 1.03
MAX_SHARE = 1 / 4
TUNINGS_FOR_ONE_MISTAKE = 20
TURNS = 3

Row = dict[str, Any]


@dataclass(frozen=True)
class Case:
    manifest: Row
    flags: str


def floats(count: int, seed: int) -> Row:
    return {"type": "float", "count": count, "before": {"random": {"seed": seed}}}


def launch(kernel: str, options: str, n: int, memory: Row) -> Row:
    arguments = [{"name": "n", "type": "int", "value": n}]
    return {
        "format": "1.0",
        "kernel": kernel,
        "program": {"source": f"{kernel}.cl", "options": options},
        "global": [n, n],
        "local": [16, 16],
        "arguments": arguments + [{"name": name, "memory": name} for name in memory],
        "memory": memory,
    }


def matmul(n: int) -> Case:
    memory = {name: floats(n * n, seed) for seed, name in enumerate("abc")}
    return Case(
        launch("matmul", "-DTM=16 -DTN=16 -DTK=16 -DWM=1 -DWN=1 -DPAD=0", n, memory),
        "-D TM=16..128*2 -D TN=16..128*2 -D TK=8..32*2 -D WM=1..8*2 -D WN=1..8*2 "
        "--local TN/WN,TM/WM --global gx/WN,gy/WM --where 'lx*ly>=32 && lx*ly<=1024'",
    )


def convolve(n: int) -> Case:
    counts = {"image": (n + 6) ** 2, "weights": 49, "out": n * n}
    memory = {name: floats(count, count) for name, count in counts.items()}
    options = "-DPX=1 -DPY=1 -DSPREAD=0 -DSTAGE=0 -DUNROLL=1"
    manifest = launch("convolve", options, n, memory)
    manifest["arguments"].append({"name": "tile", "local_bytes": 4})
    return Case(
        manifest,
        "-D PX=1..8*2 -D PY=1..8*2 -D SPREAD=0,1 -D STAGE=0,1 -D UNROLL=1,7 "
        "--global gx/PX,gy/PY --local-bytes 'tile=STAGE ? 4*(lx*PX+6)*(ly*PY+6) : 4' "
        "--where 'lx*ly>=32 && lx*ly<=1024 && lx>=4 && lx<=256 && ly<=32'",
    )


CASES = {"matmul": matmul, "convolve": convolve}


class Bench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments = arguments
        self.scratch = scratch

    def capsule(self, case: Case) -> str:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        shutil.copy(SOURCES / "kernels" / case.manifest["program"]["source"], folder)
        (folder / "capsule.json").write_text(json.dumps(case.manifest))
        return str(folder)

    def tune(self, capsule: str, flags: str) -> Row:
        cache = Path(tempfile.mkdtemp(dir=self.scratch))
        cold = ["env", f"POCL_CACHE_DIR={cache}", "CUDA_CACHE_DISABLE=1"]
        command = [self.arguments.ndscope, "tune", capsule, "--json"]
        command += ["--device", self.arguments.device, *shlex.split(flags)]
        start = perf_counter()
        printed = execute(cold + command).stdout
        seconds = perf_counter() - start
        (cache / "result.json").write_text(printed)
        return {**json.loads(printed), "seconds": seconds}

    def slowdown(self, found: Row, best: Row) -> float:
        """The first winner's time over the second's."""
        if found["replay"] == best["replay"]:
            return 1

        def time(result: Row) -> float:
            command = [self.arguments.ndscope, *result["replay"][1:], "--json"]
            return float(json.loads(execute(command).stdout)["time"]["median_ns"])

        return median(time(found) / time(best) for _ in range(TURNS))

    def searches_are_good(self, name: str) -> bool:
        case = CASES[name](self.arguments.size)
        capsule = self.capsule(case)
        efforts = ["--exhaustive"]
        efforts += [f"--seed {seed}" for seed in range(1, self.arguments.seeds + 1)]
        with ThreadPoolExecutor(self.arguments.jobs) as pool:
            flags = [f"{case.flags} {effort}" for effort in efforts]
            results = list(pool.map(self.tune, [capsule] * len(flags), flags))
        best, are_good = results[0], True
        print(f"{name} on {best['device']}\n")
        print("| search | variants | time | share | speed-up | to the best |")
        print("|---" * 6 + "|")
        for effort, found in zip(efforts, results, strict=True):
            share = found["seconds"] / best["seconds"]
            slowdown = self.slowdown(found, best)
            speedup = found["gain"]["speedup"] if found["verdict"] == "faster" else 1
            print(
                f"| `{effort}` | {len(found['variants'])} | {found['seconds']:.1f} s "
                f"| {share:.0%} | {speedup:.2f} × | {slowdown - 1:+.1%} |",
                flush=True,
            )
            are_good &= found is best or (
                share <= MAX_SHARE and slowdown <= MAX_SLOWDOWN
            )
        return are_good

    def false_gains_are_rare(self) -> bool:
        """The source does not use the macro, so each value builds the same kernel."""
        capsule, count = self.capsule(matmul(self.arguments.size)), self.arguments.equal
        flags = [f"-D UNUSED=1..6 --seed {seed}" for seed in range(count)]
        with ThreadPoolExecutor(self.arguments.jobs) as pool:
            results = list(pool.map(self.tune, [capsule] * count, flags))
        claims = sum(result["verdict"] == "faster" for result in results)
        print(f"\n{claims} of {count} tunings of six equal variants claimed a gain")
        return bool(claims <= count / TUNINGS_FOR_ONE_MISTAKE)


def judge(arguments: argparse.Namespace, scratch: Path) -> int:
    bench = Bench(arguments, scratch)
    os.environ["POCL_CACHE_DIR"] = str(scratch / "cache")
    names = (arguments.kernel or list(CASES)) if arguments.seeds else []
    verdicts = [bench.searches_are_good(name) for name in names]
    if arguments.equal:
        verdicts.append(bench.false_gains_are_rare())
    return int(not all(verdicts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--device", default="pocl", help="as for ndscope; default: PoCL's")
    add("--kernel", action="append", choices=CASES, help="default: all")
    add("--size", type=int, default=256, help="a side; default: 256, use 2048 on a GPU")
    add("--seeds", type=int, default=5, help="searches of each kernel; default: 5")
    add("--equal", type=int, default=20, help="tunings of equal variants; default: 20")
    add("--jobs", type=int, default=1, help="tunings at once, which disturb each other")
    add("--keep", type=Path, metavar="DIR", help="keep the capsules and results here")
    arguments = parser.parse_args()
    return in_scratch(lambda scratch: judge(arguments, scratch), arguments.keep)


if __name__ == "__main__":
    sys.exit(main())
