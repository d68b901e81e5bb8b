"""Chooses floats to try a function on, and measures its error in units in the last place."""

from collections.abc import Iterator

import numpy as np

from harness.arrays import Array

CHUNK = 1 << 18


def special_values(dtype: str) -> Array:
    """Infinities, NaN, the ends of the range and of domains, and the floats on either side of each."""
    limits = np.finfo(dtype)
    edges = np.array([0, limits.smallest_subnormal, limits.tiny, limits.eps, 0.5, 1, 2, 3, 10, np.pi / 2, np.pi,
                      np.log(limits.max), np.log(limits.max) + np.log(2), np.log(limits.tiny),
                      np.log(limits.smallest_subnormal), limits.max, np.inf, np.nan], dtype)
    near = np.concatenate([edges, np.nextafter(edges, np.zeros_like(edges)), np.nextafter(edges, 2 * edges)])
    return np.concatenate([near, -near])


def f32_sweep(stride: int) -> Iterator[Array]:
    """Every `stride`-th bit pattern, in chunks."""
    for first in range(0, 1 << 32, CHUNK * stride):
        yield np.arange(first, min(first + CHUNK * stride, 1 << 32), stride).astype(np.uint32).view(np.float32)


def random_bit_patterns(random: np.random.Generator, dtype: str) -> Array:
    """Every binade is as likely as any other."""
    return np.frombuffer(random.bytes(CHUNK * np.dtype(dtype).itemsize), dtype)


def ulp_errors(actual: Array, exact: Array) -> Array:
    """`exact` has a wider type. A NaN or an infinity that is missing or out of place is an infinite error."""
    limits = np.finfo(actual.dtype)
    one = exact.dtype.type(1)
    _, exponents = np.frexp(np.maximum(np.abs(exact), limits.tiny))
    ulps = np.ldexp(one, np.minimum(exponents, limits.maxexp) - 1 - limits.nmant)
    # An infinity counts as the float after the largest, so overflowing a little early is a small error.
    beyond = np.ldexp(one, limits.maxexp)
    errors = np.abs(np.clip(actual.astype(exact.dtype), -beyond, beyond) - exact) / ulps
    both_overflow = np.isinf(actual) & (actual == exact.astype(actual.dtype))
    both_nan = np.isnan(actual) & np.isnan(exact)
    return np.where(both_overflow | both_nan, 0, np.where(np.isnan(errors), np.inf, errors))
