/* A muxer's files. Every local one is a WeftOutput, and so appears only when it is complete: the
 * main file at the commit, and segments and numbered pictures as the muxer closes them. A playlist
 * appears after what it names, and in its last, finished form only at the commit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/file.h"
#include "nodes/ffmpeg/write/writing.h"

enum { BUFFER_SIZE = 256 * 1024 };

struct WeftAvFile {
    WeftAvFile *next;
    WeftAvOutput *owner;
    char *path;
    WeftOutput *file;
    AVIOContext *io; /* NULL once it is closed and waits for the commit. */
    int64_t position, size;
    bool is_playlist;
};

/* Keeps the first failure for weft_av_files_check(), and gives libav a code for it. */
static int record(WeftAvOutput *output, WeftStatus status, const WeftError *err)
{
    if (status == WEFT_OK)
        return 0;
    if (output->file_error.status == WEFT_OK)
        weft_fail(&output->file_error, status, "%s", err->message);
    return AVERROR(EIO);
}

static int reveal_open_files(WeftAvOutput *output)
{
    int code = output->file_error.status == WEFT_OK ? 0 : AVERROR(EIO);
    for (WeftAvFile *file = output->files; file && code >= 0; file = file->next) {
        if (!file->io || file->is_playlist || weft_av_is_draft(&output->series, file->path))
            continue;
        avio_flush(file->io);
        weft_av_series_make_way(&output->series, file->path);
        WeftError err;
        code = record(output, weft_output_reveal(file->file, &err), &err);
    }
    return code;
}

static int write_bytes(void *user, WeftAvWritten *bytes, int size)
{
    WeftAvFile *file = user;
    WeftAvOutput *output = file->owner;
    WeftError err;
    if (output->abandoned)
        return size;
    if (file->size == 0)
        file->is_playlist |= weft_av_begins_playlist(&output->series, bytes, (size_t)size);
    if (file->is_playlist && output->series.names_open_files && reveal_open_files(output) < 0)
        return AVERROR(EIO);
    if (record(output, weft_output_write(file->file, bytes, (size_t)size, &err), &err) < 0)
        return AVERROR(EIO);
    file->position += size;
    file->size = WEFT_MAX(file->size, file->position);
    return size;
}

static int64_t seek_to(void *user, int64_t offset, int whence)
{
    WeftAvFile *file = user;
    if (whence == AVSEEK_SIZE)
        return file->size;
    whence &= ~AVSEEK_FORCE;
    offset += whence == SEEK_CUR ? file->position : whence == SEEK_END ? file->size : 0;
    WeftError err;
    if (offset < 0)
        return AVERROR(EINVAL);
    if (record(file->owner, weft_output_seek(file->file, (uint64_t)offset, &err), &err) < 0)
        return AVERROR(EIO);
    return file->position = offset;
}

static void free_io(WeftAvFile *file)
{
    if (file->io)
        av_freep(&file->io->buffer);
    avio_context_free(&file->io);
}

static void remove_file(WeftAvFile *file)
{
    WeftAvFile **link = &file->owner->files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    free_io(file);
    weft_output_destroy(file->file);
    av_free(file->path);
    free(file);
}

static WeftAvFile *find_path(const WeftAvOutput *output, const char *path)
{
    WeftAvFile *file = output->files;
    while (file && strcmp(file->path, path) != 0)
        file = file->next;
    return file;
}

/* Files are kept in the order of their opening, which is the order in which they may appear. */
static int add_file(WeftAvOutput *output, const char *path, size_t length, WeftAvFile **out)
{
    WeftAvFile *file = calloc(1, sizeof *file), **link = &output->files;
    char *copy = av_strndup(path, length);
    if (!file || !copy) {
        free(file);
        av_free(copy);
        WeftError err;
        return record(output, weft_fail_memory(&err), &err);
    }
    WeftAvFile *earlier = find_path(output, copy);
    if (earlier && !earlier->io)
        remove_file(earlier);
    while (*link)
        link = &(*link)->next;
    *link = file;
    *file = (WeftAvFile){
        .owner = output, .path = copy, .is_playlist = weft_av_is_list(&output->series, copy)};

    WeftError err;
    WeftOutputDesc desc = {.path = copy, .cancel = output->scope.av->desc.cancel};
    WeftStatus status = weft_av_series_prepare(&output->series, copy, &desc.in_series, &err);
    desc.in_series &= !output->in_trailer;
    if (status == WEFT_OK)
        status = weft_output_create(&desc, &file->file, &err);
    if (status == WEFT_OK)
        *out = file;
    else
        remove_file(file);
    return record(output, status, &err);
}

