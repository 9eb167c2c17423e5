/* Checks what the demux node reads: each packet, what libavformat logged, and how the file ends. */
#include <string.h>

#include <libavutil/crc.h>
#include <libavutil/opt.h>

#include "nodes/ffmpeg/damage/damage.h"

enum {
    LONGEST_TS_PACKET = 204,
    /* An MPEG program states a time at least every 0.7 s, and only then does a gap show. */
    MARK_PERIOD_US = 1000000,
    TRIAL_BYTES = 32 << 10,
    /* An index gives an error for each of its packets that is missing, and may then give more. */
    MOST_FAILURES_IN_A_ROW = 1000
};

typedef struct Lane {
    WeftAvDamage damage;
    bool dense;
    int64_t end; /* Of its last packet in decode order, or AV_NOPTS_VALUE. */
    int64_t ticks, bytes, longest_ticks; /* Of its packets so far. */
    int64_t marks[2], marked_us; /* Positions of earlier packets, and the time of the later. */
} Lane;

struct WeftAvInspector {
    WeftAvInput *input;
    Lane *lanes;
    int64_t read_from, read_to;   /* Where in the file the last packet lies. */
    int64_t first_at, chained_to; /* The first packet, and how far the units were followed. */
    int64_t clock_us;             /* Of the last packet, or AV_NOPTS_VALUE. */
    WeftAvChainCheck chain_check;
    WeftAvBareAudio audio;
    int failures;
    bool has_joins;
    bool is_ts, is_bare_audio;
    bool read_all; /* Of this pass, nothing has been skipped or lost. */
};

WeftAvInspector *weft_av_inspector_create(WeftAvInput *input)
{
    WeftArena *arena = &input->scope.av->arena;
    WeftAvInspector *inspector = WEFT_NEW(arena, WeftAvInspector, 1);
    Lane *lanes = WEFT_NEW(arena, Lane, input->info.stream_count);
    if (!inspector || !lanes)
        return NULL;
    for (size_t i = 0; i < input->info.stream_count; i++) {
        const WeftAvStreamInfo *info = &input->info.streams[i];
        lanes[i] = (Lane){.damage = {.input = input, .stream = i},
                          .dense = info->format.kind <= WEFT_AV_AUDIO && !info->is_cover,
                          .end = AV_NOPTS_VALUE};
    }
    *inspector = (WeftAvInspector){.input = input,
                                   .lanes = lanes,
                                   .first_at = -1,
                                   .clock_us = AV_NOPTS_VALUE,
                                   .chain_check = weft_av_chain_check(input->info.format),
                                   .is_bare_audio = weft_av_is_bare_audio(input->info.format),
                                   .is_ts = strcmp(input->info.format, "mpegts") == 0,
                                   .read_all = !input->has_sought};
    return inspector;
}

static WeftAvCut span_of(const WeftAvInput *input, size_t stream)
{
    return weft_av_cut(&input->span, weft_av_q(input->info.streams[stream].format.time_base));
}

static void lose_from(WeftAvInspector *inspector, size_t stream, int64_t time, const char *cause)
{
    inspector->read_all = false;
    if (time < span_of(inspector->input, stream).end)
        weft_av_damage_open(&inspector->lanes[stream].damage, time, time, cause);
}

/* Something is missing after the stream's last packet. */
static void lose_next(WeftAvInspector *inspector, size_t stream, const char *cause)
{
    lose_from(inspector, stream, inspector->lanes[stream].end, cause);
}

/* A stream that starts late has lost nothing from before the time that the others have reached. */
static int64_t time_reached(const WeftAvInspector *inspector, size_t stream)
{
    const WeftAvInput *input = inspector->input;
    const WeftAvStreamInfo *info = &input->info.streams[stream];
    if (inspector->lanes[stream].end != AV_NOPTS_VALUE || inspector->clock_us == AV_NOPTS_VALUE)
        return inspector->lanes[stream].end;
    const int64_t start_us =
        av_sat_add64((int64_t)av_clipd(info->start_s * 1e6, -1e18, 1e18), input->shift_us);
    return weft_av_from_us(WEFT_MIN(start_us, inspector->clock_us),
                           weft_av_q(info->format.time_base));
}

