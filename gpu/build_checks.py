"""Checks of `ndscope build` with NVIDIA's OpenCL compiler."""

import json
import tempfile
from pathlib import Path

from machine import Machine, Outcome, Row, execute, expect, require
from native_checks import Check

KERNELS = """
typedef float real;
typedef struct { float a; char b; } Pair;
kernel void light(global const real *in, global real *out, int n, Pair pair) {
  int i = get_global_id(0);
  if (i < n) out[i] = in[i] + pair.a;
}
kernel void heavy(global float *data) {
  float kept[96];
  #pragma unroll
  for (int i = 0; i < 96; i++) kept[i] = data[i * 256 + get_global_id(0)];
  for (int round = 0; round < data[0]; round++) {
    #pragma unroll
    for (int i = 0; i < 96; i++) kept[i] = kept[i] * kept[(i + 7) % 96] + 1;
  }
  #pragma unroll
  for (int i = 0; i < 96; i++) data[i * 256 + get_global_id(0)] = kept[i];
}
kernel void tiled(global float *data) {
  local float tile[10240];
  tile[get_local_id(0)] = data[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = tile[(int)data[1] & 8191];
}
"""


def source(machine: Machine, text: str) -> Path:
    path = Path(tempfile.mkdtemp(dir=machine.scratch)) / "my kernels.cl"
    path.write_text(text)
    return path


def on_gpu(machine: Machine, command: str, path: Path, *flags: str) -> Outcome:
    words = [machine.ndscope, command, str(path), "--device", "nvidia", "--json"]
    return execute([*words, *flags])


def device(outcome: Outcome) -> Row:
    return dict(json.loads(outcome.stdout)["devices"][0])


def kernels(machine: Machine, path: Path, *flags: str) -> dict[str, Row]:
    built = device(on_gpu(machine, "build", path, *flags).succeeded())
    expect(built["diagnostics"], [], "messages")
    return {kernel["name"]: kernel for kernel in built["kernels"]}


def figures(machine: Machine) -> str:
    path = source(machine, KERNELS)
    first = kernels(machine, path)
    expect(kernels(machine, path), first, "a second build")
    expect([row["unknown"] for row in first.values()], [{}] * 3, "unknown figures")
    light, heavy = first["light"], first["heavy"]
    expect(
        [light["occupancy"]["fraction"], light["max_group_size"]], [1, 1024], "light"
    )
    expect(heavy["occupancy"]["limiter"], "registers", "heavy's limiter")
    require(heavy["registers"] > 96 and heavy["max_group_size"] < 1024, f"{heavy}")
    expect(first["tiled"]["occupancy"]["limiter"], "shared-memory", "tiled's limiter")
    capped = kernels(machine, path, "--options", "-cl-nv-maxrregcount=32")["heavy"]
    require(capped["registers"] <= 32 and capped["spills"]["store_bytes"], f"{capped}")
    return f"{heavy['registers']} registers; capped at 32, {capped['spills']}"


def errors(machine: Machine) -> None:
    path = source(machine, '#include "h.h"\nkernel void k() {\n  wrong;\n}\n')
    path.with_name("h.h").write_text("\n\n#warning careful\n")
    outcome = on_gpu(machine, "build", path)
    expect(outcome.status, 1, "status")
    found = [
        (Path(row["file"]).name, row["line"], row["severity"])
        for row in device(outcome)["diagnostics"]
    ]
    expect(found, [("h.h", 3, "warning"), (path.name, 3, "error")], "messages")
    path.write_text(KERNELS.replace("10240", "1024000"))
    last = device(on_gpu(machine, "build", path))["diagnostics"][-1]
    require("shared" in last["message"], f"the assembler's error is {last}")


def capsule(machine: Machine) -> None:
    path = source(machine, KERNELS)
    folder, ptx = path.with_name("capsule"), path.with_name("k.ptx")
    flags = ["--kernel", "light", "--init-capsule", str(folder), "-o", str(ptx)]
    registers = kernels(machine, path, *flags)["light"]["registers"]
    require(".entry light" in ptx.read_text(), "the binary is not PTX")
    manifest = json.loads((folder / "capsule.json").read_text())
    types = [argument["type"] for argument in manifest["arguments"]]
    expect(types, ["float*", "float*", "int", "Pair"], "types")
    expect(manifest["arguments"][3]["hex"], "00" * 8, "the struct")
    on_gpu(machine, "replay", folder).succeeded()
    ptx.rename(folder / "k.ptx")
    manifest["program"] = {"binary": "k.ptx"}
    (folder / "capsule.json").write_text(json.dumps(manifest))
    on_gpu(machine, "replay", folder).succeeded()
    expect(kernels(machine, folder)["light"]["registers"], registers, "from PTX")


CHECKS: dict[str, Check] = {
    "build-figures": figures,
    "build-errors": errors,
    "build-capsule": capsule,
}
