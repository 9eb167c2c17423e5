/* A packet for each field of a frame. The second lies halfway to the next frame, so it waits. */
#include <stdlib.h>

#include "base/memory.h"
#include "nodes/core/flow.h"

typedef struct Fields {
    bool halves; /* The output's time base is half the input's. */
    WeftPacket *held;
    int64_t time, gap; /* Of the held frame, and since the one before it, in the input's base. */
} Fields;

WeftRational weft_fields_time_base(WeftRational base)
{
    if (base.num % 2 == 0)
        return (WeftRational){base.num / 2, base.den};
    return base.den <= INT32_MAX / 2 ? (WeftRational){base.num, base.den * 2} : base;
}

static WeftStatus send_field(WeftNode *node, const Fields *fields, int64_t offset, WeftError *err)
{
    WeftTiming timing = {2 * fields->time + offset, weft_packet_timing(fields->held).duration};
    if (!fields->halves)
        timing = (WeftTiming){timing.time / 2, timing.duration / 2};
    const int64_t key = weft_node_next_key(node, 0, timing.time);
    return weft_node_emit(node, 0, weft_packet_retime(fields->held, timing, key), err);
}

static WeftStatus fields_process(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    static const int64_t most = INT64_MAX / 8;
    Fields *fields = self;
    int64_t time = weft_packet_timing(step->packet).time;
    time = time == WEFT_NO_TIME ? step->packet->key : time;
    time = WEFT_MAX(WEFT_MIN(time, most), -most);
    if (fields->held && !step->resumed) {
        fields->gap = time - fields->time;
        weft_node_again(node);
        return send_field(node, fields, fields->gap, err);
    }
    if (!fields->held)
        fields->gap = WEFT_MIN(WEFT_MAX(weft_packet_timing(step->packet).duration, 1), most);
    weft_packet_unref(fields->held);
    fields->held = weft_packet_ref(step->packet);
    fields->time = time;
    return send_field(node, fields, 0, err);
}

static WeftStatus fields_flush(WeftNode *node, void *self, const WeftStep *step, WeftError *err)
{
    (void)step;
    const Fields *fields = self;
    return fields->held ? send_field(node, fields, fields->gap, err) : WEFT_OK;
}

static void fields_close(WeftNode *node, void *self)
{
    (void)node;
    weft_packet_unref(((Fields *)self)->held);
}

WeftStatus weft_fields_add(WeftNetwork *graph, WeftStream *input, WeftNode **out, WeftError *err)
{
    static const WeftNodeClass kind = {.name = "fields",
                                       .process = fields_process,
                                       .flush = fields_flush,
                                       .close = fields_close,
                                       .destroy = free};
    const WeftRational base = weft_stream_time_base(input);
    const WeftStreamDesc output = {.type = weft_stream_type(input),
                                   .time_base = weft_fields_time_base(base)};
    if (!output.type->retime)
        return weft_fail(err, WEFT_UNSUPPORTED, "%s packets cannot be repeated", output.type->name);
    Fields *fields = calloc(1, sizeof *fields);
    if (!fields)
        return weft_fail_memory(err);
    fields->halves = output.time_base.num != base.num || output.time_base.den != base.den;
    const WeftNodeDesc desc = {.kind = &kind,
                               .self = fields,
                               .inputs = &input,
                               .input_count = 1,
                               .outputs = &output,
                               .output_count = 1};
    return weft_network_add(graph, &desc, out, err);
}
