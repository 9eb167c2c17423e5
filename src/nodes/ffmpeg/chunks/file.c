/* A chunk's file: the encoder's packets with their exact times, and then a receipt. The receipt is
 * in the same file so that one rename publishes both. docs/resume.md has the layout. */
#include "nodes/ffmpeg/chunks/file.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/intreadwrite.h>

enum { PACKET_BYTES = 36, SIDE_BYTES = 8, PIECE_BYTES = 1 << 20 };
enum { INDEX_AT = 32, PACKETS_AT = 40, DELAY_AT = 48, HASH_AT = 56, RECEIPT_BYTES = 88 };

static const char magic[8] = {'W', 'E', 'F', 'T', 'C', 'H', 'K', '1'};

static WeftStatus put(WeftAvChunkFile *file, const void *data, size_t size, WeftError *err)
{
    weft_hash_add(&file->hash, data, size);
    return weft_output_write(file->output, data, size, err);
}

WeftStatus weft_av_chunk_create(WeftAvChunkFile *file, const WeftAvChunks *chunks, size_t index,
                                WeftError *err)
{
    *file = (WeftAvChunkFile){.chunks = chunks, .index = index};
    weft_hash_begin(&file->hash);
    /* Other machines may be writing beside it, and their files only look abandoned from here. */
    const WeftOutputDesc desc = {.path = chunks->items[index].path, .in_series = true};
    const WeftStatus status = weft_output_create(&desc, &file->output, err);
    return status == WEFT_OK ? put(file, magic, sizeof magic, err) : status;
}

static bool is_kept(const AVPacketSideData *side)
{
    return side->type != AV_PKT_DATA_QUALITY_STATS;
}

WeftStatus weft_av_chunk_write(WeftAvChunkFile *file, const AVPacket *packet, WeftError *err)
{
    uint32_t side_count = 0;
    for (int i = 0; i < packet->side_data_elems; i++)
        side_count += is_kept(&packet->side_data[i]);
    uint8_t head[PACKET_BYTES];
    AV_WL64(head, (uint64_t)packet->pts);
    AV_WL64(head + 8, (uint64_t)packet->dts);
    AV_WL64(head + 16, (uint64_t)packet->duration);
    AV_WL32(head + 24, (uint32_t)(packet->flags & ~AV_PKT_FLAG_TRUSTED));
    AV_WL32(head + 28, (uint32_t)packet->size);
    AV_WL32(head + 32, side_count);
    file->packet_count++;
    file->delay += packet->dts < file->chunks->items[file->index].start;
    WeftStatus status = put(file, head, sizeof head, err);
    if (status == WEFT_OK)
        status = put(file, packet->data, (size_t)packet->size, err);
    for (int i = 0; i < packet->side_data_elems && status == WEFT_OK; i++) {
        const AVPacketSideData *side = &packet->side_data[i];
        if (!is_kept(side))
            continue;
        AV_WL32(head, (uint32_t)side->type);
        AV_WL32(head + 4, (uint32_t)side->size);
        status = put(file, head, SIDE_BYTES, err);
        if (status == WEFT_OK)
            status = put(file, side->data, side->size, err);
    }
    return status;
}

WeftStatus weft_av_chunk_finish(WeftAvChunkFile *file, WeftError *err)
{
    uint8_t receipt[RECEIPT_BYTES];
    memcpy(receipt, &file->chunks->manifest, INDEX_AT);
    AV_WL64(receipt + INDEX_AT, (uint64_t)file->index);
    AV_WL64(receipt + PACKETS_AT, file->packet_count);
    AV_WL64(receipt + DELAY_AT, (uint64_t)file->delay);
    weft_hash_add(&file->hash, receipt, HASH_AT);
    const WeftDigest digest = weft_hash_end(&file->hash);
    memcpy(receipt + HASH_AT, &digest, sizeof digest);
    const WeftStatus status = weft_output_write(file->output, receipt, sizeof receipt, err);
    return status == WEFT_OK ? weft_output_finish(file->output, err) : status;
}

static WeftStatus fail_torn(const WeftAvChunkFile *file, WeftError *err)
{
    return weft_fail(err, WEFT_DAMAGED, "%s is torn or altered",
                     file->chunks->items[file->index].path);
}

static WeftStatus read_exactly(WeftAvChunkFile *file, void *data, size_t size, WeftError *err)
{
    size_t got = 0;
    const WeftStatus status = size ? weft_input_read(file->input, data, size, &got, err) : WEFT_OK;
    return status == WEFT_OK && got < size ? fail_torn(file, err) : status;
}

static WeftStatus get(WeftAvChunkFile *file, void *data, size_t size, WeftError *err)
{
    if ((int64_t)size > file->left)
        return fail_torn(file, err);
    file->left -= (int64_t)size;
    const WeftStatus status = read_exactly(file, data, size, err);
    if (status == WEFT_OK)
        weft_hash_add(&file->hash, data, size);
    return status;
}

static bool never(void *user)
{
    (void)user;
    return false;
}

