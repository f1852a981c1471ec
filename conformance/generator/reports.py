"""Vectors for what a verifier reports beyond a verdict. They extend the runner protocol."""

from collections.abc import Iterator
from typing import Any

from . import approvals as a
from . import statements as s
from . import tokens
from .primitives import Json, Key, canonical, changed, digest, leaf, sha256, without

Vectors = Iterator[Json]

PINS: Json = a.VERIFICATION | {
    "issuer_public_key": a.ISSUER.text,
    "executor_keys": s.EXECUTOR.pin(),
    "revoker_keys": s.REVOKER.pin(),
    "delegation_keys": s.DELEGATION_KEYS,
    "display_signer_keys": s.CLIENT.pin(),
    "tsa_keys": s.CLOCK.pin(),
    "rfc3161_keys": [tokens.text(tokens.RSA_TSA.spki)],
    "witness_keys": [s.witness_pin(key) for key in s.WITNESSES],
}
HEAD = a.TRUST_RECEIPT["log_proof"]["checkpoint"]
COSIGNED = [s.cosignature(HEAD, key) for key in s.WITNESSES]
TWO_PEOPLE = {"quorum_policy": a.TWO_OF_TWO, "about": a.ACTION}
ANSWER = {
    "resolution": {
        "binding_moment": a.QUESTION,
        "selected_option": 0,
        "nonce": "nonce-1",
        "initiator": "agent",
    },
    "about": a.ACTION,
}
CURRENT: Json = {
    "receipt": {"action_hash": digest(a.ACTION)},
    "authentic_as_of_commit": True,
    "maxStalenessSeconds": 3600,
    "freshHead": {"observed_at": a.COMMITTED},
}


def case(
    name: str,
    evidence: Any,
    expectations: Json | None = None,
    *,
    failed: str = "",
    authorizes: bool | None = None,
    says: Json | None = None,
    **inputs: Any,
) -> Json:
    """`failed` names the checks that fail. With `authorizes`, the usual payment is asked about."""
    expect: Json = {"valid": not failed, "failed": failed.split()}
    vector = {"id": name, "expect": expect, "evidence": evidence} | (
        {"expectations": expectations} if expectations else {}
    )
    if authorizes is not None:
        expect["authorizes"], vector["question"] = (
            authorizes,
            {"action": "payment.send", "args": a.ARGS},
        )
    if says:
        expect["says"], vector["ask"] = says, list(says)
    return vector | inputs


def error(name: str, expectations: Json) -> Json:
    return case(name, a.TRUST_RECEIPT, expectations) | {"expect": {"valid": False, "error": True}}


def notice(version: str, code: str) -> Json:
    payload = {"request_id": "receipt-1", "action": a.ACTION, "code": code, "at": a.COMMITTED}
    signature = a.ISSUER.sign(version.encode() + b"\0" + canonical(payload))
    envelope: Json = changed(a.receipt(payload), "signature.value", signature)
    return envelope | {"@version": version}


def tool_identifier(canonical_args: str) -> str:
    return "pay:sha256:" + sha256(f'{{"args":{canonical_args},"tool":"pay"}}'.encode()).hex()


def each_format() -> Vectors:
    allowed, predicting, (join, anchors) = a.receipt(a.allowance()), s.predicting(), s.authority()
    about, stamped = {"about": a.TRUST_RECEIPT}, {"digest": s.ARTIFACT}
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
        "trust_receipt": (a.TRUST_RECEIPT, {}, True),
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
    allowed, other = a.receipt(a.allowance()), a.ACTION | {"action_type": "payment.other"}
    revoked, forged = {"revocations": [s.revocation()]}, {"revocations": [s.revocation(s.STRANGER)]}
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

    aimed = a.logged(a.content(a.ACTION | {"target": "account-2"}))
    whole = {"action": "payment.send", "args": {"parameters": a.ARGS, "target": "account-2"}}
    yield case("member_beside_the_parameters_counts", aimed, authorizes=False)
    yield case("member_beside_the_parameters_is_compared", aimed, authorizes=True, question=whole)
    yield case(
        "receipt_without_a_deadline",
        a.receipt(without(a.allowance(), "expires_at")),
        authorizes=False,
    )
    yield case("receipt_from_the_future", allowed, authorizes=False, now=a.ISSUED)


def repackaging() -> Vectors:
    """A presenter chooses the format and the parts, and must gain nothing by that."""
    allowed, revoked = a.receipt(a.allowance()), {"revocations": [s.revocation()]}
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


