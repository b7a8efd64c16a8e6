"""Multiplies matrices in bfloat16 and in float, in place too, and prints their checksums."""

import json

import torch

torch.manual_seed(1)
a, b = (torch.randn(4096, 4096).cuda() for _ in range(2))
narrow = a.bfloat16() @ b.bfloat16()
a.addmm_(b, b)
print(json.dumps({"sums": [it.cpu().double().sum().item() for it in (narrow, a)]}))
