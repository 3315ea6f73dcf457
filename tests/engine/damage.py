"""Ways to spoil a JSON document, for fuzzing whatever reads it."""

import copy
import json

from hypothesis import strategies as st

ODD_VALUES = [None, True, 0, -1, 7, 10**400, 1.5, "", "p2", "p9", "QS", "ç\x1b", [], [[]], {}]
REMOVED = object()


def paths(node, path=()):
    """The way to every value below this one."""
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield (*path, key)
            yield from paths(child, (*path, key))


def changed(document, path, value):
    """A copy with another value at this path, or with none for `REMOVED`."""
    if not path:
        return value
    result = copy.copy(document)
    if len(path) == 1 and value is REMOVED:
        del result[path[0]]
    else:
        result[path[0]] = changed(document[path[0]], path[1:], value)
    return result


@st.composite
def with_wrong_values(draw, data: bytes) -> bytes:
    document = json.loads(data)
    for _ in range(draw(st.integers(1, min(3, len(document))))):
        path = draw(st.sampled_from(list(paths(document))))
        value = draw(st.sampled_from([REMOVED, *ODD_VALUES]) | st.integers() | st.text(max_size=3))
        document = changed(document, path, value)
    return json.dumps(document).encode()


@st.composite
def with_wrong_bytes(draw, data: bytes) -> bytes:
    start = draw(st.integers(0, len(data)))
    length = draw(st.sampled_from([0, 1, 2, 40, len(data)]))
    return data[:start] + draw(st.binary(max_size=3)) + data[start + length :]


def damaged(documents: list[bytes]):
    return st.sampled_from(documents).flatmap(
        lambda data: with_wrong_values(data) | with_wrong_bytes(data)
    )
