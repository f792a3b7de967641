"""An exported file's checksum. Most damage to a weight leaves a file that runs, and predicts wrongly."""

import hashlib

CARD, CHECKSUM = "skerry", "skerry.sha256"  # Keys of the file's metadata.
BLANK = "0" * 64


def sealed(content: bytes, old: str = BLANK) -> bytes:
    """With the SHA-256 of the file, as it is with a blank one, in the place of the `old`."""
    before, _, after = content.rpartition(old.encode())
    return before + hashlib.sha256(before + BLANK.encode() + after).hexdigest().encode() + after
