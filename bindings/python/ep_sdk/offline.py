"""Functions that need no gate.

Written by scripts/generate from the table of operations. Do not edit.
"""

from __future__ import annotations

from datetime import datetime
from typing import cast

from . import types
from ._gate import call_offline


def generate_key() -> types.KeyPair:
    """Makes an Ed25519 key with which to issue evidence."""
    return cast("types.KeyPair", call_offline("GenerateKey", {}))


def issue_receipt(*, payload: types.Json, secret_key: types.Secret) -> types.Json:
    """Signs a payload as an `EP-RECEIPT-v1`.

    payload: An object whose numbers are integers within 2^53.

    secret_key: The issuer's secret key.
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

    action_hash: The hash of the target's action.

    secret_key: The revoker's secret key.

    target_id: The target's id.

    target_type: `receipt`, `commit` or `delegation`.

    reason: Why it is revoked.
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
    """Signs an `EP-EXECUTION-INTEGRITY-v1`: the executor's statement that this action ran at
    the current time.

    action: The action, as its receipt gives it.

    execution_id: The executor's own name for the run.

    secret_key: The executor's secret key.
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

    binding_hash: The handshake's binding hash.

    claims: The claims, as an object.

    entity_ref: The party's name.

    party_role: The party's role.

    secret_key: The issuer's secret key.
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
    """Returns a hash that is equal only for the same action, in any language. Unlike a
    receipt's `action_hash`, it does not depend on a request, and does not protect secret
    arguments.

    action: The action.
    """
    return cast("types.Digest", call_offline("DigestAction", {"action": action}))


def audit_ledger(
    *, lines: list[str], pins: types.Pins, checkpoint: types.Json | None = None
) -> types.LedgerAudit:
    """Audits an exported ledger, as `ep log verify` does.

    lines: The lines of the export.

    pins: The gate's keys.

    checkpoint: An earlier checkpoint, to check that no entry has been removed since.
    """
    return cast(
        "types.LedgerAudit",
        call_offline("AuditLedger", {"lines": lines, "pins": pins, "checkpoint": checkpoint}),
    )


def check_trust(*, source: str) -> types.FileSummary:
    """Reads a `.ttp` file, as `ep trust check` does. An error gives the line, the column and
    the code.

    source: The file's text.
    """
    return cast("types.FileSummary", call_offline("CheckTrust", {"source": source}))


def evaluate_trust(
    *,
    source: str,
    subject: str,
    action: str | None = None,
    at: str | datetime | None = None,
    issued_at: str | datetime | None = None,
    resource: str | None = None,
) -> types.TrustEvaluation:
    """Says whether a subject's trust meets its threshold, as `ep trust eval` does.

    source: The text of a `.ttp` file.

    subject: The subject, as the file names it.

    action: An action's name. If it is given, scopes, contexts and delegations are checked
    too.

    at: The time at which to evaluate. The default is now.

    issued_at: The issue time to assume for claims that have none.

    resource: What the action is done to.
    """
    return cast(
        "types.TrustEvaluation",
        call_offline(
            "EvaluateTrust",
            {
                "source": source,
                "subject": subject,
                "action": action,
                "at": at,
                "issued_at": issued_at,
                "resource": resource,
            },
        ),
    )


def preview_action(
    *,
    action: types.ActionName,
    map: str,
    amount: types.Figure | None = None,
    params: types.Exact | None = None,
    records: types.Figure | None = None,
) -> types.Preview:
    """Shows what an action would do, as `ep map preview` does. It runs no probe.

    action: The action's name.

    map: The text of a `pctr.json`.

    amount: The amount that it moves.

    params: The action's arguments, which are read as the gate would read them.

    records: How many records it touches.
    """
    return cast(
        "types.Preview",
        call_offline(
            "PreviewAction",
            {"action": action, "map": map, "amount": amount, "params": params, "records": records},
        ),
    )


def route_action(
    *,
    action: types.ActionName,
    map: str,
    amount: types.Figure | None = None,
    at: str | datetime | None = None,
    params: types.Exact | None = None,
    records: types.Figure | None = None,
    target: str | None = None,
    trust: str | None = None,
) -> types.Routing:
    """Shows which paths to an action can be trusted, as `ep map route` does. It reads no
    attestation.

    action: The action's name.

    map: The text of a `pctr.json`.

    amount: The amount that it moves.

    at: The time at which to evaluate. The default is now.

    params: The action's arguments, which are read as the gate would read them.

    records: How many records it touches.

    target: What the action is done to.

    trust: The text of the map's `.ttp` file.
    """
    return cast(
        "types.Routing",
        call_offline(
            "RouteAction",
            {
                "action": action,
                "map": map,
                "amount": amount,
                "at": at,
                "params": params,
                "records": records,
                "target": target,
                "trust": trust,
            },
        ),
    )


def run_primitive(*, input: types.Exact, name: types.Primitive) -> types.Json:
    """Runs one of the trust protocol's pure functions, as `ep trust primitive` does.

    input: The function's input, as an object.

    name: The function's name.
    """
    return cast("types.Json", call_offline("RunPrimitive", {"input": input, "name": name}))


def attest_trust(*, attestation: types.TrustAttestation, secret_key: types.Secret) -> types.Json:
    """Signs an attestation of an agent's trust, for `SubmitAttestation`.

    attestation: The attestation to sign.

    secret_key: The issuer's secret key.
    """
    return cast(
        "types.Json",
        call_offline("AttestTrust", {"attestation": attestation, "secret_key": secret_key}),
    )


def verify_sealed(
    *,
    document: types.Exact,
    keys: list[str],
    at: str | datetime | None = None,
    execution: types.Exact | None = None,
    head: types.Digest | None = None,
) -> types.SealReport:
    """Checks a chain of `PCTRExecutionReceipt`s or a `TTPExecutionAuthority`, as `ep trust
    verify` does.

    document: An array of receipts, or one authority.

    keys: The signers that you trust, by key id or public key.

    at: The time at which to evaluate. The default is now.

    execution: What an authority must be for: `action`, `target`, `principal` and
    `params`.

    head: The hash of the newest receipt that you knew of.
    """
    return cast(
        "types.SealReport",
        call_offline(
            "VerifySealed",
            {"document": document, "keys": keys, "at": at, "execution": execution, "head": head},
        ),
    )
