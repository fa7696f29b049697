"""Prints the GPUs that PyTorch can use. A separate process, since CUDA does not survive a fork."""

import json
import platform

import torch

if __name__ == "__main__":
    gpus = {}
    if torch.cuda.is_available():
        gpus["cuda"] = torch.cuda.get_device_name()
    if torch.backends.mps.is_available():
        gpus["mps"] = f"Apple {platform.machine()}"
    print(json.dumps(gpus))
