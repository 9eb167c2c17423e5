#define _DEFAULT_SOURCE

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

void *weft_aligned_alloc(size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    /* A huge page is resident as a whole, so the last one is used only if it is nearly full. That
     * takes in a 1080p plane, which is 1% short of one. */
    const size_t huge = (size + WEFT_MIN(size, HUGE_PAGE) / 8) / HUGE_PAGE * HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, WEFT_MAX(WEFT_MAX(size, huge), 1)))
        return NULL;
#ifdef MADV_HUGEPAGE
    if (huge)
        (void)madvise(memory, huge, MADV_HUGEPAGE);
#endif
    return memory;
}

void weft_aligned_free(void *memory)
{
    free(memory);
}
