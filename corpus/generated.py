#!/usr/bin/env python3
"""Hold `lines` and `check` against an interpreter, on seeded kernels with random control flow.

Each line's executions must be the interpreter's. `check` must find a divergent barrier just
when the work-items of a group meet different ones, and must otherwise compute the same values.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ITEMS, GROUP = 8, 4
MASK = 0xFFFF


@dataclass
class Item:
    number: int
    value: int
    runs: Counter[int]
    # The turns of the loops around, and the barriers so far, each with its turns.
    turns: list[int] = field(default_factory=list)
    barriers: list[tuple[int, ...]] = field(default_factory=list)


# Runs a statement, and gives the jump that leaves it, if any.
Step = Callable[[Item], str | None]


class Kernel:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines = [
            "kernel void generated(global uint *out) {",
            "uint item = get_global_id(0), group = get_group_id(0), value = item;",
        ]
        self.body = self.block(0, ["goto end"], 4)
        self.lines += ["end:", "out[item] = value;", "}"]

    def line(self, text: str) -> int:
        self.lines.append(text)
        return len(self.lines)

    def number(self, limit: int) -> tuple[str, Callable[[Item], int]]:
        """Half of them are the same throughout a group, though few are so by their form."""
        shift = self.random.randrange(5)
        choices: list[tuple[str, Callable[[Item], int]]] = [
            ("value", lambda it: it.value),
            ("item", lambda it: it.number),
            ("group", lambda it: it.number // GROUP),
            (f"item / {GROUP}", lambda it: it.number // GROUP),
        ]
        text, value = self.random.choice(choices)
        return f"({text} + {shift}) % {limit}", lambda it: (value(it) + shift) % limit

    def block(self, depth: int, jumps: list[str], most: int = 2) -> Step:
        count = self.random.randint(most // 2, most)
        steps = [self.statement(depth, jumps) for _ in range(count)]
        return lambda it: next(filter(None, (step(it) for step in steps)), None)

    def statement(self, depth: int, jumps: list[str]) -> Step:
        kinds: list[Callable[[int, list[str]], Step]] = [self.update] * 2
        kinds += [self.barrier, self.jump]
        kinds += [self.branch, self.loop, self.loop, self.switch] * (depth < 3)
        return self.random.choice(kinds)(depth + 1, jumps)

    def update(self, _depth: int, _jumps: list[str]) -> Step:
        line = self.line(f"value = (value * 3 + {len(self.lines)}) & {MASK};")

        def run(it: Item) -> None:
            it.runs[line] += 1
            it.value = (it.value * 3 + line - 1) & MASK

        return run

    def barrier(self, _depth: int, _jumps: list[str]) -> Step:
        line = self.line("MEET;")
        return lambda it: it.barriers.append((line, *it.turns))

    def jump(self, _depth: int, jumps: list[str]) -> Step:
        (text, value), jump = self.number(3), self.random.choice(jumps)
        test, line = self.line(f"if ({text} == 0)"), self.line(f"{jump};")

        def run(it: Item) -> str | None:
            it.runs.update([test] if value(it) else [test, line])
            return None if value(it) else jump

        return run

    def branch(self, depth: int, jumps: list[str]) -> Step:
        text, value = self.number(2)
        line = self.line(f"if ({text}) {{")
        first = self.block(depth, jumps)
        self.line("} else {")
        second = self.block(depth, jumps)
        self.line("}")

        def run(it: Item) -> str | None:
            it.runs[line] += 1
            return (first if value(it) else second)(it)

        return run

    def loop(self, depth: int, jumps: list[str]) -> Step:
        (text, value), k = self.number(4), f"k{len(self.lines)}"
        is_do = self.random.random() < 0.3
        start = self.line(f"{{ uint {k} = 0, last_{k} = {text};")
        test = self.line("do {" if is_do else f"for (; {k} < last_{k}; {k}++) {{")
        body = self.block(depth, [*jumps, "break", "continue"], 3)
        end = self.line(f"}} while (++{k} < last_{k}); }}" if is_do else "} }")

        def run(it: Item) -> str | None:
            it.runs.update([start] if is_do else [start, test])
            for turn in range(max(value(it), is_do)):
                it.turns.append(turn)
                jump = body(it)
                it.turns.pop()
                if jump not in (None, "continue"):
                    return None if jump == "break" else jump
                it.runs[end if is_do else test] += 1
            return None

        return run

    def switch(self, depth: int, jumps: list[str]) -> Step:
        text, value = self.number(3)
        line, cases = self.line(f"switch ({text}) {{"), []
        for label in ["case 0:", self.random.choice(["case 1:", "default:"])]:
            self.line(label)
            cases.append(self.block(depth, [*jumps, "break"]))
        has_default = label == "default:"
        self.line("}")

        def run(it: Item) -> str | None:
            it.runs[line] += 1
            entered = cases[min(value(it), 1) if has_default else value(it) :]
            jump = next(filter(None, (case(it) for case in entered)), None)
            return None if jump == "break" else jump

        return run


def faults(arguments: argparse.Namespace, seed: int, folder: Path) -> Iterator[str]:
    kernel = Kernel(seed)
    runs = Counter({2: ITEMS, len(kernel.lines) - 1: ITEMS})
    items = [Item(number, number, runs) for number in range(ITEMS)]
    for item in items:
        kernel.body(item)
    diverges = any(
        it.barriers != items[it.number // GROUP * GROUP].barriers for it in items
    )
    manifest = {
        "format": "1.0",
        "kernel": "generated",
        "program": {"source": "generated.cl"},
        "global": [ITEMS],
        "local": [GROUP],
        "arguments": [{"memory": "out"}],
        "memory": {
            "out": {"count": ITEMS, "after": {"constant": [it.value for it in items]}}
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "capsule.json").write_text(json.dumps(manifest))
    (folder / "generated.cl").write_text("\n".join(kernel.lines) + "\n")

    def result(command: str, meet: str) -> Any:
        flags = ["--json", f"--options=-DMEET={meet}"]
        flags += ["--device", arguments.device] if arguments.device else []
        words = [arguments.ndscope, *command.split(), str(folder), *flags]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if not done.stdout:
            sys.exit(f"seed {seed}: {done.stderr}")
        return json.loads(done.stdout)

    # A plain kernel with a divergent barrier may hang, so `lines` gets none.
    profile = result("lines --counts-only", "")
    counted = {
        it["line"]: it["executions"] for it in profile["lines"] if it["executions"]
    }
    if counted != runs or profile["output"] != "identical":
        yield f"lines counts {counted}, not {dict(runs)}; output: {profile['output']}"
    checked = result("check", "barrier(CLK_LOCAL_MEM_FENCE)")
    found = {it["id"] for it in checked["findings"]}
    if found != ({"barrier-divergence"} if diverges else set()):
        yield f"check finds {found or 'nothing'}, where divergence is {diverges}"
    if checked["omissions"] or checked["kernels"][0]["output"] != "identical":
        yield f"check gives {checked['kernels'][0]} and {checked['omissions']}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ndscope", required=True, metavar="PATH")
    add("--device", help="as for ndscope replay")
    add("--seed", type=int, default=1, help="the first; default: 1")
    add("--count", type=int, default=100, help="default: 100")
    add("--jobs", type=int, default=2)
    add("--keep", type=Path, metavar="DIR", help="keep the capsules here")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    with (
        tempfile.TemporaryDirectory() as temporary,
        ThreadPoolExecutor(arguments.jobs) as pool,
    ):
        scratch = arguments.keep or Path(temporary)
        results = list(
            pool.map(lambda it: list(faults(arguments, it, scratch / str(it))), seeds)
        )
    for seed, found in zip(seeds, results, strict=True):
        print("".join(f"FAILED seed {seed}: {it}\n" for it in found), end="")
    print(f"{results.count([])} of {len(results)} generated kernels passed")
    return int(any(results))


if __name__ == "__main__":
    sys.exit(main())
