"""Vectors for fixes to upstream's weaknesses that show in a report, and not only in a verdict.

An id's `W` or `X` prefix is the number of the weakness.
"""

from .. import approvals as a
from .. import statements as s
from ..primitives import Key, changed, leaf, without
from .cases import CURRENT, TWO_PEOPLE, Vectors, case, tool_identifier


def remedies() -> Vectors:
    payload = {"amount": 1}
    denial = a.context(a.FIRST.name, decision="denied")
    anchor = a.anchor(payload, leaf("never logged"))
    yield case(
        "W7_root_is_returned",
        a.receipt(payload) | {"anchor": anchor},
        says={"facts.anchor_root": anchor["merkle_root"]},
    )
    yield case(
        "W8_no_site_is_pinned",
        a.signoff(a.context(a.FIRST.name)),
        failed="origin rp_id_hash",
        pins={"approver_keys": a.DIRECTORY},
    )
    yield case(
        "W8_context_is_returned",
        a.signoff(denial),
        {"about": a.ACTION},
        authorizes=False,
        says={"facts.context": denial},
    )
    yield case("W11_no_expected_policy", a.quorum(), failed="expectations")
    yield case(
        "W11_presenters_policy",
        a.quorum(a.TWO_OF_TWO | {"required": 1}, [a.FIRST]),
        TWO_PEOPLE,
        failed="policy_pinned",
    )
    yield case(
        "W11_presenters_keys",
        a.quorum(keys=[a.FIRST, Key("stranger", "p256")]),
        TWO_PEOPLE,
        failed="keys_pinned",
    )
    yield case(
        "W11_signed_count_is_higher",
        a.quorum(required_approvals=3),
        TWO_PEOPLE,
        failed="signed_count_met",
    )
    for chain in ("context", "signoff"):
        quorum = a.chained_quorum(by_signoff=chain == "signoff")
        yield case(
            f"W12_{chain}_chain_is_named",
            quorum,
            {"quorum_policy": quorum["policy"]},
            says={"facts.chain": chain},
        )

    targeted = a.logged(a.content(audience="bank"))
    yield case(
        "W16_expired",
        a.TRUST_RECEIPT,
        authorizes=False,
        says={"expires_at": a.EXPIRES},
        now=a.LATER,
    )
    yield case("W16_audience_not_named", targeted, authorizes=False, says={"audience": ["bank"]})
    yield case(
        "W16_own_audience",
        targeted,
        authorizes=True,
        question={"action": "payment.send", "args": a.ARGS, "audience": "bank"},
    )
    yield case("W17_fraction_in_a_jws", a.jws(b'{"amount":1.5}'), failed="roundtrip")
    software = s.provenance(
        [s.link()], action=a.logged(a.content(key=a.SOFTWARE)), irreversible=False
    )
    yield case("W18_only_the_caller_waives", software, {"provenance": {"reversible": True}})
    limits = {
        "facts.max_value_usd": "1",
        "facts.delegatee": "other",
        "facts.constraints": {"hours": 2},
    }
    yield case(
        "W21_limits_are_returned",
        s.provenance([s.link(delegatee="other", max_value_usd=1, constraints={"hours": 2})]),
        authorizes=False,
        says=limits,
    )
    yield case(
        "W26_value_is_returned",
        changed(a.receipt(payload), "payload.amount", "#1.0000000000000000001"),
        says={"payload": payload},
    )

    paid = [s.PAID]
    receipt = s.predicting()
    hidden = s.PAID | {"target": "account-2", "value": "1000000"}
    about = {"about": receipt}
    yield case(
        "X5_unpredicted_effect",
        s.outcome(receipt, [*paid, hidden]),
        about,
        says={"facts.unpredicted_effects": [hidden]},
    )
    yield case(
        "X5_executed_before_approval",
        s.outcome(receipt, paid, "2020-01-01T00:00:00Z"),
        about,
        says={"facts.executed_before_approval": True},
    )
    for source, value in {"role": "independent_observer", "class": "bank"}.items():
        demanding = s.predicting(s.AT_MOST_FORTY | {f"required_source_{source}": value})
        yield case(
            f"X5_executor_cannot_fill_a_{source}",
            s.outcome(demanding, paid),
            {"about": demanding},
            failed="in_bounds",
        )
    yield case(
        "X6_fresh_but_not_authentic",
        CURRENT | {"authentic_as_of_commit": False},
        {"format": "currency"},
        failed="authentic_as_of_commit",
    )

    join, anchors = s.authority(revoked=True)
    cut = join | {"docs": join["docs"][:1]}
    bootstrap_only = without(anchors, "document_head")
    yield case("X7_revoked_issuer_key", join, {"authority": anchors}, failed="issuer_key_resolved")
    yield case("X7_later_document_dropped", cut, {"authority": anchors}, failed="document_anchor")
    yield case("X7_head_is_asked_for", cut, {"authority": bootstrap_only}, failed="document_anchor")
    yield case(
        "X7_weaker_mode_is_named",
        cut,
        {"authority": bootstrap_only | {"allow_missing_later_documents": True}},
        authorizes=False,
    )
    odd_names = a.graph({"ORDER": a.receipt(a.allowance() | {"9": "e\u0301", "10": ""})})
    yield case(
        "X8_node_id_is_the_digest",
        odd_names,
        {"graph_policy": {"requirement": "ORDER"}, "types": {"ORDER": "receipt"}},
    )
    attested = s.outcome(receipt, paid)
    yield case(
        "X10_junk_in_an_outcome_signature",
        changed(attested, "proof.signature_b64u", "!" + attested["proof"]["signature_b64u"]),
        about,
        failed="attestation_verified",
    )

    for name, args, text in [
        ("proto_is_hashed", {"__proto__": 1}, '{"__proto__":1}'),
        ("evidence_is_left_out", {"__ep": 1, "emilia_receipt": 1, "emiliaReceipt": 1}, "{}"),
        (
            "fractions_as_in_ecmascript",
            {"a": 1e-7, "b": 1e-5, "c": 2.0},
            '{"a":1e-7,"b":0.00001,"c":2}',
        ),
    ]:
        yield {
            "id": f"W25_{name}",
            "expect": {"identifier": tool_identifier(text)},
            "tool": "pay",
            "args": args,
        }
    yield {
        "id": "W25_integer_too_large",
        "expect": {"identifier": None},
        "tool": "pay",
        "args": {"n": 1e21},
    }
