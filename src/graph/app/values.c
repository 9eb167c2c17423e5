/* Packets of text, bytes, JSON, numbers and the program's own objects. */
#include "graph/app/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ends in a zero byte. A short one needs no allocation of its own. */
typedef struct Blob {
    char near[32];
    char *far;
    size_t size;
} Blob;

typedef struct Object {
    Blob type;
    bool has_built_in_name;
    void *object;
    void (*destroy)(void *object);
} Object;

static const char *blob_data(const Blob *blob)
{
    return blob->far ? blob->far : blob->near;
}

static bool blob_fill(Blob *blob, const void *data, size_t size)
{
    *blob = (Blob){.size = size};
    char *to = blob->near;
    if (size >= sizeof blob->near)
        to = blob->far = size < SIZE_MAX ? malloc(size + 1) : NULL;
    if (to && size) {
        memcpy(to, data, size);
        to[size] = '\0';
    }
    return to != NULL;
}

static void release_blob(void *payload)
{
    free(((Blob *)payload)->far);
}

static void release_object(void *payload)
{
    Object *object = payload;
    release_blob(&object->type);
    if (object->destroy)
        object->destroy(object->object);
}

static void describe_text(const void *payload, WeftText *text)
{
    weft_text_append(text, blob_data(payload), ((const Blob *)payload)->size);
}

static void describe_bytes(const void *payload, WeftText *text)
{
    const size_t size = ((const Blob *)payload)->size;
    weft_text_printf(text, "<%zu byte%s>", size, size == 1 ? "" : "s");
}

static void describe_bool(const void *payload, WeftText *text)
{
    weft_text_printf(text, "%s", *(const int *)payload ? "true" : "false");
}

static void describe_int(const void *payload, WeftText *text)
{
    weft_text_printf(text, "%" PRId64, *(const int64_t *)payload);
}

/* With the fewest digits that read back as the same number. */
static void describe_float(const void *payload, WeftText *text)
{
    const double value = *(const double *)payload;
    const size_t start = text->size;
    for (int digits = 15; digits <= 17; digits++) {
        text->size = start;
        weft_text_printf(text, "%.*g", digits, value);
        const char *end;
        if (text->failed || weft_parse_double(text->data + start, &end) == value)
            return;
    }
}

static const WeftPacketType text_type = {.name = "text",
                                         .payload_size = sizeof(Blob),
                                         .release = release_blob,
                                         .describe = describe_text};
static const WeftPacketType json_text_type = {.name = "json",
                                              .payload_size = sizeof(Blob),
                                              .release = release_blob,
                                              .describe = describe_text};
static const WeftPacketType bytes_type = {.name = "bytes",
                                          .payload_size = sizeof(Blob),
                                          .release = release_blob,
                                          .describe = describe_bytes};
static const WeftPacketType bool_type = {
    .name = "bool", .payload_size = sizeof(int), .describe = describe_bool};
static const WeftPacketType int_type = {
    .name = "int", .payload_size = sizeof(int64_t), .describe = describe_int};
static const WeftPacketType float_type = {
    .name = "float", .payload_size = sizeof(double), .describe = describe_float};
static const WeftPacketType object_type = {
    .name = "object", .payload_size = sizeof(Object), .release = release_object};

static WeftPacket *make_blob(const WeftPacketType *type, const void *data, size_t size)
{
    Blob blob;
    return blob_fill(&blob, data, data ? size : 0)
               ? weft_packet_create(type, &blob, WEFT_TIME_UNSET, blob.size)
               : NULL;
}

WeftPacket *weft_packet_text(const char *text)
{
    return make_blob(&text_type, text, text ? strlen(text) : 0);
}

WeftPacket *weft_packet_bytes(const void *data, size_t size)
{
    return make_blob(&bytes_type, data, size);
}

WeftPacket *weft_packet_json(const char *text)
{
    text = text ? text : "null";
    return make_blob(&json_text_type, text, strlen(text));
}

WeftPacket *weft_packet_bool(int value)
{
    value = value != 0;
    return weft_packet_create(&bool_type, &value, WEFT_TIME_UNSET, 0);
}

WeftPacket *weft_packet_int(int64_t value)
{
    return weft_packet_create(&int_type, &value, WEFT_TIME_UNSET, 0);
}

WeftPacket *weft_packet_float(double value)
{
    return weft_packet_create(&float_type, &value, WEFT_TIME_UNSET, 0);
}

