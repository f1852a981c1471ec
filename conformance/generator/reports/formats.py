"""Vectors that pass each evidence format to the general verifier, with a caller's expectations."""

from typing import Any

from .. import approvals as a
from .. import statements as s
from .. import tokens
from ..primitives import Json, canonical, changed, digest, without
from .cases import (
    ANSWER,
    COSIGNED,
    CURRENT,
    HEAD,
    PINS,
    TWO_PEOPLE,
    Vectors,
    behaviour,
    case,
    error,
    notice,
    signed_as,
    tool_identifier,
)


def each_format() -> Vectors:
    allowed = a.receipt(a.allowance())
    predicting = s.predicting()
    join, anchors = s.authority()
    about = {"about": a.TRUST_RECEIPT}
    stamped = {"digest": s.ARTIFACT}
    rule = {
        "requirement": "ep-receipt AND ep-quorum AND policy",
        "ep-receipt": a.RECEIPT_PROFILE | {"freshness": a.FRESHNESS},
        "ep-quorum": a.QUORUM_PROFILE | {"freshness": a.FRESHNESS},
    }
    chain = a.chain({"ep-receipt": a.TRUST_RECEIPT, "ep-quorum": a.quorum(), "policy": allowed})
    effects = s.outcome(predicting, [s.PAID])
    graph = a.graph({"approval": predicting, "effect_attestation": effects}, predicting["action"])
    graph["edges"] = [{"from": digest(effects), "rel": "executes", "to": digest(predicting)}]
    graph_policy = {
        "requirement": "approval AND effect_attestation",
        "required_edges": [
            {"from_type": "effect_attestation", "rel": "executes", "to_type": "approval"}
        ],
    }
    linked = {
        "graph_policy": graph_policy,
        "types": {"approval": "trust_receipt", "effect_attestation": "outcome_attestation"},
        "about": predicting,
    }
    # For each format: the evidence, the expectations, and whether it authorizes the test payment.
    samples: dict[str, tuple[Any, Json, bool]] = {
        "receipt": (allowed, {}, True),
        "bundle": (
            {"@version": "EP-BUNDLE-v1", "documents": [allowed, a.receipt({"n": 2})]},
            {},
            False,
        ),
        "jws": (a.jws(canonical(a.allowance())), {}, True),
        "refusal": (notice("ep-refusal-v1", "policy_denied"), {}, False),
        "outcome_notice": (notice("ep-outcome-v1", "failed"), {}, False),
        "behaviour_receipt": (behaviour("buyer"), {}, False),
        "trust_claim": (signed_as("ep-trust-claim-v1", {"entity_id": "shop"}), {}, False),
        "trust_receipt": (a.TRUST_RECEIPT, {}, True),
        "commit": (s.commit("allow"), {}, False),
        "checkpoint": (HEAD, {}, False),
        "signoff": (a.signoff(a.context(a.FIRST.name)), {"about": a.ACTION}, False),
        "quorum": (a.quorum(), TWO_PEOPLE, True),
        "resolution": (a.resolution(a.YES), ANSWER, True),
        "revocation": (s.revocation(), about, False),
        "provenance_chain": (s.provenance([s.link()]), {}, True),
        "evidence_chain": (chain, {"chain": rule, "types": {"policy": "receipt"}}, True),
        "evidence_graph": (graph, linked, False),
        "authority_join": (join, {"authority": anchors}, False),
        "display_attestation": (s.display(a.ACTION), about, False),
        "execution_attestation": (s.execution(), about, False),
        "outcome_attestation": (effects, {"about": predicting}, False),
        "time_attestation": (s.time_attestation(digest(a.TRUST_RECEIPT)), about, False),
        "timestamp": (tokens.text(tokens.token()), stamped, False),
        "evidence_record": (s.record(), stamped, False),
        "witness_quorum": ({"checkpoint": HEAD, "cosignatures": COSIGNED}, {"witnesses": 2}, False),
    }
    unsigned = {
        "initiator_attestation": s.INITIATOR,
        "tool_call": {"tool": "pay", "args": {}, "expected_caid": tool_identifier("{}")},
        "currency": CURRENT,
        "consumption_proof": s.consumption_proof("nonce-1"),
    }
    for name, (evidence, expectations, authorizes) in samples.items():
        yield case(
            f"format_{name}", evidence, expectations | {"format": name}, authorizes=authorizes
        )
    for name, evidence in unsigned.items():
        yield case(f"format_{name}", evidence, {"format": name}, authorizes=False)
        yield case(f"unsigned_{name}_is_not_authentic", evidence, failed="expectations")

    install = {"action": "install", "args": {"entity_id": "agent", "scope": {"package": "example"}}}
    for decision in ("allow", "review", "deny"):
        vector = case(f"commit_says_{decision}", s.commit(decision), authorizes=decision == "allow")
        yield vector | {"question": install}
    yield case("commit_under_its_own_key", s.commit("allow", s.STRANGER), failed="signature")

    unlogged = behaviour("other") | {"log_proof": behaviour("buyer")["log_proof"]}
    yield case("behaviour_receipt_with_anothers_proof", unlogged, failed="inclusion")
    relabelled = behaviour("buyer") | {"@version": "ep-trust-claim-v1"}
    yield case("behaviour_receipt_as_a_claim", relabelled, failed="signature")

    refusal_as_policy = a.chain({"policy": notice("ep-refusal-v1", "policy_denied")})
    only_policy = {"requirement": "policy"}
    yield case(
        "chain_part_of_another_format",
        a.chain({"policy": a.TRUST_RECEIPT}),
        {"chain": only_policy, "types": {"policy": "receipt"}},
        failed="requirement",
    )
    yield case(
        "chain_part_that_grants_nothing",
        refusal_as_policy,
        {"chain": only_policy, "types": {"policy": "refusal"}},
        failed="requirement",
    )
    backwards = changed(
        graph,
        "edges",
        [*graph["edges"], {"from": digest(predicting), "rel": "permits", "to": digest(effects)}],
    )
    yield case("graph_edge_that_is_not_backed", backwards, linked, failed="admissible")
    yield case(
        "graph_without_a_required_edge", without(graph, "edges"), linked, failed="admissible"
    )


