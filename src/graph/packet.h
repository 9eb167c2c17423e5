/* Packets: immutable, typed and counted. Any thread may hold a reference. */
#ifndef WEFT_GRAPH_PACKET_H
#define WEFT_GRAPH_PACKET_H

#include <stddef.h>
#include <stdint.h>
#include <weft/packet.h>

#include "base/text.h"
#include "base/thread.h"

/* When a packet is presented, in its stream's time base. A duration of 0 is unknown. */
typedef struct WeftTiming {
    int64_t time, duration;
} WeftTiming;

/* Types are compared by address. A payload is a small value that may be moved with memcpy(): a
 * WeftFrame, or a pointer to something larger. Each function is optional. */
typedef struct WeftPacketType {
    const char *name;
    size_t payload_size;
    void (*release)(void *payload);
    /* Default: the packet's key, and no duration. */
    WeftTiming (*timing)(const void *payload);
    /* Fills `to` with a new reference to the same content at another time. False when memory runs
     * out. Nodes that shift or repeat packets need it. */
    bool (*retime)(void *to, const void *from, WeftTiming timing);
    /* For weft_packet_describe(). Default: the name. */
    void (*describe)(const void *payload, WeftText *text);
} WeftPacketType;

struct WeftPacket {
    const WeftPacketType *type;
    int64_t key;  /* Orders the packet on its stream. */
    int64_t time; /* What weft_packet_time() gives: the key, unless it was stamped otherwise. */
    WeftPacket *owner; /* If set, the payload is that packet's. */
    size_t bytes;      /* The memory that it keeps alive. */
    void *payload;
    WeftAtomic references;
    WeftPacket *next_dead;
};

/* Moves `*payload` into a new packet. When memory runs out it releases the payload, and returns
 * NULL, which weft_node_emit() reports. */
WeftPacket *weft_packet_create(const WeftPacketType *type, void *payload, int64_t key,
                               size_t bytes);
/* The same content at another time, for a type that has `retime`. NULL when memory runs out. */
WeftPacket *weft_packet_retime(const WeftPacket *packet, WeftTiming timing, int64_t key);

/* The same content, of any type, under another time and key; the payload is not told. It takes the
 * reference, and reuses the packet if it can. NULL for NULL, and when memory runs out. */
WeftPacket *weft_packet_stamp(WeftPacket *packet, int64_t time, int64_t key);

/* weft_packet_unref() in two halves, for one who holds a lock: the first runs no destructor, but
 * adds the packet to the list `*dead` if that was its last reference. */
void weft_packet_discard(WeftPacket *packet, WeftPacket **dead);
void weft_packet_destroy_dead(WeftPacket *dead);

WeftTiming weft_packet_timing(const WeftPacket *packet);

#endif
