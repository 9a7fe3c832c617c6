# SPDX-License-Identifier: GPL-2.0-only
"""The linters. Each takes the files to judge, and raises Failure with what it finds."""

import hashlib
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Callable, NamedTuple, Sequence

from vm import build
from vm.cache import BUILD, CACHE, SOURCE, Failure, call, locked
from vm.guests import GUESTS
from vm.kernel import kernel_of, linux_source

from . import layers

LINT = BUILD / "lint"
KERNEL_CODE = ("kmod/", "tools/bench/floor/")
# The Makefiles whose commands tell clang-tidy how each file is compiled.
C_PROJECTS = ("tools/pmusample", "selftests/unit", "selftests", "tools/bench")


def project_files(paths: Sequence[str]) -> list[str]:
    listed = call(["git", "-C", SOURCE, "ls-files", "-z", "--cached", "--others",
                   "--exclude-standard", "--", *paths]).split("\0")
    return sorted(name for name in set(listed) if (SOURCE / name).is_file())


def head(name: str) -> str:
    with open(SOURCE / name, errors="replace") as file:
        return "".join(file.readline() for _ in range(3))


def is_kernel_code(name: str) -> bool:
    return name.startswith(KERNEL_CODE) and name.endswith((".c", ".h"))


def is_user_code(name: str) -> bool:
    return name.endswith(".c") and not is_kernel_code(name)


def is_shell(name: str) -> bool:
    top = head(name)
    return (name.endswith((".sh", ".bash")) or "shellcheck shell=" in top
            or top.startswith("#!") and top.splitlines()[0].endswith("sh"))


def is_python(name: str) -> bool:
    top = head(name)
    return name.endswith(".py") or top.startswith("#!") and "python" in top.splitlines()[0]


def is_typed_python(name: str) -> bool:
    return is_python(name) and not name.startswith("selftests/") and "/test_" not in name


def is_source(name: str) -> bool:
    return (name.endswith((".c", ".h", ".S", ".mk", "Makefile", "Kbuild"))
            or is_shell(name) or is_python(name))


def spdx(files: list[str]) -> None:
    untagged = [name for name in files if "SPDX-License-Identifier: " not in head(name)]
    if untagged:
        raise Failure(f"no SPDX tag in {' '.join(untagged)}")


def unless_passed_before(check: Callable[[], object], *inputs: object) -> None:
    """For the slow linters. The inputs are all that the verdict depends on, besides this file."""
    key = repr((Path(__file__).read_text(), inputs)).replace(str(SOURCE), "")
    receipt = CACHE / "passed" / hashlib.sha256(key.encode()).hexdigest()
    if not receipt.exists():
        check()
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def contents(files: Sequence[str]) -> dict[str, bytes]:
    return {name: (SOURCE / name).read_bytes() for name in files}


def each(check: Callable[[str], None], files: Sequence[str]) -> None:
    def findings(name: str) -> str:
        try:
            check(name)
            return ""
        except Failure as failure:
            return f"{failure}\n"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if found := "".join(pool.map(findings, files)):
            raise Failure(found)


def checkpatch(files: list[str]) -> None:
    script = linux_source() / "scripts/checkpatch.pl"
    each(lambda name: unless_passed_before(partial(call, [script, "--file", name], cwd=SOURCE),
                                           script, contents([name, ".checkpatch.conf"])), files)


def sparse_on(name: str) -> None:
    """What sparse says of the kernel's own headers is not ours."""
    output = build.module(GUESTS[name]).parent
    with locked(output):
        log = build.kbuild(GUESTS[name], output, "-s", "C=2")
    findings = [line for line in log.splitlines()
                if line.startswith("kmod/") and ": note: in included file" not in line]
    if findings:
        raise Failure("\n".join([f"on {name}:", *findings]))


def sparse(_: list[str]) -> None:
    inputs = call(["sparse", "--version"]), contents(project_files(["Kbuild", "kmod", "tools/vm"]))
    for name in build.LINTED:
        unless_passed_before(partial(sparse_on, name), name, kernel_of(GUESTS[name]), inputs)


def host_build(project: str) -> Path:
    """Build a project for the host. The folder that is returned also says how."""
    output = LINT / project.replace("/", "-")
    with locked(output):
        output.mkdir(exist_ok=True)
        build.for_host(project, output, f"OUTPUT={output}",
                       f"KSELFTEST={linux_source()}/tools/testing/selftests",
                       wrapper=["bear", "--append", "--output", output / "compile_commands.json",
                                "--"])
    return output


def preprocessed(entry: dict[str, Any]) -> str:
    """A file of compile_commands.json with its headers, their comments and their macros."""
    words = entry["arguments"]
    place = words.index("-o")
    flags = [word for word in words[1:place] + words[place + 2:] if not word.startswith("-M")]
    return call(["cc", *flags, "-E", "-C", "-dD"], cwd=entry["directory"])


def clang_tidy(files: list[str]) -> None:
    commands: dict[str, dict[str, Any]] = {}
    for project in C_PROJECTS:
        if any(name.startswith((f"{project}/", "tools/examples/")) for name in files):
            for entry in json.loads((host_build(project) / "compile_commands.json").read_text()):
                commands.setdefault(os.path.relpath(os.path.realpath(entry["file"]), SOURCE), entry)
    chosen = {name: commands[name] for name in files if name in commands}
    (LINT / "compile_commands.json").write_text(json.dumps(list(chosen.values())))
    version = call(["clang-tidy", "--version"])

    def tidy(name: str) -> None:
        try:
            call(["clang-tidy", "--quiet", "-p", LINT, name], cwd=SOURCE)
        except Failure as failure:
            # The analyzer's path to a finding runs to pages; the command above shows it.
            raise Failure("\n".join(line for number, line in enumerate(str(failure).splitlines())
                                    if not number or "error: " in line)) from None

    each(lambda name: unless_passed_before(
        partial(tidy, name), version, contents([name, ".clang-tidy"]),
        chosen[name]["arguments"][1:], preprocessed(chosen[name])), list(chosen))


def layering(_: list[str]) -> None:
    objects = {"kmod": [build.module(GUESTS[name]).parent / "kmod" for name in build.LINTED],
               "tools/pmusample": [host_build("tools/pmusample")]}
    if found := [f"{tree}: {fault}" for tree, folders in objects.items()
                 for fault in layers.check(layers.drawn(tree), SOURCE / tree, folders)]:
        raise Failure("\n".join(found))


def shellcheck(files: list[str]) -> None:
    call(["shellcheck", "--format=gcc", *files], cwd=SOURCE)


def flake8(files: list[str]) -> None:
    call([sys.executable, "-m", "flake8", *files], cwd=SOURCE)


def mypy(files: list[str]) -> None:
    call([sys.executable, "-m", "mypy", f"--cache-dir={LINT}/mypy", *files], cwd=SOURCE)


class Linter(NamedTuple):
    takes: Callable[[str], bool]
    run: Callable[[list[str]], None]


LINTERS = {
    "clang-tidy": Linter(is_user_code, clang_tidy),
    "sparse": Linter(lambda name: name.startswith("kmod/"), sparse),
    "layers": Linter(lambda name: name.startswith(("kmod/", "tools/pmusample/")), layering),
    "checkpatch": Linter(is_kernel_code, checkpatch),
    "mypy": Linter(is_typed_python, mypy),
    "flake8": Linter(is_python, flake8),
    "shellcheck": Linter(is_shell, shellcheck),
    "spdx": Linter(is_source, spdx),
}
