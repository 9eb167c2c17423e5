/* The room's interface in a build without FFmpeg. No session can be made, so most of this is only
 * here to be linked. */
#include "nodes/core/video.h"
#include "nodes/ffmpeg/audio.h"
#include "nodes/ffmpeg/chunking.h"
#include "nodes/ffmpeg/seeking.h"

static WeftStatus absent(WeftError *err)
{
    return weft_fail(err, WEFT_UNSUPPORTED,
                     "this build has no FFmpeg, so it handles only raw and Y4M video and its own "
                     "filters; install FFmpeg's development packages and build it again");
}

const char *weft_av_version(void)
{
    return NULL;
}

WeftStatus weft_av_create(const WeftAvDesc *desc, WeftAv **out, WeftError *err)
{
    (void)desc;
    *out = NULL;
    return absent(err);
}

void weft_av_destroy(WeftAv *av)
{
    (void)av;
}

const WeftAvLiveCounts *weft_av_live_counts(const WeftAv *av)
{
    static const WeftAvLiveCounts none = {0};
    (void)av;
    return &none;
}

unsigned weft_av_option_classify(const char *name)
{
    (void)name;
    return 0;
}

void weft_av_option_suggest(WeftSuggestion *suggestion)
{
    (void)suggestion;
}

WeftStatus weft_av_format_set_pixels(WeftAvFormat *format, const char *name, WeftError *err)
{
    (void)format, (void)name;
    return absent(err);
}

WeftStatus weft_av_input_open(WeftAv *av, const WeftAvInputDesc *desc, WeftAvInput **out,
                              WeftError *err)
{
    (void)av, (void)desc, (void)out;
    return absent(err);
}

const WeftAvInputInfo *weft_av_input_info(const WeftAvInput *input)
{
    (void)input;
    return NULL;
}

bool weft_av_input_tag(const WeftAvInput *input, size_t index, const char **key, const char **value)
{
    (void)input, (void)index, (void)key, (void)value;
    return false;
}

bool weft_av_can_index(const WeftAvInput *input, size_t stream)
{
    (void)input, (void)stream;
    return false;
}

WeftStatus weft_av_index_create(WeftAvInput *input, size_t stream, WeftAvIndex **out,
                                WeftError *err)
{
    (void)input, (void)stream, (void)out;
    return absent(err);
}

const int64_t *weft_av_index_times(const WeftAvIndex *index, size_t *count)
{
    (void)index, (void)count;
    return NULL;
}

WeftAvReach weft_av_index_reach(const WeftAvIndex *index, size_t frame)
{
    (void)index, (void)frame;
    return (WeftAvReach){0};
}

WeftStatus weft_av_cursor_prepare(WeftAvIndex *index, uint32_t threads, WeftAvCursor **cursor,
                                  WeftError *err)
{
    (void)index, (void)threads, (void)cursor;
    return absent(err);
}

WeftStatus weft_av_cursor_visit(WeftAvCursor *cursor, const WeftAvVisit *visit, WeftError *err)
{
    (void)cursor, (void)visit;
    return absent(err);
}

WeftStatus weft_av_input_match(WeftAvInput *input, size_t stream, const char *specifier,
                               bool *matches, WeftError *err)
{
    (void)input, (void)stream, (void)specifier, (void)matches;
    return absent(err);
}

WeftStatus weft_av_decoder_open(WeftAvInput *input, size_t stream, const WeftAvDecoderDesc *desc,
                                WeftAvDecoder **out, WeftAvFormat *format, WeftError *err)
{
    (void)input, (void)stream, (void)desc, (void)out, (void)format;
    return absent(err);
}

WeftStatus weft_av_demux_add(WeftNetwork *graph, WeftAvInput *input, WeftNode **out, WeftError *err)
{
    (void)graph, (void)input, (void)out;
    return absent(err);
}

WeftStatus weft_av_decode_add(WeftNetwork *graph, WeftAvDecoder *decoder, WeftStream *packets,
                              WeftNode **out, WeftError *err)
{
    (void)graph, (void)decoder, (void)packets, (void)out;
    return absent(err);
}

WeftStatus weft_av_output_open(WeftAv *av, const WeftAvOutputDesc *desc, WeftAvOutput **out,
                               WeftError *err)
{
    (void)av, (void)desc, (void)out;
    return absent(err);
}

const WeftAvOutputInfo *weft_av_output_info(const WeftAvOutput *output)
{
    (void)output;
    return NULL;
}

WeftAvFit weft_av_output_fit(const WeftAvOutput *output, const WeftAvInput *input, size_t stream)
{
    (void)output, (void)input, (void)stream;
    return WEFT_AV_FIT_NONE;
}

WeftStatus weft_av_track_add(WeftAvOutput *output, const WeftAvTrackDesc *desc, WeftAvTrack **out,
                             WeftError *err)
{
    (void)output, (void)desc, (void)out;
    return absent(err);
}

