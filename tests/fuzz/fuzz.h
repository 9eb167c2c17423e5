/* The fuzz targets. libFuzzer drives one through entry.c, and replay.c runs what it has found. */
#ifndef WEFT_TESTS_FUZZ_FUZZ_H
#define WEFT_TESTS_FUZZ_FUZZ_H

#include <stdbool.h>

#include "base/error.h"
#include "support/test.h"

/* A target fails by crashing, leaking or hanging, or through one of cmocka's assertions. */
typedef struct FuzzTarget {
    const char *name;
    void (*run)(const uint8_t *data, size_t size);
    /* Optional. These run once, outside the sandbox, and see no input. */
    void (*open)(void), (*close)(void);
} FuzzTarget;

extern const FuzzTarget fuzz_zeta, fuzz_compiler, fuzz_graph, fuzz_command, fuzz_filter,
    fuzz_formats, fuzz_containers, fuzz_chunks;

/* Runs one input in the sandbox, in which no file, library, program or URL can be reached. An input
 * brings the files that it needs: a line "=== NAME" starts one, and what stands before the first
 * such line is the file FUZZ_MAIN. The files "in.y4m" and "in.yuv" are always there. */
void fuzz_run(const FuzzTarget *target, const uint8_t *data, size_t size);
/* For after a failed assertion, which jumps out of fuzz_run(). */
void fuzz_leave_sandbox(void);

#define FUZZ_MAIN "main"

/* The text of one of the input's files, or NULL. The caller calls free(). */
char *fuzz_text(const char *name);

/* Whether `status` is WEFT_OK. Anything else must come with a message. */
bool fuzz_ok(WeftStatus status, WeftError *err);

#endif
