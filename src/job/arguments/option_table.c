#include "job/arguments/option_table.h"

#include <stdio.h>
#include <string.h>

enum {
    GLOBAL = WEFT_OPTION_GLOBAL,
    IN = WEFT_OPTION_INPUT,
    OUT = WEFT_OPTION_OUTPUT,
    STREAM = WEFT_OPTION_PER_STREAM,
    VIDEO = STREAM | WEFT_OPTION_VIDEO_ONLY,
    AUDIO = STREAM | WEFT_OPTION_AUDIO_ONLY,
    SUFFIX = WEFT_OPTION_SUFFIX,
    TOUCHES = WEFT_OPTION_TOUCHES,
    FRAMES = TOUCHES | WEFT_OPTION_NEEDS_FRAMES,
    SCRIPT = WEFT_OPTION_SCRIPT
};

static const WeftOptionRow rows[] = {
    {"--device", WEFT_OPT_DEVICE, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"--threads", WEFT_OPT_THREADS, WEFT_VALUE_POSITIVE, GLOBAL, ""},
    {"--no-fuse", WEFT_OPT_NO_FUSE, WEFT_VALUE_ON, GLOBAL, ""},
    {"--salvage", WEFT_OPT_SALVAGE, WEFT_VALUE_ON, GLOBAL, ""},
    {"--live", WEFT_OPT_LIVE, WEFT_VALUE_ON, GLOBAL, ""},
    {"--commands", WEFT_OPT_COMMANDS, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"--memory", WEFT_OPT_MEMORY, WEFT_VALUE_BYTES, GLOBAL, ""},
    {"--capture", WEFT_OPT_CAPTURE, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"--capture-frames", WEFT_OPT_CAPTURE_FRAMES, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"--probe", WEFT_OPT_PROBE, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"--checked", WEFT_OPT_CHECKED, WEFT_VALUE_ON, GLOBAL, ""},
    {"--resume", WEFT_OPT_RESUME, WEFT_VALUE_ON, GLOBAL, ""},
    {"--chunk-length", WEFT_OPT_CHUNK_LENGTH, WEFT_VALUE_TIME, GLOBAL, ""},
    {"--report", WEFT_OPT_REPORT, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"--trace", WEFT_OPT_TRACE, WEFT_VALUE_TEXT, GLOBAL, ""},

    {"-y", WEFT_OPT_OVERWRITE, WEFT_VALUE_ON, GLOBAL, ""},
    {"-n", WEFT_OPT_NEVER_OVERWRITE, WEFT_VALUE_ON, GLOBAL, ""},
    {"-stdin", WEFT_OPT_STDIN, WEFT_VALUE_ON, GLOBAL, ""},
    {"-nostdin", WEFT_OPT_STDIN, WEFT_VALUE_OFF, GLOBAL, ""},
    {"-v", WEFT_OPT_LOG_LEVEL, WEFT_VALUE_LEVEL, GLOBAL, ""},
    {"-loglevel", WEFT_OPT_LOG_LEVEL, WEFT_VALUE_LEVEL, GLOBAL, ""},
    {"-stats", WEFT_OPT_STATS, WEFT_VALUE_ON, GLOBAL, ""},
    {"-nostats", WEFT_OPT_STATS, WEFT_VALUE_OFF, GLOBAL, ""},
    {"-stats_period", WEFT_OPT_STATS_PERIOD, WEFT_VALUE_TIME, GLOBAL, ""},
    {"-progress", WEFT_OPT_PROGRESS, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"-filter_complex", WEFT_OPT_GRAPH, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"-lavfi", WEFT_OPT_GRAPH, WEFT_VALUE_TEXT, GLOBAL, ""},
    {"-filter_complex_script", WEFT_OPT_GRAPH, WEFT_VALUE_TEXT, GLOBAL | SCRIPT, ""},
    {"-filter_threads", WEFT_OPT_FILTER_THREADS, WEFT_VALUE_COUNT, GLOBAL, ""},
    {"-filter_complex_threads", WEFT_OPT_FILTER_THREADS, WEFT_VALUE_COUNT, GLOBAL, ""},
    {"-vsync", WEFT_OPT_VSYNC, WEFT_VALUE_FPS_MODE, GLOBAL, ""},
    {"-copyts", WEFT_OPT_COPY_TIMES, WEFT_VALUE_ON, GLOBAL, ""},
    {"-hide_banner", WEFT_OPT_ALWAYS_SO, WEFT_VALUE_ON, GLOBAL, ""},
    {"-xerror", WEFT_OPT_ALWAYS_SO, WEFT_VALUE_ON, GLOBAL, ""},

    {"-i", WEFT_OPT_INPUT, WEFT_VALUE_TEXT, IN, ""},
    {"-f", WEFT_OPT_FORMAT, WEFT_VALUE_TEXT, IN | OUT, ""},
    {"-ss", WEFT_OPT_START, WEFT_VALUE_TIME, IN | OUT, ""},
    {"-sseof", WEFT_OPT_START_FROM_END, WEFT_VALUE_TIME, IN, ""},
    {"-accurate_seek", WEFT_OPT_ALWAYS_SO, WEFT_VALUE_ON, IN, ""},
    {"-t", WEFT_OPT_DURATION, WEFT_VALUE_TIME, IN | OUT, ""},
    {"-to", WEFT_OPT_END, WEFT_VALUE_TIME, IN | OUT, ""},
    {"-itsoffset", WEFT_OPT_OFFSET, WEFT_VALUE_TIME, IN, ""},
    {"-stream_loop", WEFT_OPT_LOOPS, WEFT_VALUE_INDEX, IN, ""},
    {"-re", WEFT_OPT_REAL_TIME, WEFT_VALUE_ON, IN, ""},
    {"-readrate", WEFT_OPT_READ_RATE, WEFT_VALUE_RATIO, IN, ""},
    {"-shortest", WEFT_OPT_SHORTEST, WEFT_VALUE_ON, OUT, ""},
    {"-map", WEFT_OPT_MAP, WEFT_VALUE_TEXT, OUT, ""},
    {"-map_metadata", WEFT_OPT_MAP_METADATA, WEFT_VALUE_TEXT, OUT | SUFFIX, ""},
    {"-map_chapters", WEFT_OPT_MAP_CHAPTERS, WEFT_VALUE_INDEX, OUT, ""},
    {"-metadata", WEFT_OPT_METADATA, WEFT_VALUE_TEXT, OUT | SUFFIX, ""},
    {"-sws_flags", WEFT_OPT_SCALE_FLAGS, WEFT_VALUE_TEXT, OUT, ""},
    {"-sws_dither", WEFT_OPT_DITHER, WEFT_VALUE_TEXT, OUT, ""},
    {"-vn", WEFT_OPT_DISABLE, WEFT_VALUE_ON, IN | OUT, "v"},
    {"-an", WEFT_OPT_DISABLE, WEFT_VALUE_ON, IN | OUT, "a"},
    {"-sn", WEFT_OPT_DISABLE, WEFT_VALUE_ON, IN | OUT, "s"},
    {"-dn", WEFT_OPT_DISABLE, WEFT_VALUE_ON, IN | OUT, "d"},

    {"-c", WEFT_OPT_CODEC, WEFT_VALUE_TEXT, IN | OUT | STREAM, ""},
    {"-codec", WEFT_OPT_CODEC, WEFT_VALUE_TEXT, IN | OUT | STREAM, ""},
    {"-vcodec", WEFT_OPT_CODEC, WEFT_VALUE_TEXT, IN | OUT | VIDEO, "v"},
    {"-acodec", WEFT_OPT_CODEC, WEFT_VALUE_TEXT, IN | OUT | AUDIO, "a"},
    {"-scodec", WEFT_OPT_CODEC, WEFT_VALUE_TEXT, IN | OUT | STREAM, "s"},
    {"-dcodec", WEFT_OPT_CODEC, WEFT_VALUE_TEXT, IN | OUT | STREAM, "d"},
    {"-autorotate", WEFT_OPT_AUTOROTATE, WEFT_VALUE_ON, IN | VIDEO, ""},
    {"-noautorotate", WEFT_OPT_AUTOROTATE, WEFT_VALUE_OFF, IN | VIDEO, ""},
    {"-filter", WEFT_OPT_FILTER, WEFT_VALUE_TEXT, OUT | STREAM | FRAMES, ""},
    {"-filter_script", WEFT_OPT_FILTER, WEFT_VALUE_TEXT, OUT | STREAM | FRAMES | SCRIPT, ""},
    {"-vf", WEFT_OPT_FILTER, WEFT_VALUE_TEXT, OUT | VIDEO | FRAMES, "v"},
    {"-af", WEFT_OPT_FILTER, WEFT_VALUE_TEXT, OUT | AUDIO | FRAMES, "a"},
    {"-frames", WEFT_OPT_FRAMES, WEFT_VALUE_COUNT, OUT | STREAM | TOUCHES, ""},
    {"-vframes", WEFT_OPT_FRAMES, WEFT_VALUE_COUNT, OUT | VIDEO | TOUCHES, "v"},
    {"-aframes", WEFT_OPT_FRAMES, WEFT_VALUE_COUNT, OUT | AUDIO | TOUCHES, "a"},
    {"-q", WEFT_OPT_QUALITY, WEFT_VALUE_TEXT, OUT | STREAM | FRAMES, ""},
    {"-qscale", WEFT_OPT_QUALITY, WEFT_VALUE_TEXT, OUT | STREAM | FRAMES, "v"},
    {"-aq", WEFT_OPT_QUALITY, WEFT_VALUE_TEXT, OUT | AUDIO | FRAMES, "a"},
    {"-tag", WEFT_OPT_TAG, WEFT_VALUE_TEXT, OUT | STREAM, ""},
    {"-vtag", WEFT_OPT_TAG, WEFT_VALUE_TEXT, OUT | VIDEO, "v"},
    {"-atag", WEFT_OPT_TAG, WEFT_VALUE_TEXT, OUT | AUDIO, "a"},
    {"-disposition", WEFT_OPT_DISPOSITION, WEFT_VALUE_TEXT, OUT | STREAM, ""},
    {"-bsf", WEFT_OPT_BITSTREAM_FILTERS, WEFT_VALUE_TEXT, OUT | STREAM, ""},
    {"-vbsf", WEFT_OPT_BITSTREAM_FILTERS, WEFT_VALUE_TEXT, OUT | VIDEO, "v"},
    {"-absf", WEFT_OPT_BITSTREAM_FILTERS, WEFT_VALUE_TEXT, OUT | AUDIO, "a"},
    {"-enc_time_base", WEFT_OPT_TIME_BASE, WEFT_VALUE_RATIO, OUT | STREAM | FRAMES, ""},

    {"-r", WEFT_OPT_RATE, WEFT_VALUE_RATE, IN | OUT | VIDEO | FRAMES, ""},
    {"-fps_mode", WEFT_OPT_FPS_MODE, WEFT_VALUE_FPS_MODE, OUT | VIDEO | TOUCHES, ""},
    {"-s", WEFT_OPT_SIZE, WEFT_VALUE_SIZE, IN | OUT | VIDEO | FRAMES, ""},
    {"-pix_fmt", WEFT_OPT_PIXELS, WEFT_VALUE_TEXT, IN | OUT | VIDEO | FRAMES, ""},
    {"-aspect", WEFT_OPT_ASPECT, WEFT_VALUE_RATIO, OUT | VIDEO | TOUCHES, ""},
    {"-force_key_frames", WEFT_OPT_KEY_FRAMES, WEFT_VALUE_TEXT, OUT | VIDEO | FRAMES, ""},
    {"-ar", WEFT_OPT_SAMPLE_RATE, WEFT_VALUE_POSITIVE, IN | OUT | AUDIO | FRAMES, ""},
    {"-ac", WEFT_OPT_CHANNELS, WEFT_VALUE_POSITIVE, IN | OUT | AUDIO | FRAMES, ""},
    {"-sample_fmt", WEFT_OPT_SAMPLE_FORMAT, WEFT_VALUE_TEXT, OUT | AUDIO | FRAMES, ""},
    {"-channel_layout", WEFT_OPT_LAYOUT, WEFT_VALUE_TEXT, OUT | AUDIO | FRAMES, ""},
    {"-ch_layout", WEFT_OPT_LAYOUT, WEFT_VALUE_TEXT, OUT | AUDIO | FRAMES, ""},

    /* The libraries' own, here because FFmpeg reads them specially or our raw reader takes them. */
    {"-b", WEFT_OPT_LIBRARY, WEFT_VALUE_TEXT, OUT | STREAM | TOUCHES, "v"},
    {"-vb", WEFT_OPT_LIBRARY, WEFT_VALUE_TEXT, OUT | VIDEO | TOUCHES, "v"},
    {"-ab", WEFT_OPT_LIBRARY, WEFT_VALUE_TEXT, OUT | AUDIO | TOUCHES, "a"},
    {"-profile", WEFT_OPT_LIBRARY, WEFT_VALUE_TEXT, OUT | STREAM | TOUCHES, "v"},
    {"-threads", WEFT_OPT_LIBRARY, WEFT_VALUE_TEXT, IN | OUT | STREAM, ""},
    {"-framerate", WEFT_OPT_LIBRARY, WEFT_VALUE_RATE, IN, ""},
    {"-video_size", WEFT_OPT_LIBRARY, WEFT_VALUE_SIZE, IN, ""},
    {"-pixel_format", WEFT_OPT_LIBRARY, WEFT_VALUE_TEXT, IN, ""},
};

