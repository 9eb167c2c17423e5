/* The node that makes a capture part of a run's outcome. */
#ifndef WEFT_NODES_KERNEL_CAPTURE_NODE_H
#define WEFT_NODES_KERNEL_CAPTURE_NODE_H

#include "device/capture/frames.h"
#include "graph/network.h"

/* If the capture is not written, the run then fails before any output gets its name. Call it after
 * the first kernel nodes are added. It does nothing with NULL. */
WeftStatus weft_capture_node_add(WeftNetwork *network, WeftFrameCapture *capture, WeftError *err);

#endif
