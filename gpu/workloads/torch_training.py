"""Trains a small transformer, and prints its losses' digest and a step's time as JSON.

Usage: torch_training.py eager|compile|graphs|large [profile]

The measured steps lie between cudaProfilerStart and cudaProfilerStop. With `profile`,
torch.profiler records them, and its launches and times are printed too.
"""

import contextlib
import hashlib
import json
import os
import statistics
import sys
import time

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"

import torch

MODE, PROFILE = sys.argv[1], "profile" in sys.argv[2:]
WIDTH, LAYERS, BATCH, LENGTH = (
    (1024, 6, 32, 512) if MODE == "large" else (256, 2, 16, 256)
)
WORDS, STEPS = 1000, 20

torch.manual_seed(1)
torch.use_deterministic_algorithms(MODE != "large")
torch.set_float32_matmul_precision("high")
if MODE == "compile":
    # Compiling a transformer takes a minute, and shows no more.
    body = [torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU()]
else:
    body = [
        torch.nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, 0.0, batch_first=True)
        for _ in range(LAYERS)
    ]
model = torch.nn.Sequential(*body, torch.nn.Linear(WIDTH, WORDS)).cuda()
optimizer = torch.optim.Adam(model.parameters(), capturable=MODE == "graphs")
inputs = torch.randn(BATCH, LENGTH, WIDTH, device="cuda")
targets = torch.randn(BATCH, LENGTH, WORDS, device="cuda")
forward = torch.compile(model) if MODE == "compile" else model


def step():
    optimizer.zero_grad()
    with torch.cuda.nvtx.range("forward"):
        loss = torch.nn.functional.mse_loss(forward(inputs), targets)
    loss.backward()
    optimizer.step()
    return loss


def as_graph():
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()
    return lambda: (graph.replay(), loss)[1]


with (
    torch.cuda.stream(torch.cuda.Stream())
    if MODE == "graphs"
    else contextlib.nullcontext()
):
    torch.cuda.synchronize()
    for _ in range(3):
        step()
torch.cuda.synchronize()
run = as_graph() if MODE == "graphs" else step

losses, times = [], []
activities = [torch.profiler.ProfilerActivity.CUDA]
with (
    torch.profiler.profile(activities=activities, acc_events=True)
    if PROFILE
    else contextlib.nullcontext() as profiler
):
    torch.cuda.profiler.start()
    for _ in range(STEPS):
        start = time.perf_counter_ns()
        losses.append(run().item())
        times.append(time.perf_counter_ns() - start)
    torch.cuda.synchronize()
    torch.cuda.profiler.stop()

report = {
    "result": hashlib.sha256(repr(losses).encode()).hexdigest(),
    "step_ns": statistics.median(times),
}
if PROFILE:
    report["kernels"] = {
        event.key: [event.count, 1000 * event.device_time_total]
        for event in profiler.key_averages()
        if event.device_type.name == "CUDA"
        and not event.key.startswith(("Memcpy", "Memset"))
    }
print(json.dumps(report))
