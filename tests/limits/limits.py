"""Helpers for table-driven tests of the documented limits. Each limit is one `Limit` row.

Rows marked `long` are slow, and run only with EP_LONG=1.
"""

import json
import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import pytest
from servers import Server

KiB, MiB, GiB = 1 << 10, 1 << 20, 1 << 30
V1 = "/api/ep/v1"


class Refused(Exception):
    """The product refused the input cleanly. A crash never counts as a refusal."""


@dataclass
class Limit:
    """One documented limit: size `most` must work, and `most + 1` and `far` must be refused.

    `attempt(subject, n)` tries size n, and either checks that it worked or raises `Refused`. The
    refusal must contain `words`.
    """

    name: str
    most: int
    attempt: Callable
    words: str
    _: KW_ONLY
    far: int | None = None
    long: bool = False
    memory: int | None = None

    def reach(self, subject):
        self.attempt(subject, self.most)

    def check(self, subject, state=lambda: None):
        """Checks the limit. A refusal must not change the value that `state()` returns."""
        self.reach(subject)
        before = state()
        for size in filter(None, [self.most + 1, self.far]):
            with pytest.raises(Refused) as refusal:
                self.attempt(subject, size)
            assert self.words in str(refusal.value)
            assert state() == before


class Quota(Limit):
    """A limit on a running total: `attempt(subject, n)` adds the nth item."""

    def reach(self, subject):
        for n in range(1, self.most + 1):
            self.attempt(subject, n)


def each(*limits):
    chosen = [limit for limit in limits if not limit.long or os.environ.get("EP_LONG") == "1"]
    if not chosen:
        # pytest would report an empty table as a skip.
        return lambda test: None
    return pytest.mark.parametrize("limit", chosen, ids=lambda limit: limit.name)


def ep(gate, *args, expect=0, **options):
    """Runs `ep` and returns its output. Raises `Refused` on exit status 1 or 2."""
    done = gate.run(*args, expect=None, **options)
    if done.returncode in (1, 2):
        raise Refused(done.stdout + done.stderr)
    assert done.returncode == expect, done.stderr
    return done.stdout


def ledger(gate):
    return gate.json("log", "checkpoint")["root_hash"]


class Api(Server):
    """A server with a public registry, and a key for the agent `bot`."""

    def __init__(self, gate, *options):
        super().__init__(gate, "--public-registry", *options)
        self.bot = self.key("bot")

    def send(self, path, body=None, *, keyless=False, **options):
        status, reply, _ = self.call(path, body, None if keyless else self.bot, **options)
        if 400 <= status < 500:
            raise Refused(f"{status} {reply}")
        assert status < 300, reply
        return reply

    def ask(self, args, name="wire", **more):
        return self.send(f"{V1}/requests", {"action": {"name": name, "args": args}, **more})


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def object_of(size, **members):
    """Returns an object that is padded to `size` bytes of compact JSON."""
    return members | {"pad": "x" * (size - len(compact(members | {"pad": ""})))}


def nested(depth, inside="", brackets="[]"):
    return brackets[0] * depth + inside + brackets[1] * depth


def names(count, prefix="a"):
    return [f"{prefix}{n}" for n in range(count)]
