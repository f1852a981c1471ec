"""Builders for receipts, and for the documents that approvers sign."""

from collections.abc import Sequence
from typing import Any

from .primitives import Json, Key, b64u, bare, branch, canonical, digest, leaf, sha256

# The runner protocol fixes this relying party for quorums. It is hashed and compared, but never
# contacted.
RP_ID = "emiliaprotocol.ai"
ORIGIN = "https://www.emiliaprotocol.ai"
SITE = {"rp_id": RP_ID, "allowed_origins": [ORIGIN]}
ISSUED = "2026-03-02T09:00:00.000Z"
COMMITTED = "2026-03-02T09:10:00.000Z"
NOW = "2026-03-02T09:20:00.000Z"
EXPIRES = "2026-03-02T10:00:00.000Z"
LATER = "2026-03-02T11:00:00.000Z"
NOW_MS = 1_772_443_200_000

ISSUER = Key("issuer")
LOG = Key("log")
# Approvers: two with passkeys, and one with a software key.
FIRST = Key("first", "p256")
SECOND = Key("second", "p256")
SOFTWARE = Key("software")
ARGS = {"amount": "40.00", "currency": "USD"}
ACTION: Json = {"action_type": "payment.send", "initiator": "agent", "parameters": ARGS}
POLICY_HASH = digest("policy")
SIBLING = leaf("an earlier entry")
SIGNOFF_CHAIN = "EP-QUORUM-SIGNOFF-CHAIN-v1"


def allowance(action: Json = ACTION) -> Json:
    """Builds the payload of a receipt that allows `action`."""
    claim = {
        "action_type": action["action_type"],
        "action_hash": digest(action),
        "canonical_action": action,
    }
    return {
        "receipt_id": "receipt-1",
        "claim": claim | {"outcome": "allow", "enforcement_mode": "enforce"},
        "authorization": {"status": "consumed", "consumed_at": COMMITTED},
        "expires_at": EXPIRES,
    }


def receipt(payload: Any, key: Key = ISSUER) -> Json:
    signature = {"algorithm": "Ed25519", "value": key.sign(canonical(payload))}
    return {"@version": "EP-RECEIPT-v1", "payload": payload, "signature": signature}


def anchor(payload: Json, sibling: str = SIBLING) -> Json:
    """Builds a Merkle inclusion proof for `payload`, as the second of two leaves."""
    path = [{"hash": sibling, "position": "left"}]
    root = branch(sibling, leaf(payload))
    return {
        "alg": "EP-MERKLE-v2",
        "leaf_hash": leaf(payload),
        "merkle_proof": path,
        "merkle_root": root,
    }


def jws(payload: bytes) -> str:
    signed = b64u(b'{"alg":"EdDSA","typ":"application/ep-receipt+jws"}') + "." + b64u(payload)
    return signed + "." + ISSUER.sign(signed.encode())


def context(approver: str, action: Json = ACTION, **changes: Any) -> Json:
    """Builds the context that an approver signs. Passing `name=...` removes that member."""
    members = {
        "context_type": "ep.signoff.v1",
        "action_hash": digest(action),
        "policy_hash": POLICY_HASH,
        "approver": approver,
        "initiator": "agent",
        "issued_at": ISSUED,
        "expires_at": EXPIRES,
    }
    return {name: value for name, value in (members | changes).items() if value is not ...}


def webauthn(signed: Json, key: Key, rp_id: str = RP_ID, flags: int = 0x05, **client: Any) -> Json:
    fields = {
        "type": "webauthn.get",
        "challenge": b64u(sha256(canonical(signed))),
        "origin": ORIGIN,
    }
    client_data = canonical(fields | client)
    data = sha256(rp_id.encode()) + bytes([flags, 0, 0, 0, 7])
    signature = key.sign(data + sha256(client_data))
    return {
        "authenticator_data": b64u(data),
        "client_data_json": b64u(client_data),
        "signature": signature,
    }


def signoff(signed: Json, key: Key = FIRST, **ceremony: Any) -> Json:
    return {"@type": "ep.signoff", "context": signed, "webauthn": webauthn(signed, key, **ceremony)}


ROSTER = [{"role": "reviewer", "approver": key.name} for key in (FIRST, SECOND)]
TWO_OF_TWO: Json = {
    "mode": "threshold",
    "required": 2,
    "approvers": ROSTER,
    "distinct_humans": True,
}
IN_ORDER = TWO_OF_TWO | {"mode": "ordered", "ordered_chain": True}


def seat(approver: str, key: Key, **changes: Any) -> Json:
    """Builds one member of a quorum, with its signoff."""
    standard: Json = {"action_hash": bare(ACTION), "policy": "two-people"}
    signed = context(approver, **standard | changes)
    return {"role": "reviewer", "approver_public_key": key.text, "signoff": signoff(signed, key)}


def quorum(
    policy: Json = TWO_OF_TWO, keys: Sequence[Key] = (FIRST, SECOND), **changes: Any
) -> Json:
    members = [
        seat(place["approver"], key, **changes) for place, key in zip(ROSTER, keys, strict=False)
    ]
    return {"@type": "ep.quorum", "action_hash": bare(ACTION), "policy": policy, "members": members}


