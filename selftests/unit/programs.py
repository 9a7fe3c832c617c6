# SPDX-License-Identifier: GPL-2.0-only
"""Programs from a real compiler, and traces of them. What is right comes from binutils."""

import re
from pathlib import Path

from clitest import equal, pmusample, run, write
from traces import leaves, new_trace

SOURCE = """volatile int sink;
static inline __attribute__((always_inline)) void inner(int n) { sink = n * 3; }
static inline __attribute__((always_inline)) void outer(int n) { inner(n + sink); }
static __attribute__((noinline)) void hidden(int n) { outer(n); }
void exported(int n) { hidden(n); hidden(sink); }
int main(int argc, char **argv) { exported(argc); return sink; }
"""


class Program:
    """Mapped as the kernel would map it. With no source it exists already, and flags are nm's."""

    def __init__(self, name, *flags, source=SOURCE, prefix="", compiler="gcc",
                 base=0x550000000000):
        self.path, self.prefix = Path(name).absolute(), prefix
        if source:
            write("app.c", source)
            run(prefix + compiler, "-O2", "-g", *flags, "app.c", "-o", name)
        listing = run(prefix + "nm", "-S", *(() if source else flags), name).stdout
        self.symbols = {words[3].split("@")[0]: (int(words[0], 16), int(words[1], 16))
                        for line in listing.splitlines() if len(words := line.split()) == 4}
        facts = run("readelf", "-lnW", name).stdout
        self.segment = [int(number, 16) for number in
                        re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", facts).groups()]
        found = re.search(r"Build ID: (\w+)", facts)
        self.build_id = bytes.fromhex(found[1] if found else "")
        self.base = 0 if "-no-pie" in flags else base

    def address(self, name, offset=1):
        return self.base + self.symbols[name][0] + offset

    def trace(self, *stacks, build_id=True, offset=1, **options):
        trace = new_trace(**options)
        position, address, size = self.segment
        trace.thread(9, 9, "app")
        trace.map_file(9, self.path, self.base + address, size, position,
                       self.build_id if build_id else b"")
        for stack in stacks:
            trace.sample(9, [self.address(name, offset if name == stack.split()[-1] else 1)
                             for name in stack.split()])
        return trace


def unknown_because(path, reason, *arguments):
    equal(set(leaves(path, *arguments)), {None})
    equal(pmusample("script", "-i", path, *arguments).stderr.count(reason), 1)
