#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The recipes for Node and the JVM name their compiled code, on Debian's own builds."""

import glob
import json

from clitest import contains, defer, main, pmusample, run, test, write
from recipes import recipe

# Each round makes a function anew, and the collector lets V8 use its address again.
SCRIPT = """
function steady(n) { return n < 2 ? n : steady(n - 1) + steady(n - 2) }
for (let round = 0; round < 8; round++) {
    new Function(`return function brief${round}(n) { for (let i = 0; i < n; i++); }`)()(100000)
    steady(27)
}
"""


def require_named(part):
    defer(run, "sh", "-c", "rm -f /tmp/perf-*.map")
    rows = [row for row in json.loads(pmusample("report", "--json").stdout)["tables"][0]["rows"]
            if row["file"] == "[anon]" and row["samples"]]
    total = sum(row["samples"] for row in rows)
    named = [row for row in rows if row["function"]]
    assert total >= 50 and sum(row["samples"] for row in named) >= 0.95 * total, rows
    assert any(part in row["function"] for row in named), named


@recipe("Node")
def node(follow):
    write("app.js", SCRIPT)
    contains(follow(COMMAND="node app.js")[0], "steady")
    require_named("steady")


@test
def node_with_no_flag_is_told_the_flag():
    pmusample("record", "-s", "none", "node", "-e", "for (let i = 0; i < 1e8; i++);")
    contains(pmusample("report").stdout, "run node with --perf-basic-prof")


@recipe("Java")
def java(follow):
    keytool, = glob.glob("/usr/lib/jvm/java-17-*/bin/keytool")
    follow(COMMAND=f"{keytool} -help")
    require_named("java.")


main()
