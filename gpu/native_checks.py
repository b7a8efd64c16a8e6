"""Checks with programs that nvcc builds. One may return figures to print."""

import json
import sys
from collections.abc import Callable
from functools import partial

from machine import HERE, Machine, Recorded, Skipped, execute, expect, require, site

Check = Callable[[Machine], str | None]

MIB = 1 << 20


def everything(machine: Machine, cupti: str = "") -> str:
    program = machine.program("everything")
    run = machine.record([program], env={"NDSCOPE_CUPTI": cupti})
    if cupti and "cupti-unfit" in run.findings():
        expect(run.outcome.succeeded().stdout, execute([program]).stdout, "output")
        return (
            f"does not fit, and says so: {run.finding('cupti-unfit').splitlines()[1]}"
        )
    expect(run.outcome.succeeded().stdout, execute([program]).stdout, "output")
    work_is_recorded(run)
    expect(run.row("calls", "name", "cudaGraphLaunch")["count"], 5, "graph launches")
    expect(run.row("calls", "name", "cuMemCreate")["count"], 1, "the driver's calls")
    names = {row["name"] for row in run.summary["calls"]}
    require(
        "cuMemAlloc" not in names, "the runtime's own calls of the driver are listed"
    )
    for name, launches in [("outer", 4), ("inner", 3)]:
        expect(
            run.row("ranges", "name", name)["launches"], launches, f"launches in {name}"
        )
    expect(run.total("failed_calls", "count"), 2, f"{run.summary['failed_calls']}")
    for argument, marker in [("blockDim", "launch"), ("size", "huge")]:
        place = run.row("failed_calls", "argument", argument)["site"]
        require(site("everything", marker) in place, f"{marker} failed at {place}")
    expect(run.findings(), {"failed-calls", "leaks"}, "findings")
    return f"CUPTI API {run.summary['processes'][0]['cupti']['api_version']}"


def work_is_recorded(run: Recorded) -> None:
    timed = {row["short_name"]: row["timed"] for row in run.summary["kernels"]}
    expect(
        timed,
        {"scale<float>": 3, "scale<double>": 1, "staged": 1, "step": 10},
        "launches",
    )
    expect(
        run.kernel("scale<float>")["name"],
        "void demo::scale<float>(float*, float)",
        "name",
    )
    step = run.kernel("step")
    expect(step["in_graphs"], 10, "launches in graphs")
    require(step["min_ns"] >= 48_000, f"a kernel of 50 µs took {step['min_ns']} ns")
    shape = run.kernel("staged")["configurations"][0]
    keys = ["grid", "block", "static_shared_bytes", "dynamic_shared_bytes"]
    expect([shape[key] for key in keys], [[4, 2, 1], [32, 8, 1], 1024, 2048], "shape")
    for kind, pageable in [("write", 1), ("read", 0), ("copy", 0)]:
        row = run.row("transfers", "kind", kind)
        expect([row["timed"], row["bytes"], row["pageable"]], [1, MIB, pageable], kind)
    expect(run.row("fills", "kind", "fill")["bytes"], 2 * MIB, "memset")
    expect(run.summary["peak_memory_bytes"], 65 * MIB, "peak memory")
    expect(
        [(leak["count"], leak["bytes"]) for leak in run.summary["leaks"]],
        [(1, 4096)],
        "leaks",
    )
    place = run.summary["leaks"][0]["sites"][0]["location"]
    require(site("everything", "leak") in place, f"the leak is from {place}")


def no_calls(machine: Machine) -> None:
    run = machine.record([machine.program("everything")], ["--no-calls"])
    work_is_recorded(run)
    expect(run.summary["calls"], [], "calls")


def stacks(machine: Machine) -> None:
    command = [machine.program("flaws"), "wait-after-every-launch", "flawed"]
    run = machine.record(command, ["--stacks"])
    kernel, wait = run.kernel("add"), run.row("sites", "waits", 8000)
    row = run.row("sites", "launches", 8000)
    expect(row["device_ns"], kernel["total_ns"], "device time")
    require(site("flaws", "each") in row["location"], f"launched at {row['stack']}")
    require(site("flaws", "wait") in wait["location"], f"waited at {wait['stack']}")
    place = machine.record(command).row("findings", "id", command[1])["site"]
    require(site("flaws", "wait") in place, f"without --stacks, it waited at {place}")


def reset(machine: Machine) -> None:
    run = machine.record([machine.program("everything"), "reset"])
    expect(
        [run.total("kernels", "timed"), run.summary["leaks"]],
        [15, []],
        "launches and leaks",
    )


