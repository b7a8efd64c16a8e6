"""Checks of `counters`, for CUDA and for OpenCL, and its time beside ncu's.

A GPU's counters serve one process at a time, so all of these run alone.
"""

import csv
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median

from capture_checks import ON_GPU, clpeak, command
from figures import Figure
from machine import HERE, Machine, Outcome, Row, Skipped, execute, expect, require
from native_checks import Check

LIMITS, BRIDGED = HERE / "workloads/limits.cl", HERE / "workloads/bridged.cl"
VERDICTS = {
    "streaming": "memory",
    "scattered": "memory",
    "multiplying": "compute",
    "chasing": "latency",
    "conflicting": "bank-conflicts",
    "padded": "memory",
    "diverging": "divergence",
}
# The reason that must lead at the line which is marked for the kernel.
STALLS = {"chasing": "long_scoreboard", "conflicting": "mio_throttle"}
EXACT = ("smsp__inst_executed", "smsp__thread_inst", "sm__sass_", "l1tex__t_sectors")
# A smaller share of a peak is a few stray accesses.
LEAST_PERCENT = 2
# The two APIs put their stamps at different distances from a kernel.
STAMPS_NS = 4000


@dataclass(frozen=True)
class Counted:
    outcome: Outcome
    result: Row

    @property
    def launches(self) -> list[Row]:
        return list(self.result["launches"])

    def printed(self) -> Row:
        """The JSON line of the program, whose stdout goes to stderr."""
        return Outcome(0, self.outcome.stderr, self.outcome.stderr, 0).report()


def count(machine: Machine, *words: str, status: int = 0) -> Counted:
    outcome = execute([machine.ndscope, "counters", "--json", *words], ON_GPU)
    told = f"status {outcome.status}:\n{outcome.stderr[-1500:]}"
    require(outcome.status == status and outcome.stdout, told)
    kept = tempfile.mkstemp(".json", "counters-", machine.scratch)[1]
    Path(kept).write_text(outcome.stdout)
    return Counted(outcome, json.loads(outcome.stdout))


def values(launch: Row) -> dict[str, float]:
    return {it["name"]: it["value"] for it in launch["counters"]}


def capsule(machine: Machine, source: Path, kernel: str, **keys: object) -> str:
    folder = Path(tempfile.mkdtemp(dir=machine.scratch))
    shutil.copy(source, folder)
    keys["program"] = {"source": source.name, "options": keys.pop("options", "")}
    manifest = {"format": "1.0", "kernel": kernel, "global": keys.pop("items"), **keys}
    (folder / "capsule.json").write_text(json.dumps(manifest))
    return str(folder)


def buffers(count: int, *names: str) -> Row:
    contents = {"constant": [0.25, 0.5, 0.75]}
    memory = {"type": "float", "count": count, "before": contents}
    return {
        "arguments": [{"memory": name} for name in names],
        "memory": {name: memory for name in names},
    }


def judge(launch: Row) -> None:
    name = launch["kernel"]
    expect(launch["verdict"]["limit"], VERDICTS[name], launch["verdict"]["message"])
    if name in STALLS:
        worst = max(launch["stalls"]["lines"], key=lambda it: int(it["samples"]))
        files = {it["name"]: it["lines"] for it in launch["stalls"]["files"]}
        text = files[worst["file"]][worst["line"] - 1]
        require(text.endswith(f"// stalls: {name}"), f"{name} stalls at {text}")
        expect(worst["reasons"][0]["reason"], STALLS[name], f"the stall of {name}")


def cuda_verdicts(machine: Machine) -> None:
    program = [machine.program("limits"), *VERDICTS]
    counted = count(machine, "--lines", "--", *program)
    expect(counted.printed(), execute(program).report(), "the program's result")
    expect([it["kernel"] for it in counted.launches], list(VERDICTS), "the kernels")
    for launch in counted.launches:
        judge(launch)


def crossed(launch: Row) -> str:
    expect(launch["method"], "bridge", f"{launch['kernel']}, {launch['notes']}")
    bridge = launch["bridge"]
    expect(bridge["difference"], None, f"the difference of {launch['kernel']}")
    times = f"{bridge['opencl_ns']:,} and {bridge['cuda_ns']:,} ns"
    registers = f"{bridge['opencl_registers']} and {bridge['cuda_registers']} registers"
    gap = abs(bridge["cuda_ns"] - bridge["opencl_ns"])
    require(gap < STAMPS_NS + 0.03 * bridge["opencl_ns"], f"{launch['kernel']} {times}")
    return f"{launch['kernel']} {times}, {registers}"


