/* A module with one type of node, which passes each packet on. */
#include <weft/module.h>

static WeftStatus relay(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    return weft_context_emit(context, 0, weft_packet_ref(weft_context_input(context, 0)),
                             weft_context_time(context), err);
}

static WeftStatus add_types(WeftRegistry *registry, WeftError *err)
{
    const WeftNodeTypeDesc type = {.struct_size = sizeof type, .name = "Relay", .process = relay};
    return weft_registry_add(registry, &type, err);
}

WEFT_MODULE(add_types)
