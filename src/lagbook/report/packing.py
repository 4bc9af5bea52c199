"""Bytes as text that a page can hold, and that its script inflates."""

import base64
import zlib

import numpy as np


def packed(data: bytes, *, is_noise: bool = False) -> str:
    """Noise has no phrases that repeat, so looking for them only costs time and space."""
    deflater = zlib.compressobj(1, strategy=zlib.Z_RLE if is_noise else zlib.Z_DEFAULT_STRATEGY)
    return base64.b64encode(deflater.compress(data) + deflater.flush()).decode()


def planes(values: np.ndarray, kept: int) -> bytes:
    """The highest `kept` bytes of each value: every value's first, then every second, and so on.

    Bytes of one rank resemble each other, so this order compresses well.
    """
    ranks = values.astype(values.dtype.newbyteorder(">")).reshape(-1, 1).view(np.uint8)
    return ranks[:, :kept].T.tobytes()
