"""Launches a Triton kernel 30 times, and prints the result as JSON."""

import json

import torch
import triton
import triton.language as tl


@triton.jit
def accumulate(totals, values, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(totals + places, tl.load(totals + places) + tl.load(values + places))


values = torch.arange(1 << 16, device="cuda")
totals = torch.zeros_like(values)
for _ in range(30):
    accumulate[(64,)](totals, values, BLOCK=1024)
print(json.dumps({"result": totals.sum().item()}))
