/* Prints what cpu.h makes of each pair of words on the standard input. */
#include <inttypes.h>
#include <stdio.h>

#include "cpu.h"

FM_CLONES(halve)
static void halve(void *job) {
    fm_unshared value = job;
    *value /= 2;
}

int main(void) {
    uint64_t a, b;
    while (scanf("%" SCNu64 " %" SCNu64, &a, &b) == 2) {
        uint8_t text[64];
        uint32_t found[128];
        double count = 2 * fm_count_bits(a);
        halve_at(fm_widest(), &count);
        int lowest = fm_unlikely(!a) ? -1 : fm_lowest_bit(a);
        printf("%" PRIu64 " %.0f %d", fm_fold(a, b), count, lowest);
        for (int i = 0; i < 64; i++) text[i] = a >> i & 1 ? ",\"\r\n"[i % 4] : 0x80 + i;
        uint32_t *end = fm_find(fm_widest(), text, 0, 64, 0x2C220D0A, found);
        for (uint32_t *at = found; at < end; at++) printf(" %" PRIu32, *at);
        putchar('\n');
    }
    return 0;
}
