/* Arenas, growing arrays and aligned blocks. Every allocation can fail, and says so. */
#ifndef WEFT_BASE_MEMORY_H
#define WEFT_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Many allocations with one lifetime. A zeroed arena is empty and ready. */
typedef struct WeftArena {
    struct WeftArenaBlock *blocks;
    size_t total; /* Bytes handed out. */
} WeftArena;

/* Zeroed room for `count` items, aligned for any type. NULL only when memory runs out. */
void *weft_arena_alloc(WeftArena *arena, size_t count, size_t item_size);
void *weft_arena_copy(WeftArena *arena, const void *data, size_t size);
char *weft_arena_string(WeftArena *arena, const char *text, size_t length);
char *weft_arena_printf(WeftArena *arena, const char *format, ...) WEFT_PRINTF(2, 3);
void weft_arena_release(WeftArena *arena);

#define WEFT_NEW(arena, Type, count) ((Type *)weft_arena_alloc(arena, count, sizeof(Type)))

/* Makes the heap array at `*items_pointer` hold at least `needed` items; new ones are zero.
 * On failure the array is unchanged. Release it with free(). */
bool weft_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_size);

#define WEFT_GROW(items, capacity, needed) weft_grow(&(items), &(capacity), needed, sizeof *(items))

/* Uninitialised memory on a 64-byte boundary. Large blocks ask for huge pages. */
void *weft_aligned_alloc(size_t size);
void weft_aligned_free(void *memory);

/* Copies a caller's descriptor, which starts with its `size_t struct_size` and may be NULL, older
 * or newer, into a complete one of ours. Refuses a newer one that sets a field we do not know. */
WeftStatus weft_desc_copy(void *full, size_t full_size, const void *given, const char *type_name,
                          WeftError *err);

#endif
