"""hosts.py SCENE LOCK: a PyTorch loop whose host keeps the GPU waiting in one known way.

It warms up, prints `ready`, and once it has the lock runs between cudaProfilerStart and cudaProfilerStop.
"""

import fcntl
import json
import os
import random
import subprocess
import sys
import threading
import time

import torch
import torchvision
from PIL import Image
from torchvision import transforms

torch.set_num_threads(1)
picture = Image.effect_noise((400, 300), 60).convert("RGB")
augment = transforms.Compose([transforms.RandomResizedCrop(224), transforms.ToTensor()])
model = torchvision.models.resnet18().cuda()
optimiser = torch.optim.SGD(model.parameters(), 0.01)
ready = torch.randn(32, 3, 224, 224, device="cuda")


def train(batch):
    optimiser.zero_grad()
    loss = model(batch.cuda(non_blocking=True)).square().mean()
    loss.backward()
    optimiser.step()
    return loss.item()


@torch.no_grad()
def infer():
    model(ready)
    torch.cuda.synchronize()


def load_batch():
    return torch.stack([augment(picture) for _ in range(32)]).pin_memory()


def log(value):
    json.dumps([{"loss": value, "i": i} for i in range(40000)])


class Pictures(torch.utils.data.Dataset):
    def __len__(self):
        return 10**6

    def __getitem__(self, index):
        return augment(picture)


def starved():
    batches = iter(torch.utils.data.DataLoader(Pictures(), 64, num_workers=1, pin_memory=True))
    return lambda: train(next(batches)[:32])


def gil():
    is_on = threading.Event()

    def tracker():
        while is_on.wait():
            sum(i * i for i in range(2000))

    def crowded():
        is_on.set()
        infer()
        is_on.clear()

    threading.Thread(target=tracker, daemon=True).start()
    return crowded


def camera():
    time.sleep(1 / 30 - time.monotonic() % (1 / 30))
    infer()


def unpaced():
    until = time.perf_counter() + random.uniform(0.029, 0.031)
    while time.perf_counter() < until:
        pass
    infer()


def main(scene, lock_file):
    makers = {"starved": starved, "gil": gil}
    steps = {
        "loader": lambda: train(load_batch()),
        "logged": lambda: log(train(ready)),
        "camera": camera,
        "unpaced": unpaced,
        "pinned": infer,
    }
    step = makers[scene]() if scene in makers else steps[scene]
    for _ in range(3):
        step()
    print("ready", flush=True)
    with open(lock_file, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        rival = None
        if scene == "pinned":
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
            rival = subprocess.Popen(["sh", "-c", "while :; do :; done"])
        with torch.cuda.profiler.profile():
            start, count = time.monotonic(), 0
            while time.monotonic() - start < 1.5 or count < 6:
                step()
                count += 1
        if rival:
            rival.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
