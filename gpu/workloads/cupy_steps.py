"""Launches a CuPy kernel 30 times beside a library's, and prints the result as JSON."""

import json

import cupy

blend = cupy.ElementwiseKernel("float32 a", "float32 b", "b = a / 2 + 1", "blend")
values = cupy.arange(1 << 16, dtype=cupy.float32)
for _ in range(30):
    values = blend(values)
print(json.dumps({"result": float(cupy.fft.fft(values)[0].real)}))