/* An object must not pass for what a contract means by one of these. */
static bool is_built_in(const char *name)
{
    static const char *const names[] = {"",    "none",  "text",  "bytes", "json",  "bool",
                                        "int", "float", "video", "audio", "tensor"};
    for (size_t i = 0; i < WEFT_COUNT(names); i++)
        if (name[0] == names[i][0] && strcmp(name, names[i]) == 0)
            return true;
    return false;
}

WeftPacket *weft_packet_object(const char *type, void *object, void (*destroy)(void *object),
                               size_t size)
{
    type = type ? type : "";
    Object payload = {.has_built_in_name = is_built_in(type), .object = object, .destroy = destroy};
    if (blob_fill(&payload.type, type, strlen(type)))
        return weft_packet_create(&object_type, &payload, WEFT_TIME_UNSET, size);
    release_object(&payload);
    return NULL;
}

const char *weft_packet_type(const WeftPacket *packet)
{
    if (!packet)
        return "none";
    const Object *object = packet->type == &object_type ? packet->payload : NULL;
    return object && !object->has_built_in_name ? blob_data(&object->type) : packet->type->name;
}

int64_t weft_packet_time(const WeftPacket *packet)
{
    return packet ? packet->time : WEFT_TIME_UNSET;
}

bool weft_packet_is(const WeftPacket *packet, const char *name, const WeftPacketType **known)
{
    if (strcmp(weft_packet_type(packet), name) != 0)
        return false;
    if (known && packet->type != &object_type)
        *known = packet->type;
    return true;
}

static WeftStatus fail_type(const WeftPacket *packet, const char *wanted, WeftError *err)
{
    if (!packet)
        return weft_fail(err, WEFT_INVALID, "asked for %s, but there is no packet", wanted);
    return weft_fail(err, WEFT_INVALID, "asked for %s, but the packet holds %s", wanted,
                     weft_packet_type(packet));
}

WeftStatus weft_packet_expect(const WeftPacket *packet, const WeftPacketType *type, WeftError *err)
{
    return packet && packet->type == type ? WEFT_OK : fail_type(packet, type->name, err);
}

static WeftStatus get_string(const WeftPacket *packet, const WeftPacketType *type, const char **out,
                             WeftError *err)
{
    const WeftStatus status = weft_packet_expect(packet, type, err);
    *out = status == WEFT_OK ? blob_data(packet->payload) : NULL;
    return status;
}

WeftStatus weft_packet_get_text(const WeftPacket *packet, const char **out, WeftError *err)
{
    return get_string(packet, &text_type, out, err);
}

WeftStatus weft_packet_get_json(const WeftPacket *packet, const char **out, WeftError *err)
{
    return get_string(packet, &json_text_type, out, err);
}

WeftStatus weft_packet_get_bytes(const WeftPacket *packet, const void **out, size_t *size,
                                 WeftError *err)
{
    const char *data;
    const WeftStatus status = get_string(packet, &bytes_type, &data, err);
    *out = data;
    *size = data ? ((const Blob *)packet->payload)->size : 0;
    return status;
}

static WeftStatus get_number(const WeftPacket *packet, const WeftPacketType *type, void *out,
                             WeftError *err)
{
    const WeftStatus status = weft_packet_expect(packet, type, err);
    if (status == WEFT_OK)
        memcpy(out, packet->payload, type->payload_size);
    else
        memset(out, 0, type->payload_size);
    return status;
}

WeftStatus weft_packet_get_bool(const WeftPacket *packet, int *out, WeftError *err)
{
    return get_number(packet, &bool_type, out, err);
}

WeftStatus weft_packet_get_int(const WeftPacket *packet, int64_t *out, WeftError *err)
{
    return get_number(packet, &int_type, out, err);
}

WeftStatus weft_packet_get_float(const WeftPacket *packet, double *out, WeftError *err)
{
    return get_number(packet, &float_type, out, err);
}

WeftStatus weft_packet_get_object(const WeftPacket *packet, const char *type, void **out,
                                  WeftError *err)
{
    *out = NULL;
    type = type ? type : "";
    const Object *object = packet && packet->type == &object_type ? packet->payload : NULL;
    if (!object || strcmp(blob_data(&object->type), type) != 0)
        return fail_type(packet, is_built_in(type) ? "an object" : type, err);
    *out = object->object;
    return WEFT_OK;
}

WeftStatus weft_packet_describe(const WeftPacket *packet, char **out, WeftError *err)
{
    WeftText text = {0};
    if (packet && packet->type->describe)
        packet->type->describe(packet->payload, &text);
    else
        weft_text_printf(&text, "<%s>", weft_packet_type(packet));
    return weft_text_finish(&text, out, err);
}
