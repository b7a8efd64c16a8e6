#!/usr/bin/env python3
"""Make the trace of a large job from that of one process.

Every rank gets a copy of the process's records, under its own rank, pid and host. Each
host has its own clock, and the ranks start within 20 ms of each other.
"""

import argparse
import json
import random
import struct
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

JOB = 0x0123456789ABCDEF
HEADER_BYTES = 4096
# Words of the header; docs/trace-format.md has the layout.
CHECKSUM, RANKS, FIELDS = 15, 20, 24
MASK = (1 << 64) - 1


def checksum(data: bytes) -> int:
    def mix(state: int, word: int) -> int:
        product = (state ^ word) * 0x9E3779B97F4A7C15 & MASK
        return (product << 29 | product >> 35) & MASK

    lanes = [1, 2, 3, 4]
    for block in struct.iter_unpack("<4Q", data + bytes(32 - len(data) % 32)):
        lanes = [mix(lane, word) for lane, word in zip(lanes, block, strict=True)]
    result = len(data)
    for word in [*lanes, 0]:
        result = mix(result, word)
    return result | 1


def number(value: int) -> bytes:
    low, rest = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + number(rest) if rest else bytes([low])


class Fields:
    """Reads the header's record as far as the rank."""

    def __init__(self, data: bytes) -> None:
        self.rest = data
        self._take()
        length = self._take()
        self.rest = self.rest[length:]
        self._take()
        self.between = b"".join(number(self._take()) for _ in range(3))
        if self._take():
            self._take()

    def _take(self) -> int:
        length = next(at for at, byte in enumerate(self.rest) if byte < 0x80) + 1
        digits, self.rest = self.rest[:length], self.rest[length:]
        return sum((byte & 0x7F) << 7 * at for at, byte in enumerate(digits))


def header_of(original: bytes, run: dict[str, Any]) -> bytes:
    fields, host = Fields(original[8 * FIELDS :]), run["host"].encode()
    who = [number(int(run["id"], 16)), number(len(host)), host]
    who += [number(run["end"]["pid"]), fields.between]
    who += [number(1), number(run["rank"]["number"]), fields.rest]
    header = bytearray(original[: 8 * FIELDS] + b"".join(who) + bytes(64))
    del header[HEADER_BYTES:]
    struct.pack_into("<Q", header, 8 * RANKS, run["rank"]["of"])
    struct.pack_into("<Q", header, 8 * CHECKSUM, 0)
    struct.pack_into("<Q", header, 8 * CHECKSUM, checksum(bytes(header)))
    return bytes(header)


def run_of(manifest: str, rank: int, ranks: int, per_host: int) -> dict[str, Any]:
    run: dict[str, Any] = json.loads(manifest)
    host, place = divmod(rank, per_host)
    run |= {"id": f"{rank + 1:016x}", "job": f"{JOB:016x}", "host": f"node{host:03}"}
    run["rank"] = {"launcher": "Open MPI", "number": rank, "of": ranks, "restarts": 0}
    # Pids repeat from host to host, as on a cluster.
    run["end"]["pid"] = run["end"]["exits"][0]["pid"] = 1000 + place
    # The records' times stay, so a host's offset is what moves its ranks.
    dice = random.Random(host)
    late_ns, error_ns = dice.randrange(20_000_000), dice.randrange(100_000, 900_000)
    clock = run["clock"] | {"boot": f"boot-{host}", "max_error_ns": error_ns}
    clock["offset_ns"] += late_ns
    run["clock"] = run["end"]["clock"] = clock
    run["machine"]["host_cores"] *= per_host
    return run


def clone(
    sources: Sequence[Path], trace: Path, per_host: int, hosts: Sequence[str] = ()
) -> None:
    """`sources` has the trace to copy for each rank."""
    read = {
        source: (
            next(source.glob("run-*.json")).read_text(),
            next(source.glob("*.ndp")).read_bytes(),
        )
        for source in set(sources)
    }
    for rank, source in enumerate(sources):
        manifest, records = read[source]
        run = run_of(manifest, rank, len(sources), per_host)
        name = f"{run['host']}-{run['end']['pid']}-{rank:08x}.ndp"
        if rank // per_host < len(hosts):
            run["host"] = hosts[rank // per_host]
        folder = trace / f"rank-{rank}-{JOB:016x}"
        folder.mkdir(parents=True)
        (folder / f"run-{run['id']}.json").write_text(json.dumps(run))
        with (folder / name).open("wb") as file:
            file.write(header_of(records[:HEADER_BYTES], run))
            file.write(memoryview(records)[HEADER_BYTES:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("source", type=Path, help="the finished trace of one process")
    add("output", type=Path, help="a new folder")
    add("--ranks", type=int, required=True)
    add("--per-host", type=int, default=8, help="ranks on each host (default: 8)")
    add("--host", action="append", default=[], help="the name of the next host")
    add(
        "--other",
        nargs=2,
        action="append",
        default=[],
        metavar=("RANK", "TRACE"),
        help="copy another trace for this rank, such as a slower or a killed one",
    )
    arguments = parser.parse_args()
    sources = [arguments.source] * arguments.ranks
    for rank, trace in arguments.other:
        sources[int(rank)] = Path(trace)
    for source in set(sources):
        if len(list(source.glob("*.ndp"))) != 1:
            parser.error(f"{source} is not the trace of one process")
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists")
    clone(sources, arguments.output, arguments.per_host, arguments.host)
    return 0


if __name__ == "__main__":
    sys.exit(main())
