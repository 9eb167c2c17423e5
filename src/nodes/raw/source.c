/* Reading raw video and Y4M. A file's frames point into a mapping of it; those of a pipe, and any
 * that cannot be mapped, are read into a pool. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/input.h"
#include "nodes/core/video.h"
#include "nodes/raw/y4m.h"

/* A window holds as many whole frames as both limits allow, and at least one. It is unmapped when
 * the last of them is released. Larger windows take fewer system calls and more memory. */
enum { WINDOW_BYTES = 8 << 20, WINDOW_FRAMES = 1024 };

enum { PLAIN_FRAME_HEADER = sizeof(WEFT_Y4M_FRAME "\n") - 1 };

struct WeftRawSource {
    WeftInput *input;
    WeftRawInfo info;
    bool is_y4m;
    size_t frame_bytes;
    int64_t first_position; /* Of the first frame, after any file header. */
    int64_t to_skip;
    int32_t loops;
    int64_t index; /* Of the next frame in the file. */
    int64_t sent;
    const WeftAtomic *cancel;
    WeftDamagePolicy on_damage;
    WeftLosses *losses;
    bool is_cut_short;    /* The pass has come to its end, in damage. */
    bool has_header;      /* The next frame's has been read. */
    const WeftNode *node; /* NULL until the graph runs. */
    WeftFramePool *pool;
    WeftStorage *window;
    uint8_t *window_data;
    int64_t window_begin, window_end;
};

static bool give_up(void *user)
{
    const WeftRawSource *source = user;
    return (source->cancel && weft_atomic_load(source->cancel)) ||
           (source->node && !weft_node_wanted(source->node, 0));
}

/* Reads up to a newline, which is dropped. `*complete` says whether one came in time. */
static WeftStatus read_line(WeftInput *input, char line[WEFT_Y4M_LONGEST_LINE], bool *complete,
                            WeftError *err)
{
    WeftStatus status = WEFT_OK;
    size_t length = 0;
    *complete = false;
    for (; length < WEFT_Y4M_LONGEST_LINE - 1; length++) {
        size_t got;
        status = weft_input_read(input, &line[length], 1, &got, err);
        *complete = status == WEFT_OK && got && line[length] == '\n';
        if (status != WEFT_OK || !got || *complete)
            break;
    }
    line[length] = '\0';
    return status;
}

static WeftStatus fail_empty(const WeftRawSource *source, WeftError *err)
{
    return weft_fail(err, WEFT_DAMAGED, "%s: there are no frames in it",
                     weft_input_label(source->input));
}

static WeftStatus fail_partial(const WeftRawSource *source, size_t got, WeftError *err)
{
    const WeftVideoFormat *format = &source->info.format;
    return weft_fail(err, WEFT_DAMAGED,
                     "frame %" PRId64 " is cut short: it has %zu of the %zu bytes of a "
                     "%dx%d %s frame%s",
                     source->index, got, source->frame_bytes, (int)format->width,
                     (int)format->height, format->pixels->name,
                     source->is_y4m ? "" : "\nhint: check the size and the pixel format");
}

static WeftStatus read_file_header(WeftRawSource *source, WeftError *err)
{
    char line[WEFT_Y4M_LONGEST_LINE];
    bool complete;
    WeftStatus status = read_line(source->input, line, &complete, err);
    if (status != WEFT_OK)
        return status;
    source->first_position = weft_input_position(source->input);
    if (source->first_position == 0)
        return fail_empty(source, err);
    if (!complete && strncmp(line, WEFT_Y4M_MAGIC, strlen(WEFT_Y4M_MAGIC)) == 0)
        status = weft_fail(err, WEFT_DAMAGED, "the Y4M header does not end");
    else
        status = weft_y4m_parse(line, &source->info.format, &source->info.rate, err);
    return status == WEFT_OK ? status
                             : weft_fail_within(err, status, "%s", weft_input_label(source->input));
}

static WeftStatus read_frame_header(WeftRawSource *source, bool *at_end, WeftError *err)
{
    const int64_t position = weft_input_position(source->input);
    const size_t length = strlen(WEFT_Y4M_FRAME);
    char line[WEFT_Y4M_LONGEST_LINE];
    bool complete;
    const WeftStatus status = read_line(source->input, line, &complete, err);
    *at_end = weft_input_position(source->input) == position;
    if (status != WEFT_OK || *at_end)
        return status;
    if (complete && strncmp(line, WEFT_Y4M_FRAME, length) == 0 &&
        (line[length] == '\0' || line[length] == ' '))
        return WEFT_OK;
    return weft_fail(err, WEFT_DAMAGED,
                     "frame %" PRId64 ", at byte %" PRId64 ", does not start with a %s line",
                     source->index, position, WEFT_Y4M_FRAME);
}

