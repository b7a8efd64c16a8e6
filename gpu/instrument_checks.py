"""Checks of `check` and `lines`. No kernel here or in corpus/cases loops without a bound."""

import csv
import json
import re
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from machine import HERE, Machine, Row, Skipped, execute, expect, require

CASES = HERE.parent / "corpus/cases"
SECTORS, LATENCY = HERE / "workloads/sectors.cl", HERE / "workloads/latency.cl"
SIDE = 256
TOLERANCE = 0.1
# The keys of `lines`, and how ncu's metrics end.
DIRECTIONS = {"global_reads": "ld", "global_writes": "st"}
NO_COUNTERS = re.compile("ERR_NVGPUCTRPERM|Failed to initialize the profiler")
SCRIPT_PATIENCE_S = 500


def script(machine: Machine, path: str, *options: str) -> str:
    command = [sys.executable, str(HERE.parent / path), "--ndscope", machine.ndscope]
    outcome = execute([*command, "--device", "gpu", *options], None, SCRIPT_PATIENCE_S)
    require(outcome.status == 0, f"\n{outcome.stdout}{outcome.stderr[-2000:]}")
    return outcome.stdout.strip()


def cases(machine: Machine, kind: str) -> str:
    return script(machine, "corpus/cases.py", "--only", f"{kind}/*", "--jobs", "2")


def speed(machine: Machine) -> str:
    return script(machine, "bench/instrument.py", "--size", "2048", "--repeats", "3")


def lines(machine: Machine, source: Path, kernel: str) -> Row:
    folder = machine.scratch / f"lines-{kernel}"
    folder.mkdir(exist_ok=True)
    shutil.copy(source, folder)
    memory = {"count": 32 * SIDE * SIDE, "before": {"constant": 1}}
    manifest = {
        "format": "1.0",
        "kernel": kernel,
        "program": {"source": source.name},
        "global": [SIDE, SIDE],
        "local": [16, 16],
        "arguments": [{"memory": "in"}, {"memory": "out"}],
        "memory": {"in": memory, "out": memory},
    }
    (folder / "capsule.json").write_text(json.dumps(manifest))
    flags = ["--json", "--no-roofline", "--device", "gpu", "--timeout", "10"]
    outcome = execute([machine.ndscope, "lines", str(folder), *flags])
    return dict(json.loads(outcome.succeeded().stdout))


def modelled_sectors(profile: Row, direction: str) -> float:
    """The mean over all of a kernel's requests, which is what ncu gives."""
    rows = [it for line in profile["lines"] if (it := line["modelled"][direction])]
    requests = sum(row["count"] for row in rows)
    require(requests, f"{profile['kernel']} has no modelled {direction}")
    return float(sum(row["count"] * row["cost"] for row in rows) / requests)


def counted_sectors(machine: Machine) -> dict[tuple[str, str], float]:
    """Sectors a request, by kernel and direction."""
    ncu = shutil.which("ncu")
    if not ncu:
        raise Skipped("ncu is not on the PATH")

    def metric(unit: str, direction: str) -> str:
        return f"l1tex__t_{unit}_pipe_lsu_mem_global_op_{DIRECTIONS[direction]}.sum"

    metrics = [
        metric(unit, it) for unit in ["sectors", "requests"] for it in DIRECTIONS
    ]
    flags = ["--csv", "--print-units", "base", "--clock-control", "none"]
    flags += ["--metrics", ",".join(metrics)]
    outcome = execute([ncu, *flags, machine.program("sectors")])
    if refusal := NO_COUNTERS.search(outcome.stdout + outcome.stderr):
        raise Skipped(f"ncu cannot read the counters: {refusal[0]}")
    # ncu writes its errors to stdout.
    require(
        outcome.status == 0,
        f"ncu failed:\n{outcome.stdout[-2000:]}{outcome.stderr[-2000:]}",
    )
    table = [line for line in outcome.stdout.splitlines() if line.startswith('"')]
    values: dict[str, dict[str, float]] = {}
    for row in csv.DictReader(table):
        of_kernel = values.setdefault(row["Kernel Name"].split("(")[0], {})
        of_kernel[row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
    return {
        (kernel, it): counts[metric("sectors", it)] / counts[metric("requests", it)]
        for kernel, counts in values.items()
        for it in DIRECTIONS
        if counts[metric("requests", it)]
    }


def sectors(machine: Machine) -> str:
    counted = counted_sectors(machine)
    kernels = re.findall(r"^PATTERN\((\w+)\)", SECTORS.read_text(), re.MULTILINE)
    with ThreadPoolExecutor() as pool:
        profiles = list(pool.map(partial(lines, machine, SECTORS), kernels))
    rows, worst = ["| kernel | requests | modelled | ncu |", "|---|---|---|---|"], 0.0
    for kernel, profile in zip(kernels, profiles, strict=True):
        expect(profile["warp"]["is_the_devices"], True, "the warp is the device's")
        for direction in DIRECTIONS:
            ours, theirs = (
                modelled_sectors(profile, direction),
                counted[kernel, direction],
            )
            rows.append(f"| {kernel} | {direction} | {ours:.2f} | {theirs:.2f} |")
            worst = max(worst, abs(ours / theirs - 1))
    figures = "\n".join([f"at most {worst:.1%} apart", *rows])
    require(worst <= TOLERANCE, figures)
    return figures


def latency(machine: Machine) -> str:
    profile = lines(machine, LATENCY, "waits")
    expect(profile["clock"], {"used": "%clock64"}, "the clock")
    source = LATENCY.read_text().splitlines()
    ticks = {}
    for line in profile["lines"]:
        if site := source[line["line"] - 1].partition("// site: ")[2]:
            measured = line["load_latency"] or line["barrier_latency"]
            require(measured and measured["samples"], f"no latency at {site}")
            ticks[site] = measured["ticks"]
    figures = ", ".join(f"{site} {value:.0f} ticks" for site, value in ticks.items())
    # Two reads of the clock that do not wait for the load are about 8 ticks apart, and
    # the uneven loop takes at least a tick for each of its 20,000 trips.
    require(100 <= ticks["global"] <= 100_000, figures)
    require(ticks["local"] < ticks["global"], figures)
    require(ticks["uneven"] >= max(10_000, 2 * ticks["even"]), figures)
    return figures


# All but instrument-cases-* must have the GPU to themselves.
CHECKS: dict[str, Callable[[Machine], str | None]] = {
    **{
        f"instrument-cases-{kind}": partial(cases, kind=kind)
        for kind in sorted({path.parent.name for path in CASES.glob("*/*.cl")})
    },
    "instrument-sectors": sectors,
    "instrument-latency": latency,
    "instrument-speed": speed,
}
