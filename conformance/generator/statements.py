"""Builders for documents signed by parties other than approvers, such as revokers and witnesses."""

import base64
import hashlib
from typing import Any

from .approvals import (
    ACTION,
    ARGS,
    COMMITTED,
    EXPIRES,
    FIRST,
    ISSUED,
    NOW,
    SIBLING,
    TRUST_RECEIPT,
    content,
    logged,
)
from .primitives import Json, Key, b64u, branch, canonical, digest, sha256, without

REVOKER = Key("revoker")
CLOCK = Key("clock")
EXECUTOR = Key("executor")
CLIENT = Key("client")
# A key that is never pinned, for forgeries.
STRANGER = Key("stranger")
COMMITTER = Key("committer")
WITNESSES = [Key("north"), Key("south")]
DELEGATION_KEYS = {
    name: {"public_key": Key(name).text}
    for name in ("first", "second", "software", "agent", "other")
}
ARTIFACT = digest("an artifact")
TARGET = {"target_type": "receipt", "target_id": "receipt-1", "action_hash": digest(ACTION)}


def proof(key: Key, message: bytes, **more: str) -> Json:
    return {
        "algorithm": "Ed25519",
        "public_key": key.text,
        "signature_b64u": key.sign(message),
    } | more


def commit(decision: str, key: Key = COMMITTER) -> Json:
    absent = ["context", "counterparty_entity_id", "delegation_id", "max_value_usd", "principal_id"]
    signed: Json = dict.fromkeys(absent) | {
        "action_type": "install",
        "commit_id": "epc_" + "1" * 32,
        "created_at": COMMITTED,
        "decision": decision,
        "entity_id": "agent",
        "expires_at": EXPIRES,
        "kid": COMMITTER.name,
        "nonce": "2" * 64,
        "scope": {"package": "example"},
    }
    proof = {"signature": key.sign_bytes(canonical(signed)), "public_key": key.spki[-32:]}
    return signed | {name: base64.b64encode(value).decode() for name, value in proof.items()}


def revocation(key: Key = REVOKER, **changes: Any) -> Json:
    fields = {"revoker_id": REVOKER.name, "revoked_at": COMMITTED, "reason": "sent in error"}
    signed = {"@version": "EP-REVOCATION-v1"} | TARGET | fields | changes
    return signed | {"proof": proof(key, canonical(signed), revoker_key_id=key.id("revoker-key"))}


def time_attestation(hashed: Any = ARTIFACT, time: str = ISSUED, key: Key = CLOCK) -> Json:
    signed = {
        "@version": "EP-TIME-ATTESTATION-v1",
        "ts_authority_id": key.name,
        "hashed": hashed,
        "time": time,
    }
    return signed | {"proof": proof(key, canonical(signed))}


def record(protected: Any = ARTIFACT, hashed: Any = ARTIFACT, renewed: str = NOW) -> Json:
    """Builds an evidence record with an initial timestamp and one renewal."""
    first = time_attestation(hashed)
    renewal = time_attestation("sha384:" + hashlib.sha384(canonical(first)).hexdigest(), renewed)
    stamps = [{"time_attestation": stamp} for stamp in (first, renewal)]
    return {
        "@version": "EP-EVIDENCE-RECORD-v1",
        "protected_hash": protected,
        "archive_timestamps": stamps,
    }


def link(delegator: str = FIRST.name, delegatee: str | None = "agent", **changes: Any) -> Json:
    """Builds one signed delegation of a provenance chain."""
    signed: Json = {
        "delegation_id": f"from-{delegator}",
        "delegator": delegator,
        "delegatee": delegatee,
        "scope": ["payment.send"],
        "max_value_usd": 100,
        "expires_at": EXPIRES,
        "constraints": {},
    } | changes
    message = canonical(signed)
    return signed | {
        "parent_ref": delegator,
        "proof": proof(Key(delegator), message, signed_payload_b64u=b64u(message)),
    }


def provenance(
    links: Any, root: Json = TRUST_RECEIPT, action: Json = TRUST_RECEIPT, irreversible: bool = True
) -> Json:
    return {
        "@version": "EP-PROVENANCE-CHAIN-v1",
        "root_signoff": {"receipt": root},
        "delegation_chain": links,
        "action_approval": {"receipt": action},
        "execution": {"action_hash": action["action_hash"], "irreversible": irreversible},
    }


LABELS = [
    "Action",
    "Target",
    "Organization",
    "Initiator",
    "Policy",
    "Amount",
    "Currency",
    "Requested",
    "Risk signals",
]


def display(action: Json, key: Key = CLIENT, risk: str = "∅") -> Json:
    """Builds a display attestation. It renders only the action's type and amount, and `risk`."""
    values = {
        "Action": action["action_type"],
        "Amount": str(action.get("amount", "∅")),
        "Risk signals": risk,
    }
    lines = [{"label": label, "value": values.get(label, "∅")} for label in LABELS]
    shown = {"render_profile": "EP-WYSIWYS-RENDER-v1", "action_hash": digest(action)}
    signed = {
        "@version": "EP-DISPLAY-ATTESTATION-v1",
        "display_hash": digest(shown | {"lines": lines}),
    } | shown
    message = canonical(signed)
    return signed | {
        "proof": proof(key, message, signer_key_id=CLIENT.name, signed_payload_b64u=b64u(message))
    }


def execution(key: Key = EXECUTOR, key_id: str = EXECUTOR.name, **changes: Any) -> Json:
    signed = {
        "@version": "EP-EXECUTION-INTEGRITY-v1",
        "approved_action_hash": digest(ACTION),
        "binding_status": "match",
        "executed_action": ACTION,
        "executed_action_hash": digest(ACTION),
        "executed_at": NOW,
        "execution_id": "run-1",
        "executor_id": key_id,
    } | changes
    return signed | {"proof": proof(key, canonical(signed), executor_key_id=key_id)}


