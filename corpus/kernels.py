#!/usr/bin/env python3
"""Instrument the kernels of real packages, and count those that pass.

`capture` saves a launch of each distinct kernel in FOLDER. `run` needs only FOLDER: it
runs each kernel under `check`, `check --nan` and `lines`. A kernel passes if every mode
runs it without omissions, gives the plain run's output, and finds only what
corpus/kernel_corpus/explained.py lists as true. Both go on where they were stopped.
`run` prints Markdown tables, and exits with 1 if a package is under 99% or unfinished.
"""

import argparse
import contextlib
import hashlib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

sys.path.append(str(Path(__file__).resolve().parent / "kernel_corpus"))

from collect import capture, distinct_kernels, uncaptured
from explained import explanation, harmless_difference
from packages import PACKAGES
from run import executable
from trial import INSTRUMENTED, MODES, Outcome, attempt, faults

LEAST_SHARE = 0.99

Task = TypeVar("Task")
Result = TypeVar("Result")
# By capsule and mode.
Outcomes = dict[tuple[str, str], Outcome]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def chosen(names: Iterable[str], arguments: argparse.Namespace) -> list[str]:
    """In an order that the seed fixes, so that any first part is a fair sample."""
    matching = [name for name in names if fnmatchcase(name, f"*{arguments.match}*")]
    matching.sort(
        key=lambda it: hashlib.sha256(f"{arguments.seed} {it}".encode()).digest()
    )
    return matching[: arguments.most]


