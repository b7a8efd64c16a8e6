"""What recording CUDA costs, beside nsys in the same run."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from figures import Figure
from machine import Machine, Outcome, Skipped, execute, expect

LAUNCHES = 500_000
FEW_LAUNCHES = 1000
MANY_LAUNCHES = 10_000_000


@dataclass(frozen=True)
class Cost:
    ns_each: float
    wall_ns: int
    trace_bytes: int

    @staticmethod
    def of(outcome: Outcome, trace_bytes: int = 0) -> "Cost":
        return Cost(outcome.report()["ns_each"], outcome.wall_ns, trace_bytes)


def under_ndscope(
    machine: Machine, launches: int, *options: str
) -> tuple[Outcome, int]:
    """A recorder that drops launches is fast for the wrong reason, so they are counted."""
    run = machine.record([machine.program("launches"), str(launches)], options)
    expect(run.kernel("empty")["timed"], launches, "timed launches")
    size = sum(path.stat().st_size for path in run.trace.iterdir())
    shutil.rmtree(run.trace)
    return run.outcome, size


def under_nsys(machine: Machine, launches: int) -> tuple[Outcome, int]:
    if not machine.nsys:
        raise Skipped("--nsys was not given")
    folder = machine.scratch / "nsys"
    folder.mkdir()
    tool = [machine.nsys, "profile", "-t", "cuda", "-o", str(folder / "trace")]
    outcome = execute([*tool, machine.program("launches"), str(launches)])
    size = sum(path.stat().st_size for path in folder.iterdir())
    shutil.rmtree(folder)
    return outcome, size


def launches(machine: Machine, repeats: int) -> list[Figure]:
    variants: dict[str, Callable[[], Cost]] = {
        "plain": lambda: Cost.of(execute([machine.program("launches"), str(LAUNCHES)])),
        "nsys": lambda: Cost.of(*under_nsys(machine, LAUNCHES)),
        "ndscope": lambda: Cost.of(*under_ndscope(machine, LAUNCHES)),
        "no-calls": lambda: Cost.of(*under_ndscope(machine, LAUNCHES, "--no-calls")),
    }
    costs: dict[str, list[Cost]] = {name: [] for name in variants}
    for _ in range(repeats):
        for name, variant in variants.items():
            costs[name].append(variant())
    samples = {name: [cost.ns_each for cost in runs] for name, runs in costs.items()}
    each = {name: median(times) for name, times in samples.items()}
    wall = {name: median(cost.wall_ns for cost in runs) for name, runs in costs.items()}
    # What a trace holds besides its launches would flatter ndscope, so it is taken off.
    fixed = {
        "nsys": under_nsys(machine, FEW_LAUNCHES)[1],
        "ndscope": under_ndscope(machine, FEW_LAUNCHES)[1],
    }
    size = {
        name: (costs[name][0].trace_bytes - fixed[name]) / (LAUNCHES - FEW_LAUNCHES)
        for name in fixed
    }
    return [
        Figure(
            "a launch", "ns", each["ndscope"], "plain", each["plain"], samples=samples
        ),
        Figure("a launch", "ns", each["ndscope"], "nsys", each["nsys"], 1.05),
        Figure("a launch, --no-calls", "ns", each["no-calls"], "nsys", each["nsys"], 1),
        Figure("bytes a launch", "bytes", size["ndscope"], "nsys", size["nsys"], 0.5),
        Figure(
            f"{LAUNCHES:,} launches, start to end",
            "ns",
            wall["ndscope"],
            "nsys",
            wall["nsys"],
            1 / 3,
        ),
    ]


def memory(machine: Machine, _repeats: int) -> list[Figure]:
    report = under_ndscope(machine, MANY_LAUNCHES)[0].report()
    name = f"the program's memory at {MANY_LAUNCHES:,} launches"
    return [
        Figure(
            name,
            "bytes",
            report["late_bytes"],
            "at a tenth",
            report["early_bytes"],
            1.05,
        )
    ]


def training(machine: Machine, repeats: int) -> list[Figure]:
    command = [*machine.workload("torch_training", "torch"), "large"]
    samples: dict[str, list[float]] = {"plain": [], "ndscope": []}
    for _ in range((repeats + 1) // 2):
        samples["plain"].append(execute(command).report()["step_ns"])
        samples["ndscope"].append(machine.record(command).outcome.report()["step_ns"])
    ours, plain = median(samples["ndscope"]), median(samples["plain"])
    return [
        Figure(
            "a PyTorch training step", "ns", ours, "plain", plain, 1.03, samples=samples
        )
    ]


BENCHMARKS = {
    "cost-launches": launches,
    "cost-memory": memory,
    "cost-training": training,
}
