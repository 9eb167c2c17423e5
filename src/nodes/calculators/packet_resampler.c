/* A video header is a JSON object here. Only its "frame_rate" is read or changed. */
#include <inttypes.h>

#include "graph/node.h"
#include "nodes/calculators/options.h"
#include "nodes/calculators/sampling.h"

enum { NO_HEADER, PASS_HEADER, UPDATE_VIDEO_HEADER };
enum { DATA }; /* The port's number, with that tag or with none. */

typedef struct Options {
    double frame_rate, max_frame_rate, jitter;
    int64_t base_timestamp, start_time, end_time;
    int output_header;
    bool flush_last_packet, jitter_with_reflection, reproducible_sampling, round_limits;
    bool use_input_frame_rate;
} Options;

static const Options defaults = {.frame_rate = -1,
                                 .max_frame_rate = -1,
                                 .base_timestamp = WEFT_TIME_UNSET,
                                 .start_time = WEFT_TIME_MIN,
                                 .end_time = WEFT_TIME_MAX,
                                 .flush_last_packet = true};

static const char *const header_names[] = {"NONE", "PASS_HEADER", "UPDATE_VIDEO_HEADER", NULL};

static const WeftCalculatorOption option_table[] = {
    {WEFT_CALCULATOR_OPTION(Options, frame_rate), .type = WEFT_CALCULATOR_OPTION_FLOAT},
    {WEFT_CALCULATOR_OPTION(Options, max_frame_rate), .type = WEFT_CALCULATOR_OPTION_FLOAT},
    {WEFT_CALCULATOR_OPTION(Options, use_input_frame_rate), .type = WEFT_CALCULATOR_OPTION_BOOL},
    {WEFT_CALCULATOR_OPTION(Options, output_header), .type = WEFT_CALCULATOR_OPTION_ENUM,
     .names = header_names},
    {WEFT_CALCULATOR_OPTION(Options, flush_last_packet), .type = WEFT_CALCULATOR_OPTION_BOOL},
    {WEFT_CALCULATOR_OPTION(Options, jitter), .type = WEFT_CALCULATOR_OPTION_FLOAT},
    {WEFT_CALCULATOR_OPTION(Options, jitter_with_reflection), .type = WEFT_CALCULATOR_OPTION_BOOL},
    {WEFT_CALCULATOR_OPTION(Options, reproducible_sampling), .type = WEFT_CALCULATOR_OPTION_BOOL},
    {WEFT_CALCULATOR_OPTION(Options, base_timestamp), .type = WEFT_CALCULATOR_OPTION_INT,
     .low = -WEFT_SAMPLING_REACH, .high = WEFT_SAMPLING_REACH},
    {WEFT_CALCULATOR_OPTION(Options, start_time), .type = WEFT_CALCULATOR_OPTION_INT,
     .low = INT64_MIN, .high = INT64_MAX},
    {WEFT_CALCULATOR_OPTION(Options, end_time), .type = WEFT_CALCULATOR_OPTION_INT,
     .low = INT64_MIN, .high = INT64_MAX},
    {WEFT_CALCULATOR_OPTION(Options, round_limits), .type = WEFT_CALCULATOR_OPTION_BOOL},
    {0},
};

typedef struct Resampler {
    Options options;
    WeftSampler sampler;
    size_t header_input, header_output; /* WEFT_NO_PORT if there is none, or it has been sent. */
    WeftPacket *header;
} Resampler;

static WeftSampling sampling_of(const Options *options)
{
    if (options->reproducible_sampling)
        return WEFT_SAMPLING_REPRODUCIBLE;
    if (options->jitter == 0)
        return WEFT_SAMPLING_REGULAR;
    return options->jitter_with_reflection ? WEFT_SAMPLING_REFLECTED : WEFT_SAMPLING_JITTER;
}

