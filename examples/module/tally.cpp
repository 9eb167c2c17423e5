// A module in C++. Its node Tally counts each text, and at the end sends the counts in order.
#include <exception>
#include <map>
#include <new>
#include <string>
#include <weft/module.h>

namespace
{

using Counts = std::map<std::string, long>;

// No exception may cross into the engine.
template <typename Work> WeftStatus guarded(WeftError *err, Work work)
{
    try {
        return work();
    } catch (const std::exception &exception) {
        return weft_error(err, WEFT_FAILED, "%s", exception.what());
    }
}

WeftStatus contract(WeftContext *context, WeftError *)
{
    for (const WeftPortKind kind : {WEFT_INPUT, WEFT_OUTPUT}) {
        WeftPortDesc port{};
        port.struct_size = sizeof port;
        port.kind = kind;
        port.type = "text";
        weft_context_declare(context, &port);
    }
    return WEFT_OK;
}

WeftStatus open(WeftContext *, void *state, WeftError *err)
{
    return guarded(err, [&] {
        new (state) Counts();
        return WEFT_OK;
    });
}

WeftStatus process(WeftContext *context, void *state, WeftError *err)
{
    return guarded(err, [&] {
        const char *text = nullptr;
        const WeftStatus status = weft_packet_get_text(weft_context_input(context, 0), &text, err);
        if (status == WEFT_OK)
            (*static_cast<Counts *>(state))[text]++;
        return status;
    });
}

WeftStatus close(WeftContext *context, void *state, WeftError *err)
{
    auto *counts = static_cast<Counts *>(state);
    const WeftStatus result = guarded(err, [&] {
        WeftStatus status = WEFT_OK;
        int64_t time = 0;
        for (auto at = counts->begin(); at != counts->end() && status == WEFT_OK; ++at) {
            const std::string line = std::to_string(at->second) + " " + at->first;
            status = weft_context_emit(context, 0, weft_packet_text(line.c_str()), time++, err);
        }
        return status;
    });
    counts->~Counts();
    return result;
}

WeftStatus add_types(WeftRegistry *registry, WeftError *err)
{
    WeftNodeTypeDesc tally{};
    tally.struct_size = sizeof tally;
    tally.name = "Tally";
    tally.help = "Counts each text.";
    tally.state_size = sizeof(Counts);
    tally.contract = contract;
    tally.open = open;
    tally.process = process;
    tally.close = close;
    return weft_registry_add(registry, &tally, err);
}

} // namespace

WEFT_MODULE(add_types)
