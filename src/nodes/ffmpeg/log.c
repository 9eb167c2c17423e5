/* libav's log: each message goes to its job's log, or becomes the cause of a failure. */
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "nodes/ffmpeg/session.h"

/* The callback has no user pointer, so these must be global. */
static WeftAtomic lock_holders;
static WeftAv *sessions;
static _Thread_local const WeftAvScope *entered; /* May dangle: it is only ever compared. */
static _Thread_local char line[1024];            /* libav writes some lines in pieces. */

/* Decoders also log errors for healthy streams, after a seek or over a vendor's private data.
 * These words they use only for broken data. */
static const char *const damage_words[] = {
    "concealing",
    "error while decoding",
    "CRC mismatch",
    "CRC error",
    "damaged",
    "error dc",
    "overread ",
    "error y=",
    "bytestream end mismatching",
};

/* Messages about choices that are not the user's, or that repeat what we say ourselves. */
static const char *const noise_words[] = {
    "deprecated pixel format",
    "No accelerated colorspace conversion",
    "Packet corrupt",
    "left in the queue on closing",
    "does not contain an image sequence pattern",
    "Use a pattern such as",
    "upload a sample",
    "timescale not set", /* Of a cover. */
    "interlace + weightp",
    "encoding as 24 bits-per-sample",
    "Error initializing filter",
    " with args '",
    "Could not find codec parameters",
};

/* A spin lock needs no set-up, and is held only to copy a line. */
static void lock(void)
{
    while (weft_atomic_add(&lock_holders, 1) != 1) {
        weft_atomic_add(&lock_holders, -1);
        weft_sleep_ns(20000);
    }
}

static void unlock(void)
{
    weft_atomic_add(&lock_holders, -1);
}

static bool mentions(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(text, words[i]))
            return true;
    return false;
}

static WeftAvScope *find_scope(const void *address)
{
    for (WeftAv *av = sessions; av && address; av = av->next)
        for (WeftAvScope *scope = av->scopes; scope; scope = scope->next)
            if (scope == address)
                return scope;
    return NULL;
}

/* Codecs and filters also log from threads of their own, which have entered nothing. */
static const void *owner_of(const void *context, const AVClass *kind)
{
    if (!context)
        return NULL;
    if (kind == avcodec_get_class())
        return ((const AVCodecContext *)context)->opaque;
    if (kind == avfilter_get_class() && ((const AVFilterContext *)context)->graph)
        return ((const AVFilterContext *)context)->graph->opaque;
    return NULL;
}

/* A fault in a stream tends to be reported for every frame. */
static bool is_repeat(WeftAvScope *scope, const char *text)
{
    uint32_t hash = 2166136261U;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 16777619U;
    uint32_t *slot = &scope->warned[(hash >> 8) % WEFT_COUNT(scope->warned)];
    const bool repeat = *slot == hash;
    *slot = hash;
    return repeat;
}

/* Files a whole line under its scope. Returns the level to log it at, or 0 for none. */
static int file_line(WeftAvScope *scope, const AVClass *kind, int level)
{
    const bool is_error = level <= AV_LOG_ERROR;
    const bool is_damage = scope->watch == WEFT_AV_WATCH_DEMUXER
                               ? is_error && kind == avformat_get_class()
                               : scope->watch == WEFT_AV_WATCH_DECODER && level <= AV_LOG_INFO &&
                                     mentions(line, damage_words, WEFT_COUNT(damage_words));
    if (is_damage) {
        if (!scope->damage[0])
            av_strlcpy(scope->damage, line, sizeof scope->damage);
        return WEFT_LOG_DEBUG;
    }
    /* An input's parsers grumble until the first key frame; its decoder will speak for itself. */
    if (scope->watch == WEFT_AV_WATCH_DEMUXER && kind == avcodec_get_class())
        return WEFT_LOG_DEBUG;
    if (mentions(line, noise_words, WEFT_COUNT(noise_words)))
        return WEFT_LOG_DEBUG;
    if (is_error) {
        if (!strstr(scope->cause, line))
            av_strlcatf(scope->cause, sizeof scope->cause, "%s%s", scope->cause[0] ? "; " : "",
                        line);
        return WEFT_LOG_DEBUG;
    }
    if (scope->quiet)
        return WEFT_LOG_DEBUG;
    if (level <= AV_LOG_WARNING)
        return is_repeat(scope, line) ? 0 : WEFT_LOG_WARNING;
    /* What a filter prints is often its purpose, as with psnr; from an encoder it is chatter. */
    return level <= AV_LOG_INFO && kind == avfilter_get_class() ? WEFT_LOG_INFO : WEFT_LOG_DEBUG;
}

