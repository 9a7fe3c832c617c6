# SPDX-License-Identifier: GPL-2.0-only
"""The cases that measure a session: its start, its idleness, and many threads or CPUs."""

import mmap
import os
import shutil
from pathlib import Path
from typing import Sequence

from . import profilers, sheet
from .profilers import DEFAULT_SAMPLERS, PERF_RECORD, STACKS
from .recordings import read_pmusample
from .rig import RING_SIZE, BenchError, Rig, call
from .sample_cost import Table, on_arm64

FEW, MANY = 200, 2000
# Work that grows linearly costs as much for each of MANY as for each of FEW. This much more
# allows for the kernel's own trees, which deepen.
LINEAR = 1.25
# A storm of few is repeated. Or its records would lie unread in the ring, and the kernel's own
# cost for a fork would vary by as much as they cost.
STORM_ROUNDS = {FEW: 10, MANY: 2}
FILES = 500
WALL_PERIOD = 50_000_000


def startup(rig: Rig) -> None:
    def time(*command: str) -> int:
        return rig.alone(rig.jailed([command[0], "true"], "command", 0, *command,
                                    "-o", "/data", "true"))

    sheet.heading(f"record true, from start to exit, in {rig.unit}")
    perf = time(*PERF_RECORD)
    sheet.row(" ".join(PERF_RECORD), perf)
    for command, limit in ("record", 0.40), ("record --call-graph fp", 0.25):
        ours = time("pmusample", *command.split())
        sheet.row(f"pmusample {command}", ours)
        sheet.target(f"{command} true, of perf", ours / perf, limit)


def idle(rig: Rig) -> None:
    """After a run, so that whatever a session fails to take down is seen."""
    sheet.heading("The module loaded, and no session running")
    call(["pmusample", "record", "-o", rig.data, "true"])
    listings = ("/sys/kernel/debug/kprobes/list", "/proc/timer_list")
    armed = len(Path(listings[0]).read_text().splitlines())
    armed += Path(listings[1]).read_text().count("pmusample")
    sheet.target("kprobes and timers", armed, 0, digits=0)

    # No file lists a tracepoint's probes, but a fork would pay for them.
    def storm() -> int:
        job = rig.job("storm", FEW, STORM_ROUNDS[FEW])
        return min(rig.time(job).elapsed for _ in range(rig.runs))

    loaded = storm()
    call(["rmmod", "pmusample"])
    try:
        unloaded = storm()
    finally:
        call(["insmod", rig.module])
    sheet.row(f"more {rig.unit} for a fork and exit", (loaded - unloaded) / FEW / STORM_ROUNDS[FEW])


