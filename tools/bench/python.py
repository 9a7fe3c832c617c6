# SPDX-License-Identifier: GPL-2.0-only
"""The case that measures Python's frames."""

from pathlib import Path

from . import profilers, sheet
from .profilers import DWARF_SAMPLES, WHOLE
from .rig import RING_SIZE, Rig, call, setting
from .sample_cost import user_loop

TRIAL = 100_000
SAMPLE_BYTES = 380
# By so much two runs of one job differ.
NOISE = 50


def python(rig: Rig) -> None:
    def lasting(samples: int) -> list[object]:
        job: list[object] = ["python3", "-S", Path(__file__).with_name("snake.py"),
                             rig.scratch / "result"]
        return [*job, round(samples * rig.period * TRIAL / rig.alone([*job, TRIAL]))]

    # While a guest waits for a file its clock leaps, so a recorder must find them all in memory.
    call(["pmusample", "record", "-o", rig.data, "--", *lasting(1000)])
    sheet.heading("A loop under 20 Python frames")
    sheet.row("for each sample", rig.unit)
    with setting("/sys/module/pmusample/parameters/budget", 50):
        ours = profilers.pmusample(rig, lasting(10 * RING_SIZE // SAMPLE_BYTES), WHOLE)
    sheet.row(f"pmusample {WHOLE}", ours.time)
    if not rig.peers:
        return
    dwarf = profilers.perf_dwarf(rig, lasting(DWARF_SAMPLES))
    sheet.row("perf record --call-graph dwarf", dwarf.time)
    sheet.target("of perf with dwarf", ours.time / dwarf.time, 0.25)

    def after(command: str) -> float:
        """It sleeps while the recorder reads the command's tables and symbols."""
        job = ["sh", "-c", f'{command}; sleep 20; exec "$@"', "sh", *user_loop(rig)]
        return profilers.pmusample(rig, job, WHOLE).time

    more = after("python3 -Sc 'import time; time.sleep(1)'") - after("sleep 1")
    sheet.target(f"more {rig.unit} for a C program, in a run that has met Python", more,
                 NOISE if rig.icount else None, 0)
