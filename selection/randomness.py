"""Random numbers that depend on what they are for, never on who draws them or when."""

import zlib

import numpy as np


def stream(seed: int, purpose: str, *place: int) -> np.random.Generator:
    """The same arguments always give the same numbers, and other arguments independent ones."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *place])
