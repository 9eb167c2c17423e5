/* The packet type that carries a WeftFrame. */
#ifndef WEFT_NODES_CORE_VIDEO_H
#define WEFT_NODES_CORE_VIDEO_H

#include "graph/node.h"
#include "media/frame.h"

extern const WeftPacketType weft_video_packet;

const WeftFrame *weft_video_frame(const WeftPacket *packet); /* NULL for NULL or another type. */

/* Sends the frame under the legal key nearest to its time. It takes the frame, and leaves it
 * zeroed, even on failure. */
WeftStatus weft_video_emit(WeftNode *node, size_t output, WeftFrame *frame, WeftError *err);

#endif
