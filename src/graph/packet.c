#include "graph/packet.h"

#include <stdlib.h>
#include <string.h>

/* The payload follows its packet in one block, aligned for any type. */
enum { PAYLOAD_OFFSET = (sizeof(WeftPacket) + 15) / 16 * 16 };

static WeftPacket *allocate(const WeftPacketType *type, int64_t key, size_t bytes)
{
    WeftPacket *packet = malloc(PAYLOAD_OFFSET + type->payload_size);
    if (packet)
        *packet = (WeftPacket){.type = type,
                               .key = key,
                               .time = key,
                               .bytes = bytes,
                               .payload = (char *)packet + PAYLOAD_OFFSET,
                               .references = {1}};
    return packet;
}

WeftPacket *weft_packet_create(const WeftPacketType *type, void *payload, int64_t key, size_t bytes)
{
    WeftPacket *packet = allocate(type, key, bytes);
    if (!packet && type->release)
        type->release(payload);
    if (packet && type->payload_size)
        memcpy(packet->payload, payload, type->payload_size);
    return packet;
}

WeftPacket *weft_packet_retime(const WeftPacket *packet, WeftTiming timing, int64_t key)
{
    WeftPacket *copy = allocate(packet->type, key, packet->bytes);
    if (copy && !packet->type->retime(copy->payload, packet->payload, timing)) {
        free(copy);
        return NULL;
    }
    return copy;
}

WeftPacket *weft_packet_stamp(WeftPacket *packet, int64_t time, int64_t key)
{
    if (!packet || (packet->time == time && packet->key == key))
        return packet;
    if (weft_atomic_load(&packet->references) == 1) {
        packet->time = time;
        packet->key = key;
        return packet;
    }
    WeftPacket *alias = malloc(sizeof *alias);
    if (alias)
        *alias = (WeftPacket){.type = packet->type,
                              .key = key,
                              .time = time,
                              .owner = weft_packet_ref(packet->owner ? packet->owner : packet),
                              .bytes = packet->bytes,
                              .payload = packet->payload,
                              .references = {1}};
    weft_packet_unref(packet);
    return alias;
}

WeftPacket *weft_packet_ref(WeftPacket *packet)
{
    if (packet)
        weft_atomic_add(&packet->references, 1);
    return packet;
}

static void destroy(WeftPacket *packet)
{
    if (packet->owner)
        weft_packet_unref(packet->owner);
    else if (packet->type->release)
        packet->type->release(packet->payload);
    free(packet);
}

void weft_packet_unref(WeftPacket *packet)
{
    if (packet && weft_atomic_add(&packet->references, -1) == 0)
        destroy(packet);
}

void weft_packet_discard(WeftPacket *packet, WeftPacket **dead)
{
    if (weft_atomic_add(&packet->references, -1) > 0)
        return;
    packet->next_dead = *dead;
    *dead = packet;
}

void weft_packet_destroy_dead(WeftPacket *dead)
{
    while (dead) {
        WeftPacket *next = dead->next_dead;
        destroy(dead);
        dead = next;
    }
}

WeftTiming weft_packet_timing(const WeftPacket *packet)
{
    if (packet->type->timing)
        return packet->type->timing(packet->payload);
    return (WeftTiming){.time = packet->key};
}
