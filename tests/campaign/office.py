"""Simulated approvers, who sign and change the rules while agents pay, and record what they did."""

import itertools
import random
from collections import Counter
from http.client import HTTPException

import noisy_agent
from harness import page_at
from mock_bank import (
    ACTION,
    ALWAYS_ALLOWED,
    EVER_ALLOWED,
    MOST_FOR_A_CUSTOMER,
    PER_CUSTOMER,
    SOMETIMES_ALLOWED,
)

AGENT = "bot"
# The action of a run that is only held open, to see whether it keeps its lease.
WAIT = "bystander.wait"
# A budget that no campaign can spend.
AMPLE = 10**12
# The pause between chores once each has been done. Without it, their commands would fill a core.
REST = 0.3
# Raised by a refusal, by a page that cannot be signed any more, or when the server is down.
MISHAPS = (AssertionError, TypeError, OSError, HTTPException)


def policy(limit):
    return f"""
        [default]
        expires = "20s"
        [[rule]]
        action = "{ACTION}"
        when = "args.amount <= {limit} && (command == null || size(command.argv) > 0)"
        decision = "allow"
        once = "args.id"
        [[rule]]
        action = "{ACTION}"
        when = "args.amount > {EVER_ALLOWED}"
        decision = "deny"
        [[limit]]
        name = "each customer, while {limit} is allowed"
        action = "{ACTION}"
        per = "args.id / {PER_CUSTOMER}"
        sum = "args.amount"
        max = {MOST_FOR_A_CUSTOMER}
        window = "30d"
        decision = "deny"
        [[rule]]
        action = "{WAIT}"
        when = "command != null"
        decision = "allow"
        repeatable = true
        {noisy_agent.RULES}
    """


LIMITS = {policy(limit): limit for limit in (ALWAYS_ALLOWED, SOMETIMES_ALLOWED)}


class Office:
    def __init__(self, gate, seed):
        self.gate, self.dice, self.serial = gate, random.Random(seed), itertools.count()
        self.policies, self.done, self.mishaps = itertools.cycle(LIMITS), Counter(), {}
        self.signed, self.budgets, self.checkpoints = set(), {}, []
        # The expected fields of each ledger entry that the gate has acknowledged.
        self.acknowledged = []
        self.change_the_policy()
        self.keeper = gate.enrol("keeper")
        self.clerk = gate.enrol("clerk", self.keeper)
        # The gate prefers the grant that ends soonest, so this one covers what the others cannot.
        self.standing_grant = self.sign_a_grant("EUR", AMPLE, "7d")
        self.currencies = itertools.cycle(["EUR", "USD"])

    def work(self, until):
        chores = [self.change_the_policy, self.replace_the_clerk, self.grant, self.revoke_a_grant]
        for chore in itertools.cycle([*chores, self.keep_a_checkpoint]):
            until.wait(REST if self.has_done_everything() else 0)
            for step in (self.answer_requests, chore):
                if until.is_set():
                    return
                # An injected fault may interrupt the step, in which case nothing was acknowledged.
                try:
                    step()
                    self.done[step.__name__] += 1
                except MISHAPS as mishap:
                    self.mishaps[step.__name__] = mishap

    def has_done_everything(self):
        return len(self.done) == 6

    def answer_requests(self):
        listed = self.gate.lines("pending")
        waiting = [it for it in listed if (it["action"], it["status"]) == (ACTION, "pending")]
        for request in waiting[-6:]:
            if self.dice.random() < 0.2:
                self.gate.run("reject", request["id"])
                self.acknowledged.append({"kind": "rejected", "request": request["id"]})
            else:
                self.sign(self.clerk, request)

    def sign(self, person, request):
        """Signs unless it retries a run in doubt, so that no payment may ever be made twice."""
        answer = person.answer(url := request["url"])
        page = page_at(url)
        if answer["draft"]["shown"] in page and "could happen twice" not in page:
            self.signed.add((request["id"], person.name))
            person.post(url + "/approve", answer)
            self.acknowledged.append({"kind": "signed", "request": request["id"]})

    def change_the_policy(self):
        self.gate.policy(text := f"{next(self.policies)}# {next(self.serial)}")
        self.acknowledged.append({"kind": "policy", "text": text})

    def replace_the_clerk(self):
        leaving, self.clerk = self.clerk, self.gate.enrol(f"clerk{next(self.serial)}", self.keeper)
        self.gate.run("approver", "revoke", leaving.name)
        self.acknowledged.append({"kind": "revoked", "approver": leaving.name})

    def grant(self):
        """Signs a grant that is soon spent, so that agents race for the last of its budget."""
        currency = next(self.currencies)
        most = {"EUR": 40, "USD": 4}[currency] * EVER_ALLOWED
        self.sign_a_grant(currency, self.dice.randint(most // 4, most), "1h")

    def sign_a_grant(self, currency, budget, lifetime):
        limits = ["--scope", ACTION, "--any-command", "--for", lifetime]
        limits += ["--currency", currency, "--budget", str(budget)]
        request = self.gate.json("delegate", "--to", AGENT, *limits, expect=3)
        self.budgets[request["id"], currency] = budget
        self.sign(self.keeper, request)
        return request["id"]

    def small_grants(self, *options):
        grants = self.gate.lines("delegate", "list", *options)
        return [grant for grant in grants if grant["grant"] != self.standing_grant]

    def revoke_a_grant(self):
        """Revokes every small grant except the newest, which agents can go on using."""
        for grant in self.small_grants()[:-1]:
            self.gate.run("delegate", "revoke", grant["id"])
            self.acknowledged.append({"kind": "delegation_revoked", "delegation": grant["id"]})

    def keep_a_checkpoint(self):
        name = f"checkpoint{next(self.serial)}.json"
        self.checkpoints.append(self.gate.save(name, "log", "checkpoint"))
