/* The kinds of device: choosing, opening and describing them. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/backend.h"

typedef struct Kind {
    const char *name, *summary;
    const WeftBackend *backend;
} Kind;

static const Kind kinds[] = {
    {"cpu", "vector code for this processor, compiled by LLVM", &weft_cpu_backend},
    {"interpreter", "the reference: slow, and needs nothing", &weft_interpreter_backend},
    {"vulkan", "a GPU, through Vulkan", &weft_vulkan_backend},
    {"d3d11", "a GPU, through Direct3D 11", &weft_d3d11_backend},
    {"fpga", "an FPGA card, or its simulator", &weft_fpga_backend},
};

WeftStatus weft_device_create(const WeftBackend *backend, const WeftDeviceDesc *desc,
                              const void *options, WeftDevice **out, WeftError *err)
{
    *out = NULL;
    WeftDeviceDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftDeviceDesc", err);
    if (status != WEFT_OK)
        return status;
    if (full.threads > WEFT_MAX_THREADS)
        return weft_fail(err, WEFT_INVALID, "%" PRIu32 " threads are too many; the limit is %d",
                         full.threads, WEFT_MAX_THREADS);

    WeftDevice *device = malloc(sizeof *device);
    if (!device)
        return weft_fail_memory(err);
    const uint32_t threads = full.threads ? full.threads : weft_core_count();
    *device = (WeftDevice){.backend = backend,
                           .references = {1},
                           .threads = WEFT_MIN(threads, WEFT_MAX_THREADS),
                           .log = {full.log, full.log_user}};
    snprintf(device->name, sizeof device->name, "%s", backend->name);
    status = backend->create(device, options, err);
    if (status == WEFT_OK)
        *out = device;
    else
        weft_device_destroy(device);
    return status;
}

static WeftStatus open_kind(const Kind *kind, WeftCardChoice card, const WeftDeviceDesc *desc,
                            WeftDevice **out, WeftError *err)
{
    if (kind->backend->open_card)
        return kind->backend->open_card(desc, card, out, err);
    return weft_device_create(kind->backend, desc, NULL, out, err);
}

/* What follows a colon picks one of several cards, as in "vulkan:1". A UUID may be spelt as
 * NVIDIA's tools spell it. */
static WeftStatus read_card(const Kind *kind, const char *name, WeftCardChoice *card,
                            WeftError *err)
{
    const char *colon = strchr(name, ':');
    *card = (WeftCardChoice){0};
    if (!colon)
        return WEFT_OK;
    if (!kind->backend->open_card)
        return weft_fail(err, WEFT_INVALID, "there is only one %s device, so '%s' names none",
                         kind->name, name);
    const char *uuid = colon + (strncmp(colon, ":GPU-", 5) == 0 ? 5 : 1);
    if (kind->backend == &weft_vulkan_backend && strlen(uuid) == 36) {
        card->uuid = uuid;
        return WEFT_OK;
    }
    const size_t digits = strspn(colon + 1, "0123456789");
    if (digits == 0 || digits > 4 || colon[1 + digits] != '\0')
        return weft_fail(err, WEFT_INVALID,
                         "'%s' names no device; give a number from 'weft devices', as in '%s:0'",
                         name, kind->name);
    card->index = (uint32_t)strtoul(colon + 1, NULL, 10);
    return WEFT_OK;
}

WeftStatus weft_device_open_hardware(const WeftDeviceDesc *desc, WeftDevice **out, WeftError *err)
{
    return weft_vulkan_backend.open_card(desc, (WeftCardChoice){.hardware_only = true}, out, err);
}

static WeftStatus open_fastest(const WeftDeviceDesc *desc, WeftDevice **out, WeftError *err)
{
    WeftError why;
    WeftStatus status = weft_device_create(&weft_cpu_backend, desc, NULL, out, &why);
    if (status == WEFT_OK)
        return status;
    if (status != WEFT_UNSUPPORTED)
        return weft_fail(err, status, "%s", why.message);
    status = weft_device_create(&weft_interpreter_backend, desc, NULL, out, err);
    if (*out)
        weft_log(&(*out)->log, WEFT_LOG_WARNING,
                 "kernels will run in the interpreter, which is far slower: %s", why.message);
    return status;
}