static int open_file(WeftAvOutput *output, const char *path, AVIOContext **io)
{
    WeftAvFile *file = NULL;
    const int code = add_file(output, path, strlen(path), &file);
    if (!file)
        return code;
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer)
        file->io = avio_alloc_context(buffer, BUFFER_SIZE, 1, file, NULL, write_bytes,
                                      weft_output_seekable(file->file) ? seek_to : NULL);
    if (!file->io) {
        av_free(buffer);
        remove_file(file);
        WeftError err;
        return record(output, weft_fail_memory(&err), &err);
    }
    /* Muxers flush after each packet, for a reader at the other end; a hidden file has none. */
    if (file->io->seekable)
        file->io->min_packet_size = BUFFER_SIZE;
    *io = file->io;
    return 0;
}

static int finish_file(WeftAvFile *file)
{
    avio_flush(file->io);
    const int code = file->io->error;
    free_io(file);
    WeftError err;
    return code < 0 ? code : record(file->owner, weft_output_finish(file->file, &err), &err);
}

static int open_for_muxer(AVFormatContext *context, AVIOContext **io, const char *url, int flags,
                          AVDictionary **options)
{
    WeftAvOutput *output = context->opaque;
    const char *protocol = avio_find_protocol_name(url), *path = url;
    /* The writer's name is no file's. */
    if (output->writer)
        return AVERROR(ENOSYS);
    /* Whoever reads a list of segments from a pipe will open each one at once. */
    if (weft_av_is_one_of(url, "pipe:,pipe:1") && weft_av_is_list(&output->series, url)) {
        const int code = open_file(output, "-", io);
        if (code >= 0)
            find_path(output, "-")->is_playlist = true;
        return code;
    }
    if (!protocol || strcmp(protocol, "file") != 0)
        return output->open_url(context, io, url, flags, options);
    av_strstart(url, "file:", &path);
    /* The muxer closes this one with avio_close(), which takes only libav's own files. */
    if (weft_av_is_key(&output->series, path))
        return output->open_url(context, io, url, flags, options);
    if (flags & AVIO_FLAG_WRITE)
        return open_file(output, path, io);

    /* -movflags +faststart reads back what it wrote, which is still under its hidden name. */
    const WeftAvFile *file = find_path(output, path);
    if (!file)
        return output->open_url(context, io, url, flags, options);
    char *hidden = av_asprintf("file:%s", weft_output_working_path(file->file));
    const int code =
        hidden ? output->open_url(context, io, hidden, flags, options) : AVERROR(ENOMEM);
    av_free(hidden);
    return code;
}

/* The muxer would rename its draft of a finished playlist at once. So the text moves to a file that
 * waits for the commit, and the muxer finds no draft. */
static int hold_draft(WeftAvFile *draft)
{
    WeftAvOutput *output = draft->owner;
    WeftAvFile *held = NULL;
    WeftError err;
    char *text = NULL;
    size_t size = 0;
    const char *written = weft_output_working_path(draft->file);
    int code =
        record(output, weft_file_read(written, (size_t)draft->size, &text, &size, &err), &err);
    if (code >= 0)
        code = add_file(output, draft->path, weft_av_final_length(&output->series, draft->path),
                        &held);
    if (held)
        code = record(output, weft_output_write(held->file, text, size, &err), &err);
    if (held && code >= 0)
        code = record(output, weft_output_finish(held->file, &err), &err);
    if (held && code >= 0)
        code = record(output, weft_av_series_stand_in(&output->series, draft->path, &err), &err);
    free(text);
    return code;
}

static int publish(WeftAvFile *file)
{
    WeftAvOutput *output = file->owner;
    WeftError err;
    if (file->is_playlist)
        output->series.has_playlist = true;
    else
        weft_av_series_make_way(&output->series, file->path);
    WeftStatus status = weft_av_series_precede(&output->series, file->path,
                                               weft_output_working_path(file->file), &err);
    if (status == WEFT_OK)
        status = weft_output_commit(file->file, &err);
    if (status == WEFT_OK && !file->is_playlist)
        status = weft_av_series_await_rename(&output->series, file->path, &err);
    return record(output, status, &err);
}

/* In FFmpeg 9, the last master playlist omits the variants whose segments were too short to
 * measure a bit rate by. */
static bool is_empty_master(const WeftAvFile *file)
{
    return file->is_playlist && file->owner->in_trailer &&
           file->owner->series.kind == WEFT_AV_SERIES_HLS &&
           (size_t)file->size <= strlen("#EXTM3U\n#EXT-X-VERSION:3\n");
}

