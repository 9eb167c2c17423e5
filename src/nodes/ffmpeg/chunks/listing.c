/* Making a listing from an index, and reading it back. docs/resume.md has the layout. */
#include "nodes/ffmpeg/chunks/listing.h"

#include <string.h>

#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>

#include "nodes/ffmpeg/damage/damage.h"

enum { HEAD_BYTES = 32, PACKET_BYTES = 44, FRAME_BYTES = 24 };

static const char magic[8] = {'W', 'E', 'F', 'T', 'I', 'D', 'X', '1'};

/* One that makes a demuxer go round for ever. */
static bool is_loop_option(const WeftAvOption *option)
{
    return weft_av_is_one_of(option->name, "loop,ignore_loop");
}

static void put32(WeftText *out, uint64_t value)
{
    uint8_t bytes[4];
    AV_WL32(bytes, (uint32_t)value);
    weft_text_append(out, (const char *)bytes, sizeof bytes);
}

static void put64(WeftText *out, int64_t value)
{
    put32(out, (uint64_t)value);
    put32(out, (uint64_t)value >> 32);
}

static void write_index(const WeftAvIndex *index, WeftText *out)
{
    const WeftAvCut cut = weft_av_index_cut(index);
    size_t first = 0, end = index->frame_count;
    while (first < end && index->times[first] < cut.start)
        first++;
    while (end > first && index->times[end - 1] >= cut.end)
        end--;
    if (end - first < 2 || index->packet_count > UINT32_MAX)
        return;
    weft_text_append(out, magic, sizeof magic);
    put64(out, (int64_t)index->packet_count);
    put64(out, (int64_t)(end - first));
    put32(out, index->lacks_times);
    put32(out, (uint64_t)index->examiner.x264_build);
    for (size_t i = 0; i < index->packet_count; i++) {
        const WeftAvIndexed *packet = &index->packets[i];
        put64(out, packet->time);
        put64(out, packet->dts);
        put64(out, packet->duration);
        put64(out, packet->position);
        put32(out, (uint64_t)packet->size);
        put32(out, packet->sum);
        put32(out, packet->entry);
    }
    for (size_t i = first; i < end; i++) {
        const WeftAvReach reach = weft_av_index_reach(index, i);
        put64(out, index->times[i]);
        put64(out, weft_av_index_end(index, &index->packets[reach.last]) - index->times[i]);
        put32(out, reach.first);
        put32(out, reach.last);
    }
}

static bool plays_once(const WeftAvInputDesc *desc)
{
    for (size_t i = 0; i < desc->options.count; i++)
        if (is_loop_option(&desc->options.items[i]))
            return false;
    return desc->loops == 0;
}

void weft_av_input_follow(WeftAvInput *input, size_t stream)
{
    if (stream < 64 && (input->loops || (input->context->iformat->flags & AVFMT_TS_DISCONT)))
        input->followed |= UINT64_C(1) << stream;
}

WeftStatus weft_av_listing_write(const WeftAvInput *like, const WeftAvInputDesc *input,
                                 size_t stream, WeftText *out, WeftError *err)
{
    if (!plays_once(input))
        return WEFT_OK;
    WeftAv *av = NULL;
    WeftAvInput *opened = NULL;
    WeftAvIndex *index = NULL;
    WeftStatus status = weft_av_create(&like->scope.av->desc, &av, err);
    if (status == WEFT_OK)
        status = weft_av_input_open(av, input, &opened, err);
    if (opened)
        opened->followed = like->followed;
    if (opened && opened->info.path && !opened->forced_rate.num &&
        !weft_av_is_one_of(opened->info.format, "dash,hls") && weft_av_can_index(opened, stream))
        status = weft_av_index_create_for_chunks(opened, stream, &index, err);
    if (index)
        write_index(index, out);
    weft_av_destroy(av);
    /* The job may end before the damage, and only decoding can tell. */
    return out->failed ? weft_fail_memory(err) : status == WEFT_DAMAGED ? WEFT_OK : status;
}

static bool read_packets(WeftAvListing *listing, const uint8_t *at)
{
    for (size_t i = 0; i < listing->packet_count; i++, at += PACKET_BYTES) {
        listing->packets[i] = (WeftAvIndexed){.time = (int64_t)AV_RL64(at),
                                              .dts = (int64_t)AV_RL64(at + 8),
                                              .duration = (int64_t)AV_RL64(at + 16),
                                              .position = (int64_t)AV_RL64(at + 24),
                                              .size = (int)AV_RL32(at + 32),
                                              .sum = AV_RL32(at + 36),
                                              .entry = AV_RL32(at + 40)};
        if (listing->packets[i].entry > i)
            return false;
    }
    for (int64_t i = 0; i < listing->frame_count; i++, at += FRAME_BYTES) {
        const WeftAvReach reach = {AV_RL32(at + 16), AV_RL32(at + 20)};
        listing->frames[i] =
            (WeftAvListed){{(int64_t)AV_RL64(at), (int64_t)AV_RL64(at + 8)}, reach};
        if (reach.first > reach.last || reach.last >= listing->packet_count)
            return false;
    }
    return true;
}

