"""Durations counted in HdrHistogram's buckets, and written in its encoding for other tools to read.

The `hdrhistogram` package does the same, but on arm64 it cannot be installed without a compiler.
The tests hold this module to that package's answers.

Below 2048, each value has a bucket. Above, only a value's first 11 bits count, so each doubling
adds 1024 buckets, and three decimal digits are always right.
"""

import base64
import struct
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

LONGEST_MICROSECONDS = 3_600_000_000
_DIGITS = 3
_BITS = 11
# The marks of the encoding's second version, and of its compressed wrapper.
_PLAIN, _COMPRESSED = 0x1C849313, 0x1C849314
_HEADER, _WRAPPER = ">IIIIQQd", ">II"
_MOST_BYTES = 256 * 2**10
"""Enough for the largest count in every bucket."""
_DAMAGED = "a histogram is damaged"


def bucketed(microseconds: Counter[int]) -> Counter[int]:
    """Moves each count to the highest value of its bucket, which leaves under 24,000 keys."""
    counts = Counter[int]()
    for value, count in microseconds.items():
        capped = min(value, LONGEST_MICROSECONDS)
        counts[capped | ((1 << _spare_bits(capped)) - 1)] += count
    return counts


class Histogram:
    """Its methods are named as in `hdrhistogram`."""

    def __init__(self, microseconds: Counter[int]) -> None:
        self._buckets = sorted(bucketed(+microseconds).items())
        self._counted = list(accumulate(count for _, count in self._buckets))

    def get_total_count(self) -> int:
        return self._counted[-1] if self._counted else 0

    def get_value_at_percentile(self, percentile: float) -> int:
        if not self._buckets:
            return 0
        rank = int(min(percentile, 100) * self.get_total_count() / 100 + 0.5)
        highest = self._buckets[bisect_left(self._counted, rank)][0]
        return highest if percentile else highest >> _spare_bits(highest) << _spare_bits(highest)

    def encode(self) -> bytes:
        """Compressed, and in Base64."""
        counts, next_index = bytearray(), 0
        for value, count in self._buckets:
            index = _index(value)
            if empty := index - next_index:
                counts += _varint(-empty)  # A negative count stands for that many empty buckets.
            counts += _varint(count)
            next_index = index + 1
        offset, shortest, scale = 0, 1, 1.0
        header = (_PLAIN, len(counts), offset, _DIGITS, shortest, LONGEST_MICROSECONDS, scale)
        packed = zlib.compress(struct.pack(_HEADER, *header) + counts)
        return base64.b64encode(struct.pack(_WRAPPER, _COMPRESSED, len(packed)) + packed)


def decode(encoded: str) -> Counter[int]:
    """The counts of a `Histogram.encode`. Raises `ValueError` if it is none."""
    packed, inflater = base64.b64decode(encoded)[struct.calcsize(_WRAPPER) :], zlib.decompressobj()
    try:
        plain = inflater.decompress(packed, _MOST_BYTES)
    except zlib.error:
        raise ValueError(_DAMAGED) from None
    if not inflater.eof:
        raise ValueError(_DAMAGED)
    counts, index = Counter[int](), 0
    for number in _varints(plain[struct.calcsize(_HEADER) :]):
        if index > _index(LONGEST_MICROSECONDS):
            raise ValueError(_DAMAGED)
        if number > 0:
            spare = max(0, (index >> (_BITS - 1)) - 1)
            counts[(index - (spare << (_BITS - 1))) << spare] = number
        index += -number if number < 0 else 1
    return bucketed(counts)


def _spare_bits(value: int) -> int:
    return max(0, value.bit_length() - _BITS)


def _index(value: int) -> int:
    spare = _spare_bits(value)
    return (spare << (_BITS - 1)) + (value >> spare)


def _varint(number: int) -> bytes:
    """The sign goes in the lowest bit, and then seven bits in each byte, from the lowest."""
    rest = 2 * number if number >= 0 else -2 * number - 1
    written = bytearray()
    while rest > 0x7F:
        written.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*written, rest])


def _varints(written: bytes) -> Iterator[int]:
    rest = shift = 0
    for byte in written:
        rest, shift = rest | (byte & 0x7F) << shift, shift + 7
        if shift > 70:
            raise ValueError(_DAMAGED)
        if byte < 0x80:
            yield -(rest + 1) // 2 if rest & 1 else rest // 2
            rest = shift = 0
