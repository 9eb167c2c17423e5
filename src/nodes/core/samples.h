/* What the packets of weft/media.h share, and the audio of applications' streams. */
#ifndef WEFT_NODES_CORE_SAMPLES_H
#define WEFT_NODES_CORE_SAMPLES_H

#include <weft/media.h>

#include "graph/packet.h"
#include "media/frame.h"

/* Unlike the audio of nodes/ffmpeg, it has no time of its own and needs no library. */
extern const WeftPacketType weft_audio_packet;

/* The caller's memory as storage. On failure, which returns NULL, it is released. */
WeftStorage *weft_storage_borrow(WeftReleaseFn release, void *user);
/* New memory on a 64-byte boundary, with room for a vector that is read past its end. */
WeftStorage *weft_storage_allocate(size_t size, void **memory);

/* A packet with no time, as weft_packet_create() makes it. */
WeftStatus weft_samples_packet(const WeftPacketType *type, void *payload, size_t bytes,
                               WeftPacket **out, WeftError *err);

/* weft_desc_copy(), for a struct that may not be NULL. */
WeftStatus weft_samples_desc_take(void *full, size_t full_size, const void *given,
                                  const char *type_name, WeftError *err);
/* The reverse: fills as much of the caller's struct as it has, and zeroes what is newer. */
WeftStatus weft_samples_desc_give(void *given, const void *full, size_t full_size,
                                  const char *type_name, WeftError *err);

#endif