def expectations() -> Vectors:
    allowed = a.receipt(a.allowance())
    other = a.ACTION | {"action_type": "payment.other"}
    revoked = {"revocations": [s.revocation()]}
    forged = {"revocations": [s.revocation(s.STRANGER)]}
    yield case("empty_bundle", {"@version": "EP-BUNDLE-v1", "documents": []}, failed="documents")
    yield case(
        "bundle_with_a_forgery",
        {"@version": "EP-BUNDLE-v1", "documents": [allowed, a.receipt({"n": 2}, s.STRANGER)]},
        failed="documents",
    )
    yield case(
        "other_format_than_expected", allowed, {"format": "trust_receipt"}, failed="expectations"
    )
    yield case(
        "gate_that_a_receipt_cannot_pass",
        allowed,
        {"trust_receipt": {"strict": True}},
        failed="expectations",
    )
    yield case(
        "digest_that_a_receipt_cannot_cover", allowed, {"digest": s.ARTIFACT}, failed="expectations"
    )
    yield case("receipt_about_another_action", allowed, {"about": other}, failed="about")
    yield case(
        "stamp_of_another_document",
        s.time_attestation(),
        {"about": a.TRUST_RECEIPT},
        failed="hash_bound",
    )
    yield case(
        "quorum_without_its_action", a.quorum(), {"quorum_policy": a.TWO_OF_TWO}, authorizes=False
    )
    yield case("revoked_receipt", allowed, revoked, failed="revocation")
    yield case(
        "revoked_receipt_inside_a_chain", s.provenance([s.link()]), revoked, failed="revocation"
    )
    yield case("receipt_named_by_a_forged_revocation", allowed, forged, failed="revocation")
    yield case(
        "revocation_of_another_receipt",
        allowed,
        {"revocations": [s.revocation(target_id="receipt-2")]},
    )
    yield error("unknown_option", {"trust_receipt": {"strikt": True}})
    yield error("unknown_graph_option", {"graph_policy": {"freshnes_sec": {}}})
    yield error("revocation_that_names_nothing", {"revocations": [{}]})
    yield error("subject_that_is_forged", {"about": a.receipt(a.allowance(), s.STRANGER)})

    targeted = a.logged(a.content(a.ACTION | {"target": "account-2"}))
    whole = {"action": "payment.send", "args": {"parameters": a.ARGS, "target": "account-2"}}
    yield case("member_beside_the_parameters_counts", targeted, authorizes=False)
    yield case(
        "member_beside_the_parameters_is_compared", targeted, authorizes=True, question=whole
    )
    yield case(
        "receipt_without_a_deadline",
        a.receipt(without(a.allowance(), "expires_at")),
        authorizes=False,
    )
    yield case("receipt_from_the_future", allowed, authorizes=False, now=a.ISSUED)


