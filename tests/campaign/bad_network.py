"""A faulty relay in front of `ep serve`: it repeats calls, drops replies and replays old ones."""

import json
import random
import threading
from collections import Counter, OrderedDict
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ODDS = {None: 92, "drop a reply": 2, "repeat a call": 2, "repeat a reply": 4}


class BadNetwork(ThreadingHTTPServer):
    def __init__(self, target, seed):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target, self.dice, self.faults = target, random.Random(seed), Counter()
        self.url, self.replies = f"http://127.0.0.1:{self.server_port}", OrderedDict()
        # How many outcomes the server has recorded, which shows that it is at work.
        self.reports = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def first_reply(self, call, reply):
        """Returns the earliest remembered reply to a call for the same action."""
        first = self.replies.setdefault(call, reply)
        if len(self.replies) > 1000:
            self.replies.popitem(last=False)
        return first


class Relay(BaseHTTPRequestHandler):
    protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True

    def handle(self):
        self.onward = HTTPConnection("127.0.0.1", self.server.target)
        try:
            super().handle()
        except (OSError, HTTPException):
            pass
        finally:
            self.onward.close()

    def do_POST(self):
        network, body = self.server, self.rfile.read(int(self.headers["Content-Length"] or 0))
        (fault,) = network.dice.choices([*ODDS], [*ODDS.values()])
        if fault == "repeat a call":
            self.forward(body)
        reply = self.forward(body)
        network.reports += self.path.endswith("/outcome") and reply[0] == 200
        action = json.dumps(json.loads(body or "{}").get("action"))
        first = network.first_reply((self.path, action), reply)
        if fault == "repeat a reply" and first is reply:
            fault = None
        network.faults[fault] += 1
        if fault == "drop a reply":
            raise ConnectionError
        status, kind, content = first if fault == "repeat a reply" else reply
        self.send_response_only(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def forward(self, body):
        self.onward.request(self.command, self.path, body, dict(self.headers))
        reply = self.onward.getresponse()
        return reply.status, reply.getheader("Content-Type"), reply.read()
