# SPDX-License-Identifier: GPL-2.0-only
"""Each way to sample a job, all on one event, period and ring size."""

import contextlib
import json
import shlex
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

from .recordings import Contents, read_perf, read_pmusample
from .rig import RING_SIZE, BenchError, Rig, Timing, call

Job = Sequence[object]
STACKS = "kstack,ustack"
DEFAULT_SAMPLERS = "thread,task,kstack,ustack"
WHOLE = "with no option"
PERF_RECORD = ("perf", "record", "-B", "-N", "--no-bpf-event")
# A job for perf_dwarf() lasts for so many of the rig's periods. That fills its ring eight times.
DWARF_SAMPLES = 16000


@dataclass(frozen=True)
class Cost:
    """Each is for one sample."""
    time: float
    sample_bytes: float = 0
    file_bytes: float = 0


def measure(rig: Rig, job: Job, run: Callable[[], Timing],
            read: Optional[Callable[[Path], Contents]] = None) -> Cost:
    alone = rig.alone(job)
    timings = [run() for _ in range(rig.runs)]
    time = min((timing.elapsed - alone) / rig.samples(timing) for timing in timings)
    if not read:
        return Cost(time)
    contents, fired = read(rig.data), rig.samples(timings[-1])
    if contents.samples < 0.99 * fired:
        raise BenchError(f"the file has {contents.samples} samples of {fired:.0f}")
    if contents.sample_bytes < 10 * RING_SIZE:
        raise BenchError(f"the job wrote {contents.sample_bytes} bytes, under ten rings")
    return Cost(time, contents.sample_bytes / contents.samples,
                contents.file_bytes / contents.samples)


def floor(rig: Rig, job: Job) -> Cost:
    def run() -> Timing:
        call(["insmod", rig.floor, f"event={rig.event}", f"period={rig.period}"])
        try:
            return rig.time(job)
        finally:
            call(["rmmod", "floor"])

    return measure(rig, job, run)


def perf(rig: Rig, job: Job, *flags: str) -> Cost:
    command = [*PERF_RECORD, "-a", "-e", rig.event, "-c", rig.period, "-m", f"{RING_SIZE >> 10}K",
               "-o", rig.data, *flags, "--", *job]
    return measure(rig, job, lambda: rig.time(command), read_perf)


def perf_dwarf(rig: Rig, job: Job) -> Cost:
    """With the usual ring and period, perf cannot write its copies of the stack in time."""
    return perf(replace(rig, period=2 * rig.period), job, "--call-graph", "dwarf", "-m", "8M")


def bpftrace(rig: Rig, job: Job) -> Cost:
    probe = "hardware:cpu-cycles" if rig.event == "cycles" else "software:cpu-clock"
    script = rig.scratch / "job.sh"
    script.write_text(shlex.join(map(str, job)))
    command = ["bpftrace", "-e", f"{probe}:{rig.period} {{ @[kstack, ustack] = count(); }}"
               " END { clear(@); }", "-c", f"/usr/bin/dash {script}"]
    return measure(rig, job, lambda: rig.time(command))


def choose(samplers: str) -> list[str]:
    """The options for these samplers. Stacks are by frame pointers, unless they are WHOLE."""
    if samplers == WHOLE:
        return []
    return ["-s", samplers, *(["--call-graph", "fp"] if "ustack" in samplers else [])]


def record(rig: Rig, samplers: str, *flags: object) -> list[object]:
    """--strict makes any loss or throttling an error."""
    return ["pmusample", "record", "--strict", "-e", rig.event, "-c", rig.period,
            "-m", f"{RING_SIZE >> 10}K", *([] if samplers == WHOLE else ["-a"]),
            *choose(samplers), *flags]


def pmusample(rig: Rig, job: Job, samplers: str) -> Cost:
    command = [*record(rig, samplers, "-o", rig.data), "--", *job]

    def run() -> Timing:
        timing = rig.time(command)
        if samplers != WHOLE:
            return timing
        # The firings that its filter rejects are no samples, so the others pay for them.
        return Timing(timing.elapsed, min(timing.interrupts, read_pmusample(rig.data).samples))

    return measure(rig, job, run, read_pmusample)


def pmusample_compressed(rig: Rig, job: Job, samplers: str) -> float:
    """The file's bytes for each sample, with -z."""
    timing = rig.time([*record(rig, samplers, "-z", "-o", rig.data), "--", *job])
    return rig.data.stat().st_size / rig.samples(timing)


@contextlib.contextmanager
def session(rig: Rig, actions: Sequence[Sequence[object]], ring_size: int) -> Iterator[None]:
    try:
        for number, action in enumerate(actions, 1):
            call(["pmusample", "action", number, *action])
        call(["pmusample", "trigger", rig.event, "-c", rig.period, "--action", 1])
        call(["pmusample", "start", "-m", f"{ring_size >> 10}K"])
        yield
    finally:
        call(["pmusample", "reset"])


def pmusample_unread(rig: Rig, job: Job, *actions: Sequence[object]) -> Cost:
    """The handler alone: no reader, and a ring that holds it all. The first action fires."""
    def run() -> Timing:
        with session(rig, actions, 16 << 20):
            return rig.time(job)

    return measure(rig, job, run)


def interrupt_length(rig: Rig, *actions: Sequence[object]) -> float:
    """As pmusample_unread(), but a typical interrupt is timed by itself, which is steadier."""
    with session(rig, actions, 16 << 20):
        timing = rig.time(rig.job("interrupts", 4000))
    return timing.elapsed / timing.interrupts


def pmusample_discarded(rig: Rig, job: Job, samplers: str) -> Cost:
    """Read, but written nowhere."""
    def run() -> Timing:
        with (subprocess.Popen(["dd", "if=/dev/pmusample", "of=/dev/null", "bs=256K",
                                "status=none"]), session(rig, [choose(samplers)], RING_SIZE)):
            return rig.time(job)

    return measure(rig, job, run)


def summary(rig: Rig) -> dict[str, int]:
    """The books of the last recording."""
    text = rig.scratch / "json"
    call(["pmusample", "script", "--json", "-i", rig.data], text)
    books: dict[str, int] = json.loads(text.read_bytes().splitlines()[-1])
    return books
