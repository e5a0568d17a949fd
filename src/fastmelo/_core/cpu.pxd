from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from "cpu.h" nogil:
    ctypedef double* unshared "fm_unshared"  # reached through no other pointer
    void prefetch "fm_prefetch"(const void* address)
    bint unlikely "fm_unlikely"(bint condition)
    uint64_t fold "fm_fold"(uint64_t a, uint64_t b)
    int lowest_bit "fm_lowest_bit"(uint64_t bits)  # which must not be 0
    int widest "fm_widest"()
    uint32_t* find "fm_find"(
        int width, const uint8_t* data, uint32_t start, uint32_t stop, uint32_t needles,
        uint32_t* out)


cdef int vector_width() noexcept nogil
