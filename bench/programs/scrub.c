/* scrub: finds the damaged files in an archive by checking their CRC-32s, round after round.
 * Narrow: 32 files, each a chain of table look-ups that takes one byte at a time. */
#include "program.h"

enum { FILES = 32, ROUNDS = 7 };

static uint32_t remainders[256];

static void fill_remainders(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t r = byte;
        for (int bit = 0; bit < 8; bit++)
            r = (r >> 1) ^ (r & 1 ? 0xedb88320U : 0);
        remainders[byte] = r;
    }
}

static uint32_t crc32(int length, const uint8_t *bytes)
{
    uint32_t crc = UINT32_MAX;
    for (int i = 0; i < length; i++)
        crc = (crc >> 8) ^ remainders[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

/* Brings the CRCs up to date. Returns how many had changed. */
static int check(int length, const uint8_t *archive, uint32_t *crcs)
{
    int changed = 0;
#pragma omp parallel for reduction(+ : changed)
    for (int file = 0; file < FILES; file++) {
        uint32_t crc = crc32(length, &archive[file * length]);
        changed += crc != crcs[file];
        crcs[file] = crc;
    }
    return changed;
}

static void scrub(int length)
{
    int bytes = FILES * length, damaged = 0;
    uint8_t *archive = allocate(bytes, sizeof *archive);
    uint32_t crcs[FILES] = { 0 }, digest = 0;
    for (int i = 0; i < bytes; i++)
        archive[i] = (uint8_t)hash(i);

    check(length, archive, crcs);
    for (int round = 1; round < ROUNDS; round++) {
        archive[hash(round) % bytes] ^= 1;
        damaged += check(length, archive, crcs);
    }
    for (int file = 0; file < FILES; file++)
        digest = hash(digest ^ crcs[file]);
    printf("%d: damaged %d, digest %08x\n", length, damaged, digest);
    free(archive);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the length of a file in bytes",
        .least = 1,
        .most = 60000000,
        .defaults = { 900, 3800, 16000, 68000, 290000 },
    };
    fill_remainders();
    return run_sizes(argc, argv, &sizes, scrub);
}
