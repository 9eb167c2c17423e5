/* A hash table from names to pointers. A zeroed table is empty. */
#ifndef WEFT_BASE_NAMES_H
#define WEFT_BASE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct WeftNames {
    struct WeftNameEntry *entries;
    size_t count, capacity; /* The capacity is zero or a power of two. */
} WeftNames;

void *weft_names_get(const WeftNames *names, const char *name); /* NULL if there is none. */

/* `name` is not copied, and must live as long as the table. False when memory runs out, which it
 * cannot for a name that has been set before, nor within what was reserved. */
bool weft_names_set(WeftNames *names, const char *name, void *value);
bool weft_names_reserve(WeftNames *names, size_t more);

void weft_names_release(WeftNames *names);

#endif
