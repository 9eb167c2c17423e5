#include "nodes/core/samples.h"

#include <string.h>

#include "base/memory.h"

enum { TAIL_PADDING = 64, LARGEST_DESC = 4096 };

static const char host_kind[] = "host";

WeftStorage *weft_storage_borrow(WeftReleaseFn release, void *user)
{
    WeftStorage *storage = weft_storage_create(host_kind, user, release);
    if (!storage && release)
        release(user);
    return storage;
}

WeftStorage *weft_storage_allocate(size_t size, void **memory)
{
    *memory = weft_aligned_alloc(size + TAIL_PADDING);
    return *memory ? weft_storage_borrow(weft_aligned_free, *memory) : NULL;
}

WeftStatus weft_samples_packet(const WeftPacketType *type, void *payload, size_t bytes,
                               WeftPacket **out, WeftError *err)
{
    *out = weft_packet_create(type, payload, WEFT_TIME_UNSET, bytes);
    return *out ? WEFT_OK : weft_fail_memory(err);
}

WeftStatus weft_samples_desc_take(void *full, size_t full_size, const void *given,
                                  const char *type_name, WeftError *err)
{
    const WeftStatus status = weft_desc_copy(full, full_size, given, type_name, err);
    return given ? status : weft_fail(err, WEFT_INVALID, "the %s is NULL", type_name);
}

WeftStatus weft_samples_desc_give(void *given, const void *full, size_t full_size,
                                  const char *type_name, WeftError *err)
{
    size_t size = 0;
    if (given)
        memcpy(&size, given, sizeof size);
    if (size < sizeof size || size > LARGEST_DESC)
        return weft_fail(err, WEFT_INVALID, "%s.struct_size is %zu; set it to sizeof(%s)",
                         type_name, size, type_name);
    memset(given, 0, size);
    memcpy(given, full, WEFT_MIN(size, full_size));
    memcpy(given, &size, sizeof size);
    return WEFT_OK;
}
