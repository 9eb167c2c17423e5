#include "nodes/ffmpeg/live/link.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/file.h"

enum {
    PIPE_BUFFER_SIZE = 1 << 16,
    /* Room for an index at the start, and at the end for what probing reads ahead. */
    TRAIL_HEAD = 1 << 20,
    TRAIL_TAIL = 6 << 20,
    LARGEST_PIPED_GIF = 1 << 30,
    FIRST_PAUSE_NS = 100000000,
    LONGEST_PAUSE_NS = 2000000000,
    POLL_NS = 20000000,
    /* Some servers of streams state a length, and make it up. */
    LARGEST_UNSEEKABLE_FILE = 999999999
};

#define WARNING_PERIOD_NS INT64_C(10000000000)

bool weft_av_warning_is_due(int64_t *due_ns)
{
    const int64_t now = weft_clock_ns();
    if (now < *due_ns)
        return false;
    *due_ns = now + WARNING_PERIOD_NS;
    return true;
}

bool weft_av_link_gives_up(WeftAvLink *link)
{
    const WeftAvDesc *desc = &link->av->desc;
    if (desc->poll)
        desc->poll(desc->poll_user);
    return weft_atomic_load(&link->closing) || (desc->cancel && weft_atomic_load(desc->cancel));
}

static bool pipe_gives_up(void *link)
{
    return weft_av_link_gives_up(link);
}

/* Demuxers read again after a failure, and would sit out the timeout several times. */
static int is_interrupted(void *user)
{
    WeftAvLink *link = user;
    const AVIOContext *bytes = link->watched ? link->watched->pb : NULL;
    if (!bytes || bytes->error >= 0 || bytes->error == AVERROR_EOF)
        return weft_av_link_gives_up(link);
    if (bytes->error != AVERROR_EXIT)
        link->first_error = bytes->error;
    return true;
}

AVIOInterruptCB weft_av_link_interrupt(WeftAvLink *link)
{
    return (AVIOInterruptCB){is_interrupted, link};
}

static int read_pipe(void *user, uint8_t *out, int wanted)
{
    WeftAvLink *link = user;
    size_t got = 0;
    const WeftStatus status = weft_input_read_some(link->pipe, out, (size_t)wanted, &got, NULL);
    if (status != WEFT_OK)
        return status == WEFT_CANCELLED ? AVERROR_EXIT : AVERROR(EIO);
    if (link->trail)
        weft_av_trail_add(link->trail, out, got);
    return got ? (int)got : AVERROR_EOF;
}

/* libav's own reading of a pipe cannot be interrupted. */
static WeftStatus open_pipe(WeftAvLink *link, const char *path, WeftError *err)
{
    const WeftStatus status = weft_input_open(path, pipe_gives_up, link, &link->pipe, err);
    if (status != WEFT_OK)
        return status;
    if (!link->av->desc.is_live && !(link->trail = weft_av_trail_create(TRAIL_HEAD, TRAIL_TAIL)))
        return weft_fail_memory(err);
    uint8_t *buffer = av_malloc(PIPE_BUFFER_SIZE);
    if (buffer)
        link->piped = avio_alloc_context(buffer, PIPE_BUFFER_SIZE, 0, link, read_pipe, NULL, NULL);
    if (link->piped)
        return WEFT_OK;
    av_free(buffer);
    return weft_fail_memory(err);
}

static int add_defaults(const WeftAvLink *link, AVDictionary **options)
{
    const bool is_live = link->av->desc.is_live, is_remote = link->kind == WEFT_AV_LINK_NETWORK;
    const AVDictionaryEntry *asked = av_dict_get(*options, "rw_timeout", NULL, 0);
    const char *timeout_us = asked ? asked->value : is_live ? "5000000" : "15000000";
    const bool has_own_timeout =
        av_strstart(link->url, "rtsp", NULL) || av_strstart(link->url, "udp:", NULL);
    const struct {
        const char *name, *value;
        bool applies;
    } defaults[] = {
        {"rw_timeout", timeout_us, is_remote},
        {"timeout", timeout_us, is_remote && has_own_timeout},
        /* HTTP resumes a file at the very byte, if the server allows. */
        {"reconnect", "1", is_remote && is_live},
        {"reconnect_delay_max", "2", is_remote && is_live},
        /* As libav's protocols limit what a playlist may name. */
        {"protocol_whitelist", link->url[0] == 'p' ? "crypto,data" : "file,crypto,data",
         link->piped != NULL},
        /* Searching for further programmes takes five seconds, which would stay as delay. */
        {"scan_all_pmts", "1", !is_live || link->kind == WEFT_AV_LINK_FILE},
    };
    int code = 0;
    for (size_t i = 0; i < WEFT_COUNT(defaults) && code >= 0; i++)
        if (defaults[i].applies)
            code =
                av_dict_set(options, defaults[i].name, defaults[i].value, AV_DICT_DONT_OVERWRITE);
    return code;
}

