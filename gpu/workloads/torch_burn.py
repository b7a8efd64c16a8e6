"""Multiplies large matrices for some seconds, which takes a GPU to its power limit."""

import json

import torch

a = torch.randn(8192, 8192, device="cuda").bfloat16()
for _ in range(2500):
    product = a @ a
print(json.dumps({"sum": product.float().sum().item()}))
