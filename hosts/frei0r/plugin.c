/* The frei0r plug-in. It cannot tell its host of a failure, so it marks the picture instead. */
#define _GNU_SOURCE

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)
#include <frei0r.h>
#pragma GCC visibility pop

#include "chain.h"
#include "habits.h"

#define LABEL "weft (frei0r)"

enum { FILTER, OPTIONS, TEXT_COUNT, KNOB_COUNT = 4 };
enum { PIXEL_BYTES = 4, USUAL_FRAME_MICROSECONDS = 40000, STRIPE_PIXELS = 16 };

/* Projects store these by number, so new ones go at the end. */
static const f0r_param_info_t params[TEXT_COUNT + KNOB_COUNT] = {
    {"filter", F0R_PARAM_STRING, "A Zeta file, or a chain of filters as FFmpeg writes it"},
    {"options", F0R_PARAM_STRING, "Options for the last filter, as amount=0.8:radius=2"},
    {"a", F0R_PARAM_DOUBLE, "The number for {a} in the filter and its options"},
    {"b", F0R_PARAM_DOUBLE, "The number for {b} in the filter and its options"},
    {"c", F0R_PARAM_DOUBLE, "The number for {c} in the filter and its options"},
    {"d", F0R_PARAM_DOUBLE, "The number for {d} in the filter and its options"},
};

typedef struct Text {
    char *given;       /* NULL if memory ran out. */
    char *running;     /* What the chain has: `given`, with the knobs' values. */
    const void *first; /* For weft_habits_text(). */
} Text;

typedef struct Instance {
    pthread_mutex_t lock; /* MLT can update one instance from several threads. */
    WeftHabits habits;
    WeftHostChain chain;
    char *device;
    Text texts[TEXT_COUNT];
    double knobs[KNOB_COUNT];
    int64_t time; /* Of the latest frame. */
    bool has_counted;
    WeftError told; /* The latest failure, which is not said twice in a row. */
} Instance;

int f0r_init(void)
{
    return 1;
}

void f0r_deinit(void)
{
}

void f0r_get_plugin_info(f0r_plugin_info_t *info)
{
    *info = (f0r_plugin_info_t){.name = "weft",
                                .author = "Frameweft",
                                .plugin_type = F0R_PLUGIN_TYPE_FILTER,
                                .color_model = F0R_COLOR_MODEL_RGBA8888,
                                .frei0r_version = FREI0R_MAJOR_VERSION,
                                .major_version = 1,
                                .num_params = TEXT_COUNT + KNOB_COUNT,
                                .explanation = "Runs a Zeta filter, or a fused chain of filters"};
}

void f0r_get_param_info(f0r_param_info_t *info, int param_index)
{
    if (param_index >= 0 && param_index < TEXT_COUNT + KNOB_COUNT)
        *info = params[param_index];
}