/* A fault of the container may have cost any stream something. */
static void lose_from_all(WeftAvInspector *inspector, const WeftNode *node, const char *cause)
{
    const size_t count = inspector->input->info.stream_count;
    bool any_dense = false;
    for (size_t i = 0; i < count; i++)
        any_dense |= inspector->lanes[i].dense && weft_node_wanted(node, i);
    for (size_t i = 0; i < count; i++)
        if (weft_node_wanted(node, i) && inspector->lanes[i].dense == any_dense)
            lose_from(inspector, i, time_reached(inspector, i), cause);
}

static void take_signs(WeftAvInspector *inspector, const WeftNode *node, int64_t position)
{
    WeftAvSign sign;
    while (weft_av_take_sign(&inspector->input->scope, WEFT_AV_NO_PID, position, &sign))
        lose_from_all(inspector, node, sign.text);
}

static bool follows_gap(const Lane *lane, const AVPacket *packet)
{
    return lane->dense && lane->end != AV_NOPTS_VALUE &&
           av_sat_sub64(packet->dts, lane->end) > lane->longest_ticks / 2;
}

/* Where one transport stream follows another, its counters break too. They do so between two
 * frames, and then start again from zero or with a new clock. `next` is NULL at the end. */
static void take_breaks(WeftAvInspector *inspector, size_t stream, const AVPacket *next,
                        bool clock_restarted)
{
    WeftAvInput *input = inspector->input;
    Lane *lane = &inspector->lanes[stream];
    const int pid = input->context->streams[stream]->id;
    const bool is_video = input->info.streams[stream].format.kind == WEFT_AV_VIDEO;
    WeftAvSign sign;
    while (weft_av_take_sign(&input->scope, pid, next ? next->pos + LONGEST_TS_PACKET : INT64_MAX,
                             &sign)) {
        const bool is_between = next && sign.at > next->pos;
        /* One loss in sixteen ends at zero too, and in audio every frame is a key frame. */
        const bool begins_anew = is_between && sign.restarts && (next->flags & AV_PKT_FLAG_KEY) &&
                                 (is_video || inspector->has_joins || !follows_gap(lane, next));
        if (begins_anew || (is_between && clock_restarted))
            inspector->has_joins = true;
        else if (lane->end != AV_NOPTS_VALUE)
            lose_next(inspector, stream, "packets of the transport stream are missing");
    }
}

static bool is_pcm(const WeftAvInput *input, size_t stream)
{
    return strncmp(input->info.streams[stream].codec, "pcm_", 4) == 0;
}

/* The formats of raw samples have their codecs' names. */
static bool ends_inside_sample(const WeftAvInput *input, const AVPacket *packet)
{
    const size_t stream = (size_t)packet->stream_index;
    const int align = input->probed->streams[stream]->codecpar->block_align;
    return strcmp(input->info.streams[stream].codec + strlen("pcm_"), input->info.format) == 0 &&
           align > 0 && packet->size % align != 0;
}

/* libavformat believes the vast length that a writer of AIFF to a pipe makes up. */
static bool states_length(const WeftAvInput *input)
{
    return input->context->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
           (input->promise.size > 0 || strcmp(input->info.format, "aiff") != 0);
}

/* libavformat flags the last, short read of samples whose length is not stated, and the frame
 * before any break in a transport stream's counter. Those are judged by other signs. */
static bool is_corrupt(const WeftAvInspector *inspector, const AVPacket *packet)
{
    WeftAvInput *input = inspector->input;
    const bool is_flagged = packet->flags & AV_PKT_FLAG_CORRUPT;
    if (is_pcm(input, (size_t)packet->stream_index) &&
        !weft_av_is_one_of(input->info.format, "asf,avi,flv,mpeg,mpegts,mxf,voc"))
        return ends_inside_sample(input, packet) || (is_flagged && states_length(input));
    if (!is_flagged)
        return false;
    if (inspector->is_ts)
        return !weft_av_has_sign(&input->scope, input->context->streams[packet->stream_index]->id);
    return !weft_av_has_sign(&input->scope, WEFT_AV_INNER_JOIN);
}

