"""The pins and vector builders that all groups of report vectors share."""

from collections.abc import Iterator
from typing import Any

from .. import approvals as a
from .. import statements as s
from .. import tokens
from ..primitives import Json, canonical, changed, digest, sha256

Vectors = Iterator[Json]

PINS: Json = a.VERIFICATION | {
    "issuer_public_key": a.ISSUER.text,
    "executor_keys": s.EXECUTOR.pin(),
    "commit_keys": s.COMMITTER.pin(),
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
    """Builds one vector.

    `failed` lists the checks that must fail, separated by spaces. If `authorizes` is given, the
    vector also asks whether the evidence authorizes the standard test payment. `says` maps dotted
    paths in the verified statement to their expected values.
    """
    expect: Json = {"valid": not failed, "failed": failed.split()}
    vector = {"id": name, "expect": expect, "evidence": evidence}
    if expectations:
        vector["expectations"] = expectations
    if authorizes is not None:
        expect["authorizes"] = authorizes
        vector["question"] = {"action": "payment.send", "args": a.ARGS}
    if says:
        expect["says"] = says
        vector["ask"] = list(says)
    return vector | inputs


def error(name: str, expectations: Json) -> Json:
    """Builds a vector whose `expectations` must be rejected as an input error."""
    return case(name, a.TRUST_RECEIPT, expectations) | {"expect": {"valid": False, "error": True}}


def notice(version: str, code: str) -> Json:
    payload = {"request_id": "receipt-1", "action": a.ACTION, "code": code, "at": a.COMMITTED}
    return signed_as(version, payload)


def signed_as(version: str, payload: Json) -> Json:
    signature = a.ISSUER.sign(version.encode() + b"\0" + canonical(payload))
    envelope: Json = changed(a.receipt(payload), "signature.value", signature)
    return envelope | {"@version": version}


def behaviour(submitter: str) -> Json:
    entry = {"id": "receipt-1", "at": a.COMMITTED, "entity_id": "shop", "submitted_by": submitter}
    logged = a.logged(entry)["log_proof"]
    proof = {"checkpoint": logged["checkpoint"], "path": logged["inclusion_path"]}
    return signed_as("ep-behaviour-v1", entry) | {"log_proof": proof}


def tool_identifier(canonical_args: str) -> str:
    return "pay:sha256:" + sha256(f'{{"args":{canonical_args},"tool":"pay"}}'.encode()).hex()
