/* Listing a stream's packets, and judging whether the list tells its frames. */
#include "nodes/ffmpeg/index/index.h"

#include <stdlib.h>

#include <libavutil/crc.h>

/* An H.264 decoder that is drained this soon after an entry that is no IDR picture may lose frames.
 */
enum { RECOVERY_PACKETS = 20 };

static void destroy_index(void *object)
{
    WeftAvIndex *index = object;
    weft_av_examiner_close(&index->examiner);
    weft_monitor_destroy(index->monitor);
    free(index->packets);
}

bool weft_av_can_index(const WeftAvInput *input, size_t stream)
{
    const AVStream *probed = input->probed->streams[stream];
    const AVIOContext *file = input->context->pb;
    return (!file || file->seekable) && !input->info.streams[stream].is_cover &&
           weft_av_usual_decoder(probed) && weft_av_can_examine(probed->codecpar);
}

uint32_t weft_av_packet_sum(const AVPacket *packet)
{
    return av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), UINT32_MAX, packet->data,
                  (size_t)packet->size) ^
           UINT32_MAX;
}

WeftAvCut weft_av_index_cut(const WeftAvIndex *index)
{
    const WeftAvInput *input = index->input;
    return weft_av_cut(&input->span,
                       weft_av_q(input->info.streams[index->stream].format.time_base));
}

static WeftStatus list_packet(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)node;
    WeftAvIndex *index = self;
    const WeftAtomic *cancel = index->scope.av->desc.cancel;
    if (cancel && weft_atomic_load(cancel))
        return weft_fail(err, WEFT_CANCELLED, "cancelled");
    const AVPacket *packet = weft_av_coded_from(step->packet);
    if (packet->size == 0)
        return WEFT_OK;
    const WeftAvPicture picture = weft_av_examine(&index->examiner, packet);
    if (index->is_for_chunks && index->packet_count == 0 && !picture.is_entry)
        return WEFT_OK;
    if (!WEFT_GROW(index->packets, index->packet_capacity, index->packet_count + 1))
        return weft_fail_memory(err);
    const int64_t time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    const bool leads = index->is_for_chunks && index->packet_count && time < index->packets[0].time;
    index->lacks_times |= packet->pts == AV_NOPTS_VALUE;
    index->packets[index->packet_count++] = (WeftAvIndexed){
        .time = time,
        .dts = packet->dts,
        .duration = packet->duration,
        .position = packet->pos,
        .size = packet->size,
        .sum = index->is_for_chunks ? weft_av_packet_sum(packet) : 0,
        .is_shown = !(packet->flags & AV_PKT_FLAG_DISCARD) && !leads,
        .picture = picture,
        .frame = WEFT_AV_NO_FRAME,
    };
    return WEFT_OK;
}

static WeftStatus list_packets(WeftAvIndex *index, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "index", .process = list_packet};
    WeftNetwork *network;
    WeftNode *demux = NULL;
    WeftStatus status = weft_network_create(NULL, &network, err);
    if (status == WEFT_OK)
        status = weft_av_demux_add(network, index->input, &demux, err);
    if (status == WEFT_OK) {
        WeftStream *packets = weft_node_output(demux, index->stream);
        const WeftNodeDesc desc = {
            .kind = &kind, .self = index, .inputs = &packets, .input_count = 1};
        status = weft_network_add(network, &desc, NULL, err);
    }
    if (status == WEFT_OK)
        status = weft_network_run(network, err);
    weft_network_destroy(network);
    return status;
}

/* Whether each packet that is shown gives one frame, and at its own time. */
static bool is_regular(const WeftAvIndex *index)
{
    const WeftAvIndexed *packets = index->packets;
    const AVCodecParameters *stated = index->examiner.stated;
    if (!index->packet_count || !packets[0].picture.is_entry)
        return false;
    bool has_two_way = false, is_reordered = false, has_hidden = false;
    for (size_t i = 0; i < index->packet_count; i++) {
        /* One that is shown before the first may lean on a picture that the file lacks. */
        if (packets[i].picture.is_irregular ||
            (packets[i].is_shown && packets[i].time < packets[0].time))
            return false;
        has_two_way |= packets[i].picture.is_two_way;
        has_hidden |= !packets[i].is_shown;
        is_reordered |= i > 0 && packets[i].time < packets[i - 1].time;
    }
    if (index->lacks_times && (stated->video_delay > 0 || is_reordered))
        return false;
    /* Some writers give the decode times as the times to show at. */
    if (has_two_way && !is_reordered &&
        (stated->video_delay > 0 || stated->codec_id != AV_CODEC_ID_HEVC))
        return false;
    /* Whether libdav1d's frames are hidden depends on FFmpeg's version. */
    return !has_hidden || stated->codec_id != AV_CODEC_ID_AV1;
}

