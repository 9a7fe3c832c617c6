# SPDX-License-Identifier: GPL-2.0-only
"""The cases that measure the service: 19 Hz, whole stacks, compressed, and a file each minute.

An emulator cannot run for many minutes. So a minute's samples are taken in less time, and
what does not depend on the samples is measured apart, at 19 Hz.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Sequence

from . import sheet
from .rig import BenchError, Rig, call
from .whole import PYTHON

FREQUENCY, MINUTE = 19, 60
ROTATIONS = 1000
# Each is busy for most of its life, which is short.
MIX = f"""while :; do xz -c /usr/bin/bash; python3 -c "{PYTHON}"; gzip -c /usr/bin/python3
for i in $(seq 30); do ls /usr | sed s/a/b/; done; done >/dev/null"""


def service(rig: Rig, frequency: float, rotation: float) -> list[object]:
    shutil.rmtree(rig.scratch / "series", ignore_errors=True)
    (rig.scratch / "series").mkdir()
    return ["pmusample", "record", "-a", "-q", "--compression-level=3", "-e", "cpu-clock", "-c",
            f"{round(1e9 / frequency)}ns", "--rotate", rotation, "--keep-size", "1G", "-o",
            rig.scratch / "series/x"]


def finished(rig: Rig) -> list[Path]:
    return sorted(rig.scratch.glob("series/x.*Z"))


def family(pid: int) -> list[int]:
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return []
    return [pid, *(member for child in children for member in family(int(child)))]


def start(command: Sequence[object]) -> "subprocess.Popen[bytes]":
    return subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL, start_new_session=True)


def end(process: "subprocess.Popen[bytes]") -> None:
    os.killpg(process.pid, signal.SIGTERM)
    process.wait()


def await_files(rig: Rig, recorder: "subprocess.Popen[bytes]", count: int) -> None:
    while len(finished(rig)) < count:
        if recorder.poll() is not None:
            raise BenchError(f"the recorder ended with {recorder.returncode}")
        time.sleep(0.5)


def stolen(rig: Rig, command: Sequence[object], job: Sequence[object], files: int) -> float:
    """The share of a CPU that a job loses to a recorder which has written so many files."""
    alone = rig.alone(job)
    recorder = start(command)
    time.sleep(5)
    await_files(rig, recorder, files)
    elapsed = rig.time(job).elapsed
    end(recorder)
    return (elapsed - alone) / elapsed


def rotation(rig: Rig) -> None:
    sheet.heading(f"The service at {FREQUENCY} Hz, in percent of a CPU that runs Python")
    job: list[object] = ["python3", Path(__file__).with_name("snake.py"), rig.scratch / "result"]
    job.append(round(8e9 * 100_000 / rig.alone([*job, 100_000])))
    idle = stolen(rig, service(rig, FREQUENCY, 3600), job, 0)
    # The first files of the job list the kernel's symbols, and parse its programs'.
    minutes = stolen(rig, service(rig, FREQUENCY * MINUTE, 1), job, 3) / MINUTE
    sheet.target("between two rotations", 100 * idle, None)
    sheet.target("a minute's samples, and their file", 100 * minutes, None)
    sheet.target("in all", 100 * (idle + minutes), 0.2)

    load = start(["sh", "-c", MIX])
    recorder = start(service(rig, 8 * FREQUENCY * MINUTE / 4, 4))
    await_files(rig, recorder, 4)
    end(recorder)
    end(load)
    files = finished(rig)[1:4]
    call(["pmusample", "report", "--json", *files], rig.scratch / "json")
    samples = json.loads((rig.scratch / "json").read_text())["delivered"]
    if not 0.95 < samples / len(files) / (8 * FREQUENCY * MINUTE) < 1.05:
        raise BenchError(f"{len(files)} files have {samples} samples")
    sheet.target("bytes for each sample, of 8 CPUs' minute of stock programs",
                 sum(path.stat().st_size for path in files) / samples, 30, 1)


def mebibytes(pid: int) -> float:
    """The least in a while, which is when no file is being finished; and the module's."""
    def now() -> int:
        texts = [Path(f"/proc/{member}/smaps_rollup") for member in family(pid)]
        try:
            return sum(int(size) for text in texts
                       for size in re.findall(r"^Pss: +(\d+)", text.read_text(), re.M)) << 10
        except OSError:
            return 1 << 40

    status = subprocess.run(["pmusample", "status", "--json"], capture_output=True, check=True)
    return (min(now() for _ in range(20)) + int(json.loads(status.stdout)["memory_used"])) / 2**20


def memory(rig: Rig) -> None:
    sheet.heading("The service's memory among short-lived processes, in MiB")
    load = start(["sh", "-c", "while :; do ls /usr | sed s/a/b/; done >/dev/null"])
    recorder = start(service(rig, FREQUENCY, 0.1))
    sizes = []
    for count in ROTATIONS // 10, ROTATIONS:
        await_files(rig, recorder, count)
        sizes.append(mebibytes(recorder.pid))
        sheet.target(f"after {count:,} rotations", sizes[-1], 64, 1)
    end(recorder)
    end(load)
    sheet.target("the growth between them", sizes[1] - sizes[0], 1, 1)
