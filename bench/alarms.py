#!/usr/bin/env python3
"""Count the false alarms of `diff --fail-above 10`, and how often it catches 30%.

Each pair is two fresh recordings. Exits with 1 if a program raises more than one false
alarm in 20 pairs, or if the slower kernel is missed more than once in 20.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from harness import TEST_PROGRAMS, BenchmarkError, compile_c, execute, in_scratch

PAIRS_FOR_ONE_MISTAKE = 20


def failed_rows(ndscope: str, commands: list[list[str]], folder: Path) -> list[str]:
    traces = [str(folder / name) for name in ("before", "after")]
    folder.mkdir(exist_ok=True)
    for trace, command in zip(traces, commands, strict=True):
        execute([ndscope, "run", "--force", "-o", trace, "--", *command])
    gate = [ndscope, "diff", "--json", "--fail-above", "10", *traces]
    result = subprocess.run(gate, capture_output=True, text=True, check=False)
    if result.returncode not in (0, 1):
        raise BenchmarkError(result.stderr)
    return list(json.loads(result.stdout)["failed"])


def judge(arguments: argparse.Namespace, scratch: Path) -> int:
    os.environ["TEST_PLATFORM"] = arguments.platform

    mistakes = []
    program = compile_c("adjustable", scratch, ["-l:libOpenCL.so.1"], TEST_PROGRAMS)
    usual, slower = ([program, percent, "200"] for percent in ("100", "130"))
    cases = {"identical": [usual, usual], "30% slower": [usual, slower]}
    cases["the demo"] = [[arguments.ndscope, "demo"]] * 2
    cases |= {line: [shlex.split(line)] * 2 for line in arguments.also}
    print("| program | pairs | alarms | rows |\n" + "|---" * 4 + "|")
    for index, (name, commands) in enumerate(cases.items()):
        execute(commands[0])
        pairs = [
            failed_rows(arguments.ndscope, commands, scratch / f"{index}-{pair}")
            for pair in range(arguments.pairs)
        ]
        alarms = sum(bool(rows) for rows in pairs)
        rows = ", ".join(sorted({row for rows in pairs for row in rows}))
        print(f"| {name[:40]} | {len(pairs)} | {alarms} | {rows} |", flush=True)
        missed = sum("adjusted" not in rows for rows in pairs)
        mistakes.append(missed if commands[1] is slower else alarms)
    return int(max(mistakes) > arguments.pairs / PAIRS_FOR_ONE_MISTAKE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--platform", default="Portable", metavar="NAME", help="default: PoCL's")
    add("--pairs", type=int, default=20, help="default: 20")
    add("--also", action="append", default=[], metavar="COMMAND", help="a real program")
    add("--keep", type=Path, metavar="DIR", help="keep the traces here")
    arguments = parser.parse_args()
    return in_scratch(lambda scratch: judge(arguments, scratch), arguments.keep)


if __name__ == "__main__":
    sys.exit(main())