WeftStatus weft_device_open(const WeftDeviceDesc *desc, WeftDevice **out, WeftError *err)
{
    *out = NULL;
    WeftDeviceDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftDeviceDesc", err);
    if (status != WEFT_OK)
        return status;
    if (!full.name || strcmp(full.name, "auto") == 0)
        return open_fastest(desc, out, err);

    const size_t length = strcspn(full.name, ":");
    WeftSuggestion suggestion = {.word = full.name};
    weft_suggestion_offer(&suggestion, "auto");
    for (size_t i = 0; i < WEFT_COUNT(kinds); i++) {
        const Kind *kind = &kinds[i];
        weft_suggestion_offer(&suggestion, kind->name);
        if (strlen(kind->name) != length || memcmp(kind->name, full.name, length) != 0)
            continue;
        WeftCardChoice card;
        status = read_card(kind, full.name, &card, err);
        if (status == WEFT_OK)
            status = open_kind(kind, card, desc, out, err);
        if (status == WEFT_UNSUPPORTED)
            weft_fail_within(err, status, "cannot use the device '%s'", full.name);
        return status;
    }
    /* By its spelling alone, the nearest name would be "cpu". */
    if (weft_string_equal_nocase(full.name, "gpu"))
        return weft_fail(err, WEFT_INVALID, "unknown device '%s'; did you mean 'vulkan'?",
                         full.name);
    return weft_fail_unknown(err, &suggestion, "unknown device '%s'", full.name);
}

WeftDevice *weft_device_retain(WeftDevice *device)
{
    weft_atomic_add(&device->references, 1);
    return device;
}

void weft_device_release(WeftDevice *device)
{
    if (weft_atomic_add(&device->references, -1) > 0)
        return;
    device->backend->destroy(device);
    free(device);
}

void weft_device_destroy(WeftDevice *device)
{
    if (!device)
        return;
    /* The owner's log may go before the device does. */
    if (weft_atomic_load(&device->references) > 1)
        device->log = (WeftLog){0};
    weft_device_release(device);
}

const char *weft_device_name(const WeftDevice *device)
{
    return device->name;
}

double weft_device_busy_seconds(const WeftDevice *device)
{
    return device->backend->busy_seconds ? device->backend->busy_seconds(device) : -1;
}

const WeftGpuLimits *weft_device_gpu(const WeftDevice *device)
{
    return device->gpu;
}

bool weft_device_is_host(const WeftDevice *device)
{
    const char *name = weft_device_name(device);
    return strcmp(name, "cpu") == 0 || strcmp(name, "interpreter") == 0;
}

uint32_t weft_device_threads(const WeftDevice *device)
{
    return device->threads;
}

/* Paths in a detail need not be UTF-8, which JSON must be. */
static json_t *json_text(char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    for (char *at = text; *at; at++)
        if ((unsigned char)*at >= 0x80)
            *at = '?';
    return json_string(text);
}

/* Opens the device, since nothing less shows that it works. Says how many its kind has. */
static bool describe_card(const Kind *kind, uint32_t card, uint32_t *count, WeftText *text,
                          json_t *list)
{
    char name[24];
    snprintf(name, sizeof name, card ? "%s:%" PRIu32 : "%s", kind->name, card);
    const WeftDeviceDesc desc = {.struct_size = sizeof desc, .threads = 1};
    WeftDevice *device = NULL;
    WeftError why;
    const WeftStatus status =
        open_kind(kind, (WeftCardChoice){.index = card}, &desc, &device, &why);
    if (device && device->backend->card_count)
        *count = device->backend->card_count(device);
    WeftText detail = {0};
    weft_text_printf(&detail, "%s", device ? "" : why.message);
    if (device && device->backend->describe)
        device->backend->describe(device, &detail);
    weft_device_destroy(device);

    const bool available = status == WEFT_OK;
    bool described = status != WEFT_NO_MEMORY && !detail.failed;
    if (described) {
        char none[] = "";
        weft_text_printf(text, "%-12s %-12s %s\n", name, available ? "available" : "unavailable",
                         kind->summary);
        if (detail.size > 0)
            weft_text_printf(text, "%26s%s\n", "", detail.data);
        json_t *row =
            json_pack("{s:s, s:b, s:s, s:o}", "name", name, "available", available, "summary",
                      kind->summary, "detail", json_text(detail.data ? detail.data : none));
        described = json_array_append_new(list, row) == 0;
    }
    weft_text_release(&detail);
    return described;
}

static int append_json(const char *bytes, size_t size, void *text)
{
    weft_text_append(text, bytes, size);
    return 0;
}

WeftStatus weft_devices_describe(WeftStyle style, char **out, WeftError *err)
{
    *out = NULL;
    WeftText text = {0};
    json_t *root = json_pack("{s:[]}", "devices");
    bool complete = root != NULL;
    for (size_t i = 0; complete && i < WEFT_COUNT(kinds); i++)
        for (uint32_t card = 0, count = 1; complete && card < count; card++)
            complete =
                describe_card(&kinds[i], card, &count, &text, json_object_get(root, "devices"));
    if (complete && style == WEFT_STYLE_JSON) {
        weft_text_release(&text);
        complete = json_dump_callback(root, append_json, &text, JSON_INDENT(2)) == 0;
        weft_text_append(&text, "\n", 1);
    }
    json_decref(root);
    text.failed |= !complete;
    return weft_text_finish(&text, out, err);
}
