/* BLAKE2b with a 256-bit result (RFC 7693), for keys that must never collide. */
#ifndef WEFT_BASE_HASH_H
#define WEFT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

typedef struct WeftDigest {
    uint8_t bytes[32];
} WeftDigest;

typedef struct WeftHash {
    uint64_t state[8];
    uint64_t length; /* Of the blocks already mixed in. */
    uint8_t block[128];
    size_t filled;
} WeftHash;

void weft_hash_begin(WeftHash *hash);
void weft_hash_add(WeftHash *hash, const void *data, size_t size);
/* Adds the string's zero byte too, so that "ab", "c" differs from "a", "bc". NULL counts as "". */
void weft_hash_add_string(WeftHash *hash, const char *string);
WeftDigest weft_hash_end(WeftHash *hash);

WeftDigest weft_bytes_digest(const void *bytes, size_t size);

#endif
