/* Whole pages of memory, for generated code. A page is never writable and executable at once. */
#ifndef WEFT_BASE_PAGES_H
#define WEFT_BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

size_t weft_page_size(void);

void *weft_pages_alloc(size_t size); /* Zeroed and writable. NULL when memory runs out. */
void weft_pages_free(void *pages, size_t size);

/* Ends writing to a range that starts on a page. False if the system forbids it. */
bool weft_pages_seal(void *pages, size_t size, bool executable);

#endif
