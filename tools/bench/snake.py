# SPDX-License-Identifier: GPL-2.0-only
"""snake.py RESULT ROUNDS: a loop under 20 Python frames, which times itself as workload.c does."""

import itertools
import sys
import time

METHODS = 18


def interrupts() -> int:
    with open("/proc/interrupts") as lines:
        return sum(int(word) for line in lines if "arm-pmu" in line or "PMI:" in line
                   for word in line.split()[1:2])


def spin(rounds: int) -> None:
    # A recorder has work to do at its start.
    time.sleep(3)
    count, start = interrupts(), time.monotonic_ns()
    # range() would allocate, at a cost that differs from run to run.
    for _ in itertools.repeat(None, rounds):
        pass
    elapsed = time.monotonic_ns() - start
    with open(sys.argv[1], "w") as result:
        print(elapsed, interrupts() - count, file=result)


text = "class RequestHandler:\n" + "".join(
    f" def step_{number}(self): self.step_{number + 1}()\n" for number in range(METHODS - 1))
text += f" def step_{METHODS - 1}(self): spin(int(sys.argv[2]))\n"
exec(compile(text, "/usr/lib/python3/dist-packages/example/handlers.py", "exec"))
globals()["RequestHandler"]().step_0()