void f0r_destruct(f0r_instance_t instance)
{
    Instance *self = instance;
    if (!self)
        return;
    weft_host_chain_close(&self->chain);
    for (int i = 0; i < TEXT_COUNT; i++) {
        free(self->texts[i].given);
        free(self->texts[i].running);
    }
    free(self->device);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

/* Hosts make instances just to list the parameters, so the device waits for the first frame. */
f0r_instance_t f0r_construct(unsigned int width, unsigned int height)
{
    Instance *self = width <= INT32_MAX && height <= INT32_MAX ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    pthread_mutex_init(&self->lock, NULL);
    if (!weft_habits_are_sought())
        self->habits = weft_habits_find(__builtin_return_address(0));
    const char *device = getenv("WEFT_FREI0R_DEVICE");
    self->device = strdup(device && *device ? device : "auto");
    self->texts[FILTER].given = strdup("");
    self->texts[OPTIONS].given = strdup("");
    self->time = -USUAL_FRAME_MICROSECONDS;
    self->chain = (WeftHostChain){.label = LABEL,
                                  .device_name = self->device,
                                  .filters.format = "rgba",
                                  .width = (int32_t)width,
                                  .height = (int32_t)height};
    if (self->device && self->texts[FILTER].given && self->texts[OPTIONS].given)
        return self;
    f0r_destruct(self);
    return NULL;
}

static void set_text(Instance *self, Text *text, const void *param)
{
    if (!text->first)
        text->first = param;
    const char *value = weft_habits_text(&self->habits, param, text->first);
    if (text->given && strcmp(text->given, value) == 0)
        return;
    char *copy = strdup(value);
    free(text->given);
    text->given = copy;
}

void f0r_set_param_value(f0r_instance_t instance, f0r_param_t param, int param_index)
{
    Instance *self = instance;
    pthread_mutex_lock(&self->lock);
    if (param_index >= 0 && param_index < TEXT_COUNT)
        set_text(self, &self->texts[param_index], param);
    else if (param_index >= TEXT_COUNT && param_index < TEXT_COUNT + KNOB_COUNT)
        self->knobs[param_index - TEXT_COUNT] = *(const double *)param;
    pthread_mutex_unlock(&self->lock);
}

void f0r_get_param_value(f0r_instance_t instance, f0r_param_t param, int param_index)
{
    Instance *self = instance;
    pthread_mutex_lock(&self->lock);
    if (param_index >= 0 && param_index < TEXT_COUNT) {
        const char *given = self->texts[param_index].given;
        *(const char **)param = given ? given : "";
    } else if (param_index >= TEXT_COUNT && param_index < TEXT_COUNT + KNOB_COUNT) {
        *(double *)param = self->knobs[param_index - TEXT_COUNT];
    }
    pthread_mutex_unlock(&self->lock);
}

/* In millionths, since printf() would use the decimal mark of the host's locale. */
static void write_number(FILE *out, double value)
{
    const long long size = fabs(value) < 1e12 ? llround(fabs(value) * 1e6) : -1;
    if (size < 0)
        (void)fputs("nan", out);
    else if (size % 1000000)
        (void)fprintf(out, "%s%lld.%06lld", value < 0 ? "-" : "", size / 1000000, size % 1000000);
    else
        (void)fprintf(out, "%lld", llround(value));
}

/* The text with the knobs' values for {a} to {d}, or NULL without memory.
 * MLT reads a text that has a '=' as key frames, and its threads then race to free it. So in a text
 * that has none, and is not a file's name, '~' stands for it. */
static char *spell_out(const char *text, const double *knobs)
{
    char *result = NULL;
    size_t size;
    FILE *out = text ? open_memstream(&result, &size) : NULL;
    if (!out)
        return NULL;
    const bool has_tildes = !strchr(text, '=') && strchr(text, '~') && access(text, F_OK) != 0;
    for (const char *at = text; *at; at++) {
        if (at[0] == '{' && at[1] >= 'a' && at[1] < 'a' + KNOB_COUNT && at[2] == '}') {
            write_number(out, knobs[at[1] - 'a']);
            at += 2;
        } else {
            (void)fputc(has_tildes && *at == '~' ? '=' : *at, out);
        }
    }
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return result;
    free(result);
    return NULL;
}

/* Hosts set parameters before every frame, so only a change in the outcome reaches the chain. */
static bool follow_params(Instance *self)
{
    char *now[TEXT_COUNT];
    bool is_spelt = true, differs = false;
    for (int i = 0; i < TEXT_COUNT; i++) {
        const Text *text = &self->texts[i];
        now[i] = spell_out(text->given, self->knobs);
        is_spelt = is_spelt && now[i];
        differs = differs || !now[i] || !text->running || strcmp(text->running, now[i]) != 0;
    }
    const bool changes = is_spelt && differs;
    if (changes)
        weft_host_chain_change(&self->chain, &(WeftHostFilters){now[FILTER], now[OPTIONS],
                                                                self->chain.filters.format});
    for (int i = 0; i < TEXT_COUNT; i++) {
        free(changes ? self->texts[i].running : now[i]);
        if (changes)
            self->texts[i].running = now[i];
    }
    return is_spelt;
}

/* A host's "no time" comes as a huge number. A step back is a seek, and what came before is void.
 */
static void follow_time(Instance *self, double ticks)
{
    const double seconds = ticks / self->habits.ticks;
    const bool is_known = fabs(seconds) < 4e9;
    const int64_t time = is_known ? llround(seconds * 1e6) : self->time + USUAL_FRAME_MICROSECONDS;
    if (!is_known && !self->has_counted && *self->chain.filters.text) {
        weft_host_say(LABEL, "the frames come without times, so they are counted at 25 a second\n"
                             "hint: FFmpeg keeps them if a bare frei0r=weft goes before this one");
        self->has_counted = true;
    }
    if (time <= self->time)
        weft_host_chain_reset(&self->chain);
    self->time = time;
}

static WeftStatus filter(Instance *self, double time, const void *in, char *out, size_t stride,
                         WeftError *err)
{
    WeftHostChain *chain = &self->chain;
    if (!self->habits.alignment || self->habits.ticks <= 0)
        return weft_error(err, WEFT_UNSUPPORTED,
                          "cannot tell how this program counts time and lays out rows\n"
                          "hint: set WEFT_FREI0R_HOST to 'milliseconds,padded' for FFmpeg 5.1, "
                          "'milliseconds' for 7.1.5, or 'standard' for 9.0");
    if (!follow_params(self))
        return weft_error(err, WEFT_NO_MEMORY, "out of memory");
    /* MLT takes what is before a text's first '=' for a key frame's time, and leaves it out. */
    const char *options = chain->filters.options;
    if (*options && options[strcspn(options, "=:")] != '=')
        return weft_error(err, WEFT_INVALID,
                          "the options '%s' do not start with a name, as amount=0.8 does\n"
                          "hint: in MLT and Kdenlive, write each '=' as '~'",
                          options);
    follow_time(self, time);
    WeftVideo result;
    if (weft_host_chain_apply(chain, in, stride, self->time, &result) != WEFT_OK)
        return weft_error(err, chain->failure.status, "%s", chain->failure.message);
    if (result.width != chain->width || result.height != chain->height)
        return weft_error(err, WEFT_UNSUPPORTED,
                          "'%s' makes %dx%d of %dx%d, but frei0r cannot change a frame's size",
                          chain->filters.text, (int)result.width, (int)result.height,
                          (int)chain->width, (int)chain->height);
    for (int32_t y = 0; y < result.height; y++)
        memcpy(out + (size_t)y * stride, (const char *)result.planes[0] + y * result.strides[0],
               result.row_bytes[0]);
    return WEFT_OK;
}

/* Nobody can take it for the effect, or for its absence. */
static void draw_stripes(const WeftHostChain *chain, const char *in, char *out, size_t stride)
{
    static const uint8_t red[PIXEL_BYTES] = {255, 0, 0, 255};
    for (size_t y = 0; y < (size_t)chain->height; y++) {
        for (size_t x = 0; x < (size_t)chain->width; x++) {
            const size_t at = y * stride + x * PIXEL_BYTES;
            memmove(out + at, (x + y) / STRIPE_PIXELS % 2 ? (const void *)(in + at) : red,
                    PIXEL_BYTES);
        }
    }
}

void f0r_update(f0r_instance_t instance, double time, const uint32_t *inframe, uint32_t *outframe)
{
    if (weft_habits_are_sought()) {
        weft_habits_observe(time, inframe);
        return;
    }
    Instance *self = instance;
    pthread_mutex_lock(&self->lock);
    const size_t alignment = self->habits.alignment ? self->habits.alignment : 1;
    const size_t stride =
        ((size_t)self->chain.width + alignment - 1) / alignment * alignment * PIXEL_BYTES;
    WeftError err;
    if (filter(self, time, inframe, (char *)outframe, stride, &err) == WEFT_OK) {
        *self->told.message = '\0';
    } else {
        draw_stripes(&self->chain, (const char *)inframe, (char *)outframe, stride);
        if (strcmp(err.message, self->told.message) != 0)
            weft_host_say(LABEL, err.message);
        self->told = err;
    }
    pthread_mutex_unlock(&self->lock);
}