WeftStatus weft_av_chunk_open(WeftAvChunkFile *file, const WeftAvChunks *chunks, size_t index,
                              WeftError *err)
{
    *file = (WeftAvChunkFile){.chunks = chunks, .index = index};
    weft_hash_begin(&file->hash);
    WeftStatus status = weft_input_open(chunks->items[index].path, never, NULL, &file->input, err);
    if (status != WEFT_OK)
        return status;
    file->left = weft_input_size(file->input) - RECEIPT_BYTES;
    char found[sizeof magic] = {0};
    status = get(file, found, sizeof found, err);
    return status == WEFT_OK && memcmp(found, magic, sizeof magic) != 0 ? fail_torn(file, err)
                                                                        : status;
}

static WeftStatus read_receipt(WeftAvChunkFile *file, bool checks_hash, WeftError *err)
{
    uint8_t receipt[RECEIPT_BYTES];
    const WeftStatus status = read_exactly(file, receipt, sizeof receipt, err);
    if (status != WEFT_OK)
        return status;
    weft_hash_add(&file->hash, receipt, HASH_AT);
    const WeftDigest digest = weft_hash_end(&file->hash);
    const uint64_t delay = AV_RL64(receipt + DELAY_AT);
    if ((checks_hash && memcmp(receipt + HASH_AT, &digest, sizeof digest) != 0) ||
        delay > INT16_MAX)
        return fail_torn(file, err);
    if (memcmp(receipt, &file->chunks->manifest, INDEX_AT) != 0 ||
        AV_RL64(receipt + INDEX_AT) != file->index)
        return weft_fail(err, WEFT_DAMAGED, "%s is not the chunk that the manifest lists",
                         file->chunks->items[file->index].path);
    file->delay = (int32_t)delay;
    return WEFT_OK;
}

static bool holds(const WeftAvChunkFile *file, uint32_t size)
{
    return size <= file->left && size < INT_MAX - AV_INPUT_BUFFER_PADDING_SIZE;
}

static WeftStatus read_side_data(WeftAvChunkFile *file, AVPacket *packet, WeftError *err)
{
    uint8_t head[SIDE_BYTES] = {0};
    const WeftStatus status = get(file, head, sizeof head, err);
    if (status != WEFT_OK)
        return status;
    const uint32_t type = AV_RL32(head), size = AV_RL32(head + 4);
    if (type >= AV_PKT_DATA_NB || !holds(file, size))
        return fail_torn(file, err);
    uint8_t *data = av_packet_new_side_data(packet, type, size);
    return data ? get(file, data, size, err) : weft_fail_memory(err);
}

WeftStatus weft_av_chunk_read(WeftAvChunkFile *file, AVPacket *packet, WeftError *err)
{
    if (file->left == 0) {
        const WeftStatus status = read_receipt(file, true, err);
        return status == WEFT_OK ? WEFT_END : status;
    }
    uint8_t head[PACKET_BYTES] = {0};
    WeftStatus status = get(file, head, sizeof head, err);
    if (status != WEFT_OK)
        return status;
    const uint32_t size = AV_RL32(head + 28);
    if (!holds(file, size))
        return fail_torn(file, err);
    if (av_new_packet(packet, (int)size) < 0)
        return weft_fail_memory(err);
    packet->pts = (int64_t)AV_RL64(head);
    packet->dts = (int64_t)AV_RL64(head + 8);
    packet->duration = (int64_t)AV_RL64(head + 16);
    /* A muxer takes what a trusted packet holds for pointers. */
    packet->flags = (int)(AV_RL32(head + 24) & ~(uint32_t)AV_PKT_FLAG_TRUSTED);
    file->packet_count++;
    status = get(file, packet->data, size, err);
    for (uint32_t i = AV_RL32(head + 32); i > 0 && status == WEFT_OK; i--)
        status = read_side_data(file, packet, err);
    return status;
}

void weft_av_chunk_close(WeftAvChunkFile *file)
{
    weft_output_destroy(file->output);
    weft_input_close(file->input);
    *file = (WeftAvChunkFile){0};
}

static WeftStatus hash_packets(WeftAvChunkFile *file, const WeftAtomic *cancel, WeftError *err)
{
    void *piece = malloc(PIECE_BYTES);
    WeftStatus status = piece ? WEFT_OK : weft_fail_memory(err);
    while (piece && status == WEFT_OK && file->left > 0)
        status = weft_atomic_load(cancel)
                     ? weft_fail(err, WEFT_CANCELLED, "cancelled")
                     : get(file, piece, (size_t)WEFT_MIN(file->left, PIECE_BYTES), err);
    free(piece);
    return status;
}

WeftStatus weft_av_chunk_check(const WeftAvChunks *chunks, size_t index, bool is_quick,
                               const WeftAtomic *cancel, WeftAvReceipt *out, WeftError *err)
{
    *out = (WeftAvReceipt){0};
    const char *path = chunks->items[index].path;
    if (weft_file_kind(path, &out->bytes) != WEFT_FILE_REGULAR)
        return weft_fail(err, WEFT_END, "%s is missing", path);
    WeftAvChunkFile file;
    WeftStatus status = weft_av_chunk_open(&file, chunks, index, err);
    if (status == WEFT_OK && is_quick)
        weft_input_seek(file.input, weft_input_position(file.input) + file.left);
    else if (status == WEFT_OK)
        status = hash_packets(&file, cancel, err);
    if (status == WEFT_OK)
        status = read_receipt(&file, !is_quick, err);
    out->delay = file.delay;
    weft_av_chunk_close(&file);
    return status;
}
