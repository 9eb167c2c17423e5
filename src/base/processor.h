/* What this machine's processor can run. */
#ifndef WEFT_BASE_PROCESSOR_H
#define WEFT_BASE_PROCESSOR_H

#include <stdbool.h>

/* "x86_64", "aarch64" or "other". */
const char *weft_processor_arch(void);

/* Whether the processor and the system both support an extension, by LLVM's name for it, such as
 * "avx2". False for a name that is not known. */
bool weft_processor_has(const char *feature);

#endif
