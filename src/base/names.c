#include "base/names.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct WeftNameEntry {
    const char *name;
    void *value;
} Entry;

/* FNV-1a, folded so that the low bits depend on all of it. */
static size_t hash(const char *name)
{
    uint64_t value = 14695981039346656037u;
    for (; *name; name++)
        value = (value ^ (unsigned char)*name) * 1099511628211u;
    return (size_t)(value ^ value >> 32);
}

/* The entry that has the name, or the empty one where it belongs. */
static Entry *find(const WeftNames *names, const char *name)
{
    const size_t mask = names->capacity - 1;
    size_t at = hash(name) & mask;
    while (names->entries[at].name && strcmp(names->entries[at].name, name) != 0)
        at = (at + 1) & mask;
    return &names->entries[at];
}

void *weft_names_get(const WeftNames *names, const char *name)
{
    return names->capacity ? find(names, name)->value : NULL;
}

bool weft_names_reserve(WeftNames *names, size_t more)
{
    const size_t needed = 2 * (names->count + more);
    if (needed <= names->capacity)
        return true;
    WeftNames larger = {.count = names->count, .capacity = 16};
    while (larger.capacity < needed)
        larger.capacity *= 2;
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->entries[i].name)
            *find(&larger, names->entries[i].name) = names->entries[i];
    free(names->entries);
    *names = larger;
    return true;
}

bool weft_names_set(WeftNames *names, const char *name, void *value)
{
    Entry *entry = names->capacity ? find(names, name) : NULL;
    if (!entry || !entry->name) {
        if (!weft_names_reserve(names, 1))
            return false;
        entry = find(names, name);
        entry->name = name;
        names->count++;
    }
    entry->value = value;
    return true;
}

void weft_names_release(WeftNames *names)
{
    free(names->entries);
    *names = (WeftNames){0};
}