static int64_t frame_spacing(const WeftRawSource *source)
{
    return (int64_t)source->frame_bytes + (source->is_y4m ? PLAIN_FRAME_HEADER : 0);
}

static void release_window(void *window)
{
    weft_window_unmap(window);
}

static void drop_window(WeftRawSource *source)
{
    weft_storage_unref(source->window);
    source->window = NULL;
}

static bool move_window(WeftRawSource *source, int64_t position)
{
    const int64_t frame = (int64_t)source->frame_bytes, spacing = frame_spacing(source);
    if (source->window && position >= source->window_begin &&
        position + frame <= source->window_end)
        return true;
    drop_window(source);
    const int64_t count = WEFT_MIN(WINDOW_BYTES / spacing, WINDOW_FRAMES);
    const int64_t wanted = frame + WEFT_MAX(count - 1, 0) * spacing;
    const int64_t size = WEFT_MIN(wanted, weft_input_size(source->input) - position);
    WeftWindow *window =
        weft_window_map(source->input, position, (size_t)size, &source->window_data);
    source->window =
        window ? weft_storage_create(&weft_video_packet, window, release_window) : NULL;
    if (!source->window)
        weft_window_unmap(window);
    source->window_begin = position;
    source->window_end = position + size;
    return source->window != NULL;
}

static bool map_frame(WeftRawSource *source, int64_t position, WeftFrame *frame)
{
    const WeftVideoFormat *format = &source->info.format;
    /* A Y4M header of odd length leaves 16-bit samples misaligned. */
    if (position % format->pixels->element_size != 0 || !move_window(source, position))
        return false;
    uint8_t *data = source->window_data + (position - source->window_begin);
    frame->format = *format;
    for (int i = 0; i < format->pixels->planes; i++) {
        const size_t row = weft_format_row_bytes(format->pixels, i, format->width);
        frame->planes[i] = (WeftPlane){data, (ptrdiff_t)row, weft_storage_ref(source->window)};
        data += row * (size_t)weft_format_plane_height(format->pixels, i, format->height);
    }
    return true;
}

static WeftStatus copy_frame(WeftRawSource *source, WeftFrame *frame, size_t *total, WeftError *err)
{
    const WeftVideoFormat *format = &source->info.format;
    WeftStatus status = source->pool ? WEFT_OK : weft_frame_pool_create(format, &source->pool, err);
    if (status == WEFT_OK)
        status = weft_frame_pool_get(source->pool, WEFT_ALL_PLANES, frame, err);
    *total = 0;
    for (int i = 0; status == WEFT_OK && i < format->pixels->planes; i++) {
        const WeftPlane *plane = &frame->planes[i];
        size_t run = weft_format_row_bytes(format->pixels, i, format->width);
        int32_t runs = weft_format_plane_height(format->pixels, i, format->height);
        if (plane->stride == (ptrdiff_t)run) {
            run *= (size_t)runs;
            runs = 1;
        }
        for (int32_t y = 0; y < runs; y++) {
            size_t got;
            status =
                weft_input_read(source->input, plane->data + y * plane->stride, run, &got, err);
            *total += got;
            if (status != WEFT_OK || got < run)
                return status;
        }
    }
    return status;
}

/* `skip` allows leaving the frame empty. The caller releases it, whatever the result. */
static WeftStatus read_frame(WeftRawSource *source, bool skip, WeftFrame *frame, bool *at_end,
                             WeftError *err)
{
    *at_end = false;
    WeftStatus status =
        source->is_y4m && !source->has_header ? read_frame_header(source, at_end, err) : WEFT_OK;
    source->has_header = false;
    if (status != WEFT_OK || *at_end)
        return status;

    const int64_t position = weft_input_position(source->input);
    const int64_t size = weft_input_size(source->input);
    size_t got = 0;
    if (size >= 0)
        got = (size_t)WEFT_MIN(size - position, (int64_t)source->frame_bytes);
    if (size >= 0 && (skip || got < source->frame_bytes || map_frame(source, position, frame)))
        weft_input_seek(source->input, position + (int64_t)got);
    else
        status = copy_frame(source, frame, &got, err);
    if (status != WEFT_OK)
        return status;

    *at_end = got == 0 && !source->is_y4m;
    if (got < source->frame_bytes)
        return *at_end ? WEFT_OK : fail_partial(source, got, err);
    source->index++;
    return WEFT_OK;
}

