"""host_scenes.py LIBRARY SCENE SECONDS: a loop on the stand-in driver, whose host does one known thing
between its frames. It runs on every Python from 3.6 on. Tests find each line by the comment at its end."""

import ctypes
import json
import multiprocessing
import os
import random
import sys
import threading
import time


def log():
    rows = [{"loss": 0.5, "i": i} for i in range(50)] * random.randint(300, 600)
    json.dumps(rows)  # dumps


def größe():
    time.sleep(random.uniform(0.009, 0.021))  # rests


def tracker():
    while True:
        sum(i * i for i in range(2000))  # tracks


def produce(queue):
    while True:
        log()
        queue.put(1)


class Model:
    def __init__(self, cuda):
        self.cuda = cuda

    def infer(self):
        self.cuda.frameLaunch(10)  # launches first
        self.cuda.frameLaunch(2000)  # launches second
        self.cuda.frameWait()  # syncs


def with_many_places(cuda):
    """Launches once from each of the first 300 lines of many.py, in a range that only CUPTI hears of."""
    code = compile("cuda.frameLaunch(1)\n" * 300 + "cuda.frameWait()", "many.py", "exec")

    def infer():
        cuda.frameProfile(1)
        exec(code, {"cuda": cuda})
        cuda.frameProfile(0)

    return infer


def main(library, scene, seconds):
    queue = multiprocessing.Queue(2) if scene == "starved" else None
    if queue:
        multiprocessing.Process(target=produce, args=(queue,), daemon=True).start()
    if scene in ("gil", "all"):
        threading.Thread(target=tracker, daemon=True).start()
    cuda = ctypes.CDLL(library)
    cuda.frameInit()
    model = Model(cuda)
    if scene == "many":
        model.infer = with_many_places(cuda)
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end and not os.path.exists("stop"):
        if scene in ("work", "all"):
            log()
        if scene in ("sleep", "all", "many"):
            größe()
        if queue:
            queue.get()  # takes
        model.infer()


if __name__ == "__main__":
    main(*sys.argv[1:])
