/* Numbered pictures. libavformat finds the last number by doubling, so a gap either ends the
 * sequence early in silence or stops it with an error. The pictures after that are read here. */
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/file.h"
#include "nodes/ffmpeg/damage/damage.h"

/* A picture that lies further than this past the last is taken to be of another sequence. */
enum { LONGEST_GAP = 1000, LONGEST_PATH = 4096 };

static int64_t option(const WeftAvInput *input, const char *name)
{
    int64_t value = 0;
    av_opt_get_int(input->context->priv_data, name, 0, &value);
    return value;
}

static bool exists(const WeftAvInput *input, int64_t number, char *path, uint64_t *size)
{
    return number <= INT_MAX &&
           av_get_frame_filename(path, LONGEST_PATH, input->info.path, (int)number) == 0 &&
           weft_file_kind(path, size) == WEFT_FILE_REGULAR;
}

WeftAvSequence weft_av_sequence_begin(const WeftAvInput *input)
{
    if (strcmp(input->info.format, "image2") != 0 || !input->info.path ||
        weft_file_kind(input->info.path, NULL) != WEFT_FILE_MISSING ||
        option(input, "ts_from_file"))
        return (WeftAvSequence){0};
    char path[LONGEST_PATH];
    const int64_t start = option(input, "start_number");
    for (int64_t n = start; n < start + option(input, "start_number_range"); n++)
        if (exists(input, n, path, NULL))
            return (WeftAvSequence){.first_number = n, .is_numbered = true};
    return (WeftAvSequence){0};
}

static int read_picture(const WeftAvInput *input, const char *path, int size, AVPacket *packet)
{
    char *url = av_asprintf("file:%s", path);
    AVIOContext *file = NULL;
    int code =
        url ? avio_open2(&file, url, AVIO_FLAG_READ, &input->context->interrupt_callback, NULL)
            : AVERROR(ENOMEM);
    if (code >= 0)
        code = av_get_packet(file, packet, size);
    avio_closep(&file);
    av_free(url);
    return code;
}

static int read_next(WeftAvSequence *sequence, WeftAvInput *input, AVPacket *packet)
{
    char path[LONGEST_PATH], cause[LONGEST_PATH + 32] = "";
    bool met_any = false;
    const int64_t stated = input->context->streams[0]->duration;
    for (int64_t n = sequence->next; n < stated || n <= sequence->next + LONGEST_GAP; n++) {
        uint64_t size = 0;
        const bool is_there = exists(input, sequence->first_number + n, path, &size);
        const int code = is_there && size > 0 && size < INT_MAX
                             ? read_picture(input, path, (int)size, packet)
                             : AVERROR_INVALIDDATA;
        if (code == AVERROR(ENOMEM) || code == AVERROR_EXIT)
            return code;
        if (code < 0 && !cause[0])
            snprintf(cause, sizeof cause, "%s %s", path,
                     !is_there ? "is missing"
                     : size    ? "cannot be read"
                               : "is empty");
        met_any |= is_there;
        if (code < 0)
            continue;
        if (cause[0])
            weft_av_add_sign(&input->scope, cause);
        packet->pts = packet->dts = n;
        packet->duration = 1;
        packet->flags |= AV_PKT_FLAG_KEY;
        return 0;
    }
    if (met_any)
        weft_av_add_sign(&input->scope, cause);
    return AVERROR_EOF;
}

int weft_av_sequence_read(WeftAvSequence *sequence, WeftAvInput *input, AVPacket *packet)
{
    int code = sequence->has_taken_over ? AVERROR_EOF : av_read_frame(input->context, packet);
    if (!sequence->is_numbered || code == AVERROR(ENOMEM) || code == AVERROR_EXIT)
        return code;
    if (code < 0) {
        weft_av_watch(&input->scope, WEFT_AV_WATCH_DEMUXER);
        code = read_next(sequence, input, packet);
        sequence->has_taken_over = code >= 0;
    }
    sequence->next = code >= 0 ? packet->pts + 1 : 0;
    return code;
}
