/* The reference interpreter, which defines what a kernel computes. */
#ifndef WEFT_ZETA_IR_INTERPRET_H
#define WEFT_ZETA_IR_INTERPRET_H

#include "base/thread.h"
#include "zeta/ir/ir.h"

typedef struct WeftBinding {
    void *data;
    uint64_t length; /* In elements. */
} WeftBinding;

/* What one dispatch gives a kernel. Compiled code reads the same layout. */
typedef struct WeftLaunch {
    const WeftBinding *buffers; /* One per BUFFER array, in order. */
    const WeftScalar *params;
    /* Never NULL. Once it is non-zero, a kernel may stop early, and must do so if it would not end.
     */
    const WeftAtomic *cancel;
    uint32_t groups[3];
} WeftLaunch;

/* Runs `count` groups from number `first`, numbered with x fastest. Threads may run different
 * groups at once. It fails if an access that is marked as in range is not. */
WeftStatus weft_ir_interpret(const WeftIr *ir, const WeftLaunch *launch, uint64_t first,
                             uint64_t count, WeftError *err);

#endif
