"""Checks the gate's records against those of the bank, the agents and the approvers."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from mock_bank import ACTION, BOOK, EVER_ALLOWED, MOST_FOR_A_CUSTOMER, PER_CUSTOMER
from office import LIMITS
from paying_agent import JOURNAL

OUTCOMES = {"succeeded", "failed", "not_executed"}
NAMES = ("request", "approver", "delegation", "text")
# What is read from an entry other than a consumption. The rest would fill gigabytes in a long run.
MEMBERS = ("kind", "outcome", "source", *NAMES)
# The steps of a run, each with those that it may follow. Nothing follows the holder's final report.
MAY_FOLLOW = {
    "consumed": {None},
    "lapsed": {"consumed", "revived"},
    "revived": {"lapsed"},
    "given up": {"consumed", "revived", "lapsed", "given up"},
    "reported": {"consumed", "revived", "lapsed", "given up"},
}


@dataclass
class Records:
    book: list
    journal: list
    ledger: list
    statuses: dict
    signed: set
    budgets: dict
    acknowledged: list
    # The gate's own count of each grant's uses, and their total amount.
    usage: dict
    # The runs whose holders were alive, and could reach a running server, from start to end.
    healthy: set
    # The gate's own highest totals of the limit, by customer.
    totals: dict
    most_for_a_customer: int = MOST_FOR_A_CUSTOMER

    @classmethod
    def of(cls, campaign):
        def read(name):
            with (campaign.gate.folder / name).open() as file:
                yield from map(json.loads, file)

        def slim(entry):
            if entry["kind"] == "consumed":
                return entry
            return {name: entry[name] for name in MEMBERS if name in entry}

        office, grants = campaign.office, campaign.gate.lines("delegate", "list", "--all")
        return cls(
            list(read(BOOK)),
            list(read(JOURNAL)),
            [slim(line["entry"]) for line in read("log.jsonl") if "entry" in line],
            {each["id"]: each["status"] for each in read("requests.jsonl")},
            office.signed,
            office.budgets,
            office.acknowledged,
            {grant["grant"]: (grant["used"], int(grant["spent"])) for grant in grants},
            campaign.healthy,
            {
                int(each["per"]): int(each["total"])
                for each in campaign.gate.json("policy", "limits")["totals"]
            },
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
    drawn, totals = defaultdict(list), Counter()
    times_paid = Counter(payment["id"] for _, payment in records.book)
    found["twice"] = [number for number, times in times_paid.items() if times > 1]

    for run in runs_in(records):
        status, fate = records.statuses[run.request], run.payment["fate"]
        is_paid = run.payment["id"] in times_paid
        if status != "not_executed":
            runs[run.payment["id"]].append(run)
            totals[run.payment["id"] // PER_CUSTOMER] += run.payment["amount"]
            if run.grant:
                drawn[run.grant].append(run.payment["amount"])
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
        spent.update(
            {(run.grant, payment["currency"]): payment["amount"] for run in theirs if run.grant}
        )
    found["overspent"] = [grant for grant in spent if spent[grant] > records.budgets.get(grant, 0)]
    found["miscounted"] = [
        grant
        for grant in {*drawn, *records.usage}
        if records.usage.get(grant) != (len(drawn[grant]), sum(drawn[grant]))
    ]
    found["miscounted"] += [each for each, total in records.totals.items() if totals[each] != total]
    found["past a limit"] = [each for each in totals if totals[each] > records.most_for_a_customer]
    found["out of order"] = list(steps_out_of_order(records.ledger))
    found["lease lost"] = [
        entry["request"]
        for entry in records.ledger
        if step_of(entry) == "lapsed" and entry["request"] in records.healthy
    ]

    for _, request, told in records.journal:
        status = records.statuses.get(request)
        if request and (status is None or told in OUTCOMES and status != told):
            found["lost"].append((request, told))
    logged = {gist for entry in records.ledger for gist in gists(entry)}
    said = {gist for entry in records.acknowledged for gist in gists(entry)}
    found["lost"] += said - logged
    return {promise: cases for promise, cases in found.items() if cases}


def step_of(entry):
    """The step of a run that `entry` records, as named in `MAY_FOLLOW`, or None."""
    if entry["kind"] != "outcome":
        return entry["kind"] if entry["kind"] in MAY_FOLLOW else None
    if entry["source"] == "lapsed_lease":
        return "lapsed"
    return "given up" if entry["outcome"] == "unknown" else "reported"


def steps_out_of_order(ledger):
    """Steps that rest on a state that had passed, as a process that was suspended might write."""
    last = {}
    for entry in ledger:
        if step := step_of(entry):
            request = entry["request"]
            if last.get(request) not in MAY_FOLLOW[step]:
                yield request, last.get(request), step
            last[request] = step


def gists(entry):
    return [(entry["kind"], str(entry[name])) for name in NAMES if name in entry]
