/* What --resume reads back from its folder: the input as a manifest, an index and a chunk. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "job/chunks/state.h"

#if HAVE_AVUTIL
#include "nodes/ffmpeg/chunks/file.h"

static void read_index(const uint8_t *data, size_t size)
{
    WeftArena arena = {0};
    const WeftAvListing *listing;
    WeftError err;
    if (weft_av_version() &&
        fuzz_ok(weft_av_listing_read(&arena, data, size, &listing, &err), &err))
        for (int64_t frame = 0; frame < (int64_t)size; frame++)
            assert_in_range(weft_av_listing_waste(listing, frame), 0, size);
    weft_arena_release(&arena);
}

static void read_chunk(void)
{
    const WeftAvChunks chunks = {.items = &(WeftAvChunk){.path = FUZZ_MAIN}, .count = 1};
    WeftAvChunkFile file;
    WeftError err;
    AVPacket *packet = av_packet_alloc();
    assert_non_null(packet);
    WeftStatus status = weft_av_chunk_open(&file, &chunks, 0, &err);
    for (; status == WEFT_OK; av_packet_unref(packet))
        status = weft_av_chunk_read(&file, packet, &err);
    if (status != WEFT_END)
        (void)fuzz_ok(status, &err);
    weft_av_chunk_close(&file);
    av_packet_free(&packet);
    WeftAvReceipt receipt;
    (void)fuzz_ok(weft_av_chunk_check(&chunks, 0, true, &(WeftAtomic){0}, &receipt, &err), &err);
}
#endif

static void run(const uint8_t *data, size_t size)
{
    WeftManifest manifest = {0};
    WeftError err;
    if (fuzz_ok(weft_manifest_parse((const char *)data, size, "folder", &manifest, &err), &err)) {
        json_t *nothing = json_object();
        (void)fuzz_ok(weft_fingerprint_compare(manifest.root, nothing, &err), &err);
        json_decref(nothing);
    }
    weft_manifest_release(&manifest);
#if HAVE_AVUTIL
    read_index(data, size);
    read_chunk();
#endif
}

const FuzzTarget fuzz_chunks = {"chunks", .run = run};
