"""What the top-k kernels rank, and the forms in which they read it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...dtypes import U32, U64, DType, Value

THREADS = 256  # also the number of bins
VECTOR_BYTES = 16
NETWORK = 8  # entries that one thread sorts in registers
PACKED_TAIL_BITS = 16
TILE = THREADS * NETWORK

# Comparators: Batcher's network for any eight entries, and the three rounds that sort a bitonic eight.
SORT_PAIRS = (
    (0, 1), (2, 3), (4, 5), (6, 7), (0, 2), (1, 3), (4, 6), (5, 7), (1, 2), (5, 6),
    (0, 4), (1, 5), (2, 6), (3, 7), (2, 4), (3, 5), (1, 2), (3, 4), (5, 6),
)  # fmt: skip
BITONIC_PAIRS = tuple((i, i + distance) for distance in (4, 2, 1) for i in range(NETWORK) if not i & distance)


def numbered(name: str, count: int) -> list[str]:
    return [f"{name}{number}" for number in range(count)]


@dataclass(frozen=True)
class Entry:
    """The registers of one element's place in the order. As the number key:tail, a greater entry is a better one."""

    key: Value
    tail: Value

    @property
    def parts(self) -> tuple[Value, Value]:
        return (self.key, self.tail)


@dataclass(frozen=True)
class PackedEntry:
    """An entry in one register: a narrow key leaves room for a short tail in its low bits."""

    key: Value

    @property
    def parts(self) -> tuple[Value]:
        return (self.key,)


@dataclass(frozen=True)
class Form:
    """The items that a kernel reads: elements of one width, or entries that an earlier kernel wrote."""

    name: str
    size: int  # of an item, in bytes
    word: DType  # of a key, and of a tail
    reads_entries: bool = False
    threads: int = THREADS  # that share a batch
    is_packed: bool = False  # entries are sorted as PackedEntry

    @property
    def entry_size(self) -> int:
        return 2 * self.word.size

    @property
    def element_sizes(self) -> tuple[int, ...]:
        """All that fit a word. 64-bit words also serve narrower elements, on an axis too long for a 32-bit tail."""
        return tuple(size for size in (1, 2, 4, 8) if size <= self.word.size)

    @property
    def has_any_size(self) -> bool:
        return self.word is U64 and not self.reads_entries

    @property
    def items(self) -> int:
        """In one thread's share of a batch."""
        return 64 // self.word.size

    @property
    def batch(self) -> int:
        return self.threads * self.items

    @property
    def blocks_per_multiprocessor(self) -> int:
        """What the kernels that read batches leave registers for. Entries take twice as many as elements."""
        return 2 if self.reads_entries else 4 if self.word is U32 else 3

    @property
    def lanes(self) -> int:
        return VECTOR_BYTES // self.size

    @property
    def offsets(self) -> list[int]:
        """Of a thread's items from its first. Neighbouring threads read neighbouring vectors."""
        return [item // self.lanes * self.threads * self.lanes + item % self.lanes for item in range(self.items)]

    @property
    def words(self) -> list[str]:
        """The registers that hold a thread's items as they are in memory."""
        return numbered("%raw", self.items * self.size // 4)

    def entry(self, name: str) -> Entry:
        return Entry(Value(f"{name}_key", self.word), Value(f"{name}_tail", self.word))

    def entries(self, name: str, count: int) -> list[Entry]:
        return [self.entry(each) for each in numbered(name, count)]

    def sorted_entries(self, name: str) -> Sequence[Entry | PackedEntry]:
        """What one lane of a team sorts."""
        entries = self.entries(name, NETWORK)
        return [PackedEntry(entry.key) for entry in entries] if self.is_packed else entries


ENTRY_FORMS = {
    U32: Form("entry64", 8, U32, reads_entries=True),
    U64: Form("entry128", 16, U64, reads_entries=True),
}
ELEMENT_FORMS = (Form("b8", 1, U32), Form("b16", 2, U32), Form("b32", 4, U32), Form("b64", 8, U64))
PACKED_FORMS = (Form("b8_packed", 1, U32, is_packed=True), Form("b16_packed", 2, U32, is_packed=True))
