"""What needs no gate.

Written by scripts/generate from the table of operations. Do not edit.
"""

from __future__ import annotations

from typing import cast

from . import types
from ._gate import call_offline


def generate_key() -> types.KeyPair:
    """Makes an Ed25519 key with which to issue evidence."""
    return cast("types.KeyPair", call_offline("GenerateKey", {}))


def issue_receipt(*, payload: types.Json, secret_key: types.Secret) -> types.Json:
    """Signs a payload as an `EP-RECEIPT-v1`.

    payload: An object whose numbers are integers within 2^53.

    secret_key: The issuer's.
    """
    return cast(
        "types.Json", call_offline("IssueReceipt", {"payload": payload, "secret_key": secret_key})
    )


def issue_revocation(
    *,
    action_hash: types.Digest,
    secret_key: types.Secret,
    target_id: str,
    target_type: str,
    reason: str | None = None,
) -> types.Json:
    """Signs an `EP-REVOCATION-v1`, as of now.

    action_hash: The hash of its action.

    secret_key: The revoker's.

    target_id: Its id.

    target_type: `receipt`, `commit` or `delegation`.

    reason: Why.
    """
    return cast(
        "types.Json",
        call_offline(
            "IssueRevocation",
            {
                "action_hash": action_hash,
                "secret_key": secret_key,
                "target_id": target_id,
                "target_type": target_type,
                "reason": reason,
            },
        ),
    )


def issue_execution(
    *, action: types.Json, execution_id: str, secret_key: types.Secret
) -> types.Json:
    """Signs an `EP-EXECUTION-INTEGRITY-v1`: the executor's word that this action ran, now.

    action: The action, as its receipt gives it.

    execution_id: The executor's own name for the run.

    secret_key: The executor's.
    """
    return cast(
        "types.Json",
        call_offline(
            "IssueExecution",
            {"action": action, "execution_id": execution_id, "secret_key": secret_key},
        ),
    )


def attest_claims(
    *,
    binding_hash: str,
    claims: types.Exact,
    entity_ref: types.AgentName,
    party_role: types.Role,
    secret_key: types.Secret,
) -> types.IssuerProof:
    """Signs a party's claims for one handshake, as its issuer. The result is its
    `issuer_proof`.

    binding_hash: The handshake's.

    claims: An object.

    entity_ref: Its name.

    party_role: The party's role.

    secret_key: The issuer's.
    """
    return cast(
        "types.IssuerProof",
        call_offline(
            "AttestClaims",
            {
                "binding_hash": binding_hash,
                "claims": claims,
                "entity_ref": entity_ref,
                "party_role": party_role,
                "secret_key": secret_key,
            },
        ),
    )


def digest_action(*, action: types.Action) -> types.Digest:
    """Gives a hash that is equal exactly for the same action, in any language. Unlike a
    receipt's `action_hash`, it belongs to no request, and hides no secret.

    action: The action.
    """
    return cast("types.Digest", call_offline("DigestAction", {"action": action}))


def audit_ledger(
    *, lines: list[str], pins: types.Pins, checkpoint: types.Json | None = None
) -> types.LedgerAudit:
    """Audits an exported ledger, as `ep log verify` does.

    lines: The lines of the export.

    pins: The gate's keys.

    checkpoint: A checkpoint from earlier, which shows that nothing was removed.
    """
    return cast(
        "types.LedgerAudit",
        call_offline("AuditLedger", {"lines": lines, "pins": pins, "checkpoint": checkpoint}),
    )