WeftStatus weft_av_link_prepare(WeftAvLink *link, const WeftAvPlace *place, bool is_device,
                                AVFormatContext *context, AVDictionary **options, WeftError *err)
{
    const char *pipe = NULL;
    link->url = place->url;
    if (is_device) {
        link->kind = WEFT_AV_LINK_LOCAL;
    } else if (place->path ? weft_file_kind(place->path, NULL) == WEFT_FILE_SPECIAL
                           : av_strstart(place->url, "pipe:", NULL)) {
        link->kind = WEFT_AV_LINK_LOCAL;
        if (weft_av_is_one_of(place->url, "pipe:,pipe:0"))
            pipe = "-";
        else if (place->path && (link->av->desc.is_live || !weft_is_disk(place->path)))
            pipe = place->path;
    } else if (!place->path && strstr(place->url, "://")) {
        link->kind = WEFT_AV_LINK_NETWORK;
    }
    const WeftStatus status = pipe ? open_pipe(link, pipe, err) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    context->pb = link->piped;
    context->interrupt_callback = weft_av_link_interrupt(link);
    av_dict_free(&link->options);
    return add_defaults(link, options) < 0 || av_dict_copy(&link->options, *options, 0) < 0
               ? weft_fail_memory(err)
               : WEFT_OK;
}

/* Its demuxer goes through all the frames first, and in FFmpeg 5.1 then has to go back. */
int weft_av_link_gather_gif(WeftAvLink *link)
{
    if (!link->trail)
        return 0;
    char mark[7] = "";
    avio_read(link->piped, (uint8_t *)mark, sizeof mark - 1);
    const int64_t start = avio_seek(link->piped, 0, SEEK_SET);
    if (start < 0 || !weft_av_is_one_of(mark, "GIF87a,GIF89a"))
        return (int)start;
    av_bprint_init(&link->whole, 0, AV_BPRINT_SIZE_UNLIMITED);
    const int code = avio_read_to_bprint(link->piped, &link->whole, LARGEST_PIPED_GIF);
    av_freep((void *)&link->trail);
    return code >= 0 && link->whole.len == LARGEST_PIPED_GIF ? AVERROR(EFBIG) : code;
}

void weft_av_link_release(WeftAvLink *link)
{
    if (link->whole.str)
        av_bprint_finalize(&link->whole, NULL);
    av_free(link->trail);
    if (link->piped)
        av_free(link->piped->buffer);
    avio_context_free(&link->piped);
    weft_input_close(link->pipe);
    av_dict_free(&link->options);
}

bool weft_av_link_may_come(const WeftAvLink *link, int code)
{
    static const int lasting[] = {
        AVERROR(ENOMEM),          AVERROR(EINVAL),           AVERROR(ERANGE),
        AVERROR(EACCES),          AVERROR_OPTION_NOT_FOUND,  AVERROR_PROTOCOL_NOT_FOUND,
        AVERROR_HTTP_BAD_REQUEST, AVERROR_HTTP_UNAUTHORIZED, AVERROR_HTTP_FORBIDDEN,
    };
    for (size_t i = 0; i < WEFT_COUNT(lasting); i++)
        if (code == lasting[i])
            return false;
    return link->av->desc.is_live && link->kind == WEFT_AV_LINK_NETWORK;
}

bool weft_av_link_pause(WeftAvLink *link)
{
    link->pause_ns = av_clip64(link->pause_ns * 2, FIRST_PAUSE_NS, LONGEST_PAUSE_NS);
    const int64_t until = weft_clock_ns() + link->pause_ns;
    while (!weft_av_link_gives_up(link)) {
        if (weft_clock_ns() >= until)
            return true;
        weft_sleep_ns(POLL_NS);
    }
    return false;
}

bool weft_av_is_playlist(const AVFormatContext *context)
{
    return weft_av_is_one_of(context->iformat->name, "hls,dash");
}

int64_t weft_av_recording_size(const AVFormatContext *context)
{
    if (weft_av_is_playlist(context) || !context->pb)
        return context->duration > 0;
    const int64_t size = avio_size(context->pb);
    return size > 0 && (context->pb->seekable || size <= LARGEST_UNSEEKABLE_FILE) ? size : 0;
}

int weft_av_link_fault(const WeftAvLink *link, WeftAvScope *scope, const AVFormatContext *context,
                       int code)
{
    AVIOContext *bytes = weft_av_is_playlist(context) ? NULL : context->pb;
    if (link->kind != WEFT_AV_LINK_NETWORK)
        return 0;
    if (!bytes)
        return code == AVERROR_EOF || code == AVERROR_INVALIDDATA ? 0 : code;
    /* HTTP gives EIO for the close that ends a body of no stated length. */
    const bool has_closed = bytes->error == 0 || bytes->error == AVERROR_EOF ||
                            (bytes->error == AVERROR(EIO) && av_strstart(link->url, "http", NULL) &&
                             avio_size(bytes) < 0);
    if (!has_closed)
        return bytes->error == AVERROR_EXIT && link->first_error ? link->first_error : bytes->error;
    return bytes->eof_reached && weft_av_is_owed_chunks(scope) ? AVERROR(ECONNRESET) : 0;
}

int weft_av_link_correct_end(const WeftAvLink *link, WeftAvScope *scope, AVFormatContext *context,
                             int code)
{
    if (link->kind != WEFT_AV_LINK_NETWORK || !context->pb || weft_av_is_playlist(context))
        return code;
    const bool is_from_link = code == context->pb->error;
    context->pb->error = weft_av_link_fault(link, scope, context, code);
    return is_from_link && !context->pb->error ? AVERROR_EOF : code;
}