def chained_quorum(by_signoff: bool, linked: bool = True) -> Json:
    """Builds an ordered quorum, whose second member signs a hash of the first's signoff or context.

    If `linked` is false, that hash is wrong.
    """
    first = seat(FIRST.name, FIRST)
    previous = first["signoff"] if linked else seat(FIRST.name, SECOND, nonce="other")["signoff"]
    if by_signoff:
        link = {
            "prev_signoff_hash": sha256(SIGNOFF_CHAIN.encode() + b"\0" + canonical(previous)).hex()
        }
    else:
        link = {"prev_context_hash": bare(previous["context"])}
    policy = IN_ORDER | ({"ordered_chain_profile": SIGNOFF_CHAIN} if by_signoff else {})
    return quorum(policy) | {
        "members": [first, seat(SECOND.name, SECOND, issued_at=COMMITTED, **link)]
    }


def approver_pin(key: Key, key_class: str) -> Json:
    dates = {"valid_from": "2026-01-01T00:00:00Z", "valid_to": "2027-01-01T00:00:00Z"}
    return {"approver_id": key.name, "public_key": key.text, "key_class": key_class} | dates


DIRECTORY = {
    FIRST.name: approver_pin(FIRST, "A"),
    SECOND.name: approver_pin(SECOND, "A"),
    SOFTWARE.name: approver_pin(SOFTWARE, "B"),
}
VERIFICATION: Json = {"approver_keys": DIRECTORY, "log_public_key": LOG.text} | SITE


def approval(signed: Json, key: Key, key_class: str | None = None) -> Json:
    """Builds a signoff for a trust receipt. The approver's name is used as the key id."""
    is_passkey = key.kind == "p256" and key_class != "B"
    claim = {
        "context_hash": digest(signed),
        "approver_key_id": signed["approver"],
        "signed_at": ISSUED,
    }
    proof = (
        {"webauthn": webauthn(signed, key)}
        if is_passkey
        else {"signature": key.sign(sha256(canonical(signed)))}
    )
    return claim | {"key_class": key_class or ("A" if is_passkey else "B")} | proof


def content(
    action: Json = ACTION, key: Key = FIRST, key_class: str | None = None, **changes: Any
) -> Json:
    """Builds a trust receipt with one approval, but without its log proof."""
    signed = context(key.name, action, **changes)
    return {
        "receipt_id": "receipt-1",
        "action": action,
        "action_hash": digest(action),
        "contexts": [signed],
        "signoffs": [approval(signed, key, key_class)],
        "consumption": {"nonce": "nonce-1", "state": "COMMITTED", "committed_at": COMMITTED},
    }


def logged(entry: Json, log: Key = LOG) -> Json:
    """Adds a log proof to `entry`, as the second of two leaves."""
    root = "sha256:" + branch(SIBLING, leaf(entry))
    head = {"tree_size": 2, "root_hash": root, "log_key_id": log.name, "merkle_alg": "EP-MERKLE-v2"}
    checkpoint = head | {"log_signature": log.sign(sha256(canonical(head)))}
    path = [{"hash": SIBLING, "position": "left"}]
    return entry | {
        "log_proof": {
            "alg": "EP-MERKLE-v2",
            "leaf_index": 1,
            "inclusion_path": path,
            "checkpoint": checkpoint,
        }
    }


TRUST_RECEIPT = logged(content())

QUESTION: Json = {
    "synopsis": "Send 40.00 USD.",
    "offer": "",
    "findings": [],
    "recommendations": [],
    "question": {
        "stem": "Send it?",
        "options": [{"label": label, "reasoning": ""} for label in ("Send", "Wait")],
        "recommended_idx": 0,
        "hatches": {"free_text": False, "dialogue": False},
    },
}
YES = {"outcome": "approved", "selected_option": 0}


def resolution(answer: Json, initiator: str = "agent") -> Json:
    signed = {
        "ep_version": "1.0",
        "context_type": "ep.resolution.v1",
        "envelope_hash": digest(QUESTION),
        "action_hash": digest(ACTION),
        "principal": FIRST.name,
        "principal_key_id": FIRST.name,
        "initiator": initiator,
        "nonce": "nonce-1",
        "issued_at": ISSUED,
        "expires_at": EXPIRES,
        "resolution": answer,
    }
    return {"profile": "EP-RESOLUTION-v1", "signoff": signoff(signed)}


FRESHNESS = SITE | {"max_age_sec": 3600, "registry_checked_at": NOW, "max_registry_age_sec": 60}
REGISTRY = {
    name: pin | {"status": "active", "roles": ["reviewer"]} for name, pin in DIRECTORY.items()
}
RECEIPT_PROFILE: Json = {
    "approver_keys": REGISTRY,
    "log_public_key": LOG.text,
    "expected_policy_hash": POLICY_HASH,
}
QUORUM_PROFILE: Json = {
    "approvers": {entry["public_key"]: entry for entry in REGISTRY.values()},
    "policy": TWO_OF_TWO,
    "context_policy": "two-people",
}


def chain(components: Json) -> Json:
    parts = [{"type": kind, "evidence": evidence} for kind, evidence in components.items()]
    return {"@version": "EP-AEC-v1", "action": ACTION, "components": parts}


def graph(artifacts: Json, action: Json = ACTION) -> Json:
    nodes = [
        {"id": digest(artifact), "type": kind, "artifact": artifact}
        for kind, artifact in artifacts.items()
    ]
    return {"@version": "EP-AEG-v1", "action_digest": digest(action), "nodes": nodes}
