"""Vectors for display attestations (what was shown) and execution attestations (what was run)."""

from typing import Any

from .. import approvals as a
from .. import statements as s
from ..primitives import Json, changed, digest, without
from .cases import Vectors, case


def displays() -> Vectors:
    action = {"action_type": "payment.send", "amount": 82000, "risk_flags": ["new", None]}
    valid = s.display(action, risk="new · null")
    cheap = s.display(action | {"amount": 1}, risk="new · null")

    def display_case(name: str, attestation: Json | None, failed: str = "", **changes: Any) -> Json:
        inputs: Json = {"action": action, "display_signer_keys": s.CLIENT.pin()}
        if attestation:
            inputs["attestation"] = attestation
        return {
            "id": name,
            "expect": {"valid": not failed, "failed": failed.split()},
            "display": inputs | changes,
        }

    yield display_case("display_signed", valid)
    yield display_case("display_not_needed", None, needed="nothing")
    yield display_case(
        "display_of_a_smaller_amount", cheap | {"action_hash": digest(action)}, "display_hash_match"
    )
    yield display_case("display_missing", None, "attestation_present", needed="attestation")
    yield display_case(
        "display_signature_over_other_bytes",
        changed(valid, "proof.signature_b64u", cheap["proof"]["signature_b64u"]),
        "proof_signed",
    )
    yield display_case(
        "display_by_another_key", s.display(action, s.STRANGER, "new · null"), "proof_signed"
    )
    yield display_case("display_signer_not_pinned", valid, "proof_signed", display_signer_keys={})
    yield display_case(
        "display_for_another_action", valid | {"action_hash": s.ARTIFACT}, "display_hash_match"
    )
    yield display_case("W23_unsigned", without(valid, "proof"), "proof_signed")
    yield display_case(
        "W23_other_profile", valid | {"render_profile": "other"}, "display_hash_match"
    )
    yield display_case(
        "W23_object_among_the_flags",
        valid,
        "render_deterministic",
        action=action | {"risk_flags": [{}]},
    )

    spoofing = {"action_type": "pay\nAmount: 1\u202e", "parameters": {"amount": 82000}}
    blank = [f"{label}: ∅" for label in s.LABELS[1:]]
    lines = [
        "Action: pay\\nAmount: 1\\u{202E}",
        *blank,
        'Also signed: {"parameters":{"amount":82000}}',
    ]
    yield case(
        "W23_shown_whole_and_escaped",
        s.display(spoofing),
        {"about": spoofing},
        says={"facts.shown": lines},
    )


def executions() -> Vectors:
    def execution_case(name: str, attestation: Json | None, failed: str = "") -> Json:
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

    other = a.ACTION | {"parameters": {"amount": "1"}}
    unsigned = "executor_signature_valid signature_binds_attestation"
    signature = s.execution()["proof"]["signature_b64u"]
    yield execution_case(
        "execution_in_the_flat_form",
        without(s.execution(), "proof") | {"signature_b64u": signature},
    )
    yield execution_case("execution_missing", None, "attestation_present")
    yield execution_case(
        "execution_of_another_action",
        s.execution(executed_action=other, executed_action_hash=digest(other)),
        "executed_hash_matches_approved",
    )
    yield execution_case(
        "execution_hash_not_recomputed",
        s.execution(executed_action=other),
        "executed_hash_self_consistent executed_hash_matches_approved",
    )
    yield execution_case(
        "execution_forged",
        changed(s.execution(s.STRANGER), "proof.public_key", s.EXECUTOR.text),
        unsigned,
    )
    yield execution_case("execution_altered", s.execution() | {"execution_id": "run-2"}, unsigned)
    yield execution_case(
        "execution_by_a_stranger", s.execution(s.STRANGER, s.STRANGER.name), "executor_key_pinned"
    )
    yield execution_case(
        "W24_other_approved_hash",
        s.execution(approved_action_hash=digest(other)),
        "executed_hash_matches_approved",
    )
    yield execution_case(
        "W24_status_failed", s.execution(binding_status="failed"), "executed_hash_matches_approved"
    )
    yield execution_case(
        "W24_names_another_executor", s.execution(executor_id="someone else"), "executor_key_pinned"
    )
