"""The samples behind the console's plots."""

from collections import Counter

from cluster.directory.history import History
from cluster.protocol.config import Sample


def test_each_sample_has_the_moves_since_the_one_before_and_old_ones_go():
    history = History()
    history.take_sample(100, 0, 0, moves=50)
    history.note_moves(Counter({3: 98, 40: 2}))
    assert [history.is_due(101), history.is_due(102)] == [False, True]
    history.take_sample(102, 7, 2, moves=150)
    history.take_sample(104, 7, 2, moves=150)
    assert list(history.samples) == [Sample(102, 7, 2, 50, 3, 40), Sample(104, 7, 2, 0, None, None)]
    for second in range(106, 2000, 2):
        history.take_sample(second, 0, 0, moves=150)
    assert history.samples[-1].at - history.samples[0].at < 600