def repackaging() -> Vectors:
    """Vectors in which evidence is repackaged in another format, which must not bypass a check."""
    allowed = a.receipt(a.allowance())
    revoked = {"revocations": [s.revocation()]}
    for name, value in {
        "quorum_policy": a.TWO_OF_TWO,
        "chain": {"requirement": "ep-quorum"},
        "witnesses": 2,
    }.items():
        yield case(f"receipt_in_place_of_{name}", allowed, {name: value}, failed="expectations")
    yield case(
        "revoked_approvals_as_a_quorum", a.quorum(), TWO_PEOPLE | revoked, failed="revocation"
    )
    yield case(
        "execution_of_a_revoked_receipt",
        s.execution(),
        revoked | {"about": a.TRUST_RECEIPT},
        failed="revocation",
    )
    withdrawn = s.revocation(target_type="delegation", target_id=s.link()["delegation_id"])
    yield case(
        "revoked_link", s.provenance([s.link()]), {"revocations": [withdrawn]}, failed="revocation"
    )
    own = a.ACTION | {"initiator": a.FIRST.name}
    by_itself = a.quorum(action_hash=digest(own)) | {"action_hash": digest(own)}
    yield case(
        "W14_initiator_in_a_quorum", by_itself, TWO_PEOPLE | {"about": own}, authorizes=False
    )
    yield case(
        "unreadable_deadline",
        a.receipt(a.allowance() | {"expires_at": "soon"}),
        says={"grants": False},
    )

    profile = a.RECEIPT_PROFILE | {"freshness": a.FRESHNESS}
    rule: Json = {
        "chain": {"requirement": "ep-receipt", "ep-receipt": profile},
        "types": {"policy": "receipt"},
    }
    newer = a.receipt(changed(a.allowance(), "authorization.consumed_at", a.NOW))
    chain = a.chain({"ep-receipt": a.TRUST_RECEIPT, "policy": newer})
    yield case("chain_is_as_old_as_its_oldest_part", chain, rule, says={"at": a.COMMITTED})
    stolen = changed(PINS, "approver_keys.first.compromised_at", a.NOW)
    yield case(
        "chain_under_a_compromised_key", chain, rule, failed="keys_not_compromised", pins=stolen
    )
    alias = a.context(a.SECOND.name)
    again = a.logged(a.content() | {"contexts": [alias], "signoffs": [a.approval(alias, a.FIRST)]})
    twice = changed(chain, "components.1", {"type": "ep-receipt", "evidence": again})
    one_key = changed(rule, "chain.ep-receipt.approver_keys.second.public_key", a.FIRST.text)
    two_people = {"action": "payment.send", "args": a.ARGS, "approvals": 2}
    yield case("W10_one_key_in_two_parts", twice, one_key, authorizes=False, question=two_people)

    other = a.ACTION | {"action_type": "payment.other"}
    lax = {
        "graph_policy": {"requirement": "approval", "require_action_agreement": False},
        "types": {"approval": "trust_receipt"},
    }
    yield case(
        "graph_names_an_action_that_nobody_signed",
        a.graph({"approval": a.TRUST_RECEIPT}, other),
        lax | {"about": other},
        failed="about",
    )
