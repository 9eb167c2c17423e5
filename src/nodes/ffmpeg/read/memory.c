/* Bytes in memory, or behind a function, as a file for a demuxer. */
#include <stdio.h>
#include <string.h>

#include "nodes/ffmpeg/read/reading.h"

enum { BUFFER_SIZE = 1 << 16 };

typedef struct Cursor {
    WeftAvInputDesc desc;
    int64_t size, at;
    int failure; /* Demuxers try again, and might take a later success for the whole story. */
} Cursor;

static int call_program(Cursor *cursor, uint8_t *out, size_t count)
{
    if (cursor->failure)
        return cursor->failure;
    const WeftAvInputDesc *desc = &cursor->desc;
    WeftError fault;
    fault.message[0] = '\0';
    const WeftStatus status = desc->read(desc->read_user, (uint64_t)cursor->at, out, count, &fault);
    if (status == WEFT_OK)
        return 0;
    if (status == WEFT_CANCELLED)
        return cursor->failure = AVERROR_EXIT;
    /* The log keeps it as the cause of the failure that follows. */
    av_log(NULL, AV_LOG_ERROR, "%s\n", fault.message);
    return cursor->failure = AVERROR(EIO);
}

static int read_bytes(void *user, uint8_t *out, int wanted)
{
    Cursor *cursor = user;
    const int64_t count = WEFT_MIN(cursor->size - cursor->at, wanted);
    if (count <= 0)
        return AVERROR_EOF;
    if (cursor->desc.bytes)
        memcpy(out, (const uint8_t *)cursor->desc.bytes + cursor->at, (size_t)count);
    else if (call_program(cursor, out, (size_t)count) < 0)
        return cursor->failure;
    cursor->at += count;
    return (int)count;
}

static int64_t seek_bytes(void *user, int64_t offset, int whence)
{
    Cursor *cursor = user;
    whence &= ~AVSEEK_FORCE;
    if (whence == AVSEEK_SIZE)
        return cursor->size;
    const int64_t from = whence == SEEK_END ? cursor->size : whence == SEEK_CUR ? cursor->at : 0;
    const int64_t to = av_sat_add64(from, offset);
    return to < 0 ? AVERROR(EINVAL) : (cursor->at = to);
}

AVIOContext *weft_av_memory_open(const WeftAvInputDesc *desc)
{
    Cursor *cursor = av_malloc(sizeof *cursor);
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    AVIOContext *file = cursor && buffer ? avio_alloc_context(buffer, BUFFER_SIZE, 0, cursor,
                                                              read_bytes, NULL, seek_bytes)
                                         : NULL;
    if (file) {
        *cursor =
            (Cursor){.desc = *desc, .size = (int64_t)WEFT_MIN(desc->size_in_bytes, INT64_MAX)};
    } else {
        av_free(cursor);
        av_free(buffer);
    }
    return file;
}

void weft_av_memory_close(AVIOContext **file)
{
    if (!*file)
        return;
    av_free((*file)->opaque);
    av_free((*file)->buffer);
    avio_context_free(file);
}
