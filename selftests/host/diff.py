#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""diff and the differential flame graph, on traces whose changes are known."""

import json
import random
from pathlib import Path
from xml.etree import ElementTree

from viewlib import assert_harmless, build, hostile, two_builds, wall, words
from clitest import contains, equal, main, pmusample, test
from synth import MS

SVG = "{http://www.w3.org/2000/svg}"


def changes(*arguments, key="function"):
    table, = json.loads(pmusample("diff", "--json", *arguments).stdout)["tables"]
    return [(row[key], row["change"] // MS, row["noise"]) for row in table["rows"]]


@test
def one_regression_leads_and_makes_nothing_else_look_faster():
    two_builds()
    equal(changes("old.pms", "new.pms"),
          [("parse", 2000, False), ("removed", -100, False), ("added", 50, False),
           ("wobbles", 30, True), ("same", 0, True)])
    text = pmusample("diff", "old.pms", "new.pms").stdout
    contains(words(text), "+2 s +500.0% 400 ms 2.4 s 20.00% 60.30% parse app".split(),
             "-100 ms gone 100 ms 0 5.00% 0.00% removed app".split(),
             "~ +30 ms +6.0% 500 ms 530 ms 25.00% 13.32% wobbles app".split())
    contains(text, "from 2 s to 3.98 s (+99.0%), by 2,000 and 3,980 samples")


@test
def it_takes_the_keys_and_filters_of_report():
    two_builds()
    equal(changes("old.pms", "new.pms", "-s", "process", key="process"), [("app", 1980, False)])
    equal(changes("old.pms", "new.pms", "--order", "total", "-n", 1), [("parse", 2000, False)])
    equal(changes("old.pms", "new.pms", "--time", ",51ms"),
          [("added", 50, False), ("parse", -50, False)])
    equal(changes("new.pms", "--base-time", ",51ms", "--time", "51ms,101ms"),
          [("wobbles", 50, False), ("added", -50, False)])


@test
def rates_may_differ_but_a_side_may_not_be_empty():
    build("app", {"a": 50}, event="cpu-clock/freq=49/").save(Path("old.pms"))
    build("app", {"a": 50}).save(Path("new.pms"))
    equal(changes("old.pms", "new.pms"), [("a", 0, True)])
    contains(pmusample("diff", "new.pms", "--base-time", "50,60", status=1).stderr,
             "new.pms has no sample in that time")


@test
def the_same_name_in_two_unrelated_programs_is_not_matched():
    build("one", {"a": 50, "b": 50, "c": 50, "run": 50}).save(Path("old.pms"))
    build("other", {"x": 50, "y": 50, "z": 50, "run": 50}).save(Path("new.pms"))
    equal([change for change in changes("old.pms", "new.pms") if change[0] == "run"],
          [("run", 50, False), ("run", -50, False)])


@test
def a_steady_load_can_be_compared_by_the_second():
    build("app", {"a": 300, "b": 100}).save(Path("old.pms"))
    build("app", {"a": 900, "b": 300}).save(Path("new.pms"))
    contains(pmusample("diff", "old.pms", "new.pms").stdout, "--per-second")
    equal(sorted(changes("old.pms", "new.pms", "--per-second")), [("a", 0, True), ("b", 0, True)])


@test
def chance_alone_is_marked_as_noise():
    chance, names = random.Random(1), [f"f{number}" for number in range(200)]
    for path in "old.pms", "new.pms":
        drawn = chance.choices(names, range(1, 201), k=10000)
        build("app", {name: drawn.count(name) for name in names}).save(Path(path))
    found = changes("old.pms", "new.pms")
    assert len(found) > 190 and sum(not noise for _, _, noise in found) <= 2, found


@test
def different_events_are_refused():
    build("app", {"a": 5}).save(Path("old.pms"))
    wall().save(Path("new.pms"))
    for verb in ["diff", "old.pms"], ["export", "-f", "svg", "--base", "old.pms"]:
        result = pmusample(*verb, "new.pms", status=1)
        contains(result.stderr, "different events", "the old has cpu-clock, and the new wall")
        equal(result.stdout, "")
    contains(pmusample("diff", "old.pms", status=2).stderr, "give the old trace and the new")
    contains(pmusample("export", "-f", "pprof", "--base", "old.pms", status=2).stderr, "-f svg")
    contains(pmusample("export", "-f", "svg", "--base", "old.pms", "-o", "old.pms", "new.pms",
                       status=1).stderr, "is the trace itself")


@test
def the_flame_graph_shows_what_grew_shrank_and_is_gone():
    two_builds()
    root = ElementTree.fromstring(pmusample("export", "-f", "svg", "--base", "old.pms",
                                            "new.pms").stdout)
    frames = {box.find(f"{SVG}text").text: box for box in root.iter(f"{SVG}svg")
              if "frame" in box.get("class", "")}

    def tint(name):
        red, _, blue = bytes.fromhex(frames[name].find(f"{SVG}rect").get("fill")[1:])
        return "orange" if red > blue else "blue" if red < blue else "grey"

    equal({name: (tint(name), int(box.get("data-weight")) // MS) for name, box in frames.items()},
          {"all": ("orange", 4080), "app": ("orange", 4080), "main": ("orange", 4080),
           "parse": ("orange", 2400), "added": ("orange", 50), "removed": ("blue", 100),
           "wobbles": ("grey", 530), "same": ("grey", 1000)})
    contains(frames["removed"].get("class"), "gone")
    equal(frames["parse"].find(f"{SVG}title").text, "parse (from 400 ms to 2.4 s: +500.0%)")


@test
def names_stay_text():
    hostile().save(Path("a.pms"))
    assert_harmless(pmusample("diff", "a.pms", "a.pms", "-s", "thread,function").stdout)
    equal({change[1:] for change in changes("a.pms", "a.pms", "-s", "comm,function")}, {(0, True)})
    ElementTree.fromstring(pmusample("export", "-f", "svg", "--base", "a.pms", "a.pms").stdout)


main()