WeftStatus weft_av_listing_read(WeftArena *arena, const void *bytes, size_t size,
                                const WeftAvListing **out, WeftError *err)
{
    *out = NULL;
    const uint8_t *head = bytes;
    const bool has_head = size >= HEAD_BYTES && memcmp(head, magic, sizeof magic) == 0;
    const uint64_t packets = has_head ? AV_RL64(head + 8) : 0;
    const uint64_t frames = has_head ? AV_RL64(head + 16) : 0;
    if (frames == 0 || frames > packets || packets > UINT32_MAX ||
        size != HEAD_BYTES + packets * PACKET_BYTES + frames * FRAME_BYTES)
        return weft_fail(err, WEFT_DAMAGED, "it is not an index");
    WeftAvListing *listing = WEFT_NEW(arena, WeftAvListing, 1);
    if (listing)
        *listing = (WeftAvListing){.packets = WEFT_NEW(arena, WeftAvIndexed, packets),
                                   .packet_count = packets,
                                   .frames = WEFT_NEW(arena, WeftAvListed, frames),
                                   .frame_count = (int64_t)frames,
                                   .lacks_times = AV_RL32(head + 24) != 0,
                                   .x264_build = (int)AV_RL32(head + 28)};
    if (!listing || !listing->packets || !listing->frames)
        return weft_fail_memory(err);
    if (!read_packets(listing, head + HEAD_BYTES))
        return weft_fail(err, WEFT_DAMAGED, "it is not an index");
    *out = listing;
    return WEFT_OK;
}

int64_t weft_av_listing_waste(const WeftAvListing *listing, int64_t frame)
{
    if (frame >= listing->frame_count)
        return 0;
    const WeftAvReach reach = listing->frames[frame].reach;
    return (int64_t)(reach.last - reach.first);
}

typedef struct Contents {
    WeftDigest digest;
    uint64_t size, packet_count;
} Contents;

static WeftStatus hash_packets(WeftAvInput *input, Contents *out, WeftError *err)
{
    AVPacket *packet = av_packet_alloc();
    if (!packet)
        return weft_fail_memory(err);
    WeftAvSequence sequence = weft_av_sequence_begin(input);
    WeftHash hash;
    weft_hash_begin(&hash);
    weft_av_enter(&input->scope);
    weft_av_set_quiet(&input->scope, true);
    int code = 0;
    for (size_t i = 0; code >= 0; i++, av_packet_unref(packet)) {
        if (i < input->peeked_count) {
            av_packet_move_ref(packet, input->peeked[i]);
            sequence.next++;
        } else if ((code = weft_av_sequence_read(&sequence, input, packet)) < 0) {
            continue;
        }
        weft_av_hash_timing(&hash, (WeftTiming){packet->pts, packet->size});
        weft_hash_add(&hash, packet->data, (size_t)packet->size);
        out->size += (uint64_t)packet->size;
        out->packet_count++;
    }
    av_packet_free(&packet);
    out->digest = weft_hash_end(&hash);
    /* Any other fault is the job's to meet. */
    return code == AVERROR_EXIT || code == AVERROR(ENOMEM)
               ? weft_av_fail(&input->scope, err, WEFT_IO, code, "%s", input->info.url)
               : WEFT_OK;
}

static WeftStatus read_once(const WeftAvDesc *session, const WeftAvInputDesc *input, Contents *out,
                            WeftError *err)
{
    *out = (Contents){0};
    WeftAv *av = NULL;
    WeftStatus status = weft_av_create(session, &av, err);
    if (!av)
        return status;
    WeftAvOption *options = WEFT_NEW(&av->arena, WeftAvOption, input->options.count);
    WeftAvInputDesc once = *input;
    once.options = (WeftAvOptions){.items = options};
    once.span = (WeftAvSpan){0};
    once.from_end = false;
    for (size_t i = 0; options && i < input->options.count; i++)
        if (!is_loop_option(&input->options.items[i]))
            options[once.options.count++] = input->options.items[i];
    WeftAvInput *opened = NULL;
    status = options ? weft_av_input_open(av, &once, &opened, err) : weft_fail_memory(err);
    if (opened)
        status = hash_packets(opened, out, err);
    weft_av_destroy(av);
    return status;
}

WeftStatus weft_av_input_digest(const WeftAvDesc *session, const WeftAvInputDesc *input,
                                WeftDigest *out, uint64_t *size, WeftError *err)
{
    Contents contents;
    const WeftStatus status = read_once(session, input, &contents, err);
    *out = contents.digest;
    *size = contents.size;
    return status;
}

static int64_t demuxer_option(const WeftAvInput *input, const char *name)
{
    int64_t value = 0;
    av_opt_get_int(input->context->priv_data, name, 0, &value);
    return value;
}

WeftStatus weft_av_is_looped_still(const WeftAvCueDesc *desc, bool *out, WeftError *err)
{
    *out = false;
    const WeftAvInput *input = desc->opened;
    if (!input ||
        (strcmp(input->info.format, "image2") != 0 && !strstr(input->info.format, "_pipe")))
        return WEFT_OK;
    if (!demuxer_option(input, "loop") || demuxer_option(input, "ts_from_file") ||
        input->span.has_start || weft_file_kind(input->info.path, NULL) != WEFT_FILE_REGULAR)
        return WEFT_OK;
    Contents contents;
    const WeftStatus status = read_once(&input->scope.av->desc, desc->input, &contents, err);
    *out = contents.packet_count == 1;
    return status;
}
