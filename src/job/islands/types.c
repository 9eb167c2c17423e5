/* The types of media node, which are no more than contracts. */
#include <string.h>

#include "job/islands.h"
#include "job/islands/modules.h"

static void declare(WeftContext *context, WeftPortKind kind, const char *tag, const char *type)
{
    const WeftPortDesc desc = {
        .struct_size = sizeof desc, .kind = kind, .tag = tag, .type = type, .optional = 1};
    weft_context_declare(context, &desc);
}

static WeftStatus refuse_option_text(const WeftBlueprintNode *node, WeftError *err)
{
    return node->option_text ? weft_fail(err, WEFT_INVALID, "its options must be a JSON object")
                             : WEFT_OK;
}

static WeftStatus decoder_contract(WeftContext *context, WeftError *err)
{
    const WeftBlueprintNode *node = weft_context_written(context);
    declare(context, WEFT_OUTPUT, "VIDEO", "video");
    declare(context, WEFT_OUTPUT, "AUDIO", "audio");
    declare(context, WEFT_INPUT, "", "bytes");
    WeftArena arena = {0};
    WeftDecoderOptions options;
    WeftStatus status = refuse_option_text(node, err);
    if (status == WEFT_OK)
        status = weft_decoder_options_read(&arena, node->options, &options, err);
    if (status == WEFT_OK && !options.input.url == !node->ports[WEFT_INPUT].count)
        status = weft_fail(err, WEFT_INVALID,
                           "a decoder needs either the option 'input_path' or an input of bytes");
    weft_arena_release(&arena);
    return status;
}

static WeftStatus encoder_contract(WeftContext *context, WeftError *err)
{
    const WeftBlueprintNode *node = weft_context_written(context);
    declare(context, WEFT_INPUT, "VIDEO", "video");
    declare(context, WEFT_INPUT, "AUDIO", "audio");
    /* BMF's builder gives every encoder an output. Without push_output it carries nothing. */
    declare(context, WEFT_OUTPUT, "", "bytes");
    if (!node->ports[WEFT_INPUT].count)
        return weft_fail(err, WEFT_INVALID, "an encoder needs the input VIDEO, AUDIO or both");
    WeftArena arena = {0};
    WeftEncoderOptions options;
    WeftStatus status = refuse_option_text(node, err);
    if (status == WEFT_OK)
        status = weft_encoder_options_read(&arena, node->options, &options, err);
    weft_arena_release(&arena);
    return status;
}

/* A filter takes any tags. Ports that are not all of one kind are checked with their island. */
static void declare_filter(WeftContext *context, const WeftFilterPorts *ports, size_t output_count)
{
    static const char *const types[] = {NULL, "video", "audio", NULL};
    unsigned inputs = 0, outputs = 0;
    for (size_t i = 0; i < ports->input_count; i++)
        inputs |= 1u << ports->inputs[i].to.element->pads.inputs[ports->inputs[i].to.pad];
    for (size_t i = 0; i < output_count; i++)
        outputs |= 1u << weft_port_kind(ports->outputs[i]);
    declare(context, WEFT_INPUT, "*", types[inputs]);
    declare(context, WEFT_OUTPUT, "*", types[outputs]);
}

static WeftStatus filter_contract(WeftContext *context, WeftError *err)
{
    const WeftBlueprintNode *node = weft_context_written(context);
    WeftDescription description = {0};
    WeftFilterPorts ports;
    WeftStatus status =
        strcmp(node->type, WEFT_FILTER_TYPE) == 0 ? refuse_option_text(node, err) : WEFT_OK;
    if (status == WEFT_OK)
        status = weft_filter_node_describe(&description, node, node->type, &ports, err);
    if (status == WEFT_OK)
        declare_filter(context, &ports, node->ports[WEFT_OUTPUT].count);
    weft_description_release(&description);
    return status;
}

static const WeftMediaModule modules[] = {
    {WEFT_DECODER_TYPE,
     "Reads a file, and decodes its video and audio.\n"
     "Input: [untagged], the file's bytes. Outputs: [VIDEO], [AUDIO].",
     decoder_contract, weft_decoder_tables},
    {WEFT_ENCODER_TYPE,
     "Encodes video and audio, and writes a file.\n"
     "Inputs: VIDEO, AUDIO or both. Output: [untagged], for push_output.\n"
     "Any other name in video_params or audio_params is an option of the codec.",
     encoder_contract, weft_encoder_tables},
    {WEFT_FILTER_TYPE,
     "Runs the filter that its options name.\n"
     "Its ports are the filter's pads. Its options are 'name' and 'para', or 'filters'.",
     filter_contract, NULL},
};

const WeftMediaModule *weft_media_module_at(size_t index)
{
    return index < WEFT_COUNT(modules) ? &modules[index] : NULL;
}

bool weft_media_type_find(const char *name, WeftNodeTypeDesc *out)
{
    const WeftFilterInfo *native = weft_filter_info_find(weft_is_zeta_file(name) ? "zeta" : name);
    *out = (WeftNodeTypeDesc){.struct_size = sizeof *out,
                              .name = name,
                              .help = native ? native->help : weft_av_filter_summary(name),
                              .contract = filter_contract};
    for (size_t i = 0; i < WEFT_COUNT(modules); i++) {
        if (strcmp(name, modules[i].name) == 0) {
            out->help = modules[i].help;
            out->contract = modules[i].contract;
        }
    }
    return native || out->help;
}

void weft_media_type_suggest(WeftSuggestion *suggestion)
{
    for (size_t i = 0; i < WEFT_COUNT(modules); i++)
        weft_suggestion_offer(suggestion, modules[i].name);
    weft_filter_suggest(suggestion);
}
