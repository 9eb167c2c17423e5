#include "nodes/kernel/card_pool.h"

#include <stdlib.h>

#include "plan/plan.h"

/* Codecs and FFmpeg's filters read a vector past the last pixel. */
enum { TAIL_PADDING = 64 };

typedef struct Entry {
    struct Entry *next;
    WeftCardPool *pool;
    WeftBuffer *buffer;
} Entry;

struct WeftCardPool {
    WeftDevice *device;
    char *name;
    WeftMemoryKind kind;
    size_t pitch, size;
    WeftAtomic references; /* Its creator, and each entry that is lent. */
    WeftMonitor *monitor;  /* Guards the rest. */
    Entry *idle;
    bool closed;
};

static const char entry_kind[] = "card";

static void free_entries(Entry *entry)
{
    while (entry) {
        Entry *next = entry->next;
        weft_buffer_destroy(entry->buffer);
        free(entry);
        entry = next;
    }
}

static void pool_unref(WeftCardPool *pool)
{
    if (weft_atomic_add(&pool->references, -1) > 0)
        return;
    weft_monitor_destroy(pool->monitor);
    weft_device_release(pool->device);
    free(pool->name);
    free(pool);
}

static void entry_return(void *object)
{
    Entry *entry = object;
    WeftCardPool *pool = entry->pool;
    weft_monitor_lock(pool->monitor);
    if (!pool->closed) {
        entry->next = pool->idle;
        pool->idle = entry;
        entry = NULL;
    }
    weft_monitor_unlock(pool->monitor);
    free_entries(entry);
    pool_unref(pool);
}

WeftStatus weft_card_pool_create(WeftDevice *device, const WeftCardPoolDesc *desc,
                                 WeftCardPool **out, WeftError *err)
{
    *out = NULL;
    WeftCardPool *pool = malloc(sizeof *pool);
    if (!pool)
        return weft_fail_memory(err);
    const WeftVideoFormat *format = desc->format;
    const size_t pitch =
        weft_gpu_pitch(weft_format_row_bytes(format->pixels, desc->plane, format->width));
    const size_t rows =
        (size_t)weft_format_plane_height(format->pixels, desc->plane, format->height);
    *pool = (WeftCardPool){.device = weft_device_retain(device),
                           .name = weft_string_copy(desc->name),
                           .kind = desc->kind,
                           .pitch = pitch,
                           .size = pitch * rows + (desc->kind == WEFT_ON_HOST ? TAIL_PADDING : 0),
                           .references = {1},
                           .monitor = weft_monitor_create()};
    if (!pool->name || !pool->monitor) {
        pool_unref(pool);
        return weft_fail_memory(err);
    }
    *out = pool;
    return WEFT_OK;
}

void weft_card_pool_destroy(WeftCardPool *pool)
{
    if (!pool)
        return;
    weft_monitor_lock(pool->monitor);
    pool->closed = true;
    weft_monitor_unlock(pool->monitor);
    free_entries(pool->idle);
    pool_unref(pool);
}

static Entry *take_entry(WeftCardPool *pool)
{
    weft_monitor_lock(pool->monitor);
    Entry *entry = pool->idle;
    if (entry) {
        pool->idle = entry->next;
        entry->next = NULL;
    }
    weft_monitor_unlock(pool->monitor);
    return entry ? entry : calloc(1, sizeof *entry);
}

WeftStatus weft_card_pool_get(WeftCardPool *pool, WeftPlane *out, WeftError *err)
{
    *out = (WeftPlane){0};
    Entry *entry = take_entry(pool);
    if (!entry)
        return weft_fail_memory(err);
    if (!entry->buffer) {
        const WeftStatus status =
            weft_buffer_allocate(pool->device, pool->kind, pool->size, &entry->buffer, err);
        if (status != WEFT_OK) {
            free(entry);
            return weft_fail_within(err, status, "%s", pool->name);
        }
        entry->pool = pool;
        weft_buffer_name(entry->buffer, pool->name);
    }
    WeftStorage *storage = weft_storage_create(entry_kind, entry, entry_return);
    if (!storage) {
        free_entries(entry);
        return weft_fail_memory(err);
    }
    weft_atomic_add(&pool->references, 1);
    *out = (WeftPlane){pool->kind == WEFT_ON_HOST ? weft_buffer_memory(entry->buffer) : NULL,
                       (ptrdiff_t)pool->pitch, storage};
    return WEFT_OK;
}

WeftBuffer *weft_card_buffer(const WeftStorage *storage, const WeftDevice *device)
{
    const Entry *entry = weft_storage_object(storage, entry_kind);
    return entry && entry->pool->device == device ? entry->buffer : NULL;
}
