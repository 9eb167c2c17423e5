/* A module in C. Its node Shout turns text into capitals, and adds the option `ending`. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/module.h>

static WeftStatus contract(WeftContext *context, WeftError *err)
{
    (void)err;
    WeftPortDesc port = {.struct_size = sizeof port, .kind = WEFT_INPUT, .type = "text"};
    weft_context_declare(context, &port);
    port.kind = WEFT_OUTPUT;
    weft_context_declare(context, &port);
    /* Each result has its input's time, so consumers need never wait for a later one. */
    const WeftTimingDesc timing = {.struct_size = sizeof timing, .has_offset = 1};
    weft_context_set_timing(context, &timing);
    return WEFT_OK;
}

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    const char *text = NULL, *ending = "!";
    WeftStatus status = weft_packet_get_text(weft_context_input(context, 0), &text, err);
    if (status == WEFT_OK)
        status = weft_context_option_text(context, "ending", &ending, err);
    if (status != WEFT_OK)
        return status;

    const size_t size = strlen(text) + strlen(ending) + 1;
    char *loud = malloc(size);
    if (!loud)
        return weft_error(err, WEFT_NO_MEMORY, "out of memory");
    (void)snprintf(loud, size, "%s%s", text, ending);
    for (size_t i = 0; text[i]; i++)
        loud[i] = (char)toupper((unsigned char)text[i]);
    WeftPacket *packet = weft_packet_text(loud);
    free(loud);
    return weft_context_emit(context, 0, packet, weft_context_time(context), err);
}

static WeftStatus add_types(WeftRegistry *registry, WeftError *err)
{
    const WeftNodeTypeDesc shout = {.struct_size = sizeof shout,
                                    .name = "Shout",
                                    .help = "Turns text into capitals.",
                                    .contract = contract,
                                    .process = process};
    return weft_registry_add(registry, &shout, err);
}

WEFT_MODULE(add_types)
