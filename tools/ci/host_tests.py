# SPDX-License-Identifier: GPL-2.0-only
"""The tests that need no guest."""

import os
import re
import subprocess
import sys
from typing import Sequence

from vm import build
from vm.cache import BUILD, SOURCE, call, child_environment
from vm.guests import GUESTS
from vm.qemu import Machine

from . import portability, tap, test_layers
from .schedule import is_scheduled


def judge(name: str, command: Sequence[object]) -> list[tap.Result]:
    done = subprocess.run([str(word) for word in command], cwd=SOURCE, env=child_environment(),
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace")
    return tap.judge_program(name, done.stdout.splitlines(), tap.Features(),
                             f"exit={done.returncode}" if done.returncode else None)


def unit() -> list[tap.Result]:
    output = BUILD / "host/unit"
    build.for_host("selftests/unit", output)
    return judge("unit", ["make", "-s", "-C", "selftests/unit", f"O={output}", "WERROR=1", "run"])


def pmu_tests_run_on_x86() -> tap.Result:
    """Programs whose tests also need another architecture are left out."""
    def needs_a_pmu(source: str) -> bool:
        return any(re.search(r'needs?\([^)]*"(pmu|nmi)"', test) and
                   not re.search(r'needs?\([^)]*"(arm64|powerpc)', test)
                   for test in source.split("\n\n\n" if "@test" in source else "\n}\n"))

    folder = SOURCE / "selftests"
    needy = [path.name.removesuffix(".c")
             for path in [*folder.glob("*.c"), *folder.glob("cli/*.py")]
             if needs_a_pmu(path.read_text())]
    absent = [name for name in needy if not is_scheduled(name, Machine(GUESTS["amd64-pmu"]))]
    return tap.Result("every test that needs a PMU runs on amd64-pmu",
                      "passed" if "pmi" in needy and not absent else "failed",
                      f"of {needy}, these do not: {absent}")


def runner() -> list[tap.Result]:
    return [*judge("runner", [sys.executable, "-B", "tools/ci/test_tap.py"]),
            pmu_tests_run_on_x86(),
            *(tap.Result(f"the layer check, on {name}", "passed" if found == wanted else "failed",
                         f"it found {found}") for name, found, wanted in test_layers.cases())]


def thin() -> list[tap.Result]:
    output = BUILD / "host/tool-thin"
    build.for_host("tools/pmusample", output, "THIN=1")
    needed = re.findall(r"NEEDED +(lib\w+)", call(["objdump", "-p", output / "pmusample"]))
    alone = set(needed) - {"libm"} == {"libc", "libmnl"}
    return [tap.Result("THIN=1 links libmnl alone", "passed" if alone else "failed",
                       f"it links {' '.join(needed)}")]


def programs(folder: str, *prefix: object) -> list[tap.Result]:
    return [result for program in sorted((SOURCE / "selftests" / folder).glob("*.py"))
            if os.access(program, os.X_OK)
            for result in judge(f"{folder}/{program.name}", [*prefix, program])]


def tool() -> list[tap.Result]:
    """The verbs that need no module, under ASan and UBSan."""
    output = BUILD / "host/tool-sanitized"
    build.for_host("tools/pmusample", output,
                   "CFLAGS=-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all")
    return programs("host", "env", f"PATH={output}:{child_environment()['PATH']}",
                    f"PYTHONPATH={SOURCE}/selftests/cli", "PYTHONDONTWRITEBYTECODE=1",
                    "ASAN_OPTIONS=exitcode=99", "UBSAN_OPTIONS=exitcode=99")


def ring() -> list[tap.Result]:
    return programs("ring")


SUITES = {"unit": unit, "runner": runner, "thin": thin, "tool": tool, "ring": ring,
          "probes": portability.probes, "exports": portability.exports}