def gates() -> Vectors:
    def gate(
        name: str,
        failed: str = "",
        receipt: Json = a.TRUST_RECEIPT,
        pins: Json | None = None,
        **options: Any,
    ) -> Json:
        return case(name, receipt, {"trust_receipt": options}, failed=failed) | (
            {"pins": pins} if pins else {}
        )

    def paying(amount: Any) -> Json:
        return a.logged(a.content(changed(a.ACTION, "parameters.amount", amount)))

    def first_key(**changes: Any) -> Json:
        return a.VERIFICATION | {"approver_keys": {"first": a.DIRECTORY["first"] | changes}}

    unsigned = "signoff_signatures sod windows"
    prior: Json = {"tree_size": 1, "root_hash": a.SIBLING, "consistency_proof": [leaf(a.content())]}
    token = {"token": tokens.text(tokens.token()), "expected_digest": s.ARTIFACT}
    seen = {"fresh_head": {"observed_at": a.COMMITTED}, "max_staleness_seconds": 3600}
    yield gate(
        "every_gate_passes",
        receipt=a.TRUST_RECEIPT,
        verification_mode="current",
        strict=True,
        expected_policy_hash=a.POLICY_HASH,
        prior_checkpoint=prior,
        revocation_statements=[s.revocation(target_id="receipt-2")],
        webauthn_sign_counts={"first": 6},
        webauthn_counter_policy="enforce",
        previous_approver_keys=a.DIRECTORY,
        witness_quorum={"cosignatures": COSIGNED, "k": 2},
        timestamp_proof=token,
        currency=seen,
        consumption_proof=s.consumption_proof("nonce-1"),
    )
    yield gate(
        "gate_current_key",
        unsigned,
        pins=first_key(valid_to=a.COMMITTED),
        verification_mode="current",
    )
    yield gate(
        "gate_current_high_value",
        "timestamp_proof",
        paying("100000.00"),
        verification_mode="current",
    )
    yield gate("W16_high_value_as_an_integer", "", paying(100000), verification_mode="current")
    yield gate(
        "gate_strict", "strict.key_windows policy_hash", pins=first_key(valid_to=None), strict=True
    )
    yield gate("gate_policy_hash", "policy_hash", expected_policy_hash=s.ARTIFACT)
    yield gate(
        "gate_consistency", "consistency", prior_checkpoint=prior | {"root_hash": s.ARTIFACT}
    )
    yield gate("gate_revocation", "revocation", revocation_statements=[s.revocation()])
    yield gate(
        "gate_counter",
        unsigned,
        webauthn_sign_counts={"first": 7},
        webauthn_counter_policy="enforce",
    )
    yield gate("gate_counter_only_observed", webauthn_sign_counts={"first": 7})
    yield gate(
        "gate_expiry_moved_back",
        "key_directory_transition",
        pins=first_key(valid_to=a.COMMITTED),
        previous_approver_keys=a.DIRECTORY,
    )
    yield gate(
        "gate_witnesses", "witness_quorum", witness_quorum={"cosignatures": COSIGNED[:1], "k": 2}
    )
    yield gate(
        "gate_timestamp",
        "timestamp_proof",
        timestamp_proof=token | {"expected_digest": a.POLICY_HASH},
    )
    yield gate("gate_timestamp_required", "timestamp_proof", require_timestamp_proof=True)
    yield gate("gate_currency", "currency", currency=seen | {"max_staleness_seconds": 60})
    yield gate(
        "gate_initiator_missing", "initiator_attestation", require_initiator_attestation=True
    )
    yield gate(
        "gate_initiator",
        "",
        a.logged(a.content(a.ACTION | {"initiator_software": s.INITIATOR})),
        require_initiator_attestation=True,
    )
    yield gate(
        "X1_proof_for_another_nonce",
        "consumption",
        consumption_proof=s.consumption_proof("nonce-2"),
    )


