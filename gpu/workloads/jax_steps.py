"""Runs a compiled JAX function 30 times, and prints the result as JSON."""

import json
import os

# Others may share the GPU, and the choice among timed algorithms would vary the result.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"

import jax

step = jax.jit(lambda matrix: jax.numpy.tanh(matrix @ matrix.T / 512))
matrix = jax.random.normal(jax.random.key(1), (512, 512))
for _ in range(30):
    matrix = step(matrix * 3)
print(json.dumps({"result": float(matrix.sum()), "on": matrix.device.platform}))
