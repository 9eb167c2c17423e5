/* Which instruction sets this machine can run. */
#include <string.h>

#include "base/processor.h"
#include "base/store.h"
#include "device/cpu/cpu.h"

/* All that code for each may use, including what its baseline processor implies. */
static const struct Needs {
    const char *isa;
    const char *builds_on; /* An earlier row, or NULL. */
    const char *features[14];
} needs[] = {
    {"sse2", NULL, {"sse2"}},
    {"avx2",
     "sse2",
     {"avx2", "avx", "fma", "f16c", "bmi", "bmi2", "lzcnt", "movbe", "popcnt", "sse4.2", "sse4.1",
      "ssse3", "sse3"}},
    {"avx512", "avx2", {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}},
    {"neon", NULL, {"neon"}},
};

bool weft_cpu_supports(const WeftIsa *isa)
{
    const char *unchecked = isa->name;
    for (size_t i = WEFT_COUNT(needs); unchecked && i-- > 0;) {
        if (strcmp(needs[i].isa, unchecked) != 0)
            continue;
        for (const char *const *feature = needs[i].features; *feature; feature++)
            if (!weft_processor_has(*feature))
                return false;
        unchecked = needs[i].builds_on;
    }
    return !unchecked;
}

WeftStatus weft_cpu_find_isa(const char *name, const WeftIsa **out, WeftError *err)
{
    *out = weft_isa_find(name);
    if (*out)
        return WEFT_OK;
    WeftSuggestion suggestion = {.word = name};
    for (size_t i = 0; weft_isa_at(i); i++)
        weft_suggestion_offer(&suggestion, weft_isa_at(i)->name);
    return weft_fail_unknown(err, &suggestion, "unknown instruction set '%s'", name);
}

WeftStatus weft_cpu_choose_isa(const WeftIsa **out, WeftError *err)
{
    *out = NULL;
    const char *forced = weft_environment("WEFT_ISA");
    if (forced) {
        const WeftIsa *isa;
        const WeftStatus status = weft_cpu_find_isa(forced, &isa, err);
        if (!isa)
            return weft_fail_within(err, status, "WEFT_ISA");
        /* Not WEFT_UNSUPPORTED, or `auto` would carry on with the interpreter. */
        if (!weft_cpu_supports(isa))
            return weft_fail(err, WEFT_INVALID, "WEFT_ISA: this processor cannot run %s", forced);
        *out = isa;
        return WEFT_OK;
    }
    for (size_t i = 0; weft_isa_at(i); i++) {
        const WeftIsa *isa = weft_isa_at(i);
        if ((!*out || isa->vector_bytes > (*out)->vector_bytes) && weft_cpu_supports(isa))
            *out = isa;
    }
    return *out ? WEFT_OK
                : weft_fail(err, WEFT_UNSUPPORTED, "code is generated only for x86-64 and AArch64");
}
