"""Bytes to dense codes, numbered in the order they are first seen."""
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memcpy, memset

from fastmelo._core.cpu cimport fold, prefetch, unlikely
from fastmelo._core.text.column cimport Text, load_word, trusted_text

import os
import threading

import numpy as np

cdef enum:
    INLINE = 24  # bytes of a name that fit in its slot
    GROUP = 64  # names hashed, and their slots prefetched, ahead of the probes

cdef enum:
    FIND, ADD, REINDEX

cdef struct Key:
    uint64_t words[3]
    uint64_t hash
    const uint8_t* name
    Py_ssize_t length

# A secret seed: no list of names can be prepared to collide.
cdef uint64_t[4] SEED = np.frombuffer(os.urandom(32), np.uint64).tolist()
# The 24 bytes from KEEP[INLINE - n] mask all but the first n bytes of a name.
cdef uint8_t[2 * INLINE] KEEP = [255] * INLINE + [0] * INLINE


cdef inline uint64_t hash_long(const uint8_t* name, Py_ssize_t length) noexcept nogil:
    cdef uint64_t mixed = SEED[2]
    cdef Py_ssize_t at = 0
    while at < length - 16:
        mixed = fold(load_word(name + at) ^ SEED[0], load_word(name + at + 8) ^ mixed)
        at += 16
    at = length - 16
    return fold(load_word(name + at) ^ SEED[1], load_word(name + at + 8) ^ mixed)


cdef inline void make_key(
    Key* key, const uint8_t* name, Py_ssize_t length, Py_ssize_t readable
) noexcept nogil:
    cdef uint8_t padded[INLINE]
    cdef uint64_t first, second = 0, third = 0
    key.name, key.length = name, length
    if unlikely(length > INLINE):
        first = hash_long(name, length)
    else:
        if unlikely(readable < INLINE):
            memset(padded, 0, INLINE)
            if length:
                memcpy(padded, name, length)
            name = padded
        first = load_word(name) & load_word(&KEEP[INLINE - length])
        second = load_word(name + 8) & load_word(&KEEP[INLINE - length + 8])
        third = load_word(name + 16) & load_word(&KEEP[INLINE - length + 16])
    key.words[0], key.words[1], key.words[2] = first, second, third
    key.hash = fold(fold(first ^ SEED[0], second ^ SEED[1]) + length, third ^ SEED[3]) << 1


cdef inline uint64_t difference(const Slot* slot, const Key* key) noexcept nogil:
    return ((slot.words[0] ^ key.words[0]) | (slot.words[1] ^ key.words[1])
            | (slot.words[2] ^ key.words[2]) | <uint64_t>(slot.length ^ key.length))


cdef inline Slot* probe(
    Slot* slots, uint64_t mask, const Key* key, const uint8_t* arena, const int32_t* offsets
) noexcept nogil:
    """The slot that holds the key, or the empty one where it belongs."""
    cdef uint64_t at = key.hash & mask
    # Most names are in one of the two slots of their home line; choosing costs no branch.
    cdef Slot* slot = &slots[at + (slots[at].words[0] != key.words[0])]
    if not difference(slot, key) and 0 < key.length <= INLINE:
        return slot
    while True:
        slot = &slots[at & mask]
        if not slot.code_plus_one or (not difference(slot, key) and (
                key.length <= INLINE
                or not memcmp(arena + offsets[slot.code_plus_one - 1], key.name, key.length))):
            return slot
        at += 1


cdef inline int32_t likely_code(const Slot* slots, uint64_t mask, const Key* key) noexcept nogil:
    cdef const Slot* home = &slots[key.hash & mask]
    return max(home[home.words[0] != key.words[0]].code_plus_one - 1, 0)


cdef object enlarged(old, Py_ssize_t needed):
    if needed > INT32_MAX:
        raise ValueError("the names take more than 2 GiB")
    old = np.asarray(old)
    new = np.empty(min(2 * needed, INT32_MAX), old.dtype)
    new[:len(old)] = old
    return new


