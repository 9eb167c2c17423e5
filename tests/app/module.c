/* A module for test_modules.c. Its type Seven sends one packet, which is 7. */
#include <weft/module.h>

static WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    (void)state;
    const WeftStatus status = weft_context_emit(context, 0, weft_packet_int(7), 0, err);
    return status == WEFT_OK ? WEFT_END : status;
}

static WeftStatus add_types(WeftRegistry *registry, WeftError *err)
{
    WeftNodeTypeDesc desc = {.struct_size = sizeof desc, .name = "Seven", .process = process};
    const WeftStatus status = weft_registry_add(registry, &desc, err);
    desc.name = "Other";
    return status == WEFT_OK ? weft_registry_add(registry, &desc, err) : status;
}

WEFT_MODULE(add_types)
