# SPDX-License-Identifier: GPL-2.0-only
"""The cases that measure one sample."""

import os
import platform
import shutil
from pathlib import Path
from typing import Optional

from . import profilers, sheet
from .profilers import DEFAULT_SAMPLERS, STACKS, Cost, Job
from .rig import RING_SIZE, Rig

ARCH = platform.machine()
# The most that kstack,ustack may cost, as a share of perf record -a -g, by machine and event:
# in the user loop, and in the loop of system calls.
LIMITS = {("aarch64", "cycles"): (0.43, 0.40), ("ppc64le", "cycles"): (0.40, 0.40),
          ("x86_64", "cycles"): (0.55, 0.82), ("x86_64", "cpu-clock"): (0.72, 0.82)}
NO_LIMITS = (None, None)
BARE_SAMPLE_BYTES = 46
OTHER_SAMPLERS = ["thread", "task", "kstack", "ustack", "sched", "mem", "sysmem", "regs"]


def on_arm64(limit: float) -> Optional[float]:
    return limit if ARCH == "aarch64" else None


def filling_ten_rings(rig: Rig, frames: int, *arguments: object) -> Job:
    return rig.lasting(10 * RING_SIZE // (BARE_SAMPLE_BYTES + 8 * frames), *arguments)


def user_loop(rig: Rig, frames: int = 22, frame_size: int = 0) -> Job:
    return filling_ten_rings(rig, frames - 2, "stack", frames, frame_size)


class Table:
    """The profilers on one job, beside perf."""

    def __init__(self, rig: Rig, title: str, job: Job, *perf_flags: str,
                 with_bpftrace: bool = True) -> None:
        self.rig, self.job = rig, job
        sheet.heading(title)
        sheet.row("for each sample", rig.unit, "of perf", "bytes", "in the file")
        self.perf = profilers.perf(rig, job, *perf_flags) if rig.peers else None
        if self.perf:
            self.show("the floor", profilers.floor(rig, job))
            self.show(" ".join(["perf record -a", *perf_flags]), self.perf)
            if with_bpftrace and shutil.which("bpftrace"):
                self.show("bpftrace, counting by both stacks", profilers.bpftrace(rig, job))

    def show(self, label: str, cost: Cost) -> None:
        sheet.row(label, cost.time, f"{cost.time / self.perf.time:.3f}" if self.perf else "",
                  cost.sample_bytes or "", cost.file_bytes or "")

    def pmusample(self, samplers: str, limit: Optional[float] = None) -> Cost:
        cost = profilers.pmusample(self.rig, self.job, samplers)
        self.show(f"pmusample {samplers}"[:34], cost)
        if self.perf and limit:
            sheet.target(f"{samplers}, of perf", cost.time / self.perf.time, limit)
        return cost

    def file_sizes(self, cost: Cost) -> None:
        if self.perf:
            sheet.target("the file, of perf.data", cost.file_bytes / self.perf.file_bytes, 1.0)
            compressed = profilers.pmusample_compressed(self.rig, self.job, STACKS)
            sheet.target("the file with -z, of perf.data", compressed / self.perf.file_bytes, 0.15)


def user(rig: Rig) -> None:
    table = Table(rig, "A user loop, 22 frames", user_loop(rig), "-g")
    cost = table.pmusample(STACKS, LIMITS.get((ARCH, rig.event), NO_LIMITS)[0])
    table.pmusample(DEFAULT_SAMPLERS, on_arm64(0.52))
    table.file_sizes(cost)


def syscall(rig: Rig) -> None:
    table = Table(rig, "A read(2) loop under 23 user frames",
                  filling_ten_rings(rig, 25, "syscall"), "-g")
    table.pmusample(STACKS, LIMITS.get((ARCH, rig.event), NO_LIMITS)[1])
    table.pmusample(DEFAULT_SAMPLERS, on_arm64(0.52))


def shallow(rig: Rig) -> None:
    Table(rig, "A user loop, 7 frames", user_loop(rig, 7), "-g").pmusample(STACKS)


def deep(rig: Rig) -> None:
    Table(rig, "A user loop, 100 frames", user_loop(rig, 100), "-g").pmusample(STACKS)


def wide(rig: Rig) -> None:
    Table(rig, "A user loop, 22 frames of 1 KiB", user_loop(rig, 22, 1024), "-g").pmusample(STACKS)


def real(rig: Rig) -> None:
    text = b"".join(path.read_bytes() for path in sorted(Path(os.__file__).parent.glob("*.py")))
    # Once through does not quite fill ten rings.
    (rig.scratch / "input").write_bytes(text * 2)
    job = rig.jailed(["xz"], "command", 0, "xz", "-2", "-T1", "--stdout", "/input")
    table = Table(rig, "xz -2 on Python's library", job, "-g")
    table.file_sizes(table.pmusample(STACKS))


def bare(rig: Rig) -> None:
    Table(rig, "No samplers", filling_ten_rings(rig, 0, "stack", 22, 0),
          with_bpftrace=False).pmusample("none", on_arm64(0.62))


def parts(rig: Rig) -> None:
    """Each part is the difference between two runs that differ in nothing else."""
    job, short = user_loop(rig), rig.lasting(10000, "stack", 22, 0)

    def handler(samplers: str, *more: object) -> float:
        return profilers.pmusample_unread(rig, short, [*profilers.choose(samplers), *more]).time

    sheet.heading("By part: a user loop, 22 frames")
    sheet.row("for each sample", rig.unit)
    floor = profilers.floor(rig, short).time
    sheet.row("the floor", floor)
    rejected = handler(STACKS, "-p", 1)
    sheet.row("dispatch, to a filter that rejects", rejected - floor)
    none = handler("none")
    sheet.row("ring, and the bare sample", none - rejected)
    for sampler in OTHER_SAMPLERS:
        # The option for frame pointers adds kstack too.
        without = handler("kstack") if sampler == "ustack" else none
        sheet.row(f"sampler {sampler}", handler(sampler) - without)

    unread = handler(STACKS)
    read = profilers.pmusample_discarded(rig, job, STACKS).time
    written = profilers.pmusample(rig, job, STACKS)
    sheet.row(f"merge and copy, for {STACKS}", read - unread)
    sheet.row("file, on tmpfs", written.time - read)
    sheet.row(f"all, for {STACKS}", written.time)

    sheet.target("a rejected sample, above the floor", rejected - floor, on_arm64(40), digits=0)
    alone = profilers.interrupt_length(rig, ["-s", "none"])
    beside = profilers.interrupt_length(rig, ["-s", "none"], ["-s", ",".join(OTHER_SAMPLERS)])
    sheet.target("samplers that the action does not select", beside - alone, 5, digits=1)