cdef class NameTable:
    def __cinit__(self):
        self.lock = threading.RLock()  # a walk holds pointers that another could free
        self.arena = np.empty(1024, np.uint8)
        self.offsets = np.zeros(128, np.int32)
        self.rebuild(0)

    def __len__(self):
        return self.count

    def __reduce__(self):
        return NameTable, (), self.text()

    def __setstate__(self, Text text not None):
        self.add(text)

    def text(self, Py_ssize_t first=0):
        """The names from code `first` on. Later additions do not disturb the result."""
        first = max(0, min(first, self.count))
        return trusted_text(
            self.arena, self.offsets[first:self.count], self.offsets[first + 1:self.count + 1])

    def add(self, Text text not None):
        """The code of each row, new names being added."""
        return codes_of(self, text, ADD)

    def find(self, Text text not None):
        """The code of each row, or -1."""
        return codes_of(self, text, FIND)

    def reserve(self, Py_ssize_t names, Py_ssize_t size=0):
        """Make room for this many names in one step; in an empty table, of this size in all."""
        with self.lock:
            if not self.count and 0 < size < INT32_MAX and 0 < names < INT32_MAX - 2:
                self.arena = np.empty(size + 1, np.uint8)
                self.offsets = np.zeros(names + 2, np.int32)
            if 2 * names > <Py_ssize_t>self.mask:
                self.rebuild(names)

    def truncate(self, Py_ssize_t count):
        """Forget every name from code `count` on."""
        with self.lock:
            if 0 <= count < self.count:
                self.count = count
                self.arena, self.offsets = np.array(self.arena), np.array(self.offsets)
                self.rebuild(count)

    cdef int32_t lookup(self, const uint8_t* name, Py_ssize_t length) noexcept nogil:
        cdef Key key
        make_key(&key, name, length, length)
        return probe(
            self.slots, self.mask, &key, &self.arena[0], &self.offsets[0]).code_plus_one - 1

    cdef int store(self, const uint8_t* name, Py_ssize_t length) except -1 nogil:
        cdef Py_ssize_t used = self.offsets[self.count]
        if unlikely(used + length >= self.arena.shape[0]):
            with gil:
                self.arena = enlarged(self.arena, used + length)
        if unlikely(self.count + 2 > self.offsets.shape[0]):
            with gil:
                self.offsets = enlarged(self.offsets, self.count + 2)
        if length:
            memcpy(&self.arena[used], name, length)
        self.count += 1
        self.offsets[self.count] = used + length
        return 0

    cdef int rebuild(self, Py_ssize_t names) except -1:
        """Index again, oldest name first: the busiest players then sit in their home slots."""
        cdef Py_ssize_t size = 256
        while size <= 2 * names:
            size *= 2
        cdef uint8_t[::1] memory = np.zeros(size * sizeof(Slot) + 64, np.uint8)
        cdef Text known = self.text()
        self.slot_memory = memory
        self.slots = <Slot*>((<uintptr_t>&memory[0] + 63) & ~<uintptr_t>63)
        self.mask = size - 1
        with nogil:
            self.walk(known, NULL, REINDEX)
        return 0

    cdef int walk(self, Text text, int32_t* codes, int mode) except -1 nogil:
        cdef Key keys[2 * GROUP]
        cdef Key* key
        cdef Slot* slot
        cdef Py_ssize_t i, row, n = text.starts.shape[0], size = text.data.shape[0]
        cdef const uint8_t* data = &text.data[0]
        cdef const int32_t* starts = &text.starts[0]
        cdef const int32_t* ends = &text.ends[0]
        cdef const uint8_t* stored
        cdef Slot* slots = self.slots
        cdef uint64_t mask = self.mask
        for i in range(n + GROUP):
            if i < n:
                key = &keys[i & (2 * GROUP - 1)]
                make_key(key, data + starts[i], ends[i] - starts[i], size - starts[i])
                prefetch(&slots[key.hash & mask])
            row = i - GROUP
            # A long name is checked against the arena: fetch its offset, and later its bytes.
            if 0 <= row < n - GROUP and keys[row & (2 * GROUP - 1)].length > INLINE:
                key = &keys[(row + GROUP // 2) & (2 * GROUP - 1)]
                prefetch(&self.offsets[likely_code(slots, mask, key)])
                key = &keys[(row + GROUP // 4) & (2 * GROUP - 1)]
                stored = &self.arena[self.offsets[likely_code(slots, mask, key)]]
                prefetch(stored)
                prefetch(stored + key.length - 1)
            if row < 0:
                continue
            key = &keys[row & (2 * GROUP - 1)]
            slot = probe(slots, mask, key, &self.arena[0], &self.offsets[0])
            if unlikely(not slot.code_plus_one) and mode != FIND:
                if mode == ADD and 2 * self.count > <Py_ssize_t>mask:
                    with gil:
                        # While the table is small, fewer rebuilds are worth the spare room.
                        self.rebuild(self.count * (2 if self.count < 200_000 else 1))
                    slots, mask = self.slots, self.mask
                    slot = probe(slots, mask, key, &self.arena[0], &self.offsets[0])
                if mode == ADD:
                    self.store(key.name, key.length)
                memcpy(slot.words, key.words, INLINE)
                slot.length = key.length
                slot.code_plus_one = self.count if mode == ADD else row + 1
            if codes != NULL:
                codes[row] = slot.code_plus_one - 1
        return 0


cdef object codes_of(NameTable table, Text text, int mode):
    codes = np.empty(len(text), np.int32)
    cdef int32_t[::1] out = codes
    with table.lock:
        with nogil:
            table.walk(text, &out[0], mode)
    return codes
