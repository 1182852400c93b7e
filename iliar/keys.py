"""Short names for recipes and settings. Stored runs hold them, so they must never change."""

import hashlib


def short_key(text: str, length: int = 10) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]
