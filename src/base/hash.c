#include "base/hash.h"

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

static const uint64_t initial[8] = {
    0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1,
    0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179,
};

/* The order in which each round takes the block's words. */
static const uint8_t schedule[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

static inline uint64_t rotate(uint64_t value, unsigned bits)
{
    return value >> bits | value << (64 - bits);
}

static inline void mix(uint64_t *v, int a, int b, int c, int d, uint64_t x, uint64_t y)
{
    v[a] += v[b] + x;
    v[d] = rotate(v[d] ^ v[a], 32);
    v[c] += v[d];
    v[b] = rotate(v[b] ^ v[c], 24);
    v[a] += v[b] + y;
    v[d] = rotate(v[d] ^ v[a], 16);
    v[c] += v[d];
    v[b] = rotate(v[b] ^ v[c], 63);
}

static void compress(WeftHash *hash, bool last)
{
    uint64_t words[16] = {0};
    for (size_t i = 0; i < 16; i++)
        for (size_t byte = 0; byte < 8; byte++)
            words[i] |= (uint64_t)hash->block[i * 8 + byte] << (8 * byte);
    hash->length += hash->filled;
    hash->filled = 0;

    uint64_t v[16];
    memcpy(v, hash->state, sizeof hash->state);
    memcpy(v + 8, initial, sizeof initial);
    v[12] ^= hash->length;
    if (last)
        v[14] = ~v[14];
    for (int round = 0; round < 12; round++) {
        const uint8_t *at = schedule[round % 10];
        mix(v, 0, 4, 8, 12, words[at[0]], words[at[1]]);
        mix(v, 1, 5, 9, 13, words[at[2]], words[at[3]]);
        mix(v, 2, 6, 10, 14, words[at[4]], words[at[5]]);
        mix(v, 3, 7, 11, 15, words[at[6]], words[at[7]]);
        mix(v, 0, 5, 10, 15, words[at[8]], words[at[9]]);
        mix(v, 1, 6, 11, 12, words[at[10]], words[at[11]]);
        mix(v, 2, 7, 8, 13, words[at[12]], words[at[13]]);
        mix(v, 3, 4, 9, 14, words[at[14]], words[at[15]]);
    }
    for (int i = 0; i < 8; i++)
        hash->state[i] ^= v[i] ^ v[i + 8];
}

void weft_hash_begin(WeftHash *hash)
{
    *hash = (WeftHash){0};
    memcpy(hash->state, initial, sizeof initial);
    /* The parameters: sequential mode, no key, and the size of the result. */
    hash->state[0] ^= 0x01010000 | sizeof(WeftDigest);
}

void weft_hash_add(WeftHash *hash, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    while (size > 0) {
        /* A full block waits for more input, because the last one is mixed differently. */
        if (hash->filled == sizeof hash->block)
            compress(hash, false);
        const size_t taken = WEFT_MIN(size, sizeof hash->block - hash->filled);
        memcpy(hash->block + hash->filled, bytes, taken);
        hash->filled += taken;
        bytes += taken;
        size -= taken;
    }
}

void weft_hash_add_string(WeftHash *hash, const char *string)
{
    const char *text = string ? string : "";
    weft_hash_add(hash, text, strlen(text) + 1);
}

WeftDigest weft_hash_end(WeftHash *hash)
{
    memset(hash->block + hash->filled, 0, sizeof hash->block - hash->filled);
    compress(hash, true);
    WeftDigest digest;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        digest.bytes[i] = (uint8_t)(hash->state[i / 8] >> (8 * (i % 8)));
    return digest;
}

WeftDigest weft_bytes_digest(const void *bytes, size_t size)
{
    WeftHash hash;
    weft_hash_begin(&hash);
    weft_hash_add(&hash, bytes, size);
    return weft_hash_end(&hash);
}
