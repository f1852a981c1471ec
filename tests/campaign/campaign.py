"""The fault campaign's driver: agents pay through every channel while faults are injected."""

import itertools
import os
import random
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE

import paying_agent
from bad_network import ODDS, BadNetwork
from harness import EP, eventually, kill, program
from mock_bank import BOOK
from office import AGENT, Office
from servers import Server

THREADS = {"python": 6, "http": 4, "cli": 1, "proxy": 1}
PAUSE = 0.3
LAST_DAY = 24 * 3600


class Machine:
    """Controls the clock and a simulated full disk for every process that is started with `env`."""

    def __init__(self):
        # Use a separate folder, because the `postgres` user cannot read the test's own.
        self.folder = tempfile.TemporaryDirectory()
        os.chmod(self.folder.name, 0o755)
        library, self.state = (Path(self.folder.name, name) for name in ("machine.so", "state"))
        source = Path(__file__).with_name("machine.c")
        subprocess.run([program("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
        self.state.write_bytes(bytes(16))
        self.env = {"LD_PRELOAD": str(library), "MACHINE_STATE": str(self.state)}

    def set_clock(self, seconds_ahead):
        self.write(0, seconds_ahead)

    def set_full(self, is_full):
        self.write(8, is_full)

    def write(self, place, value):
        with self.state.open("r+b") as state:
            os.pwrite(state.fileno(), struct.pack("q", value), place)


class Campaign:
    def __init__(self, gate, postgres, seed):
        self.gate, self.postgres, self.seed = gate, postgres, seed
        self.dice, self.machine, self.faults = random.Random(seed), Machine(), Counter()
        gate.env |= self.machine.env | {"EP_AGENT": AGENT}
        if postgres:
            postgres.env |= self.machine.env
            postgres.start()
            gate.env["EP_DATABASE"] = postgres.new_database()
        self.server = Server(gate)
        self.network = BadNetwork(self.server.port, seed)
        self.remote = {"EP_BASE_URL": self.network.url, "EP_API_KEY": self.server.key(AGENT)}
        self.office = Office(gate, seed)
        (gate.folder / BOOK).touch()
        self.book, self.paid = (gate.folder / BOOK).open(), 0
        self.agents = {channel: self.start_agent(channel) for channel in THREADS}

    def run(self, payments):
        """Injects faults until enough payments are made and every expected case has occurred."""
        faults = [self.kill_the_server, self.fill_the_disk, self.move_the_clock]
        faults += [self.kill_an_agent] * len(THREADS) + [self.crash_postgres] * bool(self.postgres)
        self.victims, over = itertools.cycle(THREADS), threading.Event()
        with ThreadPoolExecutor() as pool:
            people = pool.submit(self.office.work, over)
            try:
                spare_rounds = iter(range(20))
                while self.paid < payments or not self.has_seen_it_all():
                    assert self.paid < payments or next(spare_rounds, None) is not None, (
                        self.office.mishaps
                    )
                    for fault in self.dice.sample(faults, len(faults)):
                        self.let_them_pay()
                        fault()
                        self.faults[fault.__name__] += 1
                    assert not people.done(), people.exception()
                self.let_them_pay()
            finally:
                over.set()
                for agent in self.agents.values():
                    if agent.poll() is None:
                        kill(agent)
            people.result()
        self.network.shutdown()
        self.machine.set_clock(LAST_DAY)

    def has_seen_it_all(self):
        statuses = {request["status"] for request in self.gate.lines("log")}
        return (
            statuses >= {"succeeded", "failed", "unknown", "not_executed", "denied"}
            and any(grant["used"] > 1 for grant in self.gate.lines("delegate", "list", "--all"))
            and self.network.faults.keys() == ODDS.keys()
            and len(self.office.done) == 6
        )

    def let_them_pay(self):
        """Waits for 20 more payments. The gate must recover unaided after each fault."""
        wanted = self.count() + 20
        time.sleep(self.dice.uniform(PAUSE, 2 * PAUSE))
        eventually(lambda: self.count() >= wanted)
        for channel, agent in self.agents.items():
            assert agent.poll() is None, (self.gate.folder / f"{channel}.log").read_text()[-3000:]

    def count(self):
        self.paid += self.book.read().count("\n")
        return self.paid

    def start_agent(self, channel):
        line = [paying_agent.__file__, channel, str(THREADS[channel]), str(self.seed), EP]
        env = self.gate.env | (self.remote if channel == "http" else {})
        with (self.gate.folder / f"{channel}.log").open("a") as log:
            options = {"env": env, "cwd": self.gate.folder, "start_new_session": True}
            agent = subprocess.Popen([sys.executable, *line], stdout=PIPE, stderr=log, **options)
        self.gate.started.append(agent)
        assert agent.stdout.readline() == b"ready\n"
        return agent

    def kill_an_agent(self):
        kill(self.agents[channel := next(self.victims)])
        self.agents[channel] = self.start_agent(channel)

    def kill_the_server(self):
        kill(self.server.process)
        self.server = Server(self.gate, port=self.server.port)

    def crash_postgres(self):
        self.postgres.control("crash", check=False)
        self.postgres.start()

    def fill_the_disk(self):
        self.machine.set_full(True)
        time.sleep(PAUSE)
        self.machine.set_full(False)
        if self.postgres:
            self.crash_postgres()

    def move_the_clock(self):
        self.machine.set_clock(self.dice.choice([-3600, -30, -2, 0, 2, 30, 600]))
