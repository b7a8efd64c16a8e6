"""Checks of jobs with several ranks, under torchrun and Open MPI. All share one GPU."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import TEST_PROGRAMS
from machine import HERE, Machine, Recorded, Skipped, execute, expect, require
from native_checks import Check
from register_checks import empty_cache

PLAIN_TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=3"]
PLAIN_TORCHRUN += ["--local-addr=127.0.0.1", "--no-python"]
TORCHRUN = [*PLAIN_TORCHRUN, "--standalone"]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"]
MPIRUN += ["--mca", "oob_tcp_if_include", "lo"]


def on_loopback(machine: Machine, folder: Path) -> dict[str, str]:
    preload = str(folder / "loopback_only.so")
    source = str(TEST_PROGRAMS / "loopback_only.c")
    execute(["cc", "-shared", "-fPIC", source, "-o", preload]).succeeded()
    return {"LD_PRELOAD": preload, "GLOO_SOCKET_IFNAME": "lo", **empty_cache(machine)}


def job(
    machine: Machine,
    launcher: Sequence[str],
    program: Sequence[str],
    options: Sequence[str] = (),
    is_inside: bool = True,
) -> Recorded:
    if not shutil.which(launcher[0]):
        raise Skipped(f"{launcher[0]} is not installed")
    folder = Path(tempfile.mkdtemp(prefix="job-", dir=machine.scratch))
    trace = folder / "trace"
    run = [machine.ndscope, "run", "-o", str(trace), *options, "--"]
    words = [*launcher, *run] if is_inside else [*run, *launcher]
    outcome = execute([*words, *program], on_loopback(machine, folder))
    (folder / "stderr.txt").write_text(outcome.stderr)
    expect(outcome.stderr.count("for the timeline:"), 1, f"summaries in {outcome}")
    summary = execute([machine.ndscope, "summary", "--json", str(trace)]).succeeded()
    recorded = Recorded(outcome, trace, json.loads(summary.stdout))
    faults = recorded.findings() & {"internal-fault", "trace-damaged", "rank-missing"}
    require(not faults, f"{faults}:\n{outcome.stderr[-2000:]}")
    shared = recorded.summary["job"]["shared_devices"]
    expect([it["ranks"] for it in shared], [[0, 1, 2]], "ranks on one GPU")
    return recorded


def uneven(machine: Machine, is_inside: bool) -> str:
    program = [*machine.workload("torch_ranks", "torch"), "uneven"]
    run = job(machine, TORCHRUN, program, is_inside=is_inside)
    expect(run.outcome.succeeded().report()["steps"], 40, "steps")
    expect(run.summary["job"]["straggler"]["rank"], 1, "the straggler")
    return run.finding("straggler").splitlines()[1]


def killed(machine: Machine) -> str:
    run = job(machine, TORCHRUN, [*machine.workload("torch_ranks", "torch"), "killed"])
    require(run.outcome.status != 0, "torchrun did not fail")
    died = run.finding("rank-died")
    require(died.startswith("rank 1 died") and "SIGKILL" in died, died)
    require(run.summary["job"]["ranks"][1]["launches"] > 100, "its launches are lost")
    return "; ".join(died.splitlines()[:2])


def twins(machine: Machine) -> None:
    """Two jobs with torchrun's default id start at once, and neither names a trace."""
    folder = Path(tempfile.mkdtemp(prefix="twins-", dir=machine.scratch))
    env, program = (
        on_loopback(machine, folder),
        machine.workload("torch_ranks", "torch"),
    )

    def start(port: int, mode: str) -> None:
        launcher = ["env", "-C", str(folder), *PLAIN_TORCHRUN, f"--master-port={port}"]
        execute([*launcher, machine.ndscope, "run", *program, mode], env).succeeded()

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, [29611, 29612], ["even", "uneven"]))
    traces = list(folder.glob("*.ndscope"))
    expect(len(traces), 2, "traces")
    for trace in traces:
        runs = [json.loads(it.read_text()) for it in trace.glob("rank-*/run-*.json")]
        modes = [run["command"][-1] for run in runs]
        expect(modes, modes[:1] * 3, f"the ranks of {trace.name}")


def sampled(machine: Machine) -> None:
    program = [machine.program("launches"), "400000"]
    run = job(machine, MPIRUN, program, ["--counters", "--wait-for-counters"])
    run.outcome.succeeded()
    expect(run.kernel("empty")["timed"], 1_200_000, "timed launches")
    expect(len(run.summary["gpus"]), 1, "sampled GPUs")
    require(run.kernel("empty")["sampled"], "the kernel has no samples")
    gaps = run.findings() & {"counters-unavailable", "sampling-late"}
    require(not gaps, run.outcome.stderr)


def opencl(machine: Machine) -> None:
    """Registers are looked up once for all ranks, and survive a merge."""
    loop = [sys.executable, str(HERE / "workloads/opencl_loop.py")]
    # The CUDA toolkit's loader, which mpirun loads, cuts this list after its first driver.
    drivers = ["-x", f"OCL_ICD_FILENAMES={os.environ.get('OCL_ICD_FILENAMES', '')}"]
    run = job(machine, MPIRUN + drivers, [*loop, "add", "1048576", "1048576"])
    registers = run.kernel("add")["registers"]
    require(registers, f"no registers:\n{run.outcome.stderr}")
    merged = str(run.trace.with_name("merged"))
    execute([machine.ndscope, "merge", str(run.trace), "-o", merged]).succeeded()
    unasked = {"NDSCOPE_REGISTERS_SECS": "0", **empty_cache(machine)}
    summary = execute([machine.ndscope, "summary", "--json", merged], unasked)
    expect(json.loads(summary.stdout)["kernels"][0]["registers"], registers, "merged")


CHECKS: dict[str, Check] = {
    "ranks-inside-torchrun": partial(uneven, is_inside=True),
    "ranks-around-torchrun": partial(uneven, is_inside=False),
    "ranks-killed": killed,
    "ranks-twin-jobs": twins,
    "ranks-sampled": sampled,
    "ranks-opencl": opencl,
}
