#!/usr/bin/env python3
"""Run real OpenCL programs under ndscope, and check it against independent evidence.

A program's exit status and stable output must equal those of a plain run. Its launches
must all be timed, and equal the count in PoCL's own log of the same run; on another
runtime (choose one with OCL_ICD_VENDORS) they must equal the program's fixed count, if
it has one. Prints a Markdown table. Exits with 1 on a mismatch, and with 2 if a program
fails without ndscope too.
"""

import argparse
import os
import shutil
import sys

from comparison import Outcome, Verdict, compare
from programs import corpus

HEADER = ["program", "launches", "timed", "independent count", "advice", "verdict"]


def executable(text: str) -> str:
    """Absolute, as programs run elsewhere; not resolved, as a venv's python is a link."""
    found = shutil.which(text)
    if found is None:
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return os.path.abspath(found)


def program_names(text: str) -> list[str]:
    known = [program.name for program in corpus(None)]
    names = text.split(",")
    for name in names:
        if name not in known:
            choices = ", ".join(known)
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {choices}")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join(program.name for program in corpus(None))
    add = parser.add_argument
    add("--ndscope", required=True, type=executable, metavar="PATH")
    add("--only", type=program_names, metavar="NAME,…", help=f"any of {names}")
    add(
        "--pip-python",
        type=executable,
        metavar="PATH",
        help="the python of a venv that has pyopencl's wheel",
    )
    return parser.parse_args()


def cells(name: str, outcome: Outcome) -> list[str]:
    def number(count: int | None) -> str:
        return "" if count is None else f"{count:,}"

    independent = outcome.independent_source
    if outcome.independent is not None:
        independent = f"{outcome.independent:,} ({independent})"
    verdict = outcome.verdict.value
    if outcome.notes:
        verdict += f": {'; '.join(outcome.notes)}"
    counts = [number(outcome.launches), number(outcome.timed), independent]
    return [name, *counts, ", ".join(outcome.advice), verdict]


def main() -> int:
    arguments = parse_arguments()
    rows = [HEADER, ["---"] * len(HEADER)]
    verdicts = set()
    for program in corpus(arguments.pip_python):
        if arguments.only and program.name not in arguments.only:
            continue
        print(f"running {program.name}", file=sys.stderr)
        outcome = compare(program, arguments.ndscope)
        for line in outcome.messages:
            print(f"  {line}", file=sys.stderr)
        rows.append(cells(program.name, outcome))
        verdicts.add(outcome.verdict)

    for row in rows:
        print(f"| {' | '.join(row)} |")
    if Verdict.MISMATCH in verdicts:
        return 1
    return 2 if Verdict.BROKEN in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
