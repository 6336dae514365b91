"""Small kernels for the tests, each with one trait."""

import triton
import triton.language as tl


@triton.jit
def copy(source, target, n, BLOCK: tl.constexpr = 64):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at, mask=at < n), mask=at < n)


@triton.jit
def fill_unmasked(out, BLOCK: tl.constexpr):
    tl.store(out + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1.0)


@triton.jit
def stamp(out):
    tl.store(out, tl.program_id(0))


@triton.jit
def scatter(places, out, n):
    at = tl.arange(0, 16)
    tl.store(out + tl.load(places + at, mask=at < n), 1.0, mask=at < n)


@triton.jit
def reverse_order(places, n):
    at = tl.arange(0, 16)
    tl.store(places + at, n - 1 - at, mask=at < n)


@triton.jit
def count_positive(values, count):
    tl.store(count, tl.sum((tl.load(values + tl.arange(0, 16)) > 0).to(tl.int32)))


@triton.jit
def clear_rows(out, stride, WIDE: tl.constexpr = False):
    row = tl.program_id(0).to(tl.int64) if WIDE else tl.program_id(0)
    tl.store(out + row * stride + tl.arange(0, 64), 0.0)
