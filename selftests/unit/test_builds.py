# SPDX-License-Identifier: GPL-2.0-only
"""The tool as other distributions and the thin build make it."""

import os
import re

from clitest import SOURCE, contains, main, run, test

ENVIRONMENT = {key: value for key, value in os.environ.items()
               if not key.startswith(("MAKE", "MF"))}


def make(*arguments):
    run("make", "-s", "-C", f"{SOURCE}/tools/pmusample", f"O={os.getcwd()}/out", "WERROR=1",
        "CFLAGS=-O0", *arguments, env=ENVIRONMENT, timeout=None)


@test
def demangle_h_is_found_outside_a_libiberty_folder():
    """Mirror the compiler's search path, with libiberty's headers moved up as in Fedora."""
    search = re.findall(r"^ (/\S+)$", run("gcc", "-E", "-Wp,-v", "-").stderr, re.M)
    for number, folder in enumerate(search):
        os.mkdir(str(number))
        entries = [f"{folder}/{name}" for name in os.listdir(folder) if name != "libiberty"]
        if os.path.isdir(f"{folder}/libiberty"):
            entries += [entry.path for entry in os.scandir(f"{folder}/libiberty")]
        for name, path in {os.path.basename(path): path for path in reversed(entries)}.items():
            os.symlink(path, f"{number}/{name}")
    flags = " ".join(f"-isystem {os.getcwd()}/{number}" for number in range(len(search)))
    target = f"{os.getcwd()}/out/symbols/elf/demangle.o"
    make(f"CPPFLAGS=-nostdinc {flags}", target)
    contains(run("nm", target).stdout, "cplus_demangle_v3_callback")


@test
def the_thin_build_says_that_it_has_no_vendor_names():
    make("THIN=1")
    for name in ("mem_load_retired.l3_miss", "MEM_LOAD_RETIRED:L3_MISS:u", "ex_ret_instr",
                 "skl::MEM_LOAD_RETIRED:L3_MISS"):
        contains(run("out/pmusample", "stat", "-e", name, "true", status=125).stderr, name,
                 "this thin build has no vendor event names")


main()
