#include "nodes/kernel/capture_node.h"

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)self;
    (void)step;
    (void)err;
    weft_node_finish(node);
    return WEFT_OK;
}

/* A run that has failed keeps what was recorded, and its own message. */
static WeftStatus verify(WeftNode *node, void *self, WeftError *err)
{
    const bool has_failed = weft_atomic_load(weft_node_cancel_flag(node)) != 0;
    const WeftStatus status = weft_frame_capture_finish(self, err);
    return has_failed ? WEFT_OK : status;
}

WeftStatus weft_capture_node_add(WeftNetwork *network, WeftFrameCapture *capture, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "capture", .process = process, .verify = verify};
    const WeftStatus status = weft_frame_capture_check(capture, err);
    return status == WEFT_OK && capture
               ? weft_network_add(network, &(WeftNodeDesc){.kind = &kind, .self = capture}, NULL,
                                  err)
               : status;
}
