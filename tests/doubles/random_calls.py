"""random_calls.py LIBRARY: launches from random generated code, and writes each launch's stack, as the
interpreter itself has it, to the file `truth`. It runs on every Python from 3.6 on."""

import ctypes
import random
import sys
import time

FORMS = (
    "    {}",
    "    [{} for _ in range(1)]",
    "    list({} for _ in range(1))",
    "    (lambda: {})()",
    "    slice(\n        0,\n\n        {} or 0,\n    )",
    "    try:\n        1 / 0\n    except ZeroDivisionError:\n        {}",
    "    for _ in range(2):\n        if _:\n            {}",
)


def stack_of(frame):
    outer = stack_of(frame.f_back) if frame.f_back else []
    return [*outer, frame.f_code.co_filename + ":" + str(frame.f_lineno)]


class Launch:
    def __init__(self):
        truth.append(stack_of(sys._getframe())), cuda.frameLaunch(1)


def random_function(number):
    lines = ["def f" + str(number) + "():"]
    for _ in range(8):
        # Steps in the lines and in the bytecode that are too long for one entry of a table.
        lines += [""] * random.choice([0, 1, 2, 3, 70, 300, 5000])
        lines += ["    x = 1"] * random.choice([0, 1, 200])
        lines.append(random.choice(FORMS).format("Launch()"))
    lines.append(random.choice(FORMS).format("f" + str(number - 1) + "()" if number else "0"))
    return "\n".join(lines)


random.seed(1)
truth = []
cuda = ctypes.CDLL(sys.argv[1])
cuda.frameInit()
for index, name in enumerate(["plain.py", "größe.py", "大小.py", "🙂.py"]):
    exec(compile(random_function(index), name, "exec"))
# Often enough for the interpreter to specialise the code, and for the places to be known again.
for _ in range(12):
    globals()["f3"]()
with open("truth", "w", encoding="utf-8") as file:
    file.writelines(" ".join(stack) + "\n" for stack in truth)
time.sleep(0.05)
