"""One-time codes, by RFC 6238."""

import hmac
import re
from base64 import b32decode
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from feedscout.errors import InputError

_ADVICE = "totp: give the key that the site shows beside its QR code, or the otpauth:// address; not a six-digit code"


@dataclass(frozen=True)
class Totp:
    key: bytes = field(repr=False)
    digits: int
    period: int
    algorithm: str

    @classmethod
    def read(cls, text: str) -> Self:
        is_address = text.strip().lower().startswith("otpauth://")
        try:
            given = {name.lower(): value for name, value in parse_qsl(urlsplit(text).query)} if is_address else {}
            letters = re.sub(r"[\s=-]", "", given.get("secret", "") if is_address else text)
            key = b32decode(letters + "=" * (-len(letters) % 8), casefold=True)
            totp = cls(key, int(given.get("digits", 6)), int(given.get("period", 30)), given.get("algorithm", "sha1"))
        except ValueError:
            raise InputError(_ADVICE) from None
        is_usual = 6 <= totp.digits <= 10 and totp.period > 0 and totp.algorithm.lower() in ("sha1", "sha256", "sha512")
        if len(key) < 10 or not is_usual:
            raise InputError(_ADVICE)
        return totp

    def at(self, time: datetime) -> str:
        step = int(time.timestamp()) // self.period
        mac = hmac.digest(self.key, step.to_bytes(8), self.algorithm.lower())
        start = mac[-1] & 15
        return str(int.from_bytes(mac[start : start + 4]) & 0x7FFFFFFF).zfill(self.digits)[-self.digits :]