def opencl_verdict(machine: Machine, kernel: str) -> str:
    items = 1 << (24 if kernel == "streaming" else 20)
    memory = buffers(1 << 26 if kernel in list(VERDICTS)[:4] else 1 << 20, "out", "in")
    path = capsule(machine, LIMITS, kernel, items=[items], local=[256], **memory)
    lines = ["--lines"] * (kernel in STALLS)
    (launch,) = count(machine, *lines, "--device", "gpu", path).launches
    judge(launch)
    return crossed(launch)


def ncu(metrics: Sequence[str], program: Sequence[str]) -> Outcome:
    if not shutil.which("ncu"):
        raise Skipped("ncu is not on the PATH")
    # By default, ncu would change the GPU's clocks.
    options = ["--clock-control", "none", "--csv", "--print-units", "base"]
    metric_list = ["--metrics", ",".join(metrics)]
    return execute(["ncu", *options, *metric_list, *program]).succeeded()


@cache
def usual(machine: Machine) -> list[Row]:
    return count(machine, "--", machine.program("limits"), *VERDICTS).launches


def agrees_with_ncu(machine: Machine) -> str:
    ours = {it["kernel"]: values(it) for it in usual(machine)}
    table = ncu(list(ours["padded"]), [machine.program("limits"), *VERDICTS]).stdout
    worst = {0.01: (0.0, ""), 0.05: (0.0, "")}
    compared = 0
    for row in csv.DictReader(it for it in table.splitlines() if it.startswith('"')):
        kernel, name = row["Kernel Name"], row["Metric Name"]
        theirs = float(row["Metric Value"].replace(",", "").replace("n/a", "nan"))
        if name.startswith(EXACT) and name.endswith(".sum"):
            bound = 0.01
        elif "throughput" in name and theirs >= LEAST_PERCENT:
            bound = 0.05
        else:
            continue
        off = abs(ours[kernel][name] - theirs) / max(theirs, 1)
        worst[bound] = max(worst[bound], (off, f"{name} of {kernel}"))
        compared += 1
    told = "; ".join(f"{off:.2%} in {name}" for off, name in worst.values())
    require(compared and all(it[0] <= bound for bound, it in worst.items()), told)
    return f"of {compared} values, the worst are off by {told}"


def undone(machine: Machine, mode: str) -> None:
    program = [machine.program("replayed"), mode]
    # A crowded GPU's memory takes 20 s to save.
    first = {"refused": "1", "crowded": "3"}.get(mode, "2")
    options = ["--kernel", "add", "--launch", first]
    status = 2 if mode == "refused" else 0
    counted = count(machine, *options, "--launches", "2", "--", *program, status=status)
    expect(counted.printed(), execute(program).report(), "the program's result")
    for launch in counted.launches[-2:]:
        require(
            values(launch)["smsp__inst_executed.sum"] < 100, str(launch["troubles"])
        )
        expect(bool(launch["notes"]), mode == "crowded", f"notes in {launch['notes']}")


def torch_matmul(machine: Machine) -> str:
    program = machine.workload("torch_matmul", "torch")
    counted = count(machine, "--", *program)
    expect(counted.printed(), execute(program).report(), "the program's result")
    found = {
        it["roofline"]["arithmetic"]: it for it in counted.launches if it["roofline"]
    }
    for kind in ("tensor", "float"):
        expect(found[kind]["verdict"]["limit"], "compute", f"the limit in {kind}")
        share = found[kind]["roofline"]["operations"] / (2 * 4096**3)
        require(1 <= share < 1.05, f"{share} of the operations in {kind}")
    return "; ".join(found[it]["verdict"]["message"] for it in ("tensor", "float"))


def chosen_metrics(machine: Machine) -> None:
    names = "gld_incoherent,divergent_branch,warp_serialize,dram__bytes"
    wrong = "dram__byte_read,sm__throughput.avg,tlb_miss"
    program = [machine.program("limits"), "scattered", "graph", "padded", "crash"]
    counted = count(machine, "--metrics", f"{names},{wrong}", "--", *program, status=2)
    (launch,) = counted.launches
    found = [it["value"] for it in launch["counters"]]
    # Each of 8 Mi loads takes a sector, of which they would fill an eighth.
    expect(found[:3] + found[4:], [7 << 20, 0, 0, None, None, None], "the values")
    told = " ".join(launch["troubles"] + counted.result["notes"])
    for words in (
        "are dram__bytes_read",
        "no suffix",
        "equivalent",
        "graphs",
        "SIGSEGV",
    ):
        require(words in told, f"no `{words}` in: {told}")


