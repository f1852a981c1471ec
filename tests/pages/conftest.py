"""The fixture for tests of signed-in people: a server, an agent, and staff with phones."""

import threading
from contextlib import contextmanager

import pytest
from browsing import approve, enrol, sign_in
from playwright.sync_api import expect
from servers import Bot

PHONE = {"width": 360, "height": 740}
POLICY = """
[default]
expires = '1h'

[[rule]]
action = 'mail.send'
decision = 'allow'

[[rule]]
action = 'db.drop'
decision = 'deny'

[[rule]]
action = 'urgent.*'
decision = 'signoff'
expires = '10m'

[[rule]]
action = 'wire'
decision = 'signoff'
quorum = 2

[[rule]]
action = 'hire'
decision = 'signoff'
approvers = ['lee']

[[rule]]
action = 'shop.buy'
decision = 'signoff'
signer = 'context.customer'
guests = true
"""


class Team:
    """A server under `POLICY`, with the agent `bot` and the signed-in approver `dana`."""

    def __init__(self, server, person):
        self.server, self.gate, self.person = server, server.gate, person
        self.url = server.url
        self.gate.policy(POLICY)
        self.bot = Bot(server)
        self.dana = self.person(viewport=PHONE)
        enrol(self.dana, self.gate.json("approver", "invite", "dana")["url"])
        sign_in(self.dana, self.url)

    def staff(self, name):
        """Enrols another approver on dana's signature, and returns their signed-in phone."""
        phone = self.person(viewport=PHONE)
        enrol(phone, self.gate.json("approver", "invite", name)["url"])
        self.open(self.dana, self.gate.lines("log")[-1])
        self.sign(self.dana, then="Done")
        sign_in(phone, self.url)
        return phone

    def guest(self, name):
        key = self.server.key(f"shop-{name}", "--guests")
        phone = self.person(viewport=PHONE)
        enrol(phone, self.server.call("/api/ep/v1/guests", {"guest": name}, key)[1]["url"])
        sign_in(phone, self.url)
        return phone

    def open(self, phone, request):
        phone.goto(f"{self.url}/requests/{request['id']}")
        expect(phone.locator("#record")).to_contain_text(request["id"])

    def sign(self, phone, then, name=None):
        """Signs the open request, and waits for its status to read `then`."""
        if name:
            approve(phone, name)
        else:
            phone.get_by_role("button", name="Approve with passkey").click()
        expect(phone.locator("#status")).to_have_text(then)

    def status(self, request):
        return self.gate.status(request)

    @contextmanager
    def busy(self):
        """Keeps an agent making allowed and pending calls."""
        bot, stop = Bot(self.server, "busy"), threading.Event()

        def work():
            count = 0
            while not stop.wait(0.02):
                count += 1
                bot.run("mail.send" if count % 10 else "tweet", n=count)

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


@pytest.fixture
def team(server, person):
    return Team(server, person)


@pytest.fixture
def team_on_either_store(either_server, person):
    return Team(either_server, person)