AT_MOST_FORTY: Json = {
    "effect_type": "payment",
    "target": "account-1",
    "predicate": {"op": "lte", "value": ARGS["amount"]},
}
PAID = {"effect_type": "payment", "target": "account-1", "value": "39.50"}


def predicting(prediction: Json = AT_MOST_FORTY) -> Json:
    """Builds a trust receipt whose action predicts one effect."""
    return logged(
        content(
            ACTION
            | {"predicted_effects": [prediction], "predicted_effects_digest": digest([prediction])}
        )
    )


def outcome(receipt: Json, observed: list[Json], executed_at: str = NOW) -> Json:
    signed = {
        "@version": "EP-OUTCOME-ATTESTATION-v1",
        "receipt_id": receipt["receipt_id"],
        "receipt_digest": digest(receipt),
        "action_hash": receipt["action_hash"],
        "consumption_nonce": receipt["consumption"]["nonce"],
        "execution_id": "run-1",
        "executor_id": EXECUTOR.name,
        "executed_at": executed_at,
        "observed_effects": observed,
        "observed_effects_digest": digest(observed),
    }
    message = b"EP-OUTCOME-ATTESTATION-v1\0" + canonical(signed)
    return signed | {"proof": proof(EXECUTOR, message, key_id=EXECUTOR.id("executor-key"))}


def cosignature(checkpoint: Json, key: Key, witness_id: str | None = None) -> Json:
    message = sha256(b"EP-WITNESS-COSIGN-v1\0" + canonical(without(checkpoint, "log_signature")))
    return {
        "alg": "EP-WITNESS-v1",
        "witness_id": witness_id or key.name,
        "signature": key.sign(message),
    }


def witness_pin(key: Key, witness_id: str | None = None) -> Json:
    return {"witness_id": witness_id or key.name, "public_key": key.text}


def consumption_proof(nonce: str) -> Json:
    """Builds a well-formed consumption proof without any key or log, as anyone could."""
    key = sha256(nonce.encode()).hex()
    empty = [sha256(b"\x03").hex()]
    for _ in range(32):
        empty.append(branch(empty[-1], empty[-1]))
    node = sha256(b"\x02" + (key + key).encode()).hex()
    for height in range(32):
        node = (
            branch(empty[height], node)
            if int(key[:8], 16) >> height & 1
            else branch(node, empty[height])
        )
    siblings = empty[31::-1]
    return {
        "nonce": nonce,
        "non_inclusion_proof": {"root": empty[32], "siblings": siblings, "present": False},
        "inclusion_proof": {"root": node, "siblings": siblings, "present": True, "value": key},
        "checkpoints": {
            "h1": {"tree_size": 1, "root_hash": SIBLING},
            "h2": {"tree_size": 2, "root_hash": branch(SIBLING, key)},
        },
        "consistency_proof": [key],
    }


INITIATOR: Json = {"model_id": "model", "model_version": "1", "tool_chain_digest": digest("tools")}


def authority(revoked: bool = False) -> tuple[Json, Json]:
    """Returns an authority proof with two documents, and the values that a verifier must expect.

    If `revoked`, the second document revokes the issuer's key.
    """
    root = Key("root")
    issuer = Key("registry")
    entry = {
        "kid": issuer.id("authority-issuer-key"),
        "key": issuer.text,
        "registry_issuer_id": issuer.name,
        "usages": ["authority_proof_issuer"],
        "valid_from": "2026-01-01T00:00:00Z",
        "valid_to": "2027-01-01T00:00:00Z",
    }
    common = {
        "@version": "EP-AUTHORITY-DOC-v1",
        "org": {"id": "org", "domain": "org.example"},
        "root_key": root.text,
    }
    first = common | {
        "seq": 0,
        "prev_doc_digest": None,
        "issuer_keys": [entry],
        "issued_at": "2026-01-01T00:00:00Z",
    }
    entries = [entry | {"revoked_at": ISSUED} if revoked else entry]
    second = common | {
        "seq": 1,
        "prev_doc_digest": digest(first),
        "issuer_keys": entries,
        "issued_at": NOW,
    }
    documents = [core | {"sig": root.sign(canonical(core))} for core in (first, second)]
    documents[1]["continuity_sig"] = root.sign(digest(second).encode())
    grant = {
        "@type": "EP-AUTHORITY-PROOF-v1",
        "organization_id": "org",
        "registry_issuer_id": issuer.name,
        "authority_document": {
            "head_digest": digest(first),
            "head_seq": 0,
            "issuer_kid": entry["kid"],
        },
        "registry_head": digest("registry"),
        "registry_epoch": 3,
        "issued_at": COMMITTED,
        "subject": FIRST.name,
        "revocation": {"status": "revoked", "checked_at": COMMITTED},
    }
    message = b"EP-AUTHORITY-PROOF-v1\0" + canonical(grant)
    signature = proof(
        issuer,
        message,
        key_id=issuer.id("authority-registry-key"),
        proof_digest="sha256:" + sha256(message).hex(),
    )
    anchors = {
        "document_head": digest(second),
        "bootstrap_digest": digest(first),
        "organization_id": "org",
        "organization_domain": "org.example",
        "registry_issuer_id": issuer.name,
        "proof_issued_at": COMMITTED,
        "registry_head": digest("registry"),
        "min_epoch": 3,
    }
    return {"proof": grant | {"signature": signature}, "docs": documents}, anchors
