/* The node that reads a stream from the middle. Each packet gets the times that the whole job's
 * demuxer gave it, and must have the bytes that it had then. */
#include <stdio.h>
#include <string.h>

#include "nodes/ffmpeg/chunks/listing.h"

typedef struct Reader {
    WeftAvIndex index; /* Its packets are the listing's. */
    AVPacket *packet;
    size_t next;
} Reader;

static void destroy_reader(void *object)
{
    av_packet_free(&((Reader *)object)->packet);
}

static WeftStatus read_packet(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    Reader *reader = self;
    WeftAvIndex *index = &reader->index;
    const WeftStatus status = reader->next < index->packet_count
                                  ? weft_av_index_read(index, reader->next, reader->packet, err)
                                  : WEFT_END;
    if (status == WEFT_END)
        weft_node_finish(node);
    if (status != WEFT_OK)
        return status == WEFT_END ? WEFT_OK : status;
    const WeftAvIndexed *listed = &index->packets[reader->next++];
    if (weft_av_packet_sum(reader->packet) == listed->sum)
        return weft_av_emit_coded(node, 0, reader->packet, 0, err);
    const WeftAvInputInfo *info = &index->input->info;
    return weft_fail(
        err, WEFT_INVALID, "the input %s has changed, at %.3f s", info->url,
        weft_time_seconds(listed->time, info->streams[index->stream].format.time_base));
}

static WeftStatus add_reader(WeftNetwork *graph, WeftAvInput *input, const WeftAvCueDesc *desc,
                             WeftStream **out, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "read", .process = read_packet};
    WeftAv *av = input->scope.av;
    const WeftAvListing *listing = desc->cue->listing;
    Reader *reader = weft_av_object(av, sizeof *reader, destroy_reader);
    const char *name = weft_arena_printf(&av->arena, "read %s", input->info.url);
    if (!reader || !name || !(reader->packet = av_packet_alloc()))
        return weft_fail_memory(err);
    WeftAvIndex *index = &reader->index;
    index->input = input;
    index->stream = desc->stream;
    index->packets = listing->packets;
    index->packet_count = listing->packet_count;
    index->lacks_times = listing->lacks_times;
    index->next_packet = SIZE_MAX;
    weft_av_index_take_over(index);
    reader->next = listing->frames[desc->cue->first].reach.first;

    const WeftStreamDesc output = {.type = &weft_av_coded_packet,
                                   .time_base = input->info.streams[desc->stream].format.time_base};
    const WeftNodeDesc node = {
        .kind = &kind, .self = reader, .name = name, .outputs = &output, .output_count = 1};
    WeftNode *added = NULL;
    const WeftStatus status = weft_network_add(graph, &node, &added, err);
    if (status == WEFT_OK)
        *out = weft_node_output(added, 0);
    return status;
}

/* The decoder works round faults of x264's old builds, which only the first packet names. */
static WeftStatus open_decoder(WeftAvInput *input, const WeftAvCueDesc *cue, WeftAvDecoder **out,
                               WeftError *err)
{
    WeftAvDecoderDesc desc = *cue->decoder;
    WeftAvOption *options = WEFT_NEW(&input->scope.av->arena, WeftAvOption, desc.options.count + 1);
    if (!options)
        return weft_fail_memory(err);
    for (size_t i = 0; i < desc.options.count; i++)
        options[i] = desc.options.items[i];
    char build[16];
    snprintf(build, sizeof build, "%d", cue->cue->listing->x264_build);
    if (cue->cue->listing->x264_build)
        options[desc.options.count++] = (WeftAvOption){.name = "x264_build", .value = build};
    desc.options.items = options;
    WeftAvFormat format;
    return weft_av_decoder_open(input, cue->stream, &desc, out, &format, err);
}

WeftStatus weft_av_listed_frames_add(WeftNetwork *graph, WeftAv *av, const WeftAvCueDesc *desc,
                                     WeftStream **out, WeftError *err)
{
    WeftAvInput *input = NULL;
    WeftAvDecoder *decoder = NULL;
    WeftNode *node = NULL;
    WeftStatus status = weft_av_input_open(av, desc->input, &input, err);
    if (!input)
        return status;
    if (desc->stream >= input->info.stream_count)
        return weft_fail(err, WEFT_INVALID, "the input %s has changed", input->info.url);
    input->is_entered_late = true;
    status = open_decoder(input, desc, &decoder, err);
    if (status == WEFT_OK)
        status = add_reader(graph, input, desc, out, err);
    if (status == WEFT_OK)
        status = weft_av_decode_add(graph, decoder, *out, &node, err);
    if (status == WEFT_OK)
        *out = weft_node_output(node, 0);
    return status;
}