/* Returns whether the packet is cut short. */
static bool take_bare_audio(WeftAvInspector *inspector, AVPacket *packet)
{
    const WeftAvBytes file = weft_av_input_bytes(inspector->input, false);
    const WeftAvBareFault fault = weft_av_bare_audio_take(&inspector->audio, &file, packet);
    weft_av_reread_done(&file);
    if (fault == WEFT_AV_BARE_HOLE)
        lose_next(inspector, (size_t)packet->stream_index, "frames are missing");
    return fault == WEFT_AV_BARE_CUT;
}

/* These demuxers search for the next unit in silence. A writer whose very first units do not join
 * up, as on a Video CD, is just untidy. */
static bool follows_hole(WeftAvInspector *inspector, const Lane *lane, const AVPacket *packet)
{
    const bool is_due = inspector->chain_check == WEFT_AV_CHECK_ALWAYS ||
                        (inspector->chain_check && follows_gap(lane, packet));
    const WeftAvBytes file = weft_av_input_bytes(inspector->input, false);
    const int64_t from = WEFT_MAX(inspector->chained_to, lane->marks[0]);
    if (!is_due || !file.io || inspector->first_at < 0 || packet->pos <= from)
        return false;
    const int64_t trial_end = WEFT_MIN(from, inspector->first_at + TRIAL_BYTES);
    const bool is_hole = weft_av_chain_breaks(&file, from, packet->pos) &&
                         !weft_av_chain_breaks(&file, inspector->first_at, trial_end);
    weft_av_reread_done(&file);
    inspector->chained_to = packet->pos;
    return is_hole;
}

static void note_position(WeftAvInspector *inspector, Lane *lane, const AVPacket *packet)
{
    const WeftRational base = inspector->input->info.streams[packet->stream_index].format.time_base;
    const int64_t now_us = inspector->clock_us = weft_av_to_us(packet->dts, weft_av_q(base));
    inspector->read_to = packet->pos >= 0 ? packet->pos + packet->size : 0;
    if (packet->pos < 0)
        return;
    inspector->read_from = packet->pos;
    if (inspector->first_at < 0)
        inspector->first_at = inspector->chained_to = packet->pos;
    if (lane->marks[1] && av_sat_sub64(now_us, lane->marked_us) < MARK_PERIOD_US)
        return;
    lane->marks[0] = lane->marks[1];
    lane->marks[1] = packet->pos;
    lane->marked_us = now_us;
}

/* Every frame of FLAC states its first sample, and the parser drops broken frames in silence. */
static bool skips_samples(const WeftAvInspector *inspector, const Lane *lane,
                          const AVPacket *packet)
{
    return strcmp(inspector->input->info.format, "flac") == 0 && lane->end != AV_NOPTS_VALUE &&
           packet->dts > lane->end && !inspector->input->loops;
}

/* FLAC's last packet also holds any tags that follow it, which FFmpeg 9 would decode. */
static void trim_flac_tags(const WeftAvInput *input, AVPacket *packet)
{
    const AVIOContext *file = input->context->pb;
    if (!file || !file->eof_reached || strcmp(input->info.format, "flac") != 0)
        return;
    for (int size = 1; size < packet->size; size++)
        if (weft_av_tag_length(packet->data + size, (size_t)(packet->size - size)) &&
            av_crc(av_crc_get_table(AV_CRC_16_ANSI), 0, packet->data, (size_t)size) == 0)
            packet->size = size;
}

static bool has_read_error(const AVIOContext *file)
{
    return file && file->error < 0 && file->error != AVERROR_EOF &&
           file->error != AVERROR_INVALIDDATA;
}

