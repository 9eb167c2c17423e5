/* The node that stands where the muxer would, in a survey or a chunk. */
#include <stdio.h>
#include <string.h>

#include <libavutil/imgutils.h>

#include "nodes/ffmpeg/chunks/file.h"

enum { SEARCHED_BYTES = 4096 };

typedef struct Writer {
    WeftAvScope scope;
    WeftAvTrack *track;
    const WeftAvPass *pass;
    WeftAvChunkFile file;
    AVPacket *pixels;
    bool has_packet;
} Writer;

static void destroy_writer(void *object)
{
    av_packet_free(&((Writer *)object)->pixels);
}

/* As "x264 - core 164 r3095 baee400" or "x265 (build 199) - 3.5+1-f0c1022b6". */
static void find_build(const uint8_t *data, int size, char *out, size_t room)
{
    const size_t searched = (size_t)WEFT_MIN(size, SEARCHED_BYTES);
    for (size_t at = 0; at + 11 < searched; at++) {
        const char *text = (const char *)data + at;
        if (memcmp(text, "x264 - core", 11) != 0 && memcmp(text, "x265 (build", 11) != 0)
            continue;
        size_t length = 0;
        while (at + length + 4 < searched && text[length] >= ' ' && text[length] <= '~' &&
               text[length] != ':' && memcmp(text + length, " - H", 4) != 0)
            length++;
        snprintf(out, room, "%.*s", (int)length, text);
        return;
    }
}

static WeftStatus meet_first(const Writer *writer, const AVPacket *packet, WeftError *err)
{
    const WeftAvTrack *track = writer->track;
    WeftAvEncoding *encoding = &writer->pass->chunks->encoding;
    const AVCodecParameters *stated = track->stream->codecpar;
    char build[sizeof encoding->build] = "";
    if (weft_av_is_one_of(track->codec->name, WEFT_AV_SIGNING_ENCODERS)) {
        find_build(stated->extradata, stated->extradata_size, build, sizeof build);
        find_build(packet->data, packet->size, build, sizeof build);
    }
    if (writer->pass->kind == WEFT_AV_SURVEY)
        memcpy(encoding->build, build, sizeof build);
    if (strcmp(build, encoding->build) == 0)
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID, "the encoder has changed: it was %s, and is now %s",
                     encoding->build, build);
}

/* Such a packet is only the address of a frame, so the file gets the pixels. */
static WeftStatus write_unwrapped(Writer *writer, const AVPacket *packet, WeftError *err)
{
    const AVFrame *frame = (const AVFrame *)(const void *)packet->data;
    AVPacket *pixels = writer->pixels;
    const int size = av_image_get_buffer_size(frame->format, frame->width, frame->height, 1);
    if (size < 0 || (!pixels->data && av_new_packet(pixels, size) < 0) ||
        av_image_copy_to_buffer(pixels->data, pixels->size, (const uint8_t *const *)frame->data,
                                frame->linesize, frame->format, frame->width, frame->height, 1) < 0)
        return weft_fail_memory(err);
    pixels->pts = packet->pts;
    pixels->dts = packet->dts;
    pixels->duration = packet->duration;
    pixels->flags = packet->flags;
    return weft_av_chunk_write(&writer->file, pixels, err);
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node;
    Writer *writer = self;
    const WeftAvTrack *track = writer->track;
    const AVPacket *packet = weft_av_coded_from(step->packet);
    const WeftStatus status = writer->has_packet ? WEFT_OK : meet_first(writer, packet, err);
    writer->has_packet = true;
    if (status != WEFT_OK || writer->pass->kind != WEFT_AV_CHUNK)
        return status;

    WeftAvProgress *progress = &track->output->progress;
    const int64_t done =
        packet->pts + packet->duration - writer->pass->chunks->items[writer->pass->index].start;
    const bool wraps = track->codec->id == AV_CODEC_ID_WRAPPED_AVFRAME;
    weft_monitor_lock(track->output->monitor);
    progress->frames++;
    progress->bytes += (uint64_t)(wraps ? writer->pixels->size : packet->size);
    progress->position_s = WEFT_MAX(progress->position_s, (double)done * av_q2d(track->time_base));
    weft_monitor_unlock(track->output->monitor);
    return wraps ? write_unwrapped(writer, packet, err)
                 : weft_av_chunk_write(&writer->file, packet, err);
}

static WeftStatus open_node(WeftNode *node, void *self, WeftError *err)
{
    (void)node;
    Writer *writer = self;
    const WeftAvPass *pass = writer->pass;
    return pass->kind == WEFT_AV_CHUNK
               ? weft_av_chunk_create(&writer->file, pass->chunks, pass->index, err)
               : WEFT_OK;
}

static WeftStatus flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node, (void)step;
    Writer *writer = self;
    return writer->file.output ? weft_av_chunk_finish(&writer->file, err) : WEFT_OK;
}

static WeftOutput *file(void *self, size_t index)
{
    return index == 0 ? ((Writer *)self)->file.output : NULL;
}

static void close_file(void *self)
{
    weft_av_chunk_close(&((Writer *)self)->file);
}

WeftStatus weft_av_chunk_writer_add(WeftNetwork *graph, WeftAvTrack *track, const WeftAvPass *pass,
                                    WeftStream *packets, WeftNode **out, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "write a chunk",
                                       .open = open_node,
                                       .process = process,
                                       .flush = flush,
                                       .file = file,
                                       .abandon = close_file,
                                       .destroy = close_file};
    Writer *writer = weft_av_object(track->scope.av, sizeof *writer, destroy_writer);
    if (!writer || !(writer->pixels = av_packet_alloc()))
        return weft_fail_memory(err);
    writer->track = track;
    writer->pass = pass;
    const WeftNodeDesc desc = {.kind = &kind, .self = writer, .inputs = &packets, .input_count = 1};
    return weft_network_add(graph, &desc, out, err);
}
