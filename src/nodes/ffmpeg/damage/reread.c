/* Reading again what a demuxer has read, without disturbing it. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "nodes/ffmpeg/damage/layout.h"

struct WeftAvTrail {
    int64_t head_size, tail_size, count;
    uint8_t bytes[]; /* The head, and then a ring. */
};

WeftAvTrail *weft_av_trail_create(size_t head_size, size_t tail_size)
{
    WeftAvTrail *trail = av_malloc(sizeof *trail + head_size + tail_size);
    if (trail)
        *trail = (WeftAvTrail){.head_size = (int64_t)head_size, .tail_size = (int64_t)tail_size};
    return trail;
}

/* Where the byte at `at` is kept. Lowers `*size` to those that are kept in a row with it. */
static size_t slot_of(const WeftAvTrail *trail, int64_t at, size_t *size)
{
    const int64_t head = trail->head_size;
    const int64_t slot = at < head ? at : head + (at - head) % trail->tail_size;
    *size = WEFT_MIN(*size, (size_t)(head + (at < head ? 0 : trail->tail_size) - slot));
    return (size_t)slot;
}

void weft_av_trail_add(WeftAvTrail *trail, const uint8_t *data, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        const size_t slot = slot_of(trail, trail->count, &part);
        memcpy(trail->bytes + slot, data + done, part);
        trail->count += (int64_t)part;
    }
}

static size_t read_trail(const WeftAvTrail *trail, int64_t at, uint8_t *out, size_t size)
{
    size_t done = 0;
    while (done < size && at < trail->count &&
           (at < trail->head_size || at >= trail->count - trail->tail_size)) {
        size_t part = (size_t)WEFT_MIN((int64_t)(size - done), trail->count - at);
        const size_t slot = slot_of(trail, at, &part);
        memcpy(out + done, trail->bytes + slot, part);
        done += part;
        at += (int64_t)part;
    }
    return done;
}

static size_t read_buffer(const AVIOContext *bytes, int64_t at, uint8_t *out, size_t size)
{
    const int64_t back = bytes->pos - at;
    if (back <= 0 || back > bytes->buf_end - bytes->buffer)
        return 0;
    size = WEFT_MIN(size, (size_t)back);
    memcpy(out, bytes->buf_end - back, size);
    return size;
}

size_t weft_av_reread(const WeftAvBytes *file, int64_t at, uint8_t *out, size_t size)
{
    size_t got = at < 0        ? 0
                 : file->trail ? read_trail(file->trail, at, out, size)
                               : read_buffer(file->io, at, out, size);
    if (at >= 0 && got < size && file->may_seek && avio_seek(file->io, at, SEEK_SET) == at) {
        const int count = avio_read(file->io, out, (int)size);
        got = (size_t)WEFT_MAX(count, 0);
    }
    memset(out + got, 0, size - got);
    return got;
}

void weft_av_reread_done(const WeftAvBytes *file)
{
    if (file->may_seek && avio_tell(file->io) != file->home)
        avio_seek(file->io, file->home, SEEK_SET);
}
