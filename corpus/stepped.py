#!/usr/bin/env python3
"""Hold `ndscope debug` against an interpreter, on seeded kernels.

A few work-items are walked forwards and backwards with every motion. At each stop the line, the
backtrace and every variable of every frame must be the interpreter's. Even seeds run with tiny
windows of the record. A failing kernel is kept, with the commands up to the wrong answer.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from run import executable
from stepping.kernel import generate
from stepping.tour import Tour

SEPARATOR = "@answered"
PATIENCE_S = 600
DIFFERING_RUNS = re.compile(r"^warning: .* do the same .*\n(  .*\n)*", re.MULTILINE)


def fault(arguments: argparse.Namespace, seed: int, folder: Path) -> tuple[int, str]:
    """How many answers were right, and what is wrong with the next."""
    kernel = generate(seed)
    script = Tour(kernel, seed).script
    (folder / "stepped.cl").write_text("\n".join(kernel.lines) + "\n")
    (folder / "capsule.json").write_text(json.dumps(kernel.manifest()))
    windows = {} if seed % 2 else {"NDSCOPE_WINDOW_WORDS": "64"}

    def ndscope(*words: str, commands: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [
                arguments.ndscope,
                *words,
                ".",
                *(["--device", arguments.device] if arguments.device else []),
            ],
            cwd=folder,
            input=commands,
            env={**os.environ, **windows},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_S,
            check=False,
        )

    done = ndscope(
        "debug", commands="".join(f"{it}\necho {SEPARATOR}\n" for it, _ in script)
    )
    if DIFFERING_RUNS.search(done.stdout):
        print(
            f"NOTE seed {seed}: two runs differed, which only atomics may cause\n",
            end="",
        )
    *answers, rest = done.stdout.split(f"{SEPARATOR}\n")
    for count, ((command, judge), answer) in enumerate(
        zip(script, answers, strict=False)
    ):
        # Atomics may take another order in another run. That changes nothing that is compared.
        lines = DIFFERING_RUNS.sub("", answer).splitlines()
        if wanted := judge(lines):
            (folder / "commands").write_text(
                "".join(f"{it}\n" for it, _ in script[: count + 1])
            )
            # The fault may be the interpreter's or the compiler's.
            plain = (
                "as"
                if ndscope("replay", "--repeats", "1").returncode == 0
                else "NOT as"
            )
            again = [*map("=".join, windows.items()), "ndscope debug . < commands"]
            return count, (
                f"`{command}` answers\n{answer}where this is wanted:\n{wanted}\n"
                f"The plain kernel's output is {plain} interpreted. To see it: {' '.join(again)}"
            )
    if done.returncode != 0 or len(answers) != len(script):
        return len(answers), f"it ends early or with status {done.returncode}: {rest}"
    return len(script), ""


def trial(arguments: argparse.Namespace, seed: int) -> tuple[int, bool]:
    with tempfile.TemporaryDirectory(prefix="ndscope-stepped-") as folder:
        try:
            count, found = fault(arguments, seed, Path(folder))
        except subprocess.TimeoutExpired:
            count, found = 0, f"it does not end within {PATIENCE_S} s"
        if found:
            kept = shutil.copytree(
                folder, arguments.keep / str(seed), dirs_exist_ok=True
            )
            print(f"FAILED seed {seed}, kept in {kept}: {found}\n", flush=True)
    return count, not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, type=executable, metavar="PATH")
    add("--device", help="as for ndscope replay")
    add("--seed", type=int, default=1, help="the first; default: 1")
    add("--count", type=int, default=100, help="default: 100")
    add("--jobs", type=int, default=2)
    add(
        "--keep",
        type=Path,
        default=Path("target/stepped"),
        metavar="DIR",
        help="for failing kernels; default: target/stepped",
    )
    arguments = parser.parse_args()
    start, seeds = (
        time.monotonic(),
        range(arguments.seed, arguments.seed + arguments.count),
    )
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(partial(trial, arguments), seeds))
    passed = sum(it[1] for it in results)
    print(
        f"{passed} of {len(results)} generated kernels passed, with"
        f" {sum(it[0] for it in results):,} right answers, in {time.monotonic() - start:.0f} s"
    )
    return int(passed != len(results))


if __name__ == "__main__":
    sys.exit(main())