bool weft_av_inspect_packet(WeftAvInspector *inspector, WeftNode *node, AVPacket *packet,
                            int64_t end, bool clock_restarted)
{
    const WeftAvInput *input = inspector->input;
    const size_t stream = (size_t)packet->stream_index;
    Lane *lane = &inspector->lanes[stream];
    const int64_t ticks = av_sat_sub64(end, packet->dts);
    /* Probing has read ahead, so a sign waits for its place in the file, or else for a gap. */
    const bool has_places = (input->context->pb || input->receiver) &&
                            !weft_av_is_one_of(input->info.format, "hls,dash,concat");
    take_signs(inspector, node,
               has_places                  ? packet->pos
               : follows_gap(lane, packet) ? INT64_MAX
                                           : -1);
    if (inspector->is_ts && packet->pos >= 0)
        take_breaks(inspector, stream, packet, clock_restarted);
    if (skips_samples(inspector, lane, packet))
        lose_next(inspector, stream, "frames are missing");
    if (follows_hole(inspector, lane, packet))
        lose_from_all(inspector, node, "a part of the container is missing or corrupt");
    note_position(inspector, lane, packet);
    lane->bytes += packet->size;
    trim_flac_tags(input, packet);

    const bool is_bad = inspector->is_bare_audio ? take_bare_audio(inspector, packet)
                                                 : is_corrupt(inspector, packet);
    if (is_bad && packet->dts < span_of(input, stream).end) {
        weft_av_damage_open(&lane->damage, packet->dts, packet->dts,
                            has_read_error(input->context->pb)
                                ? "a read error cut a packet short"
                                : "a packet is incomplete or corrupt");
        lane->damage.latest = end;
    }
    inspector->failures = 0;
    lane->end = end;
    lane->ticks = av_sat_add64(lane->ticks, ticks);
    lane->longest_ticks = WEFT_MAX(lane->longest_ticks, ticks);
    /* In a broadcast's formats the flag may be the next frame's, and decoders expect such faults.
     */
    const bool is_usable =
        !is_bad || is_pcm(input, stream) || (input->context->iformat->flags & AVFMT_TS_DISCONT);
    return is_usable && (packet->size > 0 || !inspector->is_bare_audio);
}

static void check_index(WeftAvInspector *inspector, size_t stream, int64_t size, bool read_all)
{
    const WeftAvInput *input = inspector->input;
    const bool is_avi = strcmp(input->info.format, "avi") == 0;
    if (!is_avi && !weft_av_is_one_of("mp4", input->info.format))
        return;
    AVStream *source = input->context->streams[stream];
    const int count = avformat_index_get_entries_count(source);
    const AVIndexEntry *last = avformat_index_get_entry(source, count - 1);
    if (last && size > 0 && last->pos > size - last->size) {
        lose_next(inspector, stream, "the file is shorter than its index says");
        return;
    }
    if (!last && !is_avi && inspector->lanes[stream].dense && !inspector->lanes[stream].bytes &&
        input->info.streams[stream].duration_s > 0 && read_all)
        lose_next(inspector, stream, "its index is unreadable");
    /* AVI is read by its chunks' headers, and a chunk whose header is broken is passed over. */
    int64_t bytes = 0;
    for (int i = 0; is_avi && read_all && inspector->lanes[stream].dense && i < count; i++)
        bytes += avformat_index_get_entry(source, i)->size;
    if (bytes > inspector->lanes[stream].bytes)
        lose_next(inspector, stream, "packets that the index lists are missing before this");
}

/* Most durations are estimates, or a writer's hopes. These formats count their frames. */
static bool is_short(const WeftAvInspector *inspector, size_t stream)
{
    static const struct {
        const char *format;
        int spare_packets; /* Writers of MP3 differ on whether the header's own frame counts. */
    } counted[] = {{"flac", 0}, {"mp3", 1}, {"wv", 0}, {"tta", 0}, {"image2", 0}};
    const WeftAvInput *input = inspector->input;
    const Lane *lane = &inspector->lanes[stream];
    if (!lane->dense)
        return false;
    if (input->promise.frames > inspector->audio.frames)
        return true;
    if (input->context->duration_estimation_method != AVFMT_DURATION_FROM_STREAM)
        return false;
    for (size_t i = 0; i < WEFT_COUNT(counted); i++)
        if (strcmp(input->info.format, counted[i].format) == 0)
            return av_sat_sub64(input->context->streams[stream]->duration, lane->ticks) >
                   av_rescale(lane->longest_ticks, counted[i].spare_packets, 1);
    return false;
}

/* An excerpt that `ffmpeg -c copy` made has the very bytes of a file that was cut between two
 * frames. Accidents seldom cut there. */
