/* The tensors of weft/media.h. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "graph/app/values.h"
#include "nodes/core/samples.h"

enum { HIGHEST_RANK = 64 };

static const struct {
    const char *name;
    int32_t least_bits, most_bits;
} kinds[] = {
    [WEFT_TENSOR_INT] = {"int", 8, 64},           [WEFT_TENSOR_UINT] = {"uint", 8, 64},
    [WEFT_TENSOR_FLOAT] = {"float", 16, 64},      [WEFT_TENSOR_BFLOAT] = {"bfloat", 16, 16},
    [WEFT_TENSOR_COMPLEX] = {"complex", 64, 128}, [WEFT_TENSOR_BOOL] = {"bool", 8, 8},
};

typedef struct Tensor {
    WeftTensor about;
    int64_t *sizes; /* The shape, and then the strides. */
    size_t bytes;
    WeftStorage *storage;
} Tensor;

static void release_tensor(void *payload)
{
    Tensor *tensor = payload;
    free(tensor->sizes);
    weft_storage_unref(tensor->storage);
}

static void describe(const void *payload, WeftText *text)
{
    const WeftTensor *about = &((const Tensor *)payload)->about;
    weft_text_printf(text, "<tensor %s%" PRId32 " [", kinds[about->kind].name, about->bits);
    for (int32_t i = 0; i < about->rank; i++)
        weft_text_printf(text, "%s%" PRId64, i ? ", " : "", about->shape[i]);
    weft_text_printf(text, "]>");
}

static const WeftPacketType tensor_packet = {.name = "tensor",
                                             .payload_size = sizeof(Tensor),
                                             .release = release_tensor,
                                             .describe = describe};

static WeftStatus check_tensor(const WeftTensor *about, WeftError *err)
{
    const size_t kind = (size_t)about->kind;
    if (kind >= WEFT_COUNT(kinds) || !kinds[kind].name)
        return weft_fail(err, WEFT_INVALID, "WeftTensor.kind is %d, which is no WeftTensorKind",
                         (int)about->kind);
    if (about->bits < kinds[kind].least_bits || about->bits > kinds[kind].most_bits ||
        (about->bits & (about->bits - 1)))
        return weft_fail(err, WEFT_INVALID,
                         "WeftTensor.bits is %" PRId32 "; for %s it must be a power of two from "
                         "%" PRId32 " to %" PRId32,
                         about->bits, kinds[kind].name, kinds[kind].least_bits,
                         kinds[kind].most_bits);
    if (about->rank < 0 || about->rank > HIGHEST_RANK || (about->rank && !about->shape))
        return weft_fail(err, WEFT_INVALID,
                         "WeftTensor.rank is %" PRId32
                         "; it must be 0 to %d, with a shape to match",
                         about->rank, HIGHEST_RANK);
    return WEFT_OK;
}

/* Copies the shape, and lays the elements out with no gaps. */
static WeftStatus lay_out(Tensor *tensor, WeftError *err)
{
    WeftTensor *about = &tensor->about;
    const int64_t element = about->bits / 8, most = (int64_t)(PTRDIFF_MAX / 2) / element;
    tensor->sizes = calloc(2 * (size_t)about->rank + 1, sizeof *tensor->sizes);
    if (!tensor->sizes)
        return weft_fail_memory(err);
    int64_t stride = 1;
    bool is_empty = false;
    for (int32_t i = about->rank; i-- > 0;) {
        const int64_t size = tensor->sizes[i] = about->shape[i];
        if (size < 0 || size > most / stride)
            return weft_fail(err, WEFT_INVALID, "WeftTensor.shape[%" PRId32 "] is %" PRId64 ", %s",
                             i, size,
                             size < 0 ? "which is negative" : "which no memory could hold");
        tensor->sizes[about->rank + i] = stride;
        stride *= WEFT_MAX(size, 1);
        is_empty |= size == 0;
    }
    tensor->bytes = is_empty ? 0 : (size_t)(stride * element);
    return WEFT_OK;
}

static WeftStatus start_tensor(const WeftTensor *given, Tensor *tensor, WeftError *err)
{
    WeftTensor *about = &tensor->about;
    WeftStatus status = weft_samples_desc_take(about, sizeof *about, given, "WeftTensor", err);
    if (status == WEFT_OK)
        status = check_tensor(about, err);
    return status == WEFT_OK ? lay_out(tensor, err) : status;
}

static WeftStatus finish_tensor(WeftStatus status, Tensor *tensor, WeftPacket **out, WeftError *err)
{
    if (status != WEFT_OK) {
        release_tensor(tensor);
        return status;
    }
    tensor->about.shape = tensor->sizes;
    tensor->about.strides = tensor->sizes + tensor->about.rank;
    return weft_samples_packet(&tensor_packet, tensor, tensor->bytes, out, err);
}

WeftStatus weft_packet_new_tensor(WeftTensor *tensor, WeftPacket **out, WeftError *err)
{
    *out = NULL;
    Tensor made = {0};
    WeftStatus status = start_tensor(tensor, &made, err);
    if (status == WEFT_OK && !(made.storage = weft_storage_allocate(made.bytes, &made.about.data)))
        status = weft_fail_memory(err);
    status = finish_tensor(status, &made, out, err);
    return status == WEFT_OK ? weft_packet_get_tensor(*out, tensor, err) : status;
}

static WeftStatus lend_elements(Tensor *tensor, WeftError *err)
{
    const WeftTensor *about = &tensor->about;
    const int32_t alignment = about->bits / (about->kind == WEFT_TENSOR_COMPLEX ? 16 : 8);
    if ((!about->data && tensor->bytes) || (uintptr_t)about->data % (uintptr_t)alignment)
        return weft_fail(err, WEFT_INVALID,
                         "WeftTensor.data is NULL, or not aligned for %s%" PRId32,
                         kinds[about->kind].name, about->bits);
    for (int32_t i = 0; i < about->rank && about->strides; i++) {
        tensor->sizes[about->rank + i] = about->strides[i];
        /* A broadcast holds no more memory for being long. */
        if (about->strides[i] == 0 && about->shape[i] > 0)
            tensor->bytes /= (size_t)about->shape[i];
    }
    return WEFT_OK;
}

WeftStatus weft_packet_wrap_tensor(const WeftTensor *tensor, WeftReleaseFn release, void *user,
                                   WeftPacket **out, WeftError *err)
{
    *out = NULL;
    Tensor made = {.storage = weft_storage_borrow(release, user)};
    if (!made.storage)
        return weft_fail_memory(err);
    WeftStatus status = start_tensor(tensor, &made, err);
    if (status == WEFT_OK)
        status = lend_elements(&made, err);
    return finish_tensor(status, &made, out, err);
}

WeftStatus weft_packet_get_tensor(const WeftPacket *packet, WeftTensor *out, WeftError *err)
{
    if (!packet || packet->type != &tensor_packet)
        return weft_packet_expect(packet, &tensor_packet, err);
    const Tensor *tensor = packet->payload;
    return weft_samples_desc_give(out, &tensor->about, sizeof tensor->about, "WeftTensor", err);
}