/* Each list has a space before and after every name. */
static const struct {
    const char *spellings, *why;
} refusals[] = {
    {" --feed --print --side --module --module-path ",
     "is for a graph file, not for -i and outputs"},
    {" -hwaccel -hwaccel_device -hwaccel_output_format -init_hw_device -filter_hw_device "
     "-vaapi_device -qsv_device ",
     "is not supported: frames are decoded and encoded in main memory"},
    {" -pass -passlogfile ", "is not supported: encoding takes one pass"},
    {" -report ", "is not supported; --report FILE writes a report in JSON"},
    {" -async ", "is not supported; use -af aresample=async=1"},
    {" -vol ", "is not supported; use -af volume"},
    {" -map_channel ", "is not supported; use -af pan or channelmap"},
    {" -apad ", "is not supported; use -af apad"},
    {" -top ", "is not supported; use -vf setfield"},
    {" -itsscale ", "is not supported; use the setpts and asetpts filters"},
    {" -benchmark -benchmark_all -vstats -vstats_file ",
     "is not supported; use --report FILE or `weft bench`"},
    {" -max_muxing_queue_size -muxing_queue_data_threshold -thread_queue_size ",
     "is not supported; --memory SIZE bounds the queues"},
    {" -filters -formats -muxers -demuxers -codecs -decoders -encoders -bsfs -protocols -pix_fmts "
     "-layouts -sample_fmts -devices -hwaccels -version -buildconf ",
     "is not an option of a job; see `weft nodes`, `weft devices` and `weft --version`"},
    {" -abort_on -adrift_threshold -attach -auto_conversion_filters -autoscale -bitexact "
     "-canvas_size -chroma_intra_matrix -copy_unknown -copyinkf -copypriorss -copytb -cpucount "
     "-cpuflags -debug_ts -dframes -discard -display_hflip -display_rotation -display_vflip "
     "-dts_delta_threshold -dts_error_threshold -dump -dump_attachment -find_stream_info "
     "-fix_sub_duration -force_fps -fpre -fpsmax -frame_drop_threshold -fs -guess_layout_max -hex "
     "-ignore_unknown -inter_matrix -intra_matrix -isync -max_alloc -max_error_rate -muxdelay "
     "-muxpreload -noaccurate_seek -noautoscale -pre -apre -vpre -spre -program -psnr "
     "-rc_override -recast_media -reinit_filter -sdp_file -seek_timestamp -shortest_buf_duration "
     "-stag -start_at_zero -streamid -target -time_base -timecode -timelimit -timestamp ",
     "is an option of FFmpeg's that is not supported"},
};

