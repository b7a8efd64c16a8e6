"""Uses the GPU in two spawned children, and forks data loaders that do not."""

import json

import torch


def child(rank):
    torch.cuda._sleep(1000 + rank)
    torch.cuda.synchronize()


if __name__ == "__main__":
    torch.multiprocessing.spawn(child, nprocs=2)
    total = torch.zeros(1, device="cuda")
    loader = torch.utils.data.DataLoader(range(64), 8, num_workers=2, pin_memory=True)
    for batch in loader:
        total += batch.cuda().sum()
    print(json.dumps({"result": total.item()}))
