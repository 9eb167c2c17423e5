/* Bytes in memory, as a file for a demuxer. */
#include <stdio.h>
#include <string.h>

#include "nodes/ffmpeg/reading.h"

enum { BUFFER_SIZE = 1 << 16 };

typedef struct Cursor {
    const uint8_t *bytes;
    int64_t size, at;
} Cursor;

static int read_bytes(void *user, uint8_t *out, int wanted)
{
    Cursor *cursor = user;
    const int64_t count = WEFT_MIN(cursor->size - cursor->at, wanted);
    if (count <= 0)
        return AVERROR_EOF;
    memcpy(out, cursor->bytes + cursor->at, (size_t)count);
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

AVIOContext *weft_av_memory_open(const void *bytes, size_t size)
{
    Cursor *cursor = av_malloc(sizeof *cursor);
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    AVIOContext *file = cursor && buffer ? avio_alloc_context(buffer, BUFFER_SIZE, 0, cursor,
                                                              read_bytes, NULL, seek_bytes)
                                         : NULL;
    if (file) {
        *cursor = (Cursor){bytes, (int64_t)size, 0};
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