const WeftOptionRow *weft_option_row_find(const char *spelling)
{
    for (size_t i = 0; i < WEFT_COUNT(rows); i++)
        if (strcmp(rows[i].spelling, spelling) == 0)
            return &rows[i];
    return NULL;
}

const char *weft_option_refusal(const char *spelling)
{
    char word[64];
    if (strchr(spelling, ' ') || snprintf(word, sizeof word, " %s ", spelling) >= (int)sizeof word)
        return NULL;
    for (size_t i = 0; i < WEFT_COUNT(refusals); i++)
        if (strstr(refusals[i].spellings, word))
            return refusals[i].why;
    return NULL;
}

WeftStatus weft_option_fail_unknown(const char *spelling, WeftError *err)
{
    /* Names are compared without their dashes, since the wrong number of them is a usual slip. */
    const size_t dashes = strspn(spelling, "-");
    WeftSuggestion name = {.word = spelling + dashes};
    const char *best = NULL;
    for (size_t i = 0; i < WEFT_COUNT(rows); i++) {
        const char *candidate = rows[i].spelling + strspn(rows[i].spelling, "-");
        weft_suggestion_offer(&name, candidate);
        if (name.best == candidate)
            best = rows[i].spelling;
    }
    const char *ours = name.best;
    weft_av_option_suggest(&name);
    char theirs[128];
    if (name.best != ours) {
        snprintf(theirs, sizeof theirs, "-%s", name.best);
        best = theirs;
    }
    const WeftSuggestion suggestion = {.word = spelling, .best = best};
    return weft_fail_unknown(err, &suggestion, "unknown option '%s'%s", spelling,
                             weft_av_version() ? "" : " (this build has no codecs or muxers)");
}
