/* Between this room's audio and that of weft/media.h. */
#ifndef WEFT_NODES_FFMPEG_AUDIO_H
#define WEFT_NODES_FFMPEG_AUDIO_H

#include "graph/network.h"
#include "nodes/ffmpeg/av.h"

/* The type and the time base of a stream that carries frames of this format. */
WeftStreamDesc weft_av_stream_desc(const WeftAvFormat *format);

/* The result has no time, and shares the samples. */
WeftStatus weft_av_audio_export(const WeftPacket *packet, WeftPacket **out, WeftError *err);
/* This copies the samples, since FFmpeg's audio filters need planes that are aligned and padded. */
WeftStatus weft_av_audio_import(const WeftPacket *packet, WeftRational base, int64_t time,
                                int64_t key, WeftPacket **out, WeftError *err);

#endif