static void meet_short(WeftAvInspector *inspector, size_t stream, const WeftAvBytes *file,
                       const WeftAvEnding *ending)
{
    const WeftAvInput *input = inspector->input;
    const WeftAvStreamInfo *info = &input->info.streams[stream];
    if (!file->promise.may_be_excerpt || !file->io || !weft_av_flac_ends_whole(file, ending))
        lose_next(inspector, stream, "it is shorter than its header says");
    else
        weft_log(&input->scope.av->desc.log, WEFT_LOG_WARNING,
                 "%s: it holds %.3f s of the %.3f s that its header states, as an excerpt made by "
                 "ffmpeg -c copy does",
                 input->info.url,
                 weft_time_seconds(inspector->lanes[stream].ticks, info->format.time_base),
                 info->duration_s);
}

static WeftAvEnding ending_of(const WeftAvInspector *inspector)
{
    const WeftAvInput *input = inspector->input;
    WeftAvEnding ending = {.last_packet = inspector->read_from};
    if (inspector->is_ts && input->context->priv_data)
        av_opt_get_int(input->context->priv_data, "ts_packetsize", 0, &ending.spacing);
    for (size_t i = 0; i < input->info.stream_count; i++) {
        AVStream *stream = input->context->streams[i];
        const AVIndexEntry *last =
            avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
        if (last)
            ending.samples_end = WEFT_MAX(ending.samples_end, av_sat_add64(last->pos, last->size));
        const int64_t shift = weft_av_from_us(input->shift_us, stream->time_base);
        ending.has_all_samples |= stream->duration > 0 &&
                                  av_sat_sub64(inspector->lanes[i].end, shift) >= stream->duration;
    }
    return ending;
}

/* Of a pipe, how much has come. */
static int64_t size_of(AVIOContext *file)
{
    if (!file)
        return 0;
    const int64_t size = file->seekable ? avio_size(file) : 0;
    return size > 0 ? size : file->eof_reached ? file->pos : 0;
}

/* A file that is cut between two packets reads cleanly to its end. */
static void check_whole(WeftAvInspector *inspector, const WeftNode *node)
{
    const WeftAvInput *input = inspector->input;
    WeftAvBytes file = weft_av_input_bytes(input, true);
    file.size = size_of(file.io);
    const WeftAvEnding ending = ending_of(inspector);
    const bool read_all = inspector->read_all;
    for (size_t i = 0; i < input->info.stream_count; i++) {
        if (!weft_node_wanted(node, i))
            continue;
        check_index(inspector, i, file.size, read_all);
        if (read_all && is_short(inspector, i))
            meet_short(inspector, i, &file, &ending);
    }
    const char *sign = file.size > 0 ? weft_av_truncation(&file, &ending) : NULL;
    weft_av_reread_done(&file);
    if (strcmp(input->info.format, "yuv4mpegpipe") == 0 && inspector->read_to > 0 &&
        inspector->read_to < file.size)
        sign = "the file ends in the middle of a frame";
    if (sign)
        lose_from_all(inspector, node, sign);
}

/* Where it cannot seek, WavPack's demuxer takes the final tag for a broken block. */
static bool has_reached_tag(const WeftAvInspector *inspector)
{
    const WeftAvBytes file = weft_av_input_bytes(inspector->input, false);
    return strcmp(file.format, "wv") == 0 && file.io && !file.io->seekable &&
           weft_av_has_tag_at(&file, inspector->read_to);
}

static WeftStatus meet_read_error(WeftAvInspector *inspector, const WeftNode *node, int code,
                                  WeftError *err)
{
    WeftAvInput *input = inspector->input;
    WeftError fault;
    const WeftStatus status = weft_av_fail(&input->scope, &fault, WEFT_IO, code, "cannot read it");
    if (status != WEFT_IO)
        return weft_fail(err, status, "%s", fault.message);
    lose_from_all(inspector, node, fault.message);
    if (input->scope.av->desc.on_damage != WEFT_DAMAGE_FAIL)
        return WEFT_OK;
    for (size_t i = 0; i < input->info.stream_count; i++) {
        const WeftAvDamage *damage = &inspector->lanes[i].damage;
        if (damage->is_open)
            return weft_fail(err, WEFT_IO, "%s: stream %zu (%s) stops at %.3f s: %s",
                             input->info.url, i, damage->loss.codec, damage->loss.from_s,
                             fault.message);
    }
    return WEFT_OK;
}

