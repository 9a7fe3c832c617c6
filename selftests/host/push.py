#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""pmusample-push, against a mock of Pyroscope's push.v1 API on the loopback."""

import base64
import gzip
import json
import os
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from viewlib import program
from clitest import SOURCE, contains, defer, equal, main, run, test
from synth import MS, Trace, task_section


class Store(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        self.send_response(self.server.answers.pop(0) if self.server.answers else 200)
        self.end_headers()
        self.wfile.write(b"the reason")

    def log_message(self, *arguments):
        pass


def serve(*answers):
    server = HTTPServer(("127.0.0.1", 0), Store)
    server.requests, server.answers = [], list(answers)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    defer(server.server_close)
    defer(server.shutdown)
    return server


def push(server, name, status=0, **variables):
    app, trace = program("main", f"in_{name[-1]}"), Trace()
    trace.action(1, ["task", "ustack"])
    trace.trigger(1, "cpu-clock", MS, action=1)
    trace.process(41, "a process", app)
    trace.sample(41, app.stack("main", f"in_{name[-1]}"), period=MS, sections=task_section(1))
    environment = {**os.environ, "no_proxy": "*", **variables,
                   "PYROSCOPE_URL": f"http://me:secret@127.0.0.1:{server.server_port}/ \r"}
    return run(f"{SOURCE}/tools/packaging/pmusample-push", trace.save(Path(name)), status=status,
               env=environment).stderr


def profile_of(request):
    return gzip.decompress(base64.b64decode(request[2]["series"][0]["samples"][0]["rawProfile"]))


@test
def the_request_has_the_profile_and_its_labels():
    server = serve()
    equal(push(server, "-$(odd) 'name", PYROSCOPE_TENANT="team", PYROSCOPE_SERVICE='a "b" \\'), "")
    (path, headers, body), = server.requests
    equal((path, headers["Content-Type"], headers["X-Scope-OrgID"], headers["Authorization"]),
          ("/push.v1.PusherService/Push", "application/json", "team",
           f"Basic {base64.b64encode(b'me:secret').decode()}"))
    series, = body["series"]
    equal({label["name"]: label["value"] for label in series["labels"]},
          {"__name__": "process_cpu", "service_name": 'a "b" \\', "host": os.uname().nodename})
    uuid.UUID(series["samples"][0]["ID"])
    Path("sent.pb").write_bytes(profile_of(server.requests[0]))
    contains(run("go", "tool", "pprof", "-raw", "sent.pb").stdout, "PeriodType: cpu nanoseconds",
             "cgroup:[/] process:[a process]", "in_e")
    equal(os.listdir("unsent"), [])


@test
def what_could_not_be_sent_goes_with_the_next_in_order():
    server = serve(503, 401)
    for name in "x.1", "x.2":
        said = push(server, name, status=1)
        assert "could not send" in said and "secret" not in said, said
        os.unlink(name)
    push(server, "x.3")
    equal([[number for number in "123" if f"in_{number}".encode() in profile_of(request)]
           for request in server.requests], [["1"], ["1"], ["1"], ["2"], ["3"]])
    equal(os.listdir("unsent"), [])


@test
def a_refused_profile_is_kept_and_holds_nothing_up():
    server = serve(400)
    contains(push(server, "x.1", status=1), "400 the reason")
    push(server, "x.2")
    equal((len(server.requests), os.listdir("unsent")), (2, ["x.1.refused"]))


@test
def what_is_kept_is_bounded():
    server = serve(500)
    os.mkdir("unsent", 0o700)
    Path("unsent/a letter").touch()
    Path("unsent/x.0.refused").write_bytes(os.urandom(2 << 20))
    contains(push(server, "x.1", status=1, PYROSCOPE_KEEP_MB="1"), "removed ./unsent/x.0.refused")
    equal(sorted(os.listdir("unsent")), ["a letter", "x.1.json"])


@test
def a_folder_that_others_can_write_to_is_refused():
    server = serve()
    os.mkdir("unsent")
    os.chmod("unsent", 0o777)
    contains(push(server, "x.1", status=1), "./unsent is not a private folder")
    equal((server.requests, os.listdir("unsent")), ([], []))


main()
