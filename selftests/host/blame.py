#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""why, on made-up traces whose timing a guest cannot be made to give."""

import json
from pathlib import Path

from viewlib import begin, program
from clitest import equal, main, pmusample, test
from synth import MS, syscall_section

WAIT4 = 61


@test
def a_late_pass_does_not_split_a_wait_that_never_ends():
    app = program("main")
    trace = begin("wall", app, period=10 * MS)
    trace.thread(42, 42, "child", parent=41)
    for time in *range(10, 90, 10), 115, 116, 117, 120:
        trace.sample(41, app.stack("main"), period=10 * MS, state="sleeping", time=time * MS,
                     sections=syscall_section(WAIT4))
        trace.sample(42, app.stack("main"), period=10 * MS, time=time * MS)
    answer = json.loads(pmusample("why", "--json", "-i", trace.save(Path("x.pms"))).stdout)
    chain, = answer["chains"]
    equal([link["tid"] for link in chain["links"]], [41, 42])
    # Only what the child did in the gap, from 80 to 105 ms, is unknown.
    assert 95 * MS <= chain["time"] <= 120 * MS, chain


main()