static WeftStatus limit_rate(const Options *options, double rate, double *out, WeftError *err)
{
    *out = options->max_frame_rate > 0 && rate > options->max_frame_rate ? options->max_frame_rate
                                                                         : rate;
    if (*out >= 1e-6 && *out <= 1e6)
        return WEFT_OK;
    return weft_fail(err, WEFT_INVALID,
                     "frame_rate is %g, but must be from 0.000001 to 1000000\n"
                     "hint: write options { frame_rate: 30 }",
                     *out);
}

static WeftStatus check_options(const WeftContext *context, const Options *options, double *rate,
                                WeftError *err)
{
    if (!(options->jitter >= 0 && options->jitter <= 1))
        return weft_fail(err, WEFT_INVALID, "jitter is %g, but must be from 0 to 1",
                         options->jitter);
    if (sampling_of(options) != WEFT_SAMPLING_REGULAR &&
        !weft_calculator_has(context, WEFT_SIDE_INPUT, "SEED"))
        return weft_fail(err, WEFT_INVALID,
                         "jitter and reproducible_sampling need a seed\n"
                         "hint: add input_side_packet: \"SEED:seed\"");
    return limit_rate(options, options->frame_rate, rate, err);
}

static const char *data_tag(const WeftContext *context, WeftPortKind kind)
{
    return weft_calculator_has(context, kind, "DATA") ? "DATA" : "";
}

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    const char *input = data_tag(context, WEFT_INPUT);
    const WeftPortDesc ports[] = {
        {.kind = WEFT_INPUT, .tag = input},
        {.kind = WEFT_INPUT, .tag = "VIDEO_HEADER", .type = "json", .optional = 1},
        {.kind = WEFT_OUTPUT, .tag = data_tag(context, WEFT_OUTPUT), .same_as = input},
        {.kind = WEFT_OUTPUT, .tag = "VIDEO_HEADER", .type = "json", .optional = 1},
        weft_calculator_side_port(context, "OPTIONS", "json"),
        weft_calculator_side_port(context, "SEED", "text"),
    };
    weft_calculator_declare(context, ports, WEFT_COUNT(ports), (WeftTimingDesc){0});
    Options options = defaults;
    const WeftStatus status =
        weft_calculator_options_from_node(context, option_table, &options, err);
    if (status != WEFT_OK || weft_calculator_has(context, WEFT_SIDE_INPUT, "OPTIONS"))
        return status;
    return check_options(context, &options, &(double){0}, err);
}

/* A copy of `header`, which may be NULL, with the output's rate. */
static WeftStatus restate_header(const Resampler *self, const WeftPacket *header, WeftPacket **out,
                                 WeftError *err)
{
    json_t *object = header ? NULL : json_object();
    const WeftStatus status = header ? weft_packet_json_object(header, &object, err) : WEFT_OK;
    if (status != WEFT_OK)
        return weft_fail_within(err, status, "the video header");
    const bool set = json_object_set_new(object, "frame_rate", json_real(self->sampler.rate)) == 0;
    *out = set ? weft_packet_of_json(object) : NULL;
    json_decref(object);
    return *out ? WEFT_OK : weft_fail_memory(err);
}

static WeftStatus set_stream_header(WeftContext *context, Resampler *self, WeftError *err)
{
    WeftPacket *header = weft_context_header(context, DATA), *restated = NULL;
    if (!header || self->options.output_header == NO_HEADER)
        return WEFT_OK;
    if (self->options.output_header == PASS_HEADER)
        return weft_calculator_pass_header(context, DATA, DATA, err);
    WeftStatus status = restate_header(self, header, &restated, err);
    if (status == WEFT_OK)
        status = weft_context_set_header(context, DATA, restated, err);
    if (status == WEFT_OK)
        self->header = weft_packet_ref(header);
    return status;
}

