"""What recording CUDA costs, beside nsys in the same run."""

import os
import select
import shutil
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from figures import Figure
from machine import PATIENCE_S, Machine, Outcome, Skipped, execute, expect, require

LAUNCHES = 500_000
FEW_LAUNCHES = 1000
MANY_LAUNCHES = 10_000_000
# A turn outlasts ndscope's period of collection, so each one bears that work too.
LAUNCHES_IN_A_TURN = 20_000
TURNS_IN_A_REPEAT = 20
WARMING_TURNS = 2


@dataclass(frozen=True)
class Cost:
    outcome: Outcome
    trace_bytes: int = 0


# Runs programs/launches.cu with these arguments, which make this many launches.
Tool = Callable[[Machine, list[str], int], Cost]


def take_size(folder: Path) -> int:
    size = sum(path.stat().st_size for path in folder.iterdir())
    shutil.rmtree(folder)
    return size


def plain(machine: Machine, words: list[str], _launches: int) -> Cost:
    return Cost(execute([machine.program("launches"), *words]).succeeded())


def ndscope(
    machine: Machine, words: list[str], launches: int, options: tuple[str, ...] = ()
) -> Cost:
    """A recorder that drops launches is fast for the wrong reason, so they are counted."""
    run = machine.record([machine.program("launches"), *words], options)
    expect(run.kernel("empty")["timed"], launches, "timed launches")
    return Cost(run.outcome, take_size(run.trace))


def nsys(machine: Machine, words: list[str], _launches: int) -> Cost:
    assert machine.nsys
    folder = Path(tempfile.mkdtemp(dir=machine.scratch))
    tool = [machine.nsys, "profile", "-t", "cuda", "-o", str(folder / "trace")]
    outcome = execute([*tool, machine.program("launches"), *words])
    size = take_size(folder)
    require(size, f"nsys recorded nothing:\n{outcome.stderr}")
    return Cost(outcome, size)


def in_turns(
    machine: Machine, tools: Mapping[str, Tool], turns: int
) -> dict[str, list[float]]:
    """A launch's time in each turn. A host's speed can change by half between two runs."""
    folder = Path(tempfile.mkdtemp(dir=machine.scratch))
    turns += WARMING_TURNS
    samples: dict[str, list[float]] = {name: [] for name in tools}
    with ThreadPoolExecutor(len(tools)) as pool, ExitStack() as closing:
        runs, pipes = [], {}
        for name, tool in tools.items():
            paths = [str(folder / f"{name}.{end}") for end in ("go", "times")]
            for path in paths:
                os.mkfifo(path)
            pipes[name] = [
                closing.enter_context(open(path, "r+b", buffering=0)) for path in paths
            ]
            words = [str(LAUNCHES_IN_A_TURN), *paths]
            launches = turns * (LAUNCHES_IN_A_TURN + 1)
            runs.append(pool.submit(tool, machine, words, launches))
        for turn in range(turns):
            for name in list(tools)[:: 1 if turn % 2 else -1]:
                go, times = pipes[name]
                go.write(b".")
                answered = select.select([times], [], [], PATIENCE_S / 3)[0]
                require(answered, f"the program under {name} does not answer")
                samples[name].append(float(times.readline()))
    for run in runs:
        run.result()
    return {name: times[WARMING_TURNS:] for name, times in samples.items()}


def launch(machine: Machine, repeats: int) -> list[Figure]:
    if not machine.nsys:
        raise Skipped("--nsys was not given")
    tools: dict[str, Tool] = {
        "plain": plain,
        "ndscope": ndscope,
        "nsys": nsys,
        "no-calls": partial(ndscope, options=("--no-calls",)),
    }
    samples = in_turns(machine, tools, repeats * TURNS_IN_A_REPEAT)

    def figure(name: str, ours: str, peer: str, target: float | None) -> Figure:
        ratio = median(a / b for a, b in zip(samples[ours], samples[peer], strict=True))
        theirs = median(samples[peer])
        return Figure(name, "ns", ratio * theirs, peer, theirs, target)

    return [
        figure("a launch", "ndscope", "plain", None),
        figure("a launch", "ndscope", "nsys", 1.05),
        figure("a launch, --no-calls", "no-calls", "nsys", 1),
    ]


def whole_run(machine: Machine, _repeats: int) -> list[Figure]:
    if not machine.nsys:
        raise Skipped("--nsys was not given")
    walls, sizes = [], []
    for tool in (ndscope, nsys):
        few, many = (tool(machine, [str(n)], n) for n in (FEW_LAUNCHES, LAUNCHES))
        walls.append(many.outcome.wall_ns)
        # Most of a file of nsys does not grow with the launches, which would flatter ndscope.
        sizes.append((many.trace_bytes - few.trace_bytes) / (LAUNCHES - FEW_LAUNCHES))
    name = f"{LAUNCHES:,} launches, start to end"
    return [
        Figure("bytes a launch", "bytes", sizes[0], "nsys", sizes[1], 0.5),
        Figure(name, "ns", walls[0], "nsys", walls[1], 1 / 3),
    ]


def memory(machine: Machine, _repeats: int) -> list[Figure]:
    report = ndscope(machine, [str(MANY_LAUNCHES)], MANY_LAUNCHES).outcome.report()
    name = f"the program's memory at {MANY_LAUNCHES:,} launches"
    late, early = report["late_bytes"], report["early_bytes"]
    return [Figure(name, "bytes", late, "at a tenth", early, 1.05)]


def training(machine: Machine, repeats: int) -> list[Figure]:
    command = [*machine.workload("torch_training", "torch"), "large"]
    alone, recorded = [], []
    for _ in range(repeats):
        alone.append(execute(command).report()["step_ns"])
        recorded.append(machine.record(command).outcome.report()["step_ns"])
    name = "a PyTorch training step"
    return [Figure(name, "ns", median(recorded), "plain", median(alone), 1.03)]


BENCHMARKS = {
    "cost-launch": launch,
    "cost-whole-run": whole_run,
    "cost-memory": memory,
    "cost-training": training,
}
