# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of why share."""

import json
import subprocess

from clitest import pmusample, spawn, workload
from naming import TRACE


def stage(scene, *prefix):
    program = spawn(*prefix, workload("stuck"), scene, stdout=subprocess.PIPE)
    program.stdout.read(1)
    return program


def explain(*arguments):
    return json.loads(pmusample("why", "--json", *arguments).stdout)


def chains_of(*arguments, seconds=1.5):
    """The chains of a new recording. They are printed too, for the log of a failure."""
    chains = explain("-o", TRACE, "-d", seconds, *arguments)["chains"]
    for chain in chains[:4]:
        print("#", chain["time"], chain["threads"], comms(chain), chain["cause"])
    return chains


def comms(chain):
    return [link["comm"] for link in chain["links"]]


def functions(link):
    return [frame["sym"] for frame in link["ustack"]]
