"""Short, stable hashes for keys and comparisons."""

import hashlib
import json


def fingerprint(*parts: object) -> str:
    """128 bits over JSON values. Stored keys depend on this, so it can never change."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]
