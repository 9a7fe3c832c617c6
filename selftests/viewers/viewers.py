#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The exports in the programs that people open them with. "make check-viewers" runs this."""

import base64
import functools
import json
import os
import re
import shutil
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "host"))
from viewlib import (FUNCTION_NAMES, THREAD_NAMES, eventful, export, hostile,  # noqa: E402
                     save, simple, tables, two_builds, wall, words)
from clitest import SOURCE, contains, defer, equal, main, run, test, wait_for  # noqa: E402

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
SPEEDSCOPE = Path(SOURCE) / "build/viewers/node_modules/speedscope/dist/release/index.html"
FIREFOX = (f"{SOURCE}/build/viewers/node/bin/node",
           f"{SOURCE}/build/viewers/node_modules/@firefox-devtools/profiler-cli"
           "/dist/profiler-cli.js")
PAIRS = len(THREAD_NAMES) * len(FUNCTION_NAMES)


def pprof(trace, *options):
    save(trace)
    export("pprof", "-o", "profile.pb.gz")
    result = run("go", "tool", "pprof", *options, "profile.pb.gz")
    equal(result.stderr, "")
    return result.stdout


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in ("headless disable-quic no-first-run disable-background-networking disable-sync "
                 "disable-component-update enable-unsafe-swiftshader window-size=1400,900").split():
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    defer(browser.quit)
    return browser


@test
def pprof_keeps_totals_labels_and_books():
    text = pprof(simple(), "-top")
    contains(text, "Type: cycles", "100% of 16000 total", "15 fired = 10 delivered")
    for line in "12000 75.00% 75.00% 12000 75.00% hot", "0 0% 100% 13000 81.25% work":
        assert line.split() in words(text), text
    contains(pprof(simple(), "-top", "-sample_index=samples", "-tagfocus=pid=^41$"), "of 10 total")
    contains(pprof(simple(), "-top", "-sample_index=cpu", "-unit=ms"), "7.50ms 75.00%",
             "of 10ms total")
    contains(pprof(simple(), "-raw"), "PeriodType: cpu nanoseconds\nPeriod: 1000000\n")
    contains(pprof(wall(), "-top", "-tagfocus=state=blocked"), "120ms, 60.00% of 200ms total")
    contains(pprof(hostile(), "-top"), f"100% of {1000 * PAIRS} total")


@test
def flamegraph_pl_keeps_the_total():
    for trace, total in (simple, 16_000), (wall, 200_000), (hostile, 1000 * PAIRS):
        save(trace())
        result = run("perl", FLAMEGRAPH, input=export("folded").stdout)
        equal(result.stderr, "")
        contains(result.stdout, f"<title>all ({total:,} samples, 100%)")


def speedscope(browser, form):
    """Returns the title, and for each function its total and its own share."""
    data = base64.b64encode(export(form, encoding=None).stdout).decode()
    Path("load.js").write_text(f"speedscope.loadFileFromBase64('{form}', '{data}')")
    browser.get("about:blank")
    browser.get(f"{SPEEDSCOPE.as_uri()}#localProfilePath={Path('load.js').resolve()}")
    wait_for(lambda: "Sandwich" in browser.find_element("tag name", "body").text, "speedscope")
    ActionChains(browser).send_keys("3").perform()
    table = wait_for(lambda: browser.execute_script(
        "return Array.from(document.querySelectorAll('tr:has(td)'),"
        "row => Array.from(row.cells, cell => cell.textContent))"), "its table")
    return (browser.find_element("tag name", "body").text,
            {row[2]: row[:2] for row in table if row[0].endswith("%)")})


@test
def speedscope_keeps_totals_and_threads():
    browser = chromium()
    save(simple())
    equal(speedscope(browser, "folded")[1]["cold"], ["3,000 (19%)", "3,000 (19%)"])
    equal(speedscope(browser, "pprof")[1]["work"], ["13,000 (81%)", "0 (<0.01%)"])
    page, table = speedscope(browser, "perf")
    contains(page, "app pid: 41 tid: 41")
    contains(table["main"][0], "(100%)")
    equal(set(table), {"main", "work", "hot", "cold", "read", "entry", "vfs_read"})
    save(hostile())
    equal(speedscope(browser, "folded")[1]["main"][0], f"{1000 * PAIRS:,} (100%)")
    page, table = speedscope(browser, "perf")
    contains(page, f"(1/{len(THREAD_NAMES)})")
    equal(len(table), 1 + len(FUNCTION_NAMES))


def firefox(*arguments, **options):
    return run(*FIREFOX, *arguments, env={**os.environ, "PROFILER_CLI_SESSION_DIR": os.getcwd(),
                                          "PROFILER_CLI_NO_SYMBOLICATE": "1"},
               **options)


