# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of names and stacks share."""

import os
import signal
import subprocess

from clitest import equal, of_type, pmusample, script, spawn, wait_for, workload

TRACE = "pmusample.pms"
CLOCK = ("-e", "cpu-clock", "-c", "1ms")
CALLERS = {"tiny": ["middle", "outer", "main"], "stub": ["middle", "outer", "main"],
           "middle": ["outer", "main"], "outer": ["main"]}


def samples(path=TRACE, *arguments):
    return of_type(script(path, *arguments), "sample")


def record(*arguments):
    pmusample("record", *CLOCK, *arguments)
    return samples()


def record_steps(*command):
    """A sample after each instruction that the command runs between its two SIGUSR1."""
    stepper = spawn(workload("stepper"), *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    pid, pipes = int(stepper.stdout.readline()), f"/proc/{stepper.pid}/fd"
    pmusample("record", "-e", "signal:signal_generate", "-m", "4M", "-t", pid, "--",
              "sh", "-c", f"exec <{pipes}/1; echo >{pipes}/0; cat")
    equal(stepper.wait(), 0)
    return [sample for sample in samples() if sample["ustack"]]


def start_recording(*arguments):
    """Returns a function that ends the recording and gives its samples."""
    if os.path.exists(TRACE):
        os.unlink(TRACE)
    recorder = spawn("pmusample", "record", "-q", *CLOCK, *arguments)
    wait_for(lambda: os.path.exists(TRACE) and os.path.getsize(TRACE), "the trace's header")

    def finish():
        recorder.send_signal(signal.SIGINT)
        equal(recorder.wait(), 0)
        return samples()
    return finish


def server(*command):
    """A "named" that works on request."""
    process = spawn(*command, "serve", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    work(process)
    return process


def work(process):
    process.stdin.write(b"\n")
    equal(process.stdout.read(1), b"\n")


def end(process):
    process.stdin.close()
    equal(process.wait(), 0)


def names(sample, key="ustack"):
    return [frame["sym"] for frame in sample[key] or []]


def check_chains(found):
    """Wherever in the chain a sample fell, all that is outside it must follow."""
    inside = [sample for sample in found if names(sample)[:1] in ([name] for name in CALLERS)]
    assert {"tiny", "middle"} <= {names(sample)[0] for sample in inside}
    for sample in inside:
        leaf, *callers = names(sample)
        assert callers[:len(CALLERS[leaf])] == CALLERS[leaf], sample["ustack"]
    return inside