def ending(
    machine: Machine, how: str, name: str, options: tuple[str, ...] = ()
) -> Recorded:
    run = machine.record([machine.program("endings"), how], options)
    expect(run.summary["processes"][0]["ending"], name, "ending")
    expect(
        "last-work-missing" in run.findings(),
        name != "exit",
        "a note on what may be missing",
    )
    return run


def survives(
    machine: Machine, how: str, name: str, options: tuple[str, ...] = ()
) -> None:
    run = ending(machine, how, name, options)
    due, timed = int(run.outcome.stdout), run.kernel("step")["timed"]
    require(
        timed >= due if how == "midstream" else timed == due,
        f"{timed} of {due} are timed",
    )
    if how == "behind":
        expect(run.kernel("linger")["unfinished"], 1, "the long kernel")
        require(
            "cudaMemcpy" in run.finding("open-calls"), "the blocked call is not named"
        )
    if how == "beside":
        expect(run.kernel("linger")["timed"], 1, "the long kernel")
    if how == "fault":
        expect(run.kernel("fault")["failed"], 1, "the faulting kernel")


def killed_beside_long_kernel(machine: Machine) -> str:
    run = ending(machine, "beside-kill", "SIGKILL")
    step = run.kernel("step")
    expect(step["launches"], 100, "launches")
    if step["timed"] != 100:
        require(
            "other streams" in run.finding("unfinished-commands"),
            "the cause is not named",
        )
    return f"{step['timed']} of 100 have times"


def ended_at_once(machine: Machine) -> None:
    run = ending(machine, "at-once", "_exit")
    late = run.summary["processes"][0]["cupti"]["late_launches"]
    require(
        run.total("kernels", "launches") + late > 0, "nothing shows that it launched"
    )


def launcher(machine: Machine) -> None:
    script = '"$0" exit; "$0" _exit; "$0" kill &'
    run = machine.record(["sh", "-c", script, machine.program("endings")])
    expect(
        [len(run.summary["processes"]), run.kernel("step")["timed"]],
        [3, 300],
        "children",
    )


def profiler_api(machine: Machine) -> None:
    run = machine.record([machine.program("windows")], ["--profiler-api"])
    expect(
        [run.total("kernels", "launches"), run.kernel("step")["timed"]],
        [30, 30],
        "launches",
    )
    whole = machine.record([machine.program("windows")])
    expect(whole.total("kernels", "timed"), 39, "launches without the flag")


def delay_and_duration(machine: Machine) -> None:
    run = machine.record(
        [machine.program("windows"), "5"], ["--delay", "3.5", "--duration", "1"]
    )
    step = run.kernel("step")
    require(
        50 <= step["timed"] == step["launches"] <= 101,
        f"{step['timed']} launches in 1 s",
    )


def occupancy(machine: Machine) -> str:
    run = machine.record([machine.program("occupancy")])
    ours = {
        (kernel["symbol"], it["block"][0], it["dynamic_shared_bytes"]): it["occupancy"]
        for kernel in run.summary["kernels"]
        for it in kernel["configurations"]
    }
    rows = [line.split() for line in run.outcome.succeeded().stdout.splitlines()]
    found = [
        ours[row[0], int(row[1]), int(row[2])]["blocks_per_multiprocessor"]
        for row in rows
    ]
    wrong = [
        (row, blocks) for row, blocks in zip(rows, found) if blocks != int(row[-1])
    ]
    require(
        rows and not wrong,
        f"{len(wrong)} of {len(rows)} differ, such as {wrong[:: len(wrong) // 8 + 1]}",
    )
    registers = sorted({int(row[3]) for row in rows})
    return f"{len(rows)} launches with {registers[0]} to {registers[-1]} registers"


def with_opencl(machine: Machine) -> None:
    program = machine.program("with_opencl")
    if execute([program]).status != 0:
        raise Skipped("OpenCL does not reach the GPU")
    run = machine.record([program])
    expect([run.kernel(name)["timed"] for name in ("step", "turn")], [5, 5], "launches")
    # On two clocks, some kernels would overlap or fall outside the run.
    apart = abs(run.summary["wall"]["device_ns"] - run.total("kernels", "total_ns"))
    require(
        apart < 200_000, f"the kernels' times and the device's differ by {apart} ns"
    )
    expect(len(run.summary["processes"]), 1, "processes")


def with_opengl(machine: Machine) -> None:
    program = machine.program("with_opengl")
    if execute([program]).status == 77:
        raise Skipped("EGL gives no context")
    run = machine.record([program])
    expect(
        [run.outcome.stdout, run.kernel("paint")["timed"]],
        ["217\n", 1],
        "output and launches",
    )
    for call in ("GLRegisterBuffer", "MapResources", "UnmapResources"):
        expect(run.row("calls", "name", f"cudaGraphics{call}")["count"], 1, call)