def in_parallel(
    work: Callable[[Task], Result], tasks: list[Task], jobs: int
) -> Iterator[tuple[str, Task, Result]]:
    """Each task as it ends, after the count so far."""
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(work, task): task for task in tasks}
        for count, future in enumerate(as_completed(futures), 1):
            yield f"[{count}/{len(tasks)}]", futures[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def capture_all(arguments: argparse.Namespace) -> int:
    status = 0
    for package in arguments.only:
        list_runs, needs = PACKAGES[package]
        try:
            runs = {f"{package}/{run.name}": run for run in list_runs()}
        except (OSError, subprocess.CalledProcessError) as error:
            say(f"{package} is skipped: {error}; apt install {needs}")
            status = 2
            continue
        tasks = [(runs[it], arguments.folder / it) for it in chosen(runs, arguments)]
        for count, (run, _), result in in_parallel(
            lambda task: capture(arguments.ndscope, *task),
            [task for task in tasks if not task[1].exists()],
            arguments.jobs,
        ):
            say(f"{count} {package}/{run.name}: {result}")
        kernels = len(distinct_kernels(arguments.folder / package))
        print(f"{package}: {kernels:,} distinct kernels", flush=True)
        if kernels == 0:
            say(f"{package} needs: apt install {needs}")
            status = 2
    return status


def faults_of(name: str, mode: str, outcomes: Outcomes) -> list[str]:
    outcome = outcomes[name, mode]
    # Only `check --nan` finds a NaN, and that changes no output.
    changing = (it for it in outcome.get("findings", []) if it["id"] != "nan")
    return list(faults(name, outcome, any(explanation(name, it) for it in changing)))


def report(kernels: dict[str, list[str]], modes: list[str], outcomes: Outcomes) -> int:
    failures, status = [], 0
    print("| package | distinct kernels | passed | share | failed by mode |")
    print("|---|---|---|---|---|")
    for package, names in kernels.items():
        tried = [name for name in names if all((name, it) in outcomes for it in modes)]
        failed = [
            (name, mode, causes)
            for name in sorted(tried)
            for mode in modes
            if (causes := faults_of(name, mode, outcomes))
        ]
        failures += failed
        passed = len(tried) - len({name for name, _, _ in failed})
        share = passed / max(len(tried), 1)
        status |= share < LEAST_SHARE or tried != names
        count = f"{len(tried):,}" + (f" of {len(names):,}" if tried != names else "")
        by_mode = Counter(mode for _, mode, _ in failed)
        modes_text = ", ".join(f"{mode} {number}" for mode, number in by_mode.items())
        print(f"| {package} | {count} | {passed:,} | {share:.1%} | {modes_text} |")

    shown = {name for names in kernels.values() for name in names}
    true = {
        (known, name)
        for (name, mode), outcome in outcomes.items()
        for finding in outcome.get("findings", [])
        if name in shown and mode in modes and (known := explanation(name, finding))
    }
    true |= {
        (known, name)
        for (name, mode), outcome in outcomes.items()
        if name in shown and mode in modes and outcome.get("difference")
        if (known := harmless_difference(name))
    }
    if true:
        print(
            "\n| true finding or difference | in | kernels | why |\n|---|---|---|---|"
        )
    counts = Counter(known for known, _ in true)
    for known, number in sorted(counts.items(), key=lambda it: it[0].kernels):
        print(f"| {known.finding} | `{known.kernels}` | {number} | {known.reason} |")
    for name, mode, causes in failures:
        print(f"\n- {name}, {mode}: " + "\n  ".join(causes))
    return status


def run_all(arguments: argparse.Namespace) -> int:
    folder, modes = arguments.folder, arguments.modes
    kernels = {}
    for package in arguments.only:
        capsules = distinct_kernels(folder / package)
        names = chosen((str(it.relative_to(folder)) for it in capsules), arguments)
        if names:
            kernels[package] = names
        elif not capsules:
            say(f"{package} is skipped: {folder} has none of its kernels")
    if not kernels:
        say("there is no kernel to run")
        return 2

    device = re.sub(r"\W", "_", arguments.device or "default")
    path = arguments.results or folder / f"results-{device}.jsonl"
    outcomes: Outcomes = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        # A run that was killed may have left part of a line.
        with contextlib.suppress(ValueError):
            outcome = json.loads(line)
            outcomes[outcome["capsule"], outcome["mode"]] = outcome

    def is_due(name: str, mode: str) -> bool:
        is_known = (name, mode) in outcomes
        if arguments.again == "failed":
            return is_known and bool(faults_of(name, mode, outcomes))
        return arguments.again == "all" or not is_known

    # The packages take turns, so that a run that is cut short has some of each.
    turns = [(at, name) for names in kernels.values() for at, name in enumerate(names)]
    tasks = [(name, mode) for _, name in sorted(turns) for mode in modes]
    flags = ["--device", arguments.device] if arguments.device else []
    with path.open("a") as results:
        results.write("\n")
        for count, (name, mode), outcome in in_parallel(
            lambda task: attempt(arguments.ndscope, folder / task[0], task[1], flags),
            [task for task in tasks if is_due(*task) and not arguments.report_only],
            arguments.jobs,
        ):
            outcomes[name, mode] = outcome
            line = json.dumps({"capsule": name, "mode": mode, **outcome})
            print(line, file=results, flush=True)
            verdict = next(iter(faults_of(name, mode, outcomes)), "passed")
            say(f"{count} {name}, {mode}, {outcome['seconds']:.1f} s: {verdict}")
    status = report(kernels, modes, outcomes)
    for package in kernels:
        for kernel in uncaptured(folder / package):
            print(f"\n- not captured: {kernel}")
    return status


def among(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(known):
            listed = ", ".join(known)
            raise argparse.ArgumentTypeError(f"{unknown.pop()} is none of {listed}")
        return text.split(",")

    return parse


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def main() -> int:
    common = argparse.ArgumentParser(add_help=False)
    add = common.add_argument
    add("folder", type=lambda text: Path(text).resolve(), metavar="FOLDER")
    add("--ndscope", required=True, type=executable, metavar="PATH")
    add("--only", type=among(PACKAGES), default=list(PACKAGES), metavar="PACKAGE,…")
    add("--match", default="", metavar="PATTERN", help="a part of PACKAGE/RUN/CAPSULE")
    add("--most", type=positive, metavar="N", help="a sample of N from each package")
    add("--seed", type=int, default=1, help="picks the sample (default: 1)")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), metavar="N")

    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    steps.add_parser("capture", parents=[common]).set_defaults(step=capture_all)
    running = steps.add_parser("run", parents=[common])
    running.set_defaults(step=run_all)
    add = running.add_argument
    add("--modes", type=among(MODES), default=INSTRUMENTED, help=",".join(MODES))
    add("--device", help="as for ndscope replay")
    add("--again", choices=["failed", "all"], help="run only these, once more")
    add("--report-only", action="store_true", help="judge what has been run so far")
    add("--results", type=Path, metavar="FILE", help="default: one in FOLDER a device")
    arguments = parser.parse_args()
    try:
        return int(arguments.step(arguments))
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
