#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The versions of Python that Debian lacks."""

import os

from clitest import Skip, contains, main, pmusample, test
from naming import samples
from pythons import POINTS, check_version, python_frames


def python(version):
    tree = "python" + version.replace(".", "_")
    if not os.path.isdir(f"/opt/{tree}"):
        raise Skip(f"needs {tree}")
    return f"/opt/{tree}/bin/python{version}"


@test
def version_3_12():
    check_version(python("3.12"))


@test
def version_3_14():
    check_version(python("3.14"))


@test
def version_3_10_is_named_in_a_warning():
    said = pmusample("record", *POINTS, python("3.10"), "-Sc", "import os; os.getppid()").stderr
    contains(said, "python3.10 is a Python older than 3.11")
    sample, = samples()
    assert not python_frames(sample)


main()