/* Reads up to the end of the next plain frame header, and never past it. */
static WeftStatus find_frame_header(WeftRawSource *source, WeftError *err)
{
    static const char header[] = WEFT_Y4M_FRAME "\n";
    for (size_t matched = 0; matched < PLAIN_FRAME_HEADER;) {
        char bytes[PLAIN_FRAME_HEADER];
        size_t got;
        if (give_up(source))
            return weft_fail(err, WEFT_CANCELLED, "cancelled");
        const WeftStatus status =
            weft_input_read(source->input, bytes, sizeof bytes - matched, &got, err);
        if (status != WEFT_OK || got == 0)
            return status;
        for (size_t i = 0; i < got; i++)
            matched = bytes[i] == header[matched] ? matched + 1 : bytes[i] == header[0];
    }
    source->has_header = true;
    return WEFT_OK;
}

/* `err` says why the frame at `position` could not be read. What follows keeps its time. */
static WeftStatus meet_damage(WeftRawSource *source, WeftNode *node, int64_t position,
                              WeftStatus why, WeftError *err)
{
    const WeftRational base = {source->info.rate.den, source->info.rate.num};
    WeftLoss loss = {.file = weft_input_label(source->input),
                     .codec = "rawvideo",
                     .from_s = weft_time_seconds(source->index, base),
                     .to_s = HUGE_VAL};
    memcpy(loss.cause, err->message, WEFT_MIN(strlen(err->message), sizeof loss.cause - 1));
    const bool may_resume = source->is_y4m && why == WEFT_DAMAGED &&
                            (source->on_damage != WEFT_DAMAGE_FAIL || source->to_skip > 0);
    const WeftStatus status = may_resume ? find_frame_header(source, err) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    source->is_cut_short = !source->has_header;
    if (source->has_header) {
        const int64_t spacing = frame_spacing(source);
        const int64_t passed = weft_input_position(source->input) - PLAIN_FRAME_HEADER - position;
        const int64_t lost = (passed + spacing / 2) / spacing;
        const int64_t skipped = WEFT_MIN(lost, source->to_skip);
        source->index += lost;
        source->to_skip -= skipped;
        source->sent += lost - skipped;
        loss.to_s = weft_time_seconds(source->index, base);
        if (skipped > 0 && skipped == lost)
            return WEFT_OK;
    }
    return weft_losses_meet(source->losses, source->on_damage, node, &loss, err);
}

static WeftStatus end_pass(WeftRawSource *source, WeftNode *node, WeftError *err)
{
    source->is_cut_short = false;
    if (source->index == 0)
        return fail_empty(source, err);
    if (source->loops == 0) {
        weft_node_finish(node);
        return WEFT_OK;
    }
    source->loops -= source->loops > 0;
    source->index = source->to_skip = 0;
    weft_input_seek(source->input, source->first_position);
    return WEFT_OK;
}

static WeftStatus verify(WeftNode *node, void *self, WeftError *err)
{
    (void)node;
    const WeftRawSource *source = self;
    return weft_input_verify(source->input, err);
}

static WeftStatus process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    WeftRawSource *source = self;
    if (source->is_cut_short)
        return end_pass(source, node, err);
    const bool skip = source->to_skip > 0;
    const int64_t position =
        weft_input_position(source->input) - (source->has_header ? PLAIN_FRAME_HEADER : 0);
    WeftFrame frame = {0};
    bool at_end = false;
    WeftStatus status = read_frame(source, skip, &frame, &at_end, err);
    const bool is_lost =
        status == WEFT_DAMAGED || (status == WEFT_IO && source->on_damage != WEFT_DAMAGE_FAIL);
    /* Checking each frame too keeps zeros out of a pipe, which no failure can take back. */
    const WeftStatus checked = status == WEFT_OK || is_lost ? verify(node, self, err) : status;
    if (checked == WEFT_OK && is_lost) {
        weft_frame_release(&frame);
        status = meet_damage(source, node, position, status, err);
        return weft_node_wanted(node, 0) ? status : WEFT_OK;
    }
    status = checked;
    if (status == WEFT_OK && !at_end && !skip) {
        frame.time = source->sent++;
        frame.duration = 1;
        return weft_video_emit(node, 0, &frame, err);
    }
    weft_frame_release(&frame);
    if (status != WEFT_OK)
        return weft_node_wanted(node, 0) ? status : WEFT_OK;
    source->to_skip -= skip;
    return at_end ? end_pass(source, node, err) : WEFT_OK;
}

static WeftStatus open_node(WeftNode *node, void *self, WeftError *err)
{
    (void)err;
    WeftRawSource *source = self;
    source->node = node;
    source->cancel = weft_node_cancel_flag(node);
    return WEFT_OK;
}

static void close_node(WeftNode *node, void *self)
{
    (void)node;
    drop_window(self);
}

static void destroy(void *self)
{
    weft_raw_source_destroy(self);
}