static void receive(void *context, int tinted, const char *format, va_list args) WEFT_PRINTF(3, 0);
static void receive(void *context, int tinted, const char *format, va_list args)
{
    const int level = tinted < 0 ? tinted : tinted & 0xFF;
    const AVClass *kind = context ? *(const AVClass *const *)context : NULL;
    if (level > AV_LOG_VERBOSE && level > av_log_get_level())
        return;

    lock();
    WeftAvScope *scope = find_scope(owner_of(context, kind));
    if (!scope)
        scope = find_scope(entered);
    unlock();
    if (!scope) { /* The host program uses libav too. */
        av_log_default_callback(context, tinted, format, args);
        return;
    }

    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length, format, args);
    length = strlen(line);
    const bool whole = length == sizeof line - 1 || (length && line[length - 1] == '\n');
    if (!whole && level > AV_LOG_ERROR)
        return;
    while (length && strchr("\n\r .", line[length - 1]))
        line[--length] = '\0';

    lock();
    const int ours = length ? file_line(scope, kind, level) : 0;
    unlock();
    const WeftAvDesc *desc = &scope->av->desc;
    if (ours && ours <= (int)desc->level)
        weft_log(&desc->log, (WeftLogLevel)ours, "%s: %s",
                 kind && kind->item_name ? kind->item_name(context) : "ffmpeg", line);
    line[0] = '\0';
}

void weft_av_log_attach(WeftAv *av)
{
    lock();
    av->next = sessions;
    sessions = av;
    if (!av->next)
        av_log_set_callback(receive);
    unlock();
}

void weft_av_log_detach(WeftAv *av)
{
    lock();
    WeftAv **link = &sessions;
    while (*link != av)
        link = &(*link)->next;
    *link = av->next;
    if (!sessions)
        av_log_set_callback(av_log_default_callback);
    unlock();
}

void weft_av_log_add(WeftAvScope *scope)
{
    lock();
    scope->next = scope->av->scopes;
    scope->av->scopes = scope;
    unlock();
}

static bool take(char *text, char *out)
{
    lock();
    av_strlcpy(out, text, WEFT_AV_CAUSE_SIZE);
    text[0] = '\0';
    unlock();
    return out[0];
}

bool weft_av_take_cause(WeftAvScope *scope, char out[WEFT_AV_CAUSE_SIZE])
{
    return take(scope->cause, out);
}

bool weft_av_take_damage(WeftAvScope *scope, char out[WEFT_AV_CAUSE_SIZE])
{
    return take(scope->damage, out);
}

void weft_av_enter(WeftAvScope *scope)
{
    entered = scope;
    char held[WEFT_AV_CAUSE_SIZE];
    if (!weft_av_take_cause(scope, held))
        return;
    lock();
    const bool silent = scope->quiet || is_repeat(scope, held);
    unlock();
    if (!silent)
        weft_log(&scope->av->desc.log, WEFT_LOG_WARNING, "ffmpeg: %s", held);
}

void weft_av_set_quiet(WeftAvScope *scope, bool quiet)
{
    lock();
    if (scope->quiet && !quiet)
        scope->cause[0] = '\0';
    scope->quiet = quiet;
    unlock();
}

void weft_av_watch(WeftAvScope *scope, WeftAvWatch watch)
{
    lock();
    scope->watch = watch;
    scope->damage[0] = '\0';
    unlock();
}

WeftStatus weft_av_fail(WeftAvScope *scope, WeftError *err, WeftStatus status, int code,
                        const char *format, ...)
{
    char cause[WEFT_AV_CAUSE_SIZE], message[4096];
    const bool logged = weft_av_take_cause(scope, cause);
    const WeftAtomic *cancel = scope->av->desc.cancel;
    if (code == AVERROR(ENOMEM) && !logged)
        return weft_fail_memory(err);
    if (code == AVERROR_EXIT && cancel && weft_atomic_load(cancel))
        return weft_fail(err, WEFT_CANCELLED, "cancelled");
    if (!logged)
        av_strerror(code, cause, sizeof cause);

    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    return weft_fail(err, status, "%s: %s", message, cause);
}