/* The one that was written earlier, from the bit rates asked for, then stands. */
static int drop_empty_master(WeftAvFile *file)
{
    WeftAvOutput *output = file->owner;
    const int length = (int)weft_av_final_length(&output->series, file->path);
    char *name = av_strndup(file->path, (size_t)length);
    WeftError err;
    WeftStatus status = name ? WEFT_OK : weft_fail_memory(&err);
    if (name && (!output->series.has_playlist || weft_file_kind(name, NULL) != WEFT_FILE_REGULAR))
        status = weft_fail(&err, WEFT_FAILED,
                           "%s: this FFmpeg lists no variant whose segments last 0.5 s or less; "
                           "raise -hls_time, or leave out -master_pl_name",
                           name);
    av_free(name);
    remove_file(file);
    return record(output, status, &err);
}

/* libav writes encrypted segments itself, and the muxer does not look at how that ended. */
static int close_foreign(AVFormatContext *context, AVIOContext *io)
{
    WeftAvOutput *output = context->opaque;
    const int code = output->close_url(context, io);
    if (code >= 0 || !output->own_path)
        return code;
    char cause[AV_ERROR_MAX_STRING_SIZE];
    av_strerror(code, cause, sizeof cause);
    WeftError err;
    return record(
        output, weft_fail(&err, WEFT_IO, "%s: cannot write a segment: %s", output->info.url, cause),
        &err);
}

static int close_for_muxer(AVFormatContext *context, AVIOContext *io)
{
    WeftAvOutput *output = context->opaque;
    WeftAvFile *file = output->files;
    while (file && file->io != io)
        file = file->next;
    if (!io || !file)
        return close_foreign(context, io);

    /* After a failure a playlist must not come to name a segment that is missing. */
    int code = output->abandoned || output->file_error.status != WEFT_OK ? AVERROR(EIO)
                                                                         : finish_file(file);
    if (code >= 0 && is_empty_master(file))
        return drop_empty_master(file);
    const bool is_draft = weft_av_is_draft(&output->series, file->path);
    const bool waits = file->is_playlist
                           ? output->in_trailer && !output->series.is_temporary
                           : output->holds_last_file && strcmp(file->path, output->own_path) == 0;
    if (code >= 0 && waits && !is_draft)
        return 0;
    /* The muxer renames its draft whatever happens, also one that a killed run left. */
    if (is_draft && (code < 0 || waits))
        weft_file_remove(file->path);
    if (code >= 0)
        code = waits ? hold_draft(file) : publish(file);
    remove_file(file);
    return code;
}

WeftStatus weft_av_files_check(WeftAvOutput *output, int code, const char *doing, WeftError *err)
{
    char blurred[WEFT_AV_CAUSE_SIZE];
    if (output->file_error.status != WEFT_OK) {
        weft_av_take_cause(&output->scope, blurred);
        return weft_fail(err, output->file_error.status, "%s", output->file_error.message);
    }
    if (code >= 0)
        return WEFT_OK;
    const bool refused = code == AVERROR(EINVAL) || code == AVERROR(ENOSYS) ||
                         code == AVERROR_EXPERIMENTAL || code == AVERROR_PATCHWELCOME;
    return weft_av_fail(&output->scope, err, refused ? WEFT_INVALID : WEFT_IO, code,
                        "%s: cannot %s", output->info.url, doing);
}

static int push_bytes(void *user, WeftAvWritten *bytes, int size)
{
    WeftText *pushed = user;
    weft_text_append(pushed, (const char *)bytes, (size_t)size);
    return pushed->failed ? AVERROR(ENOMEM) : size;
}

static int give_bytes(void *user, WeftAvWritten *bytes, int size)
{
    WeftAvOutput *output = user;
    const WeftJobOutput *writer = output->writer;
    WeftAvCursor *cursor = &output->written;
    if (output->abandoned)
        return size;
    if (output->file_error.status != WEFT_OK)
        return AVERROR(EIO);
    WeftError err;
    weft_fail(&err, WEFT_IO, "%s: cannot write it", writer->name);
    const WeftStatus status =
        writer->write(writer->user, (uint64_t)cursor->position, bytes, (size_t)size, &err);
    if (status != WEFT_OK)
        return record(output, status == WEFT_CANCELLED ? status : WEFT_IO, &err);
    cursor->position += size;
    cursor->size = WEFT_MAX(cursor->size, cursor->position);
    return size;
}

static int64_t seek_given(void *user, int64_t offset, int whence)
{
    WeftAvCursor *cursor = &((WeftAvOutput *)user)->written;
    if (whence == AVSEEK_SIZE)
        return cursor->size;
    whence &= ~AVSEEK_FORCE;
    offset += whence == SEEK_CUR ? cursor->position : whence == SEEK_END ? cursor->size : 0;
    return offset < 0 ? AVERROR(EINVAL) : (cursor->position = offset);
}

