#!/usr/bin/env python3
"""Measure how soon the debugger stops and answers, against plain runs and Oclgrind.

Each first stop is timed from the start of ndscope, and held against a whole run of a
program that builds and launches the plain kernel. Both begin with empty compilers' caches.
Times are medians of runs in turns, and count only if the stop and its values are right.
Oclgrind's quickest way to a work-item is to switch to it, which skips the other groups.
It has no conditional breakpoints, so a further row has it go through the launch; past
--peer-limit that is a lower bound. Prints a Markdown table, and exits with 1 if a target
is missed.
"""

import argparse
import re
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter_ns

from conversation import Conversation, OutOfTime, Session
from figures import Figure, markdown_table
from harness import BenchmarkError, compile_c, execute, in_scratch
from instrument import SOURCE, TILE, Launch, sweep

PARTS = ["first", "last", "answers"]
MOST_FIRST_STOP, LEAD_OVER_PEER, MOST_ANSWER_NS = 3, 20, 50e6
# Answers take microseconds, so the pipes' noise must not decide which is longer.
ANSWER_NOISE_NS = 1e6
SMALL_BYTES, WORK_ITEMS, STEPS = 1 << 20, 1 << 12, 41
PATIENCE_S = 600
PEER = "oclgrind -i"


def line_of(text: str) -> int:
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def filled(index: int) -> float:
    """What one_launch.c puts into each buffer."""
    return float(struct.unpack("f", struct.pack("I", 0x3F800000 + index))[0])


def in_turns(repeats: int, trials: dict[str, Callable[[], int]]) -> dict[str, float]:
    rounds = [{name: run() for name, run in trials.items()} for _ in range(repeats)]
    return {name: median(it[name] for it in rounds) for name in trials}


@dataclass(frozen=True)
class Goal:
    """The commands before `run`, and the work-item that they lead to."""

    commands: list[str]
    work_item: tuple[int, int]