static WeftStatus settle_format(WeftRawSource *source, const WeftRawSourceDesc *desc,
                                WeftError *err)
{
    WeftRawInfo *info = &source->info;
    const WeftVideoFormat *format = &info->format;
    const char *label = weft_input_label(source->input);
    if (!format->pixels || format->width <= 0 || format->height <= 0)
        return weft_fail(err, WEFT_INVALID, "%s: raw video needs a size and a pixel format", label);
    if (format->width > WEFT_MAX_SIDE || format->height > WEFT_MAX_SIDE)
        return weft_fail(err, WEFT_INVALID, "%s: the size is %dx%d; each side may be at most %d",
                         label, (int)format->width, (int)format->height, WEFT_MAX_SIDE);
    if (desc->rate.num > 0 && desc->rate.den > 0)
        info->rate = desc->rate;
    else if (info->rate.num == 0)
        info->rate = (WeftRational){25, 1};
    source->frame_bytes = weft_frame_bytes(&(WeftFrame){.format = *format});
    return WEFT_OK;
}

static WeftStatus settle_span(WeftRawSource *source, const WeftRawSourceDesc *desc, WeftError *err)
{
    static const WeftRational microsecond = {1, 1000000};
    const WeftRational base = {source->info.rate.den, source->info.rate.num};
    const int64_t by_time =
        weft_time_rescale(desc->start_us, microsecond, base, WEFT_ROUND_NEAREST);
    const int64_t far = INT64_MAX / 2;
    source->to_skip =
        WEFT_MIN(WEFT_MAX(by_time, 0), far) + WEFT_MIN(WEFT_MAX(desc->start_frame, 0), far);
    source->loops = desc->loops;
    source->info.frame_count = -1;

    const int64_t size = weft_input_size(source->input), spacing = frame_spacing(source);
    if (size < 0 && desc->loops)
        return weft_fail(err, WEFT_INVALID, "%s: a pipe can be read only once, so it cannot loop",
                         weft_input_label(source->input));
    if (size < 0)
        return WEFT_OK;
    const int64_t bytes = size - source->first_position, count = bytes / spacing;
    if (bytes == 0)
        return fail_empty(source, err);
    const int64_t skipped = WEFT_MIN(source->to_skip, count);
    /* Otherwise it is cut short, or its frame headers carry fields: reading will tell which. */
    if (bytes % spacing == 0 && desc->loops >= 0 && count < far / ((int64_t)desc->loops + 1))
        source->info.frame_count = count * ((int64_t)desc->loops + 1) - skipped;
    if (!source->is_y4m) {
        weft_input_seek(source->input, skipped * spacing);
        source->index = skipped;
        source->to_skip -= skipped;
    }
    return WEFT_OK;
}

WeftStatus weft_raw_source_open(const WeftRawSourceDesc *desc, WeftRawSource **out, WeftError *err)
{
    *out = NULL;
    WeftRawSource *source = malloc(sizeof *source);
    if (!source)
        return weft_fail_memory(err);
    *source = (WeftRawSource){.info = {.format = desc->format},
                              .is_y4m = desc->container == WEFT_RAW_Y4M,
                              .cancel = desc->cancel,
                              .on_damage = desc->on_damage,
                              .losses = desc->losses};
    WeftStatus status = weft_input_open(desc->path, give_up, source, &source->input, err);
    if (status == WEFT_OK && source->is_y4m)
        status = read_file_header(source, err);
    if (status == WEFT_OK)
        status = settle_format(source, desc, err);
    if (status == WEFT_OK)
        status = settle_span(source, desc, err);
    if (status == WEFT_OK)
        *out = source;
    else
        weft_raw_source_destroy(source);
    return status;
}

const WeftRawInfo *weft_raw_source_info(const WeftRawSource *source)
{
    return &source->info;
}

void weft_raw_source_destroy(WeftRawSource *source)
{
    if (!source)
        return;
    weft_frame_pool_destroy(source->pool);
    weft_input_close(source->input);
    free(source);
}

WeftStatus weft_raw_source_add(WeftNetwork *graph, WeftRawSource *source, WeftNode **out,
                               WeftError *err)
{
    static const WeftNodeClass kind = {.name = "raw source",
                                       .open = open_node,
                                       .process = process,
                                       .close = close_node,
                                       .verify = verify,
                                       .destroy = destroy};
    const WeftRational rate = source->info.rate;
    const WeftStreamDesc output = {.type = &weft_video_packet, .time_base = {rate.den, rate.num}};
    const char *name = weft_input_label(source->input);
    const WeftNodeDesc desc = {
        .kind = &kind, .self = source, .name = name, .outputs = &output, .output_count = 1};
    return weft_network_add(graph, &desc, out, err);
}
