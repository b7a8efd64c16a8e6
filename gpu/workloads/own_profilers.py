"""Runs JAX's or Triton's own profiler, and prints as JSON whether that saw the kernel."""

import json
import os
import sys
import tempfile
from pathlib import Path


def jax_sees(folder):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    step = jax.jit(jax.numpy.tanh)
    values = step(jax.numpy.ones(99)).block_until_ready()
    with jax.profiler.trace(folder):
        step(values).block_until_ready()
    return b"Stream #" in next(folder.rglob("*.xplane.pb")).read_bytes()


def triton_sees(folder):
    """It brings its own copy of CUPTI."""
    import torch
    import triton.profiler

    values = torch.ones(9, device="cuda")
    triton.profiler.start(str(folder / "profile"))
    values += 1
    torch.cuda.synchronize()
    triton.profiler.finalize()
    return "add" in (folder / "profile.hatchet").read_text()


with tempfile.TemporaryDirectory() as scratch:
    sees = {"jax": jax_sees, "triton": triton_sees}[sys.argv[1]]
    print(json.dumps({"result": sees(Path(scratch))}))
