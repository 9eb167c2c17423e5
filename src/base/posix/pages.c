#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

size_t weft_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void *weft_pages_alloc(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void weft_pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

bool weft_pages_seal(void *pages, size_t size, bool executable)
{
    if (executable)
        __builtin___clear_cache((char *)pages, (char *)pages + size);
    return size == 0 || mprotect(pages, size, PROT_READ | (executable ? PROT_EXEC : 0)) == 0;
}
