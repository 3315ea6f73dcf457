"""The load tester's histogram against the `hdrhistogram` package, which only the tests install."""

from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from copas.loadtest import hdr

reference = pytest.importorskip("hdrh.histogram", reason="hdrhistogram has wheels only for x86-64")

HOUR = 3_600_000_000
SHARES = [0, 50, 90, 99, 99.9, 100]
EDGES = Counter({2**bits + step: bits + 1 for bits in range(32) for step in (-1, 0, 1)})


def test_the_encoded_histogram_can_be_read_back_and_holds_any_wait() -> None:
    encoded = hdr.Histogram(Counter({0: 2, 7: 3, 10**12: 1})).encode()
    decoded = reference.HdrHistogram.decode(encoded)
    assert (decoded.get_total_count(), decoded.get_value_at_percentile(50)) == (6, 7)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.dictionaries(st.integers(0, 5000) | st.integers(0, 2 * HOUR), st.integers(1, 10**9)))
@example({})
@example({2048: 1})
@example(EDGES)
def test_percentiles_and_encoded_counts_are_those_of_hdrhistogram(waits: dict[int, int]) -> None:
    expected = reference.HdrHistogram(1, HOUR, 3)
    for value, count in waits.items():
        expected.record_value(min(value, HOUR), count)
    ours = hdr.Histogram(Counter(waits))
    assert ours.get_total_count() == expected.get_total_count()
    for share in SHARES:
        assert ours.get_value_at_percentile(share) == expected.get_value_at_percentile(share)
    assert list(reference.HdrHistogram.decode(ours.encode()).counts) == list(expected.counts)
    assert hdr.decode(expected.encode().decode()) == hdr.bucketed(Counter(waits))