def own_profiler(machine: Machine, when: str, kept: int) -> None:
    run = machine.record([machine.program("own_profiler"), when])
    expect(run.outcome.succeeded().stdout, "5\n", "the program's own count")
    expect(run.total("kernels", "timed"), kept, "launches")
    run.finding("cuda-not-recorded" if kept else "cupti-in-use")


def cause(machine: Machine, wanted: set[str], launcher: tuple[str, ...]) -> str:
    command = [*launcher, machine.program("windows"), "1"]
    run = machine.record(command)
    expect(run.outcome.status, execute(command).status, "status")
    first = run.summary["findings"][0]
    require(first["id"] in wanted, f"the cause is {first}")
    return str(first["message"].splitlines()[0])


def unusual(machine: Machine, how: str, launches: int) -> None:
    command = [machine.program("unusual"), how]
    plain, run = execute(command), machine.record(command)
    expect(
        [run.outcome.status, run.outcome.stdout],
        [plain.status, plain.stdout],
        "outcome",
    )
    timed = run.total("kernels", "timed")
    expect(timed, launches, "timed launches")


def opencl(machine: Machine, script: str) -> str:
    """OpenCL's own checks or benchmark, on NVIDIA's platform."""
    compiler = [
        "sh",
        "-c",
        "echo '#include <CL/cl.h>' | ${CC:-cc} $CFLAGS -E - >/dev/null",
    ]
    if execute(compiler).status != 0:
        raise Skipped("OpenCL's headers are missing; CFLAGS and LDFLAGS can name them")
    options = ["--ndscope", machine.ndscope, "--platform", "NVIDIA"]
    outcome = execute(
        [sys.executable, str(HERE.parent / script), *options], patience_s=900
    )
    require(outcome.status == 0, outcome.stdout + outcome.stderr)
    return outcome.stdout.strip()


def devices_and_doctor(machine: Machine) -> None:
    listed = json.loads(
        execute([machine.ndscope, "devices", "--json"]).succeeded().stdout
    )
    require(listed["cuda"]["devices"], "no CUDA device is listed")
    checks = json.loads(execute([machine.ndscope, "doctor", "--json"]).stdout)["checks"]
    of_cuda = [check for check in checks if (check["device"] or "").startswith("CUDA")]
    expect({check["state"] for check in of_cuda}, {"works"}, f"{of_cuda}")


def checks(machine: Machine) -> dict[str, Check]:
    endings = {
        **dict.fromkeys(["exit", "no-wait", "threads", "beside", "fault"], "exit"),
        **dict.fromkeys(["kill", "midstream", "behind"], "SIGKILL"),
        "_exit": "_exit",
        "exec": "exec",
        "segv": "SIGSEGV",
        "abort": "SIGABRT",
    }
    causes = {
        "no-cupti": ({"no-cupti"}, ("env", "NDSCOPE_CUPTI=/nonexistent")),
        "cleared": ({"environment-cleared"}, ("env", "-u", "CUDA_INJECTION64_PATH")),
        "no-device": (
            {"no-launch", "cuda-not-started"},
            ("env", "CUDA_VISIBLE_DEVICES="),
        ),
    }
    launches = {"fork": 20, "global": 10, "cooperative": 11, "printf": 11, "resets": 40}
    launches |= {"huge-graph": 1_000_010}
    timeout = ("--timeout", "5")
    plain: list[Check] = [
        everything,
        no_calls,
        stacks,
        reset,
        killed_beside_long_kernel,
        ended_at_once,
    ]
    plain += [
        launcher,
        profiler_api,
        delay_and_duration,
        occupancy,
        with_opencl,
        with_opengl,
    ]
    return {
        **{
            check.__name__.replace("_", "-"): check
            for check in [*plain, devices_and_doctor]
        },
        **{
            f"cupti-{i + 1}": partial(everything, cupti=it)
            for i, it in enumerate(machine.cuptis)
        },
        **{
            f"ending-{how}": partial(survives, how=how, name=it)
            for how, it in endings.items()
        },
        **{
            f"ending-{how}": partial(survives, how=how, name="timeout", options=timeout)
            for how in ("hang", "beside-hang")
        },
        **{
            f"unusual-{how}": partial(unusual, how=how, launches=it)
            for how, it in launches.items()
        },
        "opencl-promises": partial(opencl, script="corpus/promises.py"),
        "opencl-costs": partial(opencl, script="bench/overhead.py"),
        "own-profiler-before": partial(own_profiler, when="before", kept=0),
        "own-profiler-after": partial(own_profiler, when="after", kept=7),
        **{
            f"cause-{name}": partial(cause, wanted=it[0], launcher=it[1])
            for name, it in causes.items()
        },
    }