/* Whether the bytes go to a node or to the program, and not to the URL. */
static bool is_diverted(const WeftAvOutput *output)
{
    return output->is_pushed || output->writer;
}

/* What has been sent cannot be mended, so MP4 must come in fragments. */
static WeftStatus open_diverted(WeftAvOutput *output, WeftError *err)
{
    AVFormatContext *context = output->context;
    const WeftJobOutput *writer = output->writer;
    const bool can_seek = writer && writer->can_seek;
    if (!can_seek)
        av_opt_set(context, "movflags", "+frag_keyframe+empty_moov", AV_OPT_SEARCH_CHILDREN);
    if (writer && context->oformat->priv_class &&
        av_opt_flag_is_set(context->priv_data, "movflags", "faststart"))
        return weft_fail(err, WEFT_INVALID,
                         "%s: -movflags faststart reads the file back, so it needs a path",
                         writer->name);
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer && writer)
        context->pb = avio_alloc_context(buffer, BUFFER_SIZE, 1, output, NULL, give_bytes,
                                         can_seek ? seek_given : NULL);
    else if (buffer)
        context->pb =
            avio_alloc_context(buffer, BUFFER_SIZE, 1, &output->pushed, NULL, push_bytes, NULL);
    if (!context->pb) {
        av_free(buffer);
        return weft_fail_memory(err);
    }
    if (can_seek)
        context->pb->min_packet_size = BUFFER_SIZE;
    return WEFT_OK;
}

WeftStatus weft_av_files_open(WeftAvOutput *output, WeftError *err)
{
    AVFormatContext *context = output->context;
    output->holds_last_file &= output->own_path != NULL;
    if (weft_av_series_begin(&output->series, context) < 0)
        return weft_fail_memory(err);
    output->open_url = context->io_open;
    output->close_url = context->io_close2;
    context->opaque = output;
    context->io_open = open_for_muxer;
    context->io_close2 = close_for_muxer;
    if (context->oformat->flags & AVFMT_NOFILE)
        return WEFT_OK;
    if (is_diverted(output))
        return open_diverted(output, err);
    const int code = output->own_path
                         ? open_file(output, output->own_path, &context->pb)
                         : avio_open2(&context->pb, context->url, AVIO_FLAG_WRITE,
                                      &context->interrupt_callback, &output->protocol_options);
    return weft_av_files_check(output, code, "open it", err);
}

WeftStatus weft_av_files_write_trailer(WeftAvOutput *output, WeftError *err)
{
    /* The packets that wait to be interleaved may yet end a segment, and that is not the end. */
    const int flushed = av_interleaved_write_frame(output->context, NULL);
    if (flushed < 0)
        return weft_av_files_check(output, flushed, "write to it", err);
    output->in_trailer = true;
    const int code = av_write_trailer(output->context);
    weft_av_series_withdraw_stand_in(&output->series);
    if (code >= 0 && output->series.kind != WEFT_AV_SERIES_NONE) {
        char missing_drafts[WEFT_AV_CAUSE_SIZE];
        weft_av_take_cause(&output->scope, missing_drafts);
    }
    return weft_av_files_check(output, code, "complete it", err);
}

static bool has_remote_file(const WeftAvOutput *output)
{
    return output->context && !output->own_path && !is_diverted(output) &&
           !(output->context->oformat->flags & AVFMT_NOFILE);
}

WeftStatus weft_av_files_finish(WeftAvOutput *output, WeftError *err)
{
    int code = has_remote_file(output) ? avio_closep(&output->context->pb) : 0;
    if (!(output->context->oformat->flags & AVFMT_NOFILE) && !is_diverted(output))
        output->context->pb = NULL;
    for (WeftAvFile *file = output->files; file && code >= 0; file = file->next)
        if (file->io)
            code = finish_file(file);
    return weft_av_files_check(output, code, "complete it", err);
}

WeftOutput *weft_av_files_at(const WeftAvOutput *output, size_t index)
{
    const WeftAvFile *file = output->files;
    for (; file && index > 0; index--)
        file = file->next;
    return file ? file->file : NULL;
}

void weft_av_files_release(WeftAvOutput *output)
{
    output->abandoned = true;
    AVIOContext *remote = has_remote_file(output) ? output->context->pb : NULL;
    AVIOContext *pushed = output->context && is_diverted(output) ? output->context->pb : NULL;
    avformat_free_context(output->context);
    output->context = NULL;
    avio_closep(&remote);
    if (pushed)
        av_free(pushed->buffer);
    avio_context_free(&pushed);
    weft_text_release(&output->pushed);
    weft_av_series_release(&output->series);
    for (WeftAvFile *file = output->files, *next; file; file = next) {
        next = file->next;
        remove_file(file);
    }
}
