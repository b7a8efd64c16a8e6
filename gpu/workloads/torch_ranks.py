"""A data-parallel training loop for torchrun, in which every rank takes the first GPU.

With `uneven`, rank 1 has four times the work. With `killed`, it dies in its first attempt.
NCCL refuses ranks that share a GPU, so the gradients go through Gloo.
"""

import json
import os
import signal
import sys

import torch
import torch.distributed as dist

mode = sys.argv[1]
dist.init_process_group("gloo")
rank, attempt = dist.get_rank(), int(os.environ["TORCHELASTIC_RESTART_COUNT"])
torch.manual_seed(0)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1024, 1024).cuda())
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
batch = torch.ones(1 << 16, 1024, device="cuda")
for step in range(40):
    with model.no_sync():
        for _ in range(7 if (mode, rank) == ("uneven", 1) else 1):
            model(batch).square().mean().backward()
    model(batch).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
    if (mode, rank, attempt, step) == ("killed", 1, 0, 20):
        os.kill(os.getpid(), signal.SIGKILL)
torch.cuda.synchronize()
if rank == 0:
    print(json.dumps({"steps": step + 1}))
dist.destroy_process_group()
