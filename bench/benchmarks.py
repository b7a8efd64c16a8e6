"""The benchmarks: what each one runs, and the targets that its figures are held to."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import median

from figures import Figure
from harness import Harness, Job, Reading, Run

Variants = dict[str, Callable[[], Run]]
Runs = dict[str, list[Run]]
Samples = dict[str, list[float]]

STATISTIC = (
    "Variants take turns. A time is the minimum over the repeats of a whole loop's "
    "mean. For launches, which the driver's threads sway both ways, it is the median."
)
# As in the workload's mode launch-some.
TIME_EVERY = 16
# No new round starts after this, which keeps a run on a rented GPU under a minute.
GPU_BUDGET_S = 35


@dataclass(frozen=True)
class Sizes:
    repeats: int
    calls: int
    launches: int
    start_repeats: int
    # The long trace has ten times as many.
    short_trace_calls: int


FULL = Sizes(
    repeats=7,
    calls=1_000_000,
    launches=50_000,
    start_repeats=25,
    short_trace_calls=10_000_000,
)
QUICK = Sizes(
    repeats=3,
    calls=200_000,
    launches=20_000,
    start_repeats=7,
    short_trace_calls=1_000_000,
)


def interleave(variants: Variants, repeats: int, budget_s: float = math.inf) -> Runs:
    """Run the variants in turns, so that a busy spell hits them all alike."""
    runs: Runs = {name: [] for name in variants}
    names = list(variants)
    deadline = time.monotonic() + budget_s
    for _ in range(repeats):
        for name in names:
            runs[name].append(variants[name]())
        # A run pays a little for the one before it, so no variant is always first.
        names.append(names.pop(0))
        if time.monotonic() > deadline:
            break
    return runs


def rivals(harness: Harness, job: Job) -> Variants:
    variants: Variants = {
        "plain": partial(harness.plain, job),
        "ndscope": partial(harness.ndscope, job),
    }
    if harness.has_cliloader:
        variants["cliloader"] = partial(harness.cliloader, job)
    return variants


def samples_of(runs: Runs, measure: Callable[[Run], float]) -> Samples:
    return {name: [measure(run) for run in repeats] for name, repeats in runs.items()}


def loop_times(runs: Runs) -> Samples:
    return samples_of(runs, lambda run: run.ns_each)


def above_plain(
    samples: Samples, statistic: Callable[[list[float]], float]
) -> dict[str, float]:
    plain = statistic(samples["plain"])
    return {name: statistic(values) - plain for name, values in samples.items()}


def added_time(
    name: str, runs: Runs, statistic: Callable[[list[float]], float], max_ratio: float
) -> Figure:
    times = loop_times(runs)
    added = above_plain(times, statistic)
    peer = added.get("cliloader")
    return Figure(
        name, "ns", added["ndscope"], "cliloader", peer, max_ratio, samples=times
    )


def trace_size(name: str, runs: Runs) -> Figure:
    sizes = samples_of(runs, lambda run: run.bytes_each)
    peer = median(sizes["cliloader"]) if "cliloader" in sizes else None
    value = median(sizes["ndscope"])
    return Figure(name, "bytes", value, "cliloader", peer, 1 / 2, samples=sizes)


def calls(harness: Harness, sizes: Sizes) -> Iterator[Figure]:
    for mode, call in [("set-arg", "clSetKernelArg"), ("query", "clGetKernelInfo")]:
        name = f"added time a {call}"
        variants = rivals(harness, Job(mode, sizes.calls))
        variants["floor"] = partial(harness.plain, Job("stamps", sizes.calls))
        runs = interleave(variants, sizes.repeats)
        alone = added_time(f"{name}, 1 thread", runs, min, 1 / 20)
        yield alone
        floor = min(alone.samples["floor"])
        yield Figure(f"{name}, to the floor", "ns", alone.value, "two stamps", floor)

        variants = rivals(harness, Job(mode, sizes.calls, threads=2))
        paired = interleave(variants, sizes.repeats)
        yield added_time(f"{name}, 2 threads", paired, min, 1 / 20)
        yield trace_size(f"bytes a {call}", runs)


def launches(harness: Harness, sizes: Sizes) -> Iterator[Figure]:
    for mode, launch in [
        ("launch", "a launch"),
        ("launch-event", "a launch whose event the program reads"),
    ]:
        # The driver's threads make launches noisier than calls.
        repeats = 2 * sizes.repeats + 1
        runs = interleave(rivals(harness, Job(mode, sizes.launches)), repeats)
        yield added_time(f"added time {launch}", runs, median, 1 / 4)
        yield trace_size(f"bytes {launch}", runs)


def gpu_launches(harness: Harness, sizes: Sizes) -> Iterator[Figure]:
    """On a GPU the event is the cost, so the peer is a program that takes its own."""
    job = Job("launch", sizes.launches)
    variants: Variants = {
        "plain": partial(harness.plain, job),
        "own event": partial(harness.plain, Job("launch-event", sizes.launches)),
        "own events, 1 in 16": partial(harness.plain, Job("launch-some", job.count)),
        "ndscope": partial(harness.ndscope, job),
        "sampled": partial(harness.ndscope, job, TIME_EVERY),
    }
    times = loop_times(interleave(variants, sizes.repeats, GPU_BUDGET_S))
    for name, variant, peer, max_ratio in [
        ("time a launch", "ndscope", "own event", 1.1),
        ("time a launch, to plain", "ndscope", "plain", None),
        (f"time a launch, `--time-every {TIME_EVERY}`", "sampled", "plain", 1.15),
        ("the same, to its floor", "sampled", "own events, 1 in 16", None),
    ]:
        value, peer_value = median(times[variant]), median(times[peer])
        yield Figure(name, "ns", value, peer, peer_value, max_ratio, samples=times)


def start(harness: Harness, sizes: Sizes) -> Iterator[Figure]:
    """Whole commands, so the end of the run and its summary count too."""
    runs = interleave(rivals(harness, Job("start")), sizes.start_repeats)
    times = samples_of(runs, lambda run: run.wall_ns)
    added = above_plain(times, min)
    yield Figure(
        "added time to start and end",
        "ns",
        added["ndscope"],
        "cliloader",
        added.get("cliloader"),
        max_value=20e6,
        samples=times,
    )


def summary(harness: Harness, sizes: Sizes) -> Iterator[Figure]:
    count = sizes.short_trace_calls
    readings: list[float] = []

    def record_and_read() -> Run:
        run = harness.ndscope(Job("set-arg", count))
        readings.append(harness.read_last_trace().wall_ns / count)
        return run

    variants = rivals(harness, Job("set-arg", sizes.calls))
    variants["ndscope"] = record_and_read
    times = loop_times(interleave(variants, sizes.repeats))
    yield Figure(
        f"`summary` time a call, at {millions(count)} calls",
        "ns",
        min(readings),
        "cliloader writing one",
        above_plain(times, min).get("cliloader"),
        1 / 20,
        samples={**times, "summary": readings},
    )


def memory(harness: Harness, sizes: Sizes) -> Iterator[Figure]:
    """Peaks barely vary and the long trace is large, so each is measured once."""

    def record_and_read(count: int) -> tuple[Run, Reading]:
        return harness.ndscope(Job("set-arg", count)), harness.read_last_trace()

    short, long = sizes.short_trace_calls, 10 * sizes.short_trace_calls
    plain = harness.plain(Job("set-arg", long))
    _, short_reading = record_and_read(short)
    recorded, long_reading = record_and_read(long)
    yield Figure(
        f"added peak memory in the program, at {millions(long)} calls",
        "bytes",
        recorded.peak_memory_bytes - plain.peak_memory_bytes,
        max_value=32e6,
        samples={
            "plain": [plain.peak_memory_bytes],
            "ndscope": [recorded.peak_memory_bytes],
        },
    )
    yield Figure(
        f"`summary` peak memory, at {millions(long)} calls",
        "bytes",
        long_reading.peak_memory_bytes,
        f"at {millions(short)}",
        short_reading.peak_memory_bytes,
        2,
    )


def millions(count: int) -> str:
    return f"{count / 1e6:g} M"


BENCHMARKS: dict[str, Callable[[Harness, Sizes], Iterator[Figure]]] = {
    "calls": calls,
    "launches": launches,
    "gpu-launches": gpu_launches,
    "start": start,
    "summary": summary,
    "memory": memory,
}


def default_names(is_gpu: bool) -> list[str]:
    """The other targets are about the host, and a GPU would add nothing to them."""
    return [name for name in BENCHMARKS if (name == "gpu-launches") == is_gpu]