def one_pass(machine: Machine) -> None:
    program = [machine.program("replayed"), "alone"]
    options = ["--metrics", "smsp__inst_executed", "--launches", "2", "--kernel", "a*d"]
    counted = count(machine, *options, "--", *program)
    expect(counted.printed(), execute(program).report(), "the program's result")
    expect([it["passes"] for it in counted.launches], [1, 1], "the passes")
    require(0 < counted.result["counters"][0]["value"] < 100, str(counted.result))


def listed(machine: Machine) -> str:
    names = [it["name"] for it in count(machine, "--list").result["metrics"]]
    wanted = {"dram__bytes.sum", "lts__t_sector_hit_rate.pct", "gld_incoherent"}
    expect(wanted - set(names), set(), "missing metrics")
    return f"{len(names):,} metrics"


def in_use(machine: Machine) -> None:
    """Another ndscope holds the counters until its program's input ends."""
    trace = tempfile.mkdtemp(dir=machine.scratch) + "/trace"
    holder = [machine.ndscope, "run", "--counters", "-o", trace, "--", "sh", "-c"]
    with subprocess.Popen(
        [*holder, "sleep 1; echo; cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        assert process.stdout
        process.stdout.readline()
        program = [machine.program("replayed"), "alone"]
        counted = count(machine, "--", *program, status=2)
    expect(counted.printed()["sums"], [3] * 5, "the program's result")
    (launch,) = counted.launches
    require("another tool" in launch["troubles"][0], str(launch["troubles"]))
    expect(values(launch)["smsp__inst_executed.sum"], None, "a missing counter")


def other_cupti(machine: Machine) -> str:
    if not machine.cuptis:
        raise Skipped("there is no --cupti")
    wanted, told = values(usual(machine)[3])["smsp__inst_executed.sum"], []
    line = [machine.ndscope, "counters", "--json"]
    for path in machine.cuptis:
        for options in ([], ["--metrics", "smsp__inst_executed.sum"]):
            program = ["--", machine.program("limits"), "chasing"]
            outcome = execute([*line, *options, *program], {"NDSCOPE_CUPTI": path})
            (launch,) = json.loads(outcome.succeeded().stdout)["launches"]
            expect(values(launch)["smsp__inst_executed.sum"], wanted, "instructions")
        # As in a program that brings it: the machine's own is taken instead.
        beside = execute([*line, "--lines", *program], {"LD_PRELOAD": path})
        judge(json.loads(beside.succeeded().stdout)["launches"][0])
        told.append(
            f"{Path(path).name}: {launch['duration_ns']:,} ns {launch['notes']}"
        )
    return "; ".join(told)


WORDS = {"arguments": [{"memory": "out"}], "memory": {"out": {"count": 1 << 21}}}
FORMS: dict[str, Row] = {
    "ids": {"items": [30, 28, 22], "local": [10, 4, 2], "offset": [5, 6, 7], **WORDS},
    "ids-ungrouped": {"items": [1000, 30], **WORDS},
    "crowded": {"items": [1 << 20], **WORDS},
    "crowded-capped": {"items": [1000], "options": "-cl-nv-maxrregcount=40", **WORDS},
    "arguments": {
        "items": [32],
        "local": [16],
        "memory": buffers(32, "out", "fixed")["memory"],
        "arguments": [
            {"memory": "out"},
            {"memory": "fixed"},
            {"local_bytes": 17},
            {"local_bytes": 512},
            {"hex": "03000000 05000000 00000000 0000f83f"},
            {"value": [1, 2, 3]},
            {"value": -4},
        ],
    },
}


def bridge(machine: Machine, kernel: str, metrics: str, **keys: object) -> Row:
    path = capsule(machine, BRIDGED, kernel, **keys)
    chosen = ["--metrics", metrics] if metrics else []
    (launch,) = count(machine, *chosen, "--device", "gpu", path).launches
    return launch


def form(machine: Machine, name: str) -> str:
    return crossed(bridge(machine, name.split("-")[0], "inst_executed", **FORMS[name]))


def same_time(machine: Machine) -> str:
    """The times agree, and the advice on alignment comes true under OpenCL."""
    sizes = {"items": [2048, 2048], "local": [16, 16], **buffers(1 << 22, *"cab")}
    plain, aligned = (
        bridge(machine, "tiled", "inst_executed", options=options, **sizes)
        for options in ("", "-DALIGNMENT=16")
    )
    told = f"{crossed(plain)}; aligned, {crossed(aligned)}; {plain['notes']}"
    for times in (plain["bridge"], aligned["bridge"]):
        require(abs(times["cuda_ns"] / times["opencl_ns"] - 1) < 0.02, told)
    require(aligned["bridge"]["opencl_ns"] < 0.9 * plain["bridge"]["opencl_ns"], told)
    require("aligned(16)" in plain["notes"][0] and not aligned["notes"], told)
    return told


def varying(machine: Machine) -> None:
    launch = bridge(machine, "ticketing", "inst_executed", items=[1 << 20], **WORDS)
    expect(launch["method"], "bridge", f"with {launch['notes']}, the method")
    require("from one run to the next" in launch["notes"][0], str(launch["notes"]))


def sampled(machine: Machine) -> str:
    side = 4096
    image = {
        "kind": "2d",
        "size": [side] * 2,
        "order": "CL_RGBA",
        "channel": "CL_FLOAT",
    }
    launch = bridge(
        machine,
        "pictured",
        "",
        items=[side, side],
        local=[32, 8],
        arguments=[{"memory": "out"}, {"memory": "in"}],
        memory={"out": {"count": side * side}, "in": {"image": image}},
    )
    expect([launch["method"], launch["verdict"]["limit"]], ["sampling", "memory"], "it")
    require("takes an image" in launch["notes"][0], str(launch["notes"]))
    share = values(launch)["dram__bytes.sum"] / (2 * 16 * side * side)
    require(0.85 < share < 1.15, f"{share:.2f} of the bytes that it moves")
    return f"{share:.2f} of its bytes in {launch['passes']} passes"


def sgemm(machine: Machine, size: int) -> str:
    program = command(machine, f"sgemm {size} 1")
    if execute(program, ON_GPU).status != 0:
        raise Skipped("CLBlast is not installed")
    launches = count(machine, "--", *program).launches
    return "; ".join(f"{crossed(it)}, {it['verdict']['limit']}" for it in launches)


def peak(machine: Machine, test: str, kernel: str = "") -> str:
    options = [
        "--metrics",
        "inst_executed",
        *["--kernel", kernel, "--stop"] * bool(kernel),
    ]
    launches = count(machine, *options, "--", *clpeak(machine, f"--{test}")).launches
    return "; ".join(map(crossed, launches))


def beside_ncu(machine: Machine, repeats: int) -> Iterator[Figure]:
    every = list(values(usual(machine)[0]))
    few = ["smsp__inst_executed.sum", "gpu__time_duration.sum"]
    limits = machine.program("limits")
    for name, metrics, program in (
        (f"{len(every)} metrics, 7 launches", every, [limits, *VERDICTS]),
        ("2 metrics, 7 launches", few, [limits, *VERDICTS]),
        (f"{len(every)} metrics, 1 launch", every, [limits, "padded"]),
    ):
        ours, theirs = [], []
        for _ in range(repeats):
            counted = count(machine, "--metrics", ",".join(metrics), "--", *program)
            ours.append(counted.outcome.wall_ns)
            theirs.append(ncu(metrics, program).wall_ns)
        yield Figure(f"counters: {name}", "ns", median(ours), "ncu", median(theirs), 1)


CHECKS: dict[str, Check] = {
    "counters-cuda-verdicts": cuda_verdicts,
    "counters-cuda-ncu": agrees_with_ncu,
    **{
        f"counters-cuda-undone-{mode}": partial(undone, mode=mode)
        for mode in ("alone", "threads", "cooperative", "crowded", "refused")
    },
    "counters-cuda-chosen": chosen_metrics,
    "counters-cuda-one-pass": one_pass,
    "counters-cuda-other-cupti": other_cupti,
    "counters-torch": torch_matmul,
    "counters-list": listed,
    "counters-in-use": in_use,
    **{f"counters-opencl-{it}": partial(opencl_verdict, kernel=it) for it in VERDICTS},
    **{f"counters-bridge-{name}": partial(form, name=name) for name in FORMS},
    "counters-bridge-time": same_time,
    "counters-bridge-varying": varying,
    "counters-bridge-sampled": sampled,
    **{f"counters-sgemm-{size}": partial(sgemm, size=size) for size in (256, 2048)},
    **{
        f"counters-clpeak-{test}": partial(peak, test=test)
        for test in ("compute-sp", "compute-dp", "compute-integer")
    },
    # One at a time, since each has 4 GB of buffers.
    **{
        f"counters-clpeak-{kernel}": partial(
            peak, test="global-bandwidth", kernel=f"global_bandwidth_{kernel}_offset"
        )
        for kernel in (
            f"v{width}_{kind}"
            for width in (1, 2, 4, 8, 16)
            for kind in ("local", "global")
        )
    },
}
BENCHMARKS = {"cost-counters": beside_ncu}
