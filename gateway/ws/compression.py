"""Per-message deflate, with a window that grows with the messages.

A state differs little from the one before, so it shrinks to a thirtieth, but only while that one is
still in the window. A window costs four times its size for each socket, so it starts small.
"""

from collections.abc import Sequence

from typing_extensions import override
from websockets.exceptions import PayloadTooBig
from websockets.extensions import Extension
from websockets.extensions.permessage_deflate import (
    PerMessageDeflate,
    ServerPerMessageDeflateFactory,
)
from websockets.frames import Frame
from websockets.typing import ExtensionParameter

_FIRST_BITS, _MOST_BITS = 12, 14
_LOOKAHEAD = 262
"""The part of its window in which zlib finds no match."""
_LEAST_BYTES = 512
"""Shorter messages go as they are. They include all that hold a secret, which must not share a
window with names that others choose: the size of what follows could give it away."""
_MOST_GROWTH = 256 * 2**10
"""Of the frames in one read. They are all unpacked at once, and each could grow 200 times."""
_SETTINGS = {"memLevel": 3}


class GrowingDeflate(Extension):
    name = PerMessageDeflate.name

    def __init__(self, agreed: PerMessageDeflate) -> None:
        self._growth = 0
        self._forgets = agreed.local_no_context_takeover
        self._most_bits = agreed.local_max_window_bits
        self._reader = PerMessageDeflate(True, True, agreed.remote_max_window_bits, _FIRST_BITS)
        self._start_writing(min(_FIRST_BITS, self._most_bits))

    def begin_read(self) -> None:
        self._growth = 0

    @override
    def decode(self, frame: Frame, *, max_size: int | None = None) -> Frame:
        unpacked = self._reader.decode(frame, max_size=max_size)
        self._growth += len(unpacked.data) - len(frame.data)
        if self._growth > _MOST_GROWTH:
            raise PayloadTooBig(None, _MOST_GROWTH)
        return unpacked

    @override
    def encode(self, frame: Frame) -> Frame:
        if (size := len(frame.data)) < _LEAST_BYTES:
            return frame
        if size + _LOOKAHEAD > 1 << self._bits < 1 << self._most_bits:
            self._start_writing(min((size + _LOOKAHEAD).bit_length(), self._most_bits))
        return self._writer.encode(frame)

    def _start_writing(self, bits: int) -> None:
        """The client needs no warning: a new compressor refers to nothing before it."""
        self._bits = bits
        self._writer = PerMessageDeflate(True, self._forgets, _FIRST_BITS, bits, _SETTINGS)


class GrowingDeflateFactory(ServerPerMessageDeflateFactory):
    def __init__(self) -> None:
        # Commands are too short to be worth the memory of a window.
        super().__init__(
            client_no_context_takeover=True,
            server_max_window_bits=_MOST_BITS,
            client_max_window_bits=9,
            compress_settings=_SETTINGS,
        )

    @override
    def process_request_params(  # type: ignore[override]
        self, params: Sequence[ExtensionParameter], accepted_extensions: Sequence[Extension]
    ) -> tuple[list[ExtensionParameter], Extension]:
        answer, agreed = super().process_request_params(params, accepted_extensions)
        return answer, GrowingDeflate(agreed)
