# SPDX-License-Identifier: GPL-2.0-only
"""Run a fixed job alone and under a profiler, on the machine that is being measured."""

import contextlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

RING_SIZE = 512 << 10


class BenchError(Exception):
    """A measurement that cannot be trusted, or cannot be made."""


class Timing(NamedTuple):
    elapsed: int
    interrupts: int


def call(command: Sequence[object], output: Path = Path(os.devnull)) -> None:
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        raise BenchError(f"{words[0]} is not installed")
    with open(output, "w") as stdout:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=stdout,
                              stderr=subprocess.PIPE, text=True, errors="replace")
    if done.returncode:
        raise BenchError(f"{' '.join(words)} ended with {done.returncode}:\n{done.stderr}")


@contextlib.contextmanager
def setting(name: str, value: int) -> Iterator[None]:
    """The name is that of a sysctl, or a whole path."""
    path = Path("/proc/sys") / name.replace(".", "/")
    before = path.read_text()
    path.write_text(str(value))
    try:
        yield
    finally:
        path.write_text(before)


@dataclass
class Rig:
    scratch: Path               # on tmpfs
    floor: Path
    module: Path
    event: str
    period: int
    runs: int
    peers: bool
    icount: bool
    alone_times: dict[tuple[object, ...], int] = field(default_factory=dict)

    @property
    def data(self) -> Path:
        return self.scratch / "data"

    @property
    def unit(self) -> str:
        return "instructions" if self.icount else "ns"

    def job(self, *arguments: object) -> list[object]:
        return [self.scratch / "workload", self.scratch / "result", *arguments]

    def jailed(self, programs: Sequence[str], *arguments: object) -> list[object]:
        """A job that runs programs from tmpfs: while a guest waits for a file, its clock leaps."""
        for program in programs:
            path = shutil.which(program)
            if not path:
                raise BenchError(f"{program} is not installed")
            if (self.scratch / path.lstrip("/")).exists():
                continue
            libraries = subprocess.run(["ldd", path], capture_output=True, text=True).stdout
            for file in (path, *re.findall(r"(/\S+) \(0x", libraries)):
                copy = self.scratch / file.lstrip("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
        enter = ('cd "$0" && mkdir -p tmp &&'
                 ' for d in dev proc sys; do mkdir -p $d && mount --rbind /$d $d; done'
                 ' && exec chroot . "$@"')
        return ["unshare", "--mount", "sh", "-c", enter, self.scratch, "/workload", "/result",
                *arguments]

    def time(self, command: Sequence[object], output: Path = Path(os.devnull)) -> Timing:
        """Run a command that ends in a job, and return what the job measured."""
        (self.scratch / "result").unlink(missing_ok=True)
        self.data.unlink(missing_ok=True)
        call(command, output)
        return Timing(*map(int, (self.scratch / "result").read_text().split()))

    def alone(self, job: Sequence[object]) -> int:
        """Background work only ever adds, so of several runs the least is the truest."""
        if tuple(job) not in self.alone_times:
            self.alone_times[tuple(job)] = min(self.time(job).elapsed for _ in range(self.runs))
        return self.alone_times[tuple(job)]

    def lasting(self, samples: int, *arguments: object) -> list[object]:
        """A job, with its last argument chosen so that it lasts for so many samples."""
        trial = 20000
        units = samples * self.period * trial / self.alone(self.job(*arguments, trial))
        return self.job(*arguments, round(units))

    def samples(self, timing: Timing) -> float:
        """How many times the event fired during a job, by a count that is no profiler's."""
        if self.event == "cpu-clock":
            return timing.elapsed / self.period * len(os.sched_getaffinity(0))
        if not timing.interrupts:
            raise BenchError("the PMU raised no interrupt")
        return timing.interrupts