const char *weft_av_track_codec(const WeftAvTrack *track)
{
    (void)track;
    return NULL;
}

WeftAvFormat weft_av_track_choose(const WeftAvTrack *track, const WeftAvFormat *offered)
{
    (void)track;
    return *offered;
}

WeftStatus weft_av_track_set_format(WeftAvTrack *track, const WeftAvFormat *format, WeftError *err)
{
    (void)track, (void)format;
    return absent(err);
}

WeftStatus weft_av_mux_add(WeftNetwork *graph, WeftAvOutput *output, WeftStream *const *streams,
                           WeftNode **out, WeftError *err)
{
    (void)graph, (void)output, (void)streams, (void)out;
    return absent(err);
}

WeftAvProgress weft_av_output_progress(WeftAvOutput *output)
{
    (void)output;
    return (WeftAvProgress){0};
}

const char *weft_av_filter_name(size_t index)
{
    (void)index;
    return NULL;
}

const char *weft_av_filter_summary(const char *name)
{
    (void)name;
    return NULL;
}

WeftStatus weft_av_filter_options(const char *name, WeftArena *arena, WeftAvFilterOption **out,
                                  size_t *count, WeftError *err)
{
    (void)name, (void)arena, (void)out, (void)count;
    return absent(err);
}

WeftStatus weft_av_filter_pads(WeftAv *av, const char *text, WeftArena *arena, WeftAvPads *out,
                               WeftError *err)
{
    (void)av, (void)text, (void)arena, (void)out;
    return absent(err);
}

WeftStatus weft_av_filters_open(WeftAv *av, const WeftAvFiltersDesc *desc, WeftAvFilters **out,
                                WeftAvFormat *formats, WeftError *err)
{
    (void)av, (void)desc, (void)out, (void)formats;
    return absent(err);
}

WeftStatus weft_av_filters_add(WeftNetwork *graph, WeftAvFilters *filters,
                               WeftStream *const *inputs, WeftNode **out, WeftError *err)
{
    (void)graph, (void)filters, (void)inputs, (void)out;
    return absent(err);
}

bool weft_av_filter_takes_command(const char *name, const char *command)
{
    (void)name;
    (void)command;
    return false;
}

bool weft_av_filter_keeps_time(const char *name)
{
    (void)name;
    return false;
}

WeftStreamDesc weft_av_stream_desc(const WeftAvFormat *format)
{
    return (WeftStreamDesc){.type = &weft_video_packet, .time_base = format->time_base};
}

WeftStatus weft_av_audio_export(const WeftPacket *packet, WeftPacket **out, WeftError *err)
{
    (void)packet, (void)out;
    return absent(err);
}

WeftStatus weft_av_audio_import(const WeftPacket *packet, WeftRational base, int64_t time,
                                int64_t key, WeftPacket **out, WeftError *err)
{
    (void)packet, (void)base, (void)time, (void)key, (void)out;
    return absent(err);
}

void weft_av_input_follow(WeftAvInput *input, size_t stream)
{
    (void)input, (void)stream;
}

WeftStatus weft_av_listing_write(const WeftAvInput *like, const WeftAvInputDesc *input,
                                 size_t stream, WeftText *out, WeftError *err)
{
    (void)like, (void)input, (void)stream, (void)out;
    return absent(err);
}

WeftStatus weft_av_listing_read(WeftArena *arena, const void *bytes, size_t size,
                                const WeftAvListing **out, WeftError *err)
{
    (void)arena, (void)bytes, (void)size, (void)out;
    return absent(err);
}

int64_t weft_av_listing_waste(const WeftAvListing *listing, int64_t frame)
{
    (void)listing, (void)frame;
    return 0;
}

WeftStatus weft_av_input_digest(const WeftAvDesc *session, const WeftAvInputDesc *input,
                                WeftDigest *out, uint64_t *size, WeftError *err)
{
    (void)session, (void)input, (void)out;
    *size = 0;
    return absent(err);
}

WeftStatus weft_av_cue_add(WeftNetwork *graph, WeftAv *av, const WeftAvCueDesc *desc,
                           WeftNode **out, WeftError *err)
{
    (void)graph, (void)av, (void)desc, (void)out;
    return absent(err);
}

void weft_av_filters_skip(WeftAvFilters *filters)
{
    (void)filters;
}

WeftStatus weft_av_track_set_pass(WeftAvTrack *track, WeftAvPass *pass, WeftError *err)
{
    (void)track, (void)pass;
    return absent(err);
}

const char *weft_av_track_library(const WeftAvTrack *track)
{
    (void)track;
    return "";
}

const char *weft_av_output_working_path(const WeftAvOutput *output)
{
    (void)output;
    return NULL;
}

WeftStatus weft_av_chunk_check(const WeftAvChunks *chunks, size_t index, bool is_quick,
                               const WeftAtomic *cancel, WeftAvReceipt *out, WeftError *err)
{
    (void)chunks, (void)index, (void)is_quick, (void)cancel, (void)out;
    return absent(err);
}
