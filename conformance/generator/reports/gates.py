"""Vectors for the optional checks (gates) on a trust receipt."""

from typing import Any

from .. import approvals as a
from .. import statements as s
from .. import tokens
from ..primitives import Json, changed, leaf
from .cases import COSIGNED, Vectors, case


def gates() -> Vectors:
    def gate(
        name: str,
        failed: str = "",
        receipt: Json = a.TRUST_RECEIPT,
        pins: Json | None = None,
        **options: Any,
    ) -> Json:
        vector = case(name, receipt, {"trust_receipt": options}, failed=failed)
        if pins:
            vector["pins"] = pins
        return vector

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