class Bench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments, self.scratch = arguments, scratch
        self.one_launch = compile_c("one_launch", scratch, ["-l:libOpenCL.so.1"])
        self.side = side = arguments.size
        self.matmul = Launch("matmul", side, [side, side], [TILE, TILE], [side**2] * 3)
        self.store = line_of("out[row * n + column] = sum")
        self.last = (side - 1, side - 1)
        self.device = "an unknown device"

    def program(self, launch: Launch, platform: str = "") -> list[str]:
        sizes = [(size + [1])[:2] for size in (launch.global_size, launch.local_size)]
        numbers = map(str, [launch.n, *sizes[0], *sizes[1], *launch.buffers])
        choice = f"LAUNCH_PLATFORM={platform or self.arguments.platform}"
        return [
            "env",
            choice,
            self.one_launch,
            SOURCE.read_text(),
            launch.kernel,
            *numbers,
        ]

    def cold(self) -> list[str]:
        cache = tempfile.mkdtemp(dir=self.scratch)
        names = ["POCL_CACHE_DIR", "XDG_CACHE_HOME", "CUDA_CACHE_PATH"]
        return ["env", *(f"{name}={cache}" for name in names)]

    def capsule(self, launch: Launch) -> list[str]:
        folder = tempfile.mkdtemp(dir=self.scratch)
        capture = [self.arguments.ndscope, "capture", "-C", str(self.scratch)]
        execute([*capture, "-o", folder, "--", *self.program(launch)])
        return [folder]

    def session(self, subject: list[str], prefix: list[str]) -> Session:
        command = [*prefix, self.arguments.ndscope, "debug", *subject]
        return Session(command, PATIENCE_S, folder=self.scratch)

    def reach(self, session: Session, goal: Goal) -> None:
        for command in goal.commands:
            session.ask(command)
        answer = session.ask("run", f"[Work-item {(*goal.work_item, 0)}")
        self.device = re.findall(r"\[Launch 1 of \w+ on (.*): ", answer)[0]

    def check_sum(self, found: float, work_item: tuple[int, int]) -> None:
        (column, row), side = work_item, self.side
        terms = (
            filled(row * side + k) * filled(k * side + column) for k in range(side)
        )
        if abs(found / (due := sum(terms)) - 1) > 1e-4:
            raise BenchmarkError(f"the sum of {work_item} is {due}, not {found}")

    def plain_ns(self) -> int:
        command, start = [*self.cold(), *self.program(self.matmul)], perf_counter_ns()
        execute(command)
        return perf_counter_ns() - start

    def stop_ns(self, subject: list[str], goal: Goal) -> int:
        """Until it has printed the work-item's sum."""
        prefix, start = self.cold(), perf_counter_ns()
        with self.session(subject, prefix) as session:
            self.reach(session, goal)
            (found,) = session.numbers("sum")
            elapsed = perf_counter_ns() - start
        self.check_sum(found, goal.work_item)
        return elapsed

    def by_condition(self) -> Goal:
        condition = f"row * n + column == {self.side**2 - 1}"
        return Goal([f"break {self.store} if {condition}"], self.last)

    def first_stops(self) -> Iterator[Figure]:
        subjects = {
            "capsule": self.capsule(self.matmul),
            "program": ["--", *self.program(self.matmul)],
        }
        goals = {
            "breakpoint": Goal([f"break {self.store}"], (0, 0)),
            "conditional breakpoint": self.by_condition(),
        }
        trials: dict[str, Callable[[], int]] = {
            f"first stop, {name}, {kind}": partial(self.stop_ns, subject, goal)
            for name, subject in subjects.items()
            for kind, goal in goals.items()
        }
        ns = in_turns(self.arguments.repeats, {"plain": self.plain_ns, **trials})
        for name in trials:
            yield Figure(name, "ns", ns[name], "cold run", ns["plain"], MOST_FIRST_STOP)

    def peer_ns(self, commands: str) -> int:
        """Until Oclgrind has printed the last work-item's sum."""
        script = self.scratch / "commands"
        script.write_text(f"{commands}print sum\n")
        command = [
            self.arguments.oclgrind,
            "-i",
            *self.program(self.matmul, "Oclgrind"),
        ]
        start = perf_counter_ns()
        with Conversation(command, self.arguments.peer_limit, script=script) as peer:
            peer.listen(f"by work-item ({self.last[0]},{self.last[1]},0)")
            peer.listen("\nsum = ")
            found = float(peer.listen("\n"))
            elapsed = perf_counter_ns() - start
        self.check_sum(found, self.last)
        return elapsed

    def last_work_item(self) -> Iterator[Figure]:
        program = ["--", *self.program(self.matmul)]
        switch, stop = (
            f"workitem {self.last[0]} {self.last[1]} 0\n",
            f"break {self.store}",
        )
        pinned = Goal([f"work-item {self.last[0]} {self.last[1]}", stop], self.last)
        # The group's first work-item gets to the line first.
        jump = f"{switch}{stop}\ncontinue\n{switch}continue\n"
        walk = f"{stop}\n" + "continue\n" * self.side**2
        ways = {"its id": (pinned, jump), "a condition": (self.by_condition(), walk)}
        for way, (goal, commands) in ways.items():
            repeats = range(self.arguments.repeats)
            ours = median(self.stop_ns(program, goal) for _ in repeats)
            name, theirs, peer = f"the last work-item, by {way}", None, PEER
            if self.arguments.oclgrind:
                try:
                    # The walk is too long to repeat.
                    runs = repeats if commands == jump else range(1)
                    theirs = median(self.peer_ns(commands) for _ in runs)
                except OutOfTime:
                    theirs, peer = self.arguments.peer_limit * 1e9, f"{PEER}, at least"
            yield Figure(name, "ns", ours, peer, theirs, 1 / LEAD_OVER_PEER)

    def answers_ns(self, buffer_bytes: int) -> dict[str, list[int]]:
        """Each of the first steps of a loop over the buffers, and a `print` after it."""
        floats, times = buffer_bytes // 4, dict[str, list[int]](step=[], print=[])
        launch = sweep(WORK_ITEMS, floats)
        with self.session(["--", *self.program(launch)], []) as session:
            self.reach(
                session, Goal([f"tbreak {line_of('out[i] = in[i] + own')}"], (0, 0))
            )
            for step in range(1, STEPS + 1):
                start = perf_counter_ns()
                session.ask("step")
                middle = perf_counter_ns()
                found = session.numbers("i")
                times["print"].append(perf_counter_ns() - middle)
                times["step"].append(middle - start)
                if found != [step // 2 * WORK_ITEMS]:
                    raise BenchmarkError(session.failure(f"step {step} is wrong"))
        return times

    def answers(self) -> Iterator[Figure]:
        large_mb = self.arguments.large_mb
        small, large = self.answers_ns(SMALL_BYTES), self.answers_ns(large_mb << 20)
        for command in ["step", "print"]:
            for size, times in [(1, small), (large_mb, large)]:
                name = f"the slowest `{command}`, {size:,} MiB buffers"
                yield Figure(name, "ns", max(times[command]), max_value=MOST_ANSWER_NS)
            usual, found = median(small[command]), median(large[command])
            name = f"the median `{command}`, {large_mb:,} MiB buffers"
            most = usual + ANSWER_NOISE_NS
            yield Figure(name, "ns", found, "1 MiB", usual, max_value=most)


def judge(arguments: argparse.Namespace, scratch: Path) -> int:
    bench = Bench(arguments, scratch)
    parts = [bench.first_stops, bench.last_work_item, bench.answers]
    figures = [
        figure
        for name, part in zip(PARTS, parts, strict=True)
        if name in (arguments.only or PARTS)
        for figure in part()
    ]
    print(f"On {bench.device}, with a matmul of {bench.side} × {bench.side}.")
    print(f"\n{markdown_table(figures)}")
    return int(any(figure.met is False for figure in figures))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH", help="a release build")
    add("--oclgrind", metavar="PATH", help="the peer; without it, none is run")
    add("--platform", default="Portable", help="part of its name; default: PoCL")
    add("--only", action="append", choices=PARTS, help="default: all")
    add("--size", type=int, default=512, help="the matmul's side; default: 512")
    add("--large-mb", type=int, default=1024, help="of 2 buffers each; default: 1024")
    add("--repeats", type=int, default=5, help="of each stop; default: 5")
    add("--peer-limit", type=float, default=300, metavar="SECS", help="default: 300")
    add("--keep", type=Path, metavar="DIR", help="keep the capsule and the caches here")
    arguments = parser.parse_args()
    if arguments.size < TILE or arguments.size % TILE:
        parser.error(f"--size must be a multiple of {TILE}")
    if min(arguments.repeats, arguments.large_mb, arguments.peer_limit) < 1:
        parser.error("--repeats, --large-mb and --peer-limit must be at least 1")
    if "/" in arguments.ndscope:
        # The sessions run in another folder.
        arguments.ndscope = str(Path(arguments.ndscope).absolute())
    return in_scratch(lambda scratch: judge(arguments, scratch), arguments.keep)


if __name__ == "__main__":
    sys.exit(main())
