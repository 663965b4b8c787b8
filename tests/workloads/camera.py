"""ResNet-50 on 30 pictures a second, with no NVTX, or with the argument `rival`, a program that mostly idles.

Each reads lines and answers each with one. The camera plants `pause` or `bigger` in its next frame, and tells
`latency`, the median in ns since it was last asked. The rival keeps the GPU for a quarter of a second.
"""

import queue
import statistics
import sys
import threading
import time

import torch
import torchvision

PERIOD_S = 1 / 30


def look_up_labels():
    end = time.monotonic() + 0.08
    while time.monotonic() < end:
        sum(range(2000))


def camera():
    torch.set_grad_enabled(False)
    model = torchvision.models.resnet50().cuda().eval()
    pictures = {False: torch.randn(1, 3, 224, 224), True: torch.randn(1, 3, 3072, 3072)}

    def infer(order):
        picture = pictures[order == "bigger"].cuda()
        if order == "pause":
            look_up_labels()
        scores = model(picture)[0].topk(20).values
        # As a detector reads its boxes one by one. Beside a rival, each read waits for a turn.
        return [score.sigmoid().item() for score in scores]

    for order in ("bigger", "bigger", *[""] * 10):
        infer(order)
    orders = queue.SimpleQueue()

    def read_orders():
        for line in sys.stdin:
            orders.put(line.strip())

    threading.Thread(target=read_orders, daemon=True).start()
    print("ready", flush=True)
    latencies = []
    while True:
        time.sleep(PERIOD_S - time.monotonic() % PERIOD_S)
        order = "" if orders.empty() else orders.get()
        began = time.monotonic_ns()
        infer(order)
        latencies.append(time.monotonic_ns() - began)
        if order:
            print(statistics.median_low(latencies), flush=True)
            latencies = [] if order == "latency" else latencies


def rival():
    matrix = torch.randn(8192, 8192, device="cuda")
    (matrix @ matrix).sum().item()
    print("ready", flush=True)
    for _ in sys.stdin:
        end = time.monotonic() + 0.25
        while time.monotonic() < end:
            (matrix @ matrix).sum().item()
        print(0, flush=True)


if __name__ == "__main__":
    rival() if sys.argv[1:] == ["rival"] else camera()
