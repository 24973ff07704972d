"""Offsets that hold nothing for a consumer: the markers that end transactions, and aborted messages."""

import struct
from collections.abc import Iterable

# A record batch's first offset, length, leader epoch, format, checksum, attributes, last offset less the first, two
# times and producer.
_HEADER = struct.Struct(">qiibIhiqqq")
_BEFORE_LENGTH_ENDS = 12
_FORMAT = 2
_TRANSACTIONAL, _CONTROL = 0x10, 0x20


def empty_offsets(batches: bytes, aborted: Iterable[tuple[int, int]], start: int, end: int) -> int:
    """How many of the offsets from `start` to `end` are such. `aborted` has each transaction's producer and start.

    Only the batches' headers are read, so the last batch may be cut short.
    """
    count, position, open_aborts = 0, 0, set(aborted)
    while position + _HEADER.size <= len(batches):
        first, length, _, version, _, attributes, delta, _, _, producer = _HEADER.unpack_from(batches, position)
        if version != _FORMAT or length <= 0:
            break
        position += _BEFORE_LENGTH_ENDS + length
        aborts = {each for each in open_aborts if each[0] == producer and each[1] <= first}
        if attributes & _CONTROL:
            open_aborts -= aborts
        if attributes & _CONTROL or (attributes & _TRANSACTIONAL and aborts):
            count += max(min(first + delta + 1, end) - max(first, start), 0)
    return count
