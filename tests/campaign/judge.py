"""Checks the gate's records against those of the bank, the agents and the approvers."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from mock_bank import ACTION, BOOK, EVER_ALLOWED
from office import LIMITS
from paying_agent import JOURNAL

OUTCOMES = {"succeeded", "failed", "not_executed"}
NAMES = ("request", "approver", "delegation", "text")


@dataclass
class Records:
    book: list
    journal: list
    ledger: list
    statuses: dict
    signed: set
    budgets: dict
    acknowledged: list

    @classmethod
    def of(cls, gate, office):
        def read(name):
            with (gate.folder / name).open() as file:
                yield from map(json.loads, file)

        return cls(
            list(read(BOOK)),
            list(read(JOURNAL)),
            [line["entry"] for line in read("log.jsonl") if "entry" in line],
            {
                each["id"]: each["status"]
                for each in read(gate.save("requests.jsonl", "--json", "log"))
            },
            office.signed,
            office.budgets,
            office.acknowledged,
        )


@dataclass
class Run:
    request: str
    payment: dict
    grant: str | None
    has_authority: bool


def runs_in(records):
    """Each consumption, checked against the policy, approvers and grants in force at the time."""
    limit, gone = 0, set()
    for entry in records.ledger:
        kind, claim = entry["kind"], entry.get("claim", {})
        action = claim.get("canonical_action") or entry.get("action", {})
        if kind == "policy":
            limit = LIMITS[entry["text"].partition("#")[0]]
        elif kind in ("revoked", "delegation_revoked"):
            gone.add(entry.get("approver") or entry["delegation"])
        elif kind == "consumed" and action["action_type"] == ACTION:
            request, payment = entry["request"], action["parameters"]
            signers = {context["approver"] for context in entry.get("contexts", [])} - gone
            is_signed = any((request, name) in records.signed for name in signers)
            drawn = claim.get("ep_delegation")
            grant = drawn and drawn["grant"]["receipt_id"]
            is_granted = (grant, "keeper") in records.signed and drawn["id"] not in gone
            is_allowed = payment["amount"] <= limit or is_signed or is_granted
            yield Run(request, payment, grant, is_allowed and payment["amount"] <= EVER_ALLOWED)


def breaches(records):
    """Returns each guarantee that was violated, with the cases that violate it."""
    found, runs, spent = defaultdict(list), defaultdict(list), Counter()
    times_paid = Counter(payment["id"] for _, payment in records.book)
    found["twice"] = [number for number, times in times_paid.items() if times > 1]

    for run in runs_in(records):
        status, fate = records.statuses[run.request], run.payment["fate"]
        is_paid = run.payment["id"] in times_paid
        if status != "not_executed":
            runs[run.payment["id"]].append(run)
        is_true = {
            "succeeded": is_paid and fate != "reply lost",
            "failed": fate in ("reply lost", "declined"),
        }
        if not is_true.get(status, status in ("unknown", "not_executed")):
            found["doubt hidden"].append((run.request, status))

    found["twice"] += [number for number, theirs in runs.items() if len(theirs) > 1]
    for request, payment in records.book:
        theirs = [run for run in runs[payment["id"]] if request in (None, run.request)]
        if [(run.payment, run.has_authority) for run in theirs] != [(payment, True)]:
            found["no authority"].append(payment)
        spent.update({run.grant: payment["amount"] for run in theirs if run.grant})
    found["overspent"] = [grant for grant in spent if spent[grant] > records.budgets.get(grant, 0)]

    for _, request, told in records.journal:
        status = records.statuses.get(request)
        if request and (status is None or told in OUTCOMES and status != told):
            found["lost"].append((request, told))
    logged = {gist for entry in records.ledger for gist in gists(entry)}
    said = {gist for entry in records.acknowledged for gist in gists(entry)}
    found["lost"] += said - logged
    return {promise: cases for promise, cases in found.items() if cases}


def gists(entry):
    return [(entry["kind"], str(entry[name])) for name in NAMES if name in entry]