def wall_pass(rig: Rig, threads: int, wake: bool) -> float:
    """The cost for each thread in each pass."""
    # A round of 10 million instructions, and the wakeups, ends well within a period.
    # Few sleepers get more rounds, or the kernel's background work would outweigh their cost.
    job = rig.job("sleepers", threads, int(wake), 100 if wake else 300 * MANY // threads, 40000)
    command = ["pmusample", "record", "--strict", "-e", "wall", "-c", WALL_PERIOD,
               *profilers.choose(STACKS), "-m", f"{RING_SIZE >> 10}K", "-o", rig.data, "--", *job]
    alone = rig.alone(job)
    elapsed = min(rig.time(command).elapsed for _ in range(rig.runs))
    samples = elapsed / WALL_PERIOD * (threads + 1)
    if read_pmusample(rig.data).samples < samples:
        raise BenchError("wall sampled too few threads")
    return (elapsed - alone) / samples


def growth(label: str, each_of_few: float, each_of_many: float) -> None:
    sheet.row(label, each_of_few, each_of_many)
    sheet.target(f"each of {MANY:,}, of each of {FEW}", each_of_many / each_of_few, LINEAR)


def wall(rig: Rig) -> None:
    sheet.heading(f"A wall pass with {STACKS}, drained, in {rig.unit} for each thread")
    sheet.row("threads", FEW, MANY)
    for label, wake, limit in (("stayed asleep", False, 600), ("ran: a full sample", True, 4000)):
        few, many = wall_pass(rig, FEW, wake), wall_pass(rig, MANY, wake)
        growth(label, few, many)
        sheet.target(label, max(few, many), on_arm64(limit), digits=0)


def processes(rig: Rig) -> None:
    # Slow enough that samples are no part of the cost.
    record = ["pmusample", "record", "--strict", "-a", "-e", rig.event, "-c", 1_000_000_000]

    def start(count: int) -> int:
        return rig.alone(rig.jailed(["pmusample", "true"], "command", count, *record,
                                    "-o", "/data", "true"))

    def follow(count: int) -> float:
        job = rig.job("storm", count, STORM_ROUNDS[count])
        followed = min(rig.time([*record, "-o", rig.data, "--", *job]).elapsed
                       for _ in range(rig.runs))
        return (followed - rig.alone(job)) / count / STORM_ROUNDS[count]

    sheet.heading(f"Many processes, in {rig.unit} for each")
    sheet.row("processes", FEW, MANY)
    growth("record -a true, with them alive",
           *((start(count) - start(0)) / count for count in (FEW, MANY)))
    growth("following their forks and exits", follow(FEW), follow(MANY))


def beside_perf(rig: Rig, programs: Sequence[str], command: Sequence[object], count: int) -> None:
    """What recording the machine adds to a command, from the profiler's start to its exit."""
    def time(*profiler: object) -> int:
        return rig.alone(rig.jailed(["perf", "pmusample", *programs], "command", 0, *profiler,
                                    *command))

    options = ["-a", "-e", rig.event, "-F", 99, "-g", "-o", "/data", "--"]
    alone = time()
    perf, ours = time(*PERF_RECORD, *options) - alone, time("pmusample", "record", *options) - alone
    sheet.row("the command alone", alone / count)
    sheet.row(f"{' '.join(PERF_RECORD[:2])} -a adds", perf / count)
    sheet.row("pmusample record -a adds", ours / count)
    sheet.target("of perf, which takes no names", ours / perf, None)


def execs(rig: Rig) -> None:
    sheet.heading(f"A storm of {MANY:,} execs, in {rig.unit} for each")
    loop = f"i=0; while [ $((i += 1)) -le {MANY} ]; do {shutil.which('true')}; done"
    beside_perf(rig, ["dash", "true"], ["dash", "-c", loop], MANY)


def files(rig: Rig) -> None:
    """The job lasts long enough for every file to be taken."""
    sheet.heading(f"{FILES} distinct copies of zlib mapped, in {rig.unit} for each")
    library = next(Path("/usr/lib").glob("*/libz.so.1"))
    maps = []
    for _ in range(FILES):
        with open(shutil.copy(library, rig.scratch / "copy"), "rb") as file:
            maps.append(mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_EXEC))
        (rig.scratch / "copy").unlink()
    beside_perf(rig, [], ["/workload", "/inner", "stack", 22, 0, 2_000_000], FILES)
    for mapping in maps:
        mapping.close()


def merge(rig: Rig) -> None:
    cpus = len(os.sched_getaffinity(0))
    job = rig.lasting(10 * RING_SIZE // 200 // cpus, "parallel", 1)
    job[-2] = cpus
    Table(rig, f"A user loop of 22 frames on each of {cpus} CPUs", job, "-g",
          with_bpftrace=False).pmusample(STACKS)


def loss(rig: Rig) -> None:
    cpus, seconds = len(os.sched_getaffinity(0)), 10
    sheet.heading(f"{cpus} busy CPUs at 1 kHz each for {seconds} s, {DEFAULT_SAMPLERS}")
    busy = ["timeout", "--preserve-status", "--signal=KILL", seconds,
            *rig.job("parallel", cpus, 1 << 60)]
    call(["pmusample", "record", "-a", "-e", rig.event, "-F", 1000, "-o", rig.data, "--",
          "sh", "-c", '"$@" || true', "sh", *busy])
    books = profilers.summary(rig)
    sheet.row("samples", books["delivered"])
    sheet.target("samples lost", books["lost"], 0, digits=0)