def in_firefox(trace):
    """For each track: its functions with their own and total weights, and its markers' counts."""
    def ask(*arguments):
        return json.loads(firefox(*arguments, "--json").stdout)

    save(trace)
    export("firefox", "-o", "profile.json")
    defer(functools.partial(firefox, "stop", "--all", status=None))
    # On a busy machine, load gives up on its daemon too soon.
    firefox("load", "profile.json", status=None)
    wait_for(lambda: not firefox("status", status=None).returncode, "profiler-cli")
    return {(track["pid"], track["tid"], track["name"]): (
        {row["name"]: (row["selfSamples"], row["totalSamples"])
         for row in ask("thread", "functions", "--thread", track["threadHandle"])["functions"]},
        {row["markerName"]: row["count"]
         for row in ask("thread", "markers", "--thread", track["threadHandle"])["byType"]})
        for track in ask("thread", "list")["threads"]}


def reported(unit, *filters):
    return {row["function"]: (row["self"] / unit, row["total"] / unit)
            for table in tables(*filters) for row in table["rows"]}


@test
def the_firefox_profiler_agrees_with_report():
    tracks = in_firefox(eventful())
    equal(tracks, {
        ("41", 41, "app"): (reported(10**6, "-e", "cpu-clock", "-t", 41),
                            {"syscalls:sys_enter_open": 1, "Mark": 1}),
        ("41", "41.1", "app (faults)"): (reported(1, "-e", "faults"), {}),
        ("41", 42, "worker"): ({}, {"Wait": tables("-e", "wait")[0]["samples"]}),
        ("50", 50, "other"): (reported(10**6, "-t", 50), {}),
        ("0", 0, "Machine"): ({}, {"Lost samples": 1})})
    contains(firefox("thread", "markers", "--thread", "t-3", "--search", "other (50)").stdout,
             "Wait")
    contains(firefox("counter", "list").stdout, "instructions")


@test
def so_it_does_on_cycles_wall_time_and_odd_names():
    for trace, unit in (simple, 1), (wall, 10**6):
        equal(in_firefox(trace()), {("41", 41, "app"): (reported(unit), {})})
    equal([len(functions) for functions, _ in in_firefox(hostile()).values()],
          [1 + len(FUNCTION_NAMES)] * len(THREAD_NAMES))


def open_graph(trace, *options):
    if trace:
        save(trace)
    export("svg", "-o", "graph.svg", *options)
    browser = chromium()
    browser.get(Path("graph.svg").resolve().as_uri())
    return browser


def box(browser, name):
    return browser.execute_script(
        "return Array.from(document.querySelectorAll('.frame text'))"
        ".find(text => text.textContent === arguments[0]).previousSibling", name)


def text_of(browser, selector):
    return browser.find_element("css selector", selector).get_property("textContent")


@test
def the_flame_graph_zooms_searches_and_tells():
    browser = open_graph(simple())
    find = functools.partial(box, browser)

    def shares(*names):
        widths = [browser.execute_script("return arguments[0].getBoundingClientRect().width",
                                         find(name)) for name in ("all", *names)]
        assert widths[0] > 1300, "it should fill the window"
        return [round(width / widths[0], 2) for width in widths[1:]]

    equal(shares("hot", "cold", "read"), [0.75, 0.19, 0.06])
    ActionChains(browser).move_to_element(find("hot")).perform()
    assert browser.find_element("id", "tip").is_displayed()
    equal(text_of(browser, "#tip"), "hot (3 samples, 12,000 events, 75.00%)")
    find("work").click()
    equal(shares("hot", "cold", "read", "main"), [0.92, 0, 0.08, 1])
    browser.find_element("id", "reset").click()
    equal(shares("hot", "cold"), [0.75, 0.19])

    for query, share, count in (("WORK", "81.25", 2), ("^(cold|read)$", "25.00", 2),
                                ("(", "0.00", 0)):
        ActionChains(browser).send_keys(Keys.ESCAPE).perform()
        find("all").click()
        ActionChains(browser).send_keys("/" + query).perform()
        equal(text_of(browser, "#matched"), f"Matched: {share}%")
        equal(len(browser.find_elements("css selector", ".found")), count)
    equal(browser.get_log("browser"), [])


@test
def the_differential_graph_shows_what_is_gone():
    two_builds()
    browser = open_graph(None, "--base", "old.pms", "new.pms")
    ActionChains(browser).move_to_element(box(browser, "removed")).perform()
    equal(text_of(browser, "#tip"), "removed (from 100 ms to 0: gone)")
    equal(browser.get_log("browser"), [])


@test
def no_name_becomes_markup_in_the_flame_graph():
    browser = open_graph(hostile())
    name = FUNCTION_NAMES[2]
    ActionChains(browser).click(box(browser, name)).move_by_offset(1, 0).perform()
    assert re.match(re.escape(name) + r" \(1 sample,", text_of(browser, "#tip"))
    equal(browser.execute_script("return window.hit"), None)
    equal(len(browser.find_elements("css selector", "script")), 1)
    equal(browser.get_log("browser"), [])


main()