static WeftStatus open_node(WeftContext *context, void *state, WeftError *err)
{
    Resampler *self = state;
    *self =
        (Resampler){.options = defaults,
                    .header_input = weft_context_port(context, WEFT_INPUT, "VIDEO_HEADER", 0),
                    .header_output = weft_context_port(context, WEFT_OUTPUT, "VIDEO_HEADER", 0)};
    WeftStatus status =
        weft_calculator_options_from_node(context, option_table, &self->options, err);
    if (status != WEFT_OK)
        return status;
    const Options *options = &self->options;
    self->sampler = (WeftSampler){.sampling = sampling_of(options),
                                  .output = DATA,
                                  .jitter = options->jitter,
                                  .base = options->base_timestamp,
                                  .start = options->start_time,
                                  .end = options->end_time,
                                  .round_limits = options->round_limits,
                                  .flush = options->flush_last_packet};
    status = check_options(context, options, &self->sampler.rate, err);
    const char *seed = NULL;
    if (status == WEFT_OK && self->sampler.sampling != WEFT_SAMPLING_REGULAR)
        status = weft_packet_get_text(weft_calculator_side(context, "SEED"), &seed, err);
    if (seed)
        weft_sampler_seed(&self->sampler, seed);
    return status == WEFT_OK ? set_stream_header(context, self, err) : status;
}

static WeftStatus take_header(Resampler *self, WeftPacket *header, WeftError *err)
{
    weft_packet_unref(self->header);
    self->header = weft_packet_ref(header);
    if (!self->options.use_input_frame_rate)
        return WEFT_OK;
    json_t *object;
    WeftStatus status = weft_packet_json_object(header, &object, err);
    if (status == WEFT_OK)
        status =
            limit_rate(&self->options, json_number_value(json_object_get(object, "frame_rate")),
                       &self->sampler.rate, err);
    json_decref(object);
    return status == WEFT_OK ? WEFT_OK : weft_fail_within(err, status, "the video header");
}

static WeftStatus send_header(WeftContext *context, Resampler *self, WeftError *err)
{
    const size_t output = self->header_output;
    self->header_output = WEFT_NO_PORT;
    WeftPacket *header = NULL;
    const WeftStatus status = restate_header(self, self->header, &header, err);
    return status == WEFT_OK ? weft_context_emit(context, output, header, WEFT_TIME_PRE_STREAM, err)
                             : status;
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    Resampler *self = state;
    WeftPacket *header = weft_context_input(context, self->header_input);
    WeftPacket *packet = weft_context_input(context, DATA);
    const int64_t time = weft_context_time(context);
    WeftStatus status = WEFT_OK;
    if (header && time == WEFT_TIME_PRE_STREAM)
        status = take_header(self, header, err);
    if (status != WEFT_OK || !packet)
        return status;
    if (time < -WEFT_SAMPLING_REACH || time > WEFT_SAMPLING_REACH)
        return weft_fail(err, WEFT_INVALID,
                         "a packet at %" PRId64 " cannot be resampled\n"
                         "hint: times must be ordinary ones, within 2^61 of zero",
                         time);
    if (self->header_output != WEFT_NO_PORT)
        status = send_header(context, self, err);
    bool unfinished = false;
    if (status == WEFT_OK)
        status = weft_sampler_add(&self->sampler, context, packet, &unfinished, err);
    if (status == WEFT_OK && unfinished)
        weft_node_again(weft_context_node(context));
    return status;
}

static WeftStatus close_node(WeftContext *context, void *state, WeftError *err)
{
    Resampler *self = state;
    const WeftStatus status = weft_context_cancelled(context)
                                  ? WEFT_OK
                                  : weft_sampler_finish(&self->sampler, context, err);
    weft_sampler_release(&self->sampler);
    weft_packet_unref(self->header);
    return status;
}

const WeftNodeTypeDesc weft_packet_resampler_calculator = {
    .struct_size = sizeof(WeftNodeTypeDesc),
    .name = "PacketResamplerCalculator",
    .help = "Drops and repeats packets to give frame_rate of them a second.\n"
            "Inputs: DATA or untagged, [VIDEO_HEADER]. Side inputs: [OPTIONS], [SEED].\n"
            "Outputs: DATA or untagged, [VIDEO_HEADER].",
    .user = (void *)option_table,
    .state_size = sizeof(Resampler),
    .contract = contract,
    .open = open_node,
    .process = process,
    .close = close_node,
};
