"""Vectors for weaknesses of upstream's verifiers, in upstream's own runner protocol.

An id's `W` or `X` prefix is the number of the weakness. Each invalid vector differs in one way
from a valid one whose id begins with `control_`.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

from . import approvals as a
from . import statements as s
from . import tokens
from .primitives import Json, Key, b64u, changed, digest, without

Vectors = Iterator[Json]


def accept(name: str, inputs: Json) -> Json:
    return {"id": name, "expect": {"valid": True}} | inputs


def refuse(name: str, inputs: Json) -> Json:
    return {"id": name, "expect": {"valid": False}} | inputs


def with_junk(signature: str) -> str:
    return signature[:8] + "!" + signature[8:]


def receipts() -> Vectors:
    def case(document: Json, key: str = a.ISSUER.text) -> Json:
        return {"document": document, "public_key": key}

    payload = {"amount": 1}
    valid = a.receipt(payload)
    anchor = a.anchor(payload)
    yield accept("control_receipt", case(valid))
    yield accept("control_anchored_receipt", case(valid | {"anchor": anchor}))

    # The Ed25519 identity point, in its canonical encoding and in a non-canonical one.
    identity = (1).to_bytes(32, "little")
    overflowed = (2**255 - 18).to_bytes(32, "little")
    keyless = changed(valid, "signature.value", b64u(identity + bytes(32)))
    yield refuse("W1_identity_key", case(keyless, b64u(a.ISSUER.spki[:12] + identity)))
    yield refuse(
        "W1_identity_key_not_canonical", case(keyless, b64u(a.ISSUER.spki[:12] + overflowed))
    )
    yield refuse("W2_key_with_a_trailing_byte", case(valid, b64u(a.ISSUER.spki + b"\0")))
    yield refuse("W5_algorithm_none", case(changed(valid, "signature.algorithm", "none")))
    for name, odd in {"string": "text", "array": [1], "empty": {}}.items():
        yield refuse(f"W5_{name}_payload", case(a.receipt(odd)))
    yield refuse(
        "W6_anchor_without_a_path", case(valid | {"anchor": without(anchor, "merkle_proof")})
    )
    yield refuse("W6_anchor_that_is_a_string", case(valid | {"anchor": "logged"}))
    yield refuse(
        "W7_sibling_that_is_not_hex", case(valid | {"anchor": a.anchor(payload, "any text")})
    )
    yield refuse(
        "W7_sibling_in_uppercase",
        case(valid | {"anchor": changed(anchor, "merkle_proof.0.hash", a.SIBLING.upper())}),
    )
    yield accept(
        "W26_fraction_that_rounds_away",
        case(changed(valid, "payload.amount", "#1.0000000000000000001")),
    )


def signoffs() -> Vectors:
    def case(key: Key = a.FIRST, **ceremony: Any) -> Json:
        return {
            "signoff": a.signoff(a.context(key.name), key, **ceremony),
            "approver_public_key": key.text,
        } | a.SITE

    yield accept("control_signoff", case())
    yield accept(
        "control_signoff_under_a_compressed_key",
        case() | {"approver_public_key": a.FIRST.compressed},
    )
    for kind in ("p384", "k256"):
        yield refuse(f"W2_passkey_on_{kind}", case(Key("first", kind)))
    yield refuse("W8_another_site", case(rp_id="other.example"))
    yield refuse("W8_inside_another_sites_frame", case(crossOrigin=True))
    yield refuse("W17_null_context", changed(case(), "signoff.context", None))


def quorums() -> Vectors:
    one_key = a.quorum(keys=[a.FIRST, a.FIRST])
    valid = {
        "control_quorum": a.quorum(),
        "W12_context_chain": a.chained_quorum(by_signoff=False),
        "W12_signoff_chain": a.chained_quorum(by_signoff=True),
    }
    invalid = {
        "W4_quorum_bare_date": a.quorum(issued_at="2026-03-02"),
        "W4_quorum_time_without_offset": a.quorum(issued_at="2026-03-02T09:00:00"),
        "W4_quorum_thirtieth_of_february": a.quorum(issued_at="2026-02-30T09:00:00Z"),
        "W9_signed_denials": a.quorum(decision="denied"),
        "W9_expired_before_issued": a.quorum(expires_at="2026-03-01T00:00:00Z"),
        "W10_one_key_in_two_spellings": changed(
            one_key, "members.1.approver_public_key", a.FIRST.compressed
        ),
        "W11_window_that_is_a_string": a.quorum(a.TWO_OF_TWO | {"window_sec": "60"}),
        "W11_chain_in_threshold_mode": changed(
            valid["W12_context_chain"], "policy.mode", "threshold"
        ),
        "W12_broken_signoff_chain": a.chained_quorum(by_signoff=True, linked=False),
        "W17_null_member": changed(a.quorum(), "members.1", None),
    }
    yield from (accept(name, {"quorum": quorum}) for name, quorum in valid.items())
    yield from (refuse(name, {"quorum": quorum}) for name, quorum in invalid.items())


def trust_receipts() -> Vectors:
    def case(receipt: Json, **pins: Json) -> Json:
        return {
            "trust_receipt": receipt,
            "verification": a.VERIFICATION | {"approver_keys": a.DIRECTORY | pins},
        }

    def signed(**changes: Any) -> Json:
        return case(a.logged(a.content(**changes)))

    yield accept("control_trust_receipt", signed())
    yield accept("control_software_key", signed(key=a.SOFTWARE))
    for kind in ("ed448", "p256"):
        key = Key("software", kind)
        yield refuse(
            f"W2_software_key_on_{kind}",
            case(a.logged(a.content(key=key, key_class="B")), software=a.approver_pin(key, "B")),
        )
    log = Key("log", "p256")
    yield refuse(
        "W2_log_key_on_p256",
        changed(case(a.logged(a.content(), log)), "verification.log_public_key", log.text),
    )

    both = [a.context(key.name, required_approvals=2) for key in (a.FIRST, a.SECOND)]
    two, one = (
        a.logged(
            a.content()
            | {
                "contexts": both,
                "signoffs": [a.approval(both[0], a.FIRST), a.approval(both[1], key)],
            }
        )
        for key in (a.SECOND, a.FIRST)
    )
    yield accept("control_two_approvers", case(two))
    yield refuse(
        "W10_one_key_for_two_approvers",
        case(one, second=a.DIRECTORY["second"] | {"public_key": a.FIRST.compressed}),
    )
    yield refuse("W13_context_without_expiry", signed(expires_at=...))
    yield refuse("W13_policy_hash_that_is_any_text", signed(policy_hash="any text"))
    yield refuse(
        "W13_consumption_denied",
        case(a.logged(changed(a.content(), "consumption.state", "DENIED"))),
    )
    yield refuse("W14_approver_is_the_contexts_initiator", signed(initiator=a.FIRST.name))
    yield refuse(
        "W15_index_beyond_the_tree", case(changed(a.TRUST_RECEIPT, "log_proof.leaf_index", 999))
    )
    yield refuse(
        "W15_index_on_the_other_side", case(changed(a.TRUST_RECEIPT, "log_proof.leaf_index", 0))
    )
    yield accept("W16_authentic_after_expiry", signed() | {"verify_opts": {"now": a.LATER}})
    yield refuse("W17_null_signoff", case(a.logged(changed(a.content(), "signoffs.0", None))))


def revocations_and_times() -> Vectors:
    revoked = {
        "revocation": s.revocation(),
        "target": s.TARGET,
        "revoker_keys": s.REVOKER.pin(),
        "now": a.NOW,
    }
    yield accept("control_revocation", revoked)
    padded = s.revocation()["proof"]["signature_b64u"] + "=="
    yield refuse(
        "W3_padded_revocation_signature",
        changed(revoked, "revocation.proof.signature_b64u", padded),
    )

    def case(attestation: Json, key: Key = s.CLOCK, **expected: str) -> Json:
        return {"time_attestation": attestation, "tsa_keys": key.pin()} | expected

    valid = s.time_attestation()
    ecdsa = Key("clock", "p256")
    yield accept("control_time_attestation", case(valid, expected_hash=s.ARTIFACT, not_after=a.NOW))
    yield refuse("W2_time_authority_on_p256", case(s.time_attestation(key=ecdsa), ecdsa))
    yield refuse(
        "W3_junk_in_a_time_signature",
        case(changed(valid, "proof.signature_b64u", with_junk(valid["proof"]["signature_b64u"]))),
    )
    yield refuse("W4_time_in_words", case(s.time_attestation(time="Jan 1 2026")))
    yield refuse("W17_fraction_as_the_digest", case(s.time_attestation(1.5)))
    yield refuse("W22_two_malformed_digests", case(s.time_attestation("foo"), expected_hash="bar"))
    yield refuse("W22_malformed_digest", case(s.time_attestation("foo"), expected_hash=s.ARTIFACT))
    yield refuse("W22_malformed_bound", case(valid, not_after="yesterday"))
    yield refuse("W22_other_algorithm_label", case(changed(valid, "proof.algorithm", "none")))

    def record_case(record: Json, protected: str = s.ARTIFACT) -> Json:
        return {"evidence_record": record, "tsa_keys": s.CLOCK.pin(), "protected_hash": protected}

    yield accept("control_evidence_record", record_case(s.record()))
    yield refuse("X4_no_artifact_hash", without(record_case(s.record()), "protected_hash"))
    yield refuse("X4_nothing_protected", record_case(s.record(None, None)))
    yield refuse("X4_md5_label", record_case(s.record(hashed=s.ARTIFACT.replace("sha256", "md5"))))
    yield refuse("X4_time_in_words", record_case(s.record(renewed="June 20 2026")))


def provenance_chains() -> Vectors:
    def case(links: Any, **receipts: Any) -> Json:
        profiles = {"root_verification": a.VERIFICATION, "action_verification": a.VERIFICATION}
        return {
            "provenance_chain": s.provenance(links, **receipts),
            "delegation_keys": s.DELEGATION_KEYS,
            "now_ms": a.NOW_MS,
        } | profiles

    def root_for(scope: str) -> Json:
        return a.logged(a.content(a.ACTION | {"action_type": scope}))

    claims_class_a = a.logged(a.content(key=a.SOFTWARE, key_class="A"))
    software = a.logged(a.content(key=a.SOFTWARE, key_class="B"))
    listed = a.logged(
        a.content() | {"contexts": [a.context(a.FIRST.name), a.context(a.SECOND.name)]}
    )
    padded = changed(s.link(), "proof.signature_b64u", s.link()["proof"]["signature_b64u"] + "==")
    yield accept("control_provenance", case([s.link()]))
    yield accept(
        "control_two_links",
        case([s.link(delegatee="other"), s.link("other", max_value_usd="99.50")]),
    )
    yield accept(
        "control_wildcard_from_a_wildcard",
        case([s.link(scope=["payment.*"])], root=root_for("payment.*")),
    )
    yield refuse("W3_padded_delegation_signature", case([padded]))
    yield refuse(
        "W4_delegation_expiry_without_offset", case([s.link(expires_at="2026-03-02T09:30:00")])
    )
    yield refuse("W17_null_link", case([None]))
    yield refuse("W17_chain_that_is_not_an_array", case({"0": s.link()}))
    yield refuse(
        "W18_software_key_claims_class_a", case([s.link(a.SOFTWARE.name)], root=claims_class_a)
    )
    yield refuse(
        "W18_document_calls_itself_reversible",
        case([s.link()], action=software, irreversible=False),
    )
    yield refuse("W19_delegator_never_signed", case([s.link(a.SECOND.name)], root=listed))
    yield refuse("W19_null_delegatee", case([s.link(delegatee=None), s.link("other")]))
    yield refuse(
        "W20_wildcard_from_a_plain_scope",
        case([s.link(scope=["payment.*"])], root=root_for("payment")),
    )
    yield refuse("W20_cap_of_true", case([s.link(max_value_usd=True)]))
    yield refuse("W20_negative_cap", case([s.link(max_value_usd=-5)]))
    yield accept("W21_amount_above_the_cap", case([s.link(max_value_usd=1)]))


def timestamps() -> Vectors:
    def case(token: bytes, key: Key = tokens.RSA_TSA, expected: str = s.ARTIFACT) -> Json:
        return {
            "timestamp_proof": tokens.text(token),
            "expected_digest": expected,
            "pinned_tsa_keys": tokens.text(key.spki),
        }

    def hashed(function: str) -> str:
        return hashlib.new(function, tokens.STAMPED).hexdigest()

    for kind in ("rsa2048", "p256", "p384", "p521"):
        for function in tokens.ECDSA_OIDS:
            key = Key("tsa", kind)
            yield accept(
                f"control_token_{kind}_{function}",
                case(tokens.token(key, function, imprint=function), key, hashed(function)),
            )
    yield accept("control_token_without_attributes", case(tokens.token(attributes=lambda _: [])))
    yield accept(
        "control_token_with_unsorted_attributes",
        case(tokens.token(attributes=lambda standard: standard[::-1])),
    )
    yield accept(
        "control_token_with_a_fraction", case(tokens.token(time="20260302090000.1234567891Z"))
    )
    yield accept("control_token_in_utc_time", case(tokens.token(time="260302090000Z")))

    unrelated = tokens.sequence(
        tokens.oid(f"2.25.{2**127}"), tokens.element(0x31, tokens.sequence())
    )
    yield accept(
        "control_token_with_another_attribute",
        case(tokens.token(attributes=lambda standard: [*standard, unrelated])),
    )

    short = Key("tsa", "rsa1024")
    yield refuse("X3_length_read_as_negative", case(bytes.fromhex("30060484fffffffa")))
    yield refuse(
        "X3_malformed_attribute",
        case(tokens.token(attributes=lambda standard: [*standard, tokens.sequence()])),
    )
    yield refuse("X3_sha1_imprint", case(tokens.token(imprint="sha1"), expected=hashed("sha1")))
    yield refuse("X3_imprint_labelled_sha1", case(tokens.token(imprint_label="sha1")))
    yield refuse(
        "X3_contradicting_label", case(tokens.token(), expected="sha512:" + hashed("sha256"))
    )
    yield refuse("X3_trailing_bytes", case(tokens.token() + b"\0\0"))
    yield refuse("X3_thirtieth_of_february", case(tokens.token(time="20260230090000Z")))
    yield refuse("X3_rsa_1024", case(tokens.token(short), short))
    yield refuse("X3_arbitrary_signature_oid", case(tokens.token(algorithm="1.2.3.4")))


def witnesses_and_currency() -> Vectors:
    head = a.TRUST_RECEIPT["log_proof"]["checkpoint"]
    north, south = s.WITNESSES

    def case(second: Key, checkpoint: Json = head) -> Json:
        cosignatures = [
            s.cosignature(checkpoint, north),
            s.cosignature(checkpoint, second, south.name),
        ]
        pinned = [s.witness_pin(north), s.witness_pin(second, south.name)]
        return {
            "witness_quorum": {
                "checkpoint": checkpoint,
                "cosignatures": cosignatures,
                "pinned": pinned,
                "k": 2,
            }
        }

    junk = with_junk(s.cosignature(head, north)["signature"])
    yield accept("control_witnesses", case(south))
    yield refuse("X2_one_key_under_two_ids", case(north))
    yield refuse("X2_witness_on_p256", case(Key("south", "p256")))
    yield refuse("X2_fraction_in_the_checkpoint", case(south, head | {"load": 0.5}))
    yield refuse(
        "X10_junk_in_a_cosignature",
        changed(case(south), "witness_quorum.cosignatures.0.signature", junk),
    )
    yield accept(
        "X1_proof_that_anyone_can_invent", {"consumption_proof": s.consumption_proof("any nonce")}
    )

    def status(name: str, expected: str, drop: str = "", now: Any = a.NOW, **fields: Any) -> Json:
        receipt = {"action_hash": digest(a.ACTION)}
        fresh_head = {"observed_at": a.COMMITTED} | fields
        arguments = {
            "receipt": receipt,
            "authentic_as_of_commit": True,
            "now": now,
            "maxStalenessSeconds": 3600,
            "freshHead": fresh_head,
        }
        return accept(
            name, {"currency": {"args": without(arguments, drop), "expect_status": expected}}
        )

    yield status("control_currency", "fresh", revoked_target_hashes=[s.ARTIFACT])
    yield status("X6_revoked_as_a_string", "unknown", revoked="true")
    yield status(
        "X6_string_in_place_of_the_list", "unknown", revoked_target_hashes=digest(a.ACTION)
    )
    yield status("X6_entry_in_uppercase", "stale", revoked_target_hashes=[digest(a.ACTION).upper()])
    yield status(
        "X6_list_without_a_receipt",
        "unknown",
        drop="receipt",
        revoked_target_hashes=[digest(a.ACTION)],
    )
    yield status("X6_huge_now", "unknown", now="#1e300")
    yield status("X10_missing_now", "unknown", drop="now")


def decisions() -> Vectors:
    def answer(member: str, fields: Json, initiator: str = "agent") -> Json:
        return a.SITE | {
            member: a.resolution(fields, initiator),
            "binding_moment": a.QUESTION,
            "expected_action_hash": digest(a.ACTION),
            "expected_selected_option": 0,
            "expected_nonce": "nonce-1",
            "expected_initiator": initiator,
            "evaluation_time": a.NOW,
            "principal_keys": {
                a.FIRST.name: {"principal": a.FIRST.name, "public_key": a.FIRST.text}
            },
        }

    yield accept("control_resolution", answer("resolution_authorization", a.YES))
    yield accept("X9_declined_is_authentic", answer("resolution_receipt", {"outcome": "declined"}))
    yield refuse(
        "X9_declined_does_not_authorize",
        answer("resolution_authorization", {"outcome": "declined"}),
    )
    yield refuse(
        "X9_other_option", answer("resolution_authorization", a.YES | {"selected_option": 1})
    )
    yield refuse("X9_self_approval", answer("resolution_authorization", a.YES, a.FIRST.name))

    yield accept("control_initiator", {"initiator_attestation": s.INITIATOR})
    yield refuse(
        "X11_digest_in_an_array",
        {"initiator_attestation": s.INITIATOR | {"tool_chain_digest": [digest("tools")]}},
    )

    def chained(quorum: Json) -> Json:
        rule = {
            "requirement": "ep-quorum",
            "policies_by_type": {"ep-quorum": a.QUORUM_PROFILE | a.FRESHNESS},
            "stub_types": [],
        }
        return {
            "aec_chain": a.chain({"ep-quorum": quorum}),
            "expected_action_digest": digest(a.ACTION),
            "verification_time": a.NOW,
        } | rule

    yield accept("control_chain", chained(a.quorum()))
    yield refuse("X12_chain_of_denials", chained(a.quorum(decision="denied")))


def graphs() -> Vectors:
    def case(name: str, verdict: str, policy: Json, reason: str = "", **attested: Any) -> Json:
        approved = {
            "predicted_effects": [s.AT_MOST_FORTY],
            "predicted_effects_digest": digest([s.AT_MOST_FORTY]),
        }
        expect = {"verdict": verdict} | (
            {} if verdict == "admissible" else {"reason_contains": reason or verdict}
        )
        inputs = {
            "kind": "graph",
            "policy": policy,
            "approved": approved,
            "attestation": {"observed_effects": [s.PAID]} | attested,
        }
        return {"id": name, "expect": expect} | inputs

    fresh = {"freshness_sec": {"effect_attestation": 300}}
    yield case(
        "control_graph", "admissible", fresh | {"requirement": "effect_attestation OR (b AND c)"}
    )
    yield case(
        "X8_mixed_operators",
        "missing_evidence",
        {"requirement": "effect_attestation OR b OR c AND effect_attestation"},
    )
    yield case(
        "X8_name_that_begins_like_an_operator",
        "admissible",
        {"requirement": "ORDER OR effect_attestation"},
    )
    yield case("X8_freshness_without_a_time", "stale", fresh, issued_at=None)
    yield case("X8_freshness_from_the_future", "stale", fresh, issued_at="2026-07-09T00:00:00Z")
    yield case(
        "X8_revocation_without_a_status", "stale", {"revocation_required": ["effect_attestation"]}
    )
    yield case(
        "X8_pinned_digest_never_observed",
        "conflicted",
        {"expected_effect_digest": s.ARTIFACT},
        "effect_incomparable",
    )


def suite() -> Json:
    groups = (
        receipts,
        signoffs,
        quorums,
        trust_receipts,
        revocations_and_times,
        provenance_chains,
        timestamps,
        witnesses_and_currency,
        decisions,
        graphs,
    )
    return {
        "suite": "ep-weak-spots-v1",
        "vectors": [vector for group in groups for vector in group()],
    }
