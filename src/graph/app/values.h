/* Packets as an application sees them: their types have names. */
#ifndef WEFT_GRAPH_APP_VALUES_H
#define WEFT_GRAPH_APP_VALUES_H

#include "graph/packet.h"

/* Fails, naming both types, unless there is a packet and it has `type`. */
WeftStatus weft_packet_expect(const WeftPacket *packet, const WeftPacketType *type, WeftError *err);

/* Whether the packet's type has this name. If so, `*known` becomes a type whose packets all do,
 * where there is one, so that the caller can skip the comparison next time. */
bool weft_packet_is(const WeftPacket *packet, const char *name, const WeftPacketType **known);

#endif
