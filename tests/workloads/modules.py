"""ResNet-18 with an NVTX range for each module. It prints the peak of PyTorch's reserved memory.

modules.py eager|graph|compiled|leak [STEPS] [BATCH]; with 0 steps it runs until its input ends.
"""

import select
import sys

import torch
import torchvision
from torch.cuda import nvtx

mode = sys.argv[1]
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 50
batch = int(sys.argv[3]) if len(sys.argv) > 3 else 256
model = torchvision.models.resnet18().cuda().eval()
images = torch.randn(batch, 3, 224, 224, device="cuda")
parts = dict(model.named_children())
parts["fc"] = torch.nn.Sequential(torch.nn.Flatten(), model.fc)
if mode == "compiled":
    parts |= {name: torch.compile(parts[name], mode="reduce-overhead") for name in ["layer3", "layer4"]}


def forward():
    features = images
    for name, part in parts.items():
        with nvtx.range(name):
            features = part(features)
    return features


with torch.no_grad():
    step = forward
    if mode == "graph":
        with torch.cuda.stream(torch.cuda.Stream()):
            forward()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            forward()
        step = graph.replay
    kept = []
    for count in range(steps or sys.maxsize):
        with nvtx.range(f"frame {count}"):
            if mode == "compiled":
                torch.compiler.cudagraph_mark_step_begin()
            step()
            if mode == "leak":
                with nvtx.range("remember"):
                    kept.append(torch.empty(4 << 20, dtype=torch.uint8, device="cuda"))
            torch.cuda.synchronize()
        if count == 3 and steps == 0:
            print("ready", flush=True)
        if steps == 0 and select.select([sys.stdin], [], [], 0)[0]:
            break
print("peak", torch.cuda.max_memory_reserved(), flush=True)
