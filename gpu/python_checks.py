"""Checks with PyTorch, Triton, CuPy and JAX."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from machine import Machine, Recorded, execute, expect, require
from native_checks import Check


def same_result(machine: Machine, command: list[str]) -> Recorded:
    with ThreadPoolExecutor() as pool:
        plain, run = pool.submit(execute, command), machine.record(command)
    wanted = plain.result().succeeded().report()["result"]
    expect(run.outcome.succeeded().report()["result"], wanted, "result")
    return run


def unchanged(
    machine: Machine, name: str, module: str, words: list[str], kernel: str
) -> str:
    """`kernel` is part of a name that must have 20 launches or more."""
    run = same_result(machine, machine.workload(name, module) + words)
    kernels = run.summary["kernels"]
    launches = run.total("kernels", "launches")
    expect(run.total("kernels", "timed"), launches, "timed launches")
    ran = sum(row["launches"] for row in kernels if kernel in row["name"])
    require(ran >= 20, f"{kernel} ran {ran} times")
    expect(
        len({row["short_name"] for row in kernels}),
        len(kernels),
        "distinct short names",
    )
    expect(
        [row["name"] for row in kernels if row["name"].startswith("_Z")],
        [],
        "mangled names",
    )
    expect(
        [row["name"] for row in kernels if not row["occupancy"]],
        [],
        "unknown occupancy",
    )
    cuptis = [it["cupti"]["path"] for it in run.summary["processes"] if it["cupti"]]
    require(all("/triton/" not in path for path in cuptis), "torch.profiler would fail")
    in_graphs = run.total("kernels", "in_graphs")
    require(in_graphs > 100 or words != ["graphs"], "no kernels are in graphs")
    # The small model is too small for the GPU, unless it runs as a graph.
    is_small = words in (["eager"], ["compile"])
    flaws = ["tiny-launches", "device-starved"] if is_small else []
    require(
        run.findings() <= {"leaks", "failed-calls", "waited-for-children", *flaws},
        run.outcome.stderr,
    )
    return f"{launches} launches of {len(kernels)} kernels, {in_graphs} in graphs"


def graphs_are_advised(machine: Machine) -> str:
    command = machine.workload("torch_training", "torch")
    eager, *healthy = (
        machine.record([*command, mode], ["--profiler-api"])
        for mode in ("eager", "graphs", "large")
    )
    for run in healthy:
        advice = [it for it in run.summary["findings"] if "saving_ns" in it]
        expect(advice, [], "advice for a healthy run")
    steps = [run.outcome.report()["step_ns"] for run in (eager, healthy[0])]
    estimate = eager.row("findings", "id", "tiny-launches")["saving_ns"] / 20
    return f"{estimate / 1e6:.2f} ms a step estimated, {(steps[0] - steps[1]) / 1e6:.2f} saved"


def children(machine: Machine) -> None:
    run = same_result(machine, machine.workload("torch_children", "torch"))
    expect(run.kernel("spin_kernel")["timed"], 2, "the children's launches")
    expect(len(run.summary["processes"]), 3, "processes")


def with_torch_profiler(machine: Machine) -> None:
    command = [*machine.workload("torch_training", "torch"), "eager", "profile"]
    with ThreadPoolExecutor() as pool:
        plain, run = pool.submit(execute, command), machine.record(command)
    reports = [plain.result().report(), run.outcome.succeeded().report()]
    counts = [
        {name: it[0] for name, it in report["kernels"].items()} for report in reports
    ]
    require(counts[0] and counts[0] == counts[1], "torch.profiler saw other launches")
    require("CUPTI_ERROR" not in run.outcome.stderr, run.outcome.stderr)
    require(run.summary["kernels"], "the launches before torch.profiler are missing")
    require(
        "torch.profiler" in run.finding("cuda-not-recorded"), "the cause is not named"
    )


def with_own_profiler(machine: Machine, module: str) -> str:
    run = same_result(machine, [*machine.workload("own_profilers", module), module])
    require(run.outcome.report()["result"], "the profiler saw no kernel")
    return run.finding("cuda-not-recorded").splitlines()[1]


def agrees_with_torch_profiler(machine: Machine) -> str:
    command = [*machine.workload("torch_training", "torch"), "large"]
    theirs = execute([*command, "profile"]).report()["kernels"]
    run = machine.record(command, ["--profiler-api"])
    ours = {
        row["name"]: [row["launches"], row["total_ns"]]
        for row in run.summary["kernels"]
    }
    # Demanglers spell some names differently, so kernels are matched by their counts.
    counts = [sorted(count for count, _ in side.values()) for side in (ours, theirs)]
    expect(counts[0], counts[1], "launches of each kernel")
    same = [name for name in ours if name in theirs]
    expect(
        [name for name in same if ours[name][0] != theirs[name][0]], [], "other counts"
    )
    total = sum(ns for _, ns in theirs.values())
    ratio = run.total("kernels", "total_ns") / total
    apart = [
        abs(ours[name][1] / theirs[name][1] - 1)
        for name in same
        if theirs[name][1] > total / 100
    ]
    require(
        max(abs(ratio - 1), *apart) <= 0.05,
        f"totals are {ratio:.3f} ×, and {apart} apart",
    )
    return (
        f"{sum(counts[0])} launches of {len(ours)} kernels ({len(same)} spelt alike); "
        f"total {ratio:.4f} ×; kernels over 1% within {max(apart):.2%}"
    )


CHECKS: dict[str, Check] = {
    **{
        f"torch-{mode}": partial(
            unchanged,
            name="torch_training",
            module="torch",
            words=[mode],
            kernel=kernel,
        )
        for mode, kernel in [
            ("compile", "triton_"),
            ("eager", "at::native"),
            ("graphs", "at::native"),
        ]
    },
    "triton": partial(
        unchanged, name="triton_sums", module="triton", words=[], kernel="accumulate"
    ),
    "cupy": partial(
        unchanged, name="cupy_steps", module="cupy", words=[], kernel="blend"
    ),
    "jax": partial(unchanged, name="jax_steps", module="jax", words=[], kernel="tanh"),
    "jax-profiler-inside": partial(with_own_profiler, module="jax"),
    "triton-profiler-inside": partial(with_own_profiler, module="triton"),
    "torch-advice": graphs_are_advised,
    "torch-children": children,
    "torch-profiler-inside": with_torch_profiler,
    "torch-profiler-agrees": agrees_with_torch_profiler,
}
