"""Builds RFC 3161 timestamp tokens byte by byte, so that a vector can corrupt any part."""

import base64
import hashlib
from collections.abc import Callable

from .primitives import Key

STAMPED = b'"an artifact"'
RSA_TSA = Key("tsa", "rsa2048")
TST_INFO = "1.2.840.113549.1.9.16.1.4"
RSA = "1.2.840.113549.1.1.1"
HASH_OIDS = {
    "sha1": "1.3.14.3.2.26",
    "sha256": "2.16.840.1.101.3.4.2.1",
    "sha384": "2.16.840.1.101.3.4.2.2",
    "sha512": "2.16.840.1.101.3.4.2.3",
}
ECDSA_OIDS = {
    "sha256": "1.2.840.10045.4.3.2",
    "sha384": "1.2.840.10045.4.3.3",
    "sha512": "1.2.840.10045.4.3.4",
}


def element(tag: int, *parts: bytes) -> bytes:
    """Encodes one DER element."""
    body = b"".join(parts)
    size = len(body).to_bytes((len(body).bit_length() + 7) // 8 or 1)
    return bytes([tag]) + (size if len(body) < 128 else bytes([0x80 + len(size)]) + size) + body


def sequence(*parts: bytes) -> bytes:
    return element(0x30, *parts)


def oid(dotted: str) -> bytes:
    def base128(arc: int, last: bool = True) -> bytes:
        return (base128(arc >> 7, last=False) if arc > 127 else b"") + bytes(
            [arc & 127 | (0 if last else 128)]
        )

    first, second, *rest = map(int, dotted.split("."))
    return element(0x06, *map(base128, [40 * first + second, *rest]))


def token(
    key: Key = RSA_TSA,
    function: str = "sha256",
    *,
    imprint: str = "sha256",
    imprint_label: str | None = None,
    time: str = "20260302090000Z",
    algorithm: str | None = None,
    attributes: Callable[[list[bytes]], list[bytes]] = list,
) -> bytes:
    """Builds a token.

    `attributes` can rewrite the list of signed attributes. If it returns none, the signature covers
    the content directly.
    """
    one = element(0x02, b"\x01")
    hashed = sequence(
        sequence(oid(HASH_OIDS[imprint_label or imprint])),
        element(0x04, hashlib.new(imprint, STAMPED).digest()),
    )
    info = sequence(
        one, oid("1.2.3.4"), hashed, one, element(0x17 if len(time) == 13 else 0x18, time.encode())
    )
    standard = [
        sequence(oid("1.2.840.113549.1.9.3"), element(0x31, oid(TST_INFO))),
        sequence(
            oid("1.2.840.113549.1.9.4"),
            element(0x31, element(0x04, hashlib.new(function, info).digest())),
        ),
    ]
    signed = attributes(standard)
    signer = sequence(
        element(0x02, b"\x03"),
        element(0x80, key.name.encode()),
        sequence(oid(HASH_OIDS[function])),
        element(0xA0, *signed) if signed else b"",
        sequence(oid(algorithm or (RSA if key.kind.startswith("rsa") else ECDSA_OIDS[function]))),
        element(0x04, key.sign_bytes(element(0x31, *signed) if signed else info, function)),
    )
    data = sequence(
        element(0x02, b"\x03"),
        element(0x31, sequence(oid(HASH_OIDS[function]))),
        sequence(oid(TST_INFO), element(0xA0, element(0x04, info))),
        element(0x31, signer),
    )
    return sequence(oid("1.2.840.113549.1.7.2"), element(0xA0, data))


def text(der: bytes) -> str:
    return base64.b64encode(der).decode()