static void link_entries(WeftAvIndex *index)
{
    bool has_new_tables = false;
    for (size_t i = 0; i < index->packet_count; i++) {
        has_new_tables |= index->packets[i].picture.has_new_table;
        index->top_layer = WEFT_MAX(index->top_layer, index->packets[i].picture.layer);
    }
    size_t entry = 0;
    int64_t latest = INT64_MIN;
    for (size_t i = 0; i < index->packet_count; i++) {
        WeftAvIndexed *packet = &index->packets[i];
        const bool is_too_late =
            packet->picture.is_recovery && index->packet_count - i < RECOVERY_PACKETS;
        if (packet->picture.is_entry && packet->time > latest && !is_too_late &&
            (packet->picture.has_headers || !has_new_tables))
            entry = i;
        packet->entry = entry;
        latest = WEFT_MAX(latest, packet->time);
    }
}

static int compare_times(const void *left, const void *right)
{
    const int64_t a = (*(WeftAvIndexed *const *)left)->time,
                  b = (*(WeftAvIndexed *const *)right)->time;
    return (a > b) - (a < b);
}

int64_t weft_av_index_end(const WeftAvIndex *index, const WeftAvIndexed *packet)
{
    const WeftAvFormat *format = &index->input->info.streams[index->stream].format;
    const WeftRational period = {format->frame_rate.den, format->frame_rate.num};
    const int64_t usual =
        period.den ? weft_time_rescale(1, period, format->time_base, WEFT_ROUND_NEAREST) : 0;
    return av_sat_add64(packet->time, packet->duration > 0 ? packet->duration : usual);
}

/* Leaves no frames if two packets share a time. False when memory runs out. */
static bool number_frames(WeftAvIndex *index)
{
    WeftArena *arena = &index->scope.av->arena;
    const size_t count = index->packet_count;
    index->times = WEFT_NEW(arena, int64_t, count + 1);
    index->packet_of = WEFT_NEW(arena, size_t, count);
    WeftAvIndexed **sorted =
        index->times && index->packet_of ? calloc(count, sizeof(void *)) : NULL;
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &index->packets[i];
    qsort((void *)sorted, count, sizeof(void *), compare_times);
    for (size_t i = 0; i < count; i++) {
        WeftAvIndexed *packet = sorted[i];
        if (i > 0 && packet->time == sorted[i - 1]->time) {
            index->frame_count = 0;
            break;
        }
        if (!packet->is_shown)
            continue;
        packet->frame = index->frame_count++;
        index->packet_of[packet->frame] = (size_t)(packet - index->packets);
        index->times[packet->frame] = packet->time;
        index->times[packet->frame + 1] = weft_av_index_end(index, packet);
    }
    free((void *)sorted);
    return true;
}

void weft_av_index_take_over(WeftAvIndex *index)
{
    WeftAvInput *input = index->input;
    /* The container has had its say. What it says of a jump is no damage. */
    weft_av_watch(&input->scope, WEFT_AV_WATCH_NOTHING);
    weft_av_set_quiet(&input->scope, true);
    for (size_t i = 0; i < input->context->nb_streams; i++)
        input->context->streams[i]->discard =
            i == index->stream ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
}

static WeftStatus create_index(WeftAvInput *input, size_t stream, bool is_for_chunks,
                               WeftAvIndex **out, WeftError *err)
{
    *out = NULL;
    WeftAvIndex *index = weft_av_object(input->scope.av, sizeof *index, destroy_index);
    if (!index || !(index->monitor = weft_monitor_create()) ||
        !weft_av_examiner_open(&index->examiner, input, stream))
        return weft_fail_memory(err);
    index->input = input;
    index->stream = stream;
    index->is_for_chunks = is_for_chunks;
    index->next_packet = SIZE_MAX;
    const WeftStatus status = list_packets(index, err);
    weft_av_examiner_close(&index->examiner);
    if (status != WEFT_OK || !is_regular(index))
        return status;
    link_entries(index);
    if (!number_frames(index))
        return weft_fail_memory(err);
    weft_av_index_take_over(index);
    *out = index->frame_count ? index : NULL;
    return WEFT_OK;
}

WeftStatus weft_av_index_create(WeftAvInput *input, size_t stream, WeftAvIndex **out,
                                WeftError *err)
{
    return create_index(input, stream, false, out, err);
}

WeftStatus weft_av_index_create_for_chunks(WeftAvInput *input, size_t stream, WeftAvIndex **out,
                                           WeftError *err)
{
    return create_index(input, stream, true, out, err);
}

const int64_t *weft_av_index_times(const WeftAvIndex *index, size_t *count)
{
    *count = index->frame_count;
    return index->times;
}

WeftAvReach weft_av_index_reach(const WeftAvIndex *index, size_t frame)
{
    const size_t last = index->packet_of[frame];
    size_t first = index->packets[last].entry;
    /* In an open group, a picture that is shown before its entry leans on the group before. */
    while (index->packets[first].time > index->packets[last].time)
        first = index->packets[first - 1].entry;
    return (WeftAvReach){first, last};
}