WeftStatus weft_av_inspect_stop(WeftAvInspector *inspector, WeftNode *node, int code, bool *goes_on,
                                WeftError *err)
{
    WeftAvInput *input = inspector->input;
    const AVIOContext *file = input->context->pb;
    const bool is_unreadable = has_read_error(file);
    if (has_reached_tag(inspector)) {
        weft_av_watch(&input->scope, WEFT_AV_WATCH_DEMUXER);
        code = AVERROR_EOF;
    }
    /* Demuxers have many codes for a file that ends too soon, EIO among them. */
    const bool is_malformed =
        code == AVERROR_INVALIDDATA ||
        (file && code != AVERROR(ENOMEM) && code != AVERROR_EXIT && file->eof_reached);
    *goes_on = false;
    if (is_unreadable || (code != AVERROR_EOF && !is_malformed))
        return meet_read_error(inspector, node, is_unreadable ? file->error : code, err);

    *goes_on = code != AVERROR_EOF && ++inspector->failures < MOST_FAILURES_IN_A_ROW;
    if (!*goes_on)
        check_whole(inspector, node);
    take_signs(inspector, node, *goes_on ? file ? avio_tell(input->context->pb) : -1 : INT64_MAX);
    for (size_t i = 0; inspector->is_ts && !*goes_on && i < input->info.stream_count; i++)
        if (weft_node_wanted(node, i))
            take_breaks(inspector, i, NULL, false);
    if (code != AVERROR_EOF)
        lose_from_all(inspector, node,
                      file && file->eof_reached ? "the file ends in the middle of a packet"
                                                : "the container is corrupt");
    return WEFT_OK;
}

WeftStatus weft_av_inspector_tell(WeftAvInspector *inspector, WeftNode *node,
                                  const AVPacket *packet, bool *must_yield, WeftError *err)
{
    const WeftAvInput *input = inspector->input;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < input->info.stream_count && status == WEFT_OK; i++) {
        WeftAvDamage *damage = &inspector->lanes[i].damage;
        if (damage->is_open && weft_node_wanted(node, i) &&
            (!packet || damage->spoils_from >= span_of(input, i).start))
            status = weft_av_damage_tell(damage, node, must_yield, err);
    }
    if (status != WEFT_OK || !packet)
        return status;
    Lane *lane = &inspector->lanes[packet->stream_index];
    const bool is_key = packet->flags & AV_PKT_FLAG_KEY;
    const int64_t start = is_key && packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    const int64_t end = packet->pts != AV_NOPTS_VALUE
                            ? WEFT_MAX(lane->end, av_sat_add64(packet->pts, 1))
                            : lane->end;
    return weft_av_damage_pass(&lane->damage, node, (WeftAvCut){start, end}, is_key, must_yield,
                               err);
}

void weft_av_inspector_end_pass(WeftAvInspector *inspector)
{
    const WeftAvInput *input = inspector->input;
    const AVFormatContext *context = input->context;
    const bool is_stated =
        context->duration_estimation_method == AVFMT_DURATION_FROM_STREAM && context->duration > 0;
    const int64_t end_us =
        av_sat_add64(av_sat_add64(context->duration, input->origin_us), input->shift_us);
    for (size_t i = 0; i < input->info.stream_count; i++) {
        Lane *lane = &inspector->lanes[i];
        const int64_t end = weft_av_from_us(end_us, context->streams[i]->time_base);
        const bool is_known =
            is_stated && end > av_sat_add64(lane->end, 3 * (lane->longest_ticks / 2));
        weft_av_damage_close(&lane->damage, input->loops ? lane->end : is_known ? end : INT64_MAX);
        lane->marks[0] = lane->marks[1] = 0;
    }
    inspector->read_all = false;
    inspector->first_at = -1;
    inspector->audio = (WeftAvBareAudio){0};
}
