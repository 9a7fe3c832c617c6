# SPDX-License-Identifier: GPL-2.0-only
"""The case that measures waits and their wakers."""

from . import sheet
from .profilers import DEFAULT_SAMPLERS, PERF_RECORD
from .recordings import read_perf, read_pmusample
from .rig import BenchError, Rig, setting

ROUNDS = 10_000
WAITS = 2 * ROUNDS
# So that each wait lasts for 25,000 instructions and more.
UNITS = 100


def waits(rig: Rig) -> None:
    job = rig.job("pingpong", ROUNDS, UNITS)

    def cost(*command: object) -> float:
        elapsed = min(rig.time([*command, "-o", rig.data, "--", *job]).elapsed
                      for _ in range(rig.runs))
        return (elapsed - rig.alone(job)) / WAITS

    def ours(threshold: str, *options: str) -> float:
        return cost("pmusample", "record", "-e", "wait", "-c", threshold, *options)

    sheet.heading(f"Two threads that work in turn, in {rig.unit} for each wait")
    before, after = ours("10s", "-s", DEFAULT_SAMPLERS), ours("10s")
    sheet.row("too short to sample", before)
    sheet.row("the same, with the waker", after)
    sheet.target("more for the waker", after - before, 150 if rig.icount else None, 0)

    with setting("/sys/module/pmusample/parameters/budget", 50):
        sampled = ours("10us", "--strict")
    if read_pmusample(rig.data).samples < 0.99 * WAITS:
        raise BenchError("not every wait was sampled")
    sheet.row("sampled, with both threads' stacks", sampled)
    if rig.peers:
        perf = cost(*PERF_RECORD, "-a", "-g", "-e", "sched:sched_switch,sched:sched_waking")
        if read_perf(rig.data).samples < 0.99 * 2 * WAITS:
            raise BenchError("perf did not record every switch")
        sheet.row("perf record -a -g, both events", perf)
        sheet.target("of perf", sampled / perf, 0.5)
