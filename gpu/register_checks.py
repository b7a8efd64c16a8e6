"""Checks of registers, spills and occupancy for OpenCL."""

import json
import re
import sys
import tempfile
from functools import partial

from machine import HERE, Machine, Recorded, Row, execute, expect, require
from native_checks import Check

WORKLOAD = [sys.executable, str(HERE / "workloads/opencl_registers.py")]
KERNELS = ["roomy", "capped", "crowded", "required", "calling", "unoptimized"]
KERNELS += ["linked", "reloaded", "ungrouped", "binned"]
NO_ASKING = {"NDSCOPE_REGISTERS_SECS": "0"}


def empty_cache(machine: Machine, variable: str = "XDG_CACHE_HOME") -> dict[str, str]:
    return {variable: tempfile.mkdtemp(dir=machine.scratch)}


def in_log(log: str) -> list[int]:
    phrases = ["registers", "bytes spill stores", "bytes spill loads"]
    return [sum(map(int, re.findall(rf"(\d+) {it}", log))) for it in phrases]


def in_row(kernel: Row) -> list[int]:
    require(kernel["spills"], f"{kernel['name']}: {kernel['why_unknown']}")
    spills = kernel["spills"]
    return [kernel["registers"], spills["store_bytes"], spills["load_bytes"]]


def figures(machine: Machine) -> str:
    """They equal those of a first build, whatever the driver's cache and ndscope's hold."""
    verbose = [*WORKLOAD, "verbose", *KERNELS]
    logs = execute(verbose, empty_cache(machine, "CUDA_CACHE_PATH")).report()
    wanted = {name: in_log(log) for name, log in logs.items()}
    require(all(it[0] for it in wanted.values()), f"no registers in {logs}")

    def record(when: str, env: dict[str, str]) -> Recorded:
        run = machine.record([*WORKLOAD, *KERNELS], env=env)
        require("registers-unknown" not in run.findings(), run.outcome.stderr)
        expect({it: in_row(run.kernel(it)) for it in KERNELS}, wanted, when)
        return run

    drivers, ours = empty_cache(machine, "CUDA_CACHE_PATH"), empty_cache(machine)
    cold = record("cold", drivers | empty_cache(machine))
    require("ptxas" not in cold.outcome.stdout, "the program's logs have changed")
    why = cold.kernel("ungrouped")["why_unknown"]["occupancy"]
    require("the driver chose" in why, why)
    warm = record("warm", drivers | ours)
    cached = record("from ndscope's cache", drivers | ours | NO_ASKING)
    added_s = (warm.outcome.wall_ns - cached.outcome.wall_ns) / 1e9
    return f"{len(wanted)} programs; asking the compiler added {added_s:.1f} s"


def many_kernels(machine: Machine, alone: str, among: str) -> None:
    """A kernel has the figures that it has alone, and its neighbours none of its spills."""
    run = machine.record([*WORKLOAD, alone, among], env=empty_cache(machine))
    expect(in_row(run.kernel(among)), in_row(run.kernel(alone)), "figures")
    kept = json.loads((run.trace / "ndscope-registers.json").read_text())
    kernels = [it for each in kept["programs"].values() for it in each["known"].items()]
    spilling = sorted(name for name, it in kernels if any(it["spills"].values()))
    expect([len(kernels), spilling], [32, sorted([alone, among])], "kernels")


def occupancy(machine: Machine) -> str:
    run = machine.record([*WORKLOAD, "resident"], env=empty_cache(machine))
    ours = {
        (kernel["name"], it["block"][0], it["dynamic_shared_bytes"]): it["occupancy"]
        for kernel in run.summary["kernels"]
        for it in kernel["configurations"]
    }
    rows = run.outcome.report()["resident"]
    for name, group, local, seen in rows:
        found = ours[name, group, local]["blocks_per_multiprocessor"]
        expect(found, seen, f"groups of {group} of {name} with {local} B")
    return f"{len(rows)} launches, limited by {sorted({it['limiter'] for it in ours.values()})}"


def spills(machine: Machine, name: str, evidence: str | None) -> str:
    run = machine.record([*WORKLOAD, name], env=empty_cache(machine))
    kernel = run.kernel(name)
    if evidence:
        require(evidence in run.finding("register-spills"), run.outcome.stderr)
    else:
        require("register-spills" not in run.findings(), run.outcome.stderr)
    stack, median_ms = kernel["private_memory_bytes"], kernel["median_ns"] / 1e6
    return f"{in_row(kernel)}, {stack} B of stack, {median_ms:.2f} ms"


def after_a_kill(machine: Machine) -> None:
    run = machine.record([*WORKLOAD, "capped", "die"], env=empty_cache(machine))
    expect(
        [run.outcome.status, run.kernel("capped")["registers"]], [137, 64], "outcome"
    )


def by_a_later_summary(machine: Machine) -> None:
    env = empty_cache(machine)
    trace = f"{tempfile.mkdtemp(dir=machine.scratch)}/trace"
    run = [machine.ndscope, "run", "-o", trace, "--", *WORKLOAD, "capped"]
    require("are unknown" in execute(run, env | NO_ASKING).stderr, "no note")
    for later in (env, empty_cache(machine) | NO_ASKING):
        summary = execute([machine.ndscope, "summary", "--json", trace], later)
        expect(json.loads(summary.stdout)["kernels"][0]["registers"], 64, "registers")


SPILLS = {
    "capped": "64 registers under -cl-nv-maxrregcount",
    "crowded": "255 registers, the most",
    "required": "for its required group of 1,024",
    "roomy": None,
    "barely_capped": None,
    "binned": None,
}
CHECKS: dict[str, Check] = {
    "registers-figures": figures,
    "registers-many-kernels": partial(
        many_kernels, alone="calling", among="among_others"
    ),
    "registers-many-required": partial(
        many_kernels, alone="required", among="required_among_others"
    ),
    "registers-occupancy": occupancy,
    "registers-after-a-kill": after_a_kill,
    "registers-by-a-later-summary": by_a_later_summary,
    **{
        f"registers-spills-{name}": partial(spills, name=name, evidence=it)
        for name, it in SPILLS.items()
    },
}