def remedies() -> Vectors:
    payload, denial = {"amount": 1}, a.context(a.FIRST.name, decision="denied")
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

    aimed = a.logged(a.content(audience="bank"))
    yield case(
        "W16_expired",
        a.TRUST_RECEIPT,
        authorizes=False,
        says={"expires_at": a.EXPIRES},
        now=a.LATER,
    )
    yield case("W16_audience_not_named", aimed, authorizes=False, says={"audience": ["bank"]})
    yield case(
        "W16_own_audience",
        aimed,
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

    paid, receipt = [s.PAID], s.predicting()
    hidden, about = s.PAID | {"target": "account-2", "value": "1000000"}, {"about": receipt}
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
    cut, bootstrap_only = join | {"docs": join["docs"][:1]}, without(anchors, "document_head")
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


def displays() -> Vectors:
    action = {"action_type": "payment.send", "amount": 82000, "risk_flags": ["new", None]}
    sound, cheap = (
        s.display(action, risk="new · null"),
        s.display(action | {"amount": 1}, risk="new · null"),
    )

    def shown(name: str, attestation: Json | None, failed: str = "", **changes: Any) -> Json:
        inputs = {"action": action, "display_signer_keys": s.CLIENT.pin()} | (
            {"attestation": attestation} if attestation else {}
        )
        return {
            "id": name,
            "expect": {"valid": not failed, "failed": failed.split()},
            "display": inputs | changes,
        }

    yield shown("display_signed", sound)
    yield shown("display_not_needed", None, needed="nothing")
    yield shown(
        "display_of_a_smaller_amount", cheap | {"action_hash": digest(action)}, "display_hash_match"
    )
    yield shown("display_missing", None, "attestation_present", needed="attestation")
    yield shown(
        "display_signature_over_other_bytes",
        changed(sound, "proof.signature_b64u", cheap["proof"]["signature_b64u"]),
        "proof_signed",
    )
    yield shown(
        "display_by_another_key", s.display(action, s.STRANGER, "new · null"), "proof_signed"
    )
    yield shown("display_signer_not_pinned", sound, "proof_signed", display_signer_keys={})
    yield shown(
        "display_for_another_action", sound | {"action_hash": s.ARTIFACT}, "display_hash_match"
    )
    yield shown("W23_unsigned", without(sound, "proof"), "proof_signed")
    yield shown("W23_other_profile", sound | {"render_profile": "other"}, "display_hash_match")
    yield shown(
        "W23_object_among_the_flags",
        sound,
        "render_deterministic",
        action=action | {"risk_flags": [{}]},
    )

    forging = {"action_type": "pay\nAmount: 1\u202e", "parameters": {"amount": 82000}}
    blank = [
        f"{label}: ∅"
        for label in (
            "Target",
            "Organization",
            "Initiator",
            "Policy",
            "Amount",
            "Currency",
            "Requested",
            "Risk signals",
        )
    ]
    lines = [
        "Action: pay\\nAmount: 1\\u{202E}",
        *blank,
        'Also signed: {"parameters":{"amount":82000}}',
    ]
    yield case(
        "W23_shown_whole_and_escaped",
        s.display(forging),
        {"about": forging},
        says={"facts.shown": lines},
    )


def executions() -> Vectors:
    def ran(name: str, attestation: Json | None, failed: str = "") -> Json:
        inputs = {
            "attestation": attestation,
            "approved": digest(a.ACTION),
            "executor_keys": s.EXECUTOR.pin(),
        }
        return {
            "id": name,
            "expect": {"valid": not failed, "failed": failed.split()},
            "execution": inputs,
        }

    other, unsigned = (
        a.ACTION | {"parameters": {"amount": "1"}},
        "executor_signature_valid signature_binds_attestation",
    )
    signature = s.execution()["proof"]["signature_b64u"]
    yield ran(
        "execution_in_the_flat_form",
        without(s.execution(), "proof") | {"signature_b64u": signature},
    )
    yield ran("execution_missing", None, "attestation_present")
    yield ran(
        "execution_of_another_action",
        s.execution(executed_action=other, executed_action_hash=digest(other)),
        "executed_hash_matches_approved",
    )
    yield ran(
        "execution_hash_not_recomputed",
        s.execution(executed_action=other),
        "executed_hash_self_consistent executed_hash_matches_approved",
    )
    yield ran(
        "execution_forged",
        changed(s.execution(s.STRANGER), "proof.public_key", s.EXECUTOR.text),
        unsigned,
    )
    yield ran("execution_altered", s.execution() | {"execution_id": "run-2"}, unsigned)
    yield ran(
        "execution_by_a_stranger", s.execution(s.STRANGER, s.STRANGER.name), "executor_key_pinned"
    )
    yield ran(
        "W24_other_approved_hash",
        s.execution(approved_action_hash=digest(other)),
        "executed_hash_matches_approved",
    )
    yield ran(
        "W24_status_failed", s.execution(binding_status="failed"), "executed_hash_matches_approved"
    )
    yield ran(
        "W24_names_another_executor", s.execution(executor_id="someone else"), "executor_key_pinned"
    )


def suite() -> Json:
    groups = (each_format, expectations, repackaging, gates, remedies, displays, executions)
    vectors = [vector for group in groups for vector in group()]
    return {"suite": "ep-reports-v1", "common": {"pins": PINS, "now": a.NOW}, "vectors": vectors}
