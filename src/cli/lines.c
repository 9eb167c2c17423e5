#include "cli/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/characters.h"

enum { CHUNK = 64 << 10, LONGEST_LINE = 64 << 20 };

/* Each gives false if the text is no such value. */
typedef bool (*ParseFn)(const char *text, size_t size, WeftPacket **out);

static bool parse_text(const char *text, size_t size, WeftPacket **out)
{
    (void)size;
    *out = weft_packet_text(text);
    return true;
}

static bool parse_bytes(const char *text, size_t size, WeftPacket **out)
{
    *out = weft_packet_bytes(text, size);
    return true;
}

static bool parse_json(const char *text, size_t size, WeftPacket **out)
{
    json_t *value = json_loadb(text, size, JSON_DECODE_ANY, NULL);
    *out = value ? weft_packet_json(text) : NULL;
    const bool is_json = value != NULL;
    json_decref(value);
    return is_json;
}

static bool parse_bool(const char *text, size_t size, WeftPacket **out)
{
    (void)size;
    const bool yes = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
    const bool known = yes || strcmp(text, "false") == 0 || strcmp(text, "0") == 0;
    *out = known ? weft_packet_bool(yes) : NULL;
    return known;
}

static bool parse_int(const char *text, size_t size, WeftPacket **out)
{
    char *end;
    errno = 0;
    const long long value = strtoll(text, &end, 10);
    const bool whole = size && !*end && !errno;
    *out = whole ? weft_packet_int(value) : NULL;
    return whole;
}

static bool parse_float(const char *text, size_t size, WeftPacket **out)
{
    const char *end;
    const double value = weft_parse_double(text, &end);
    const bool whole = size && !*end;
    *out = whole ? weft_packet_float(value) : NULL;
    return whole;
}

static const struct Parser {
    const char *type, *expected;
    ParseFn parse;
} parsers[] = {
    {"text", "text", parse_text},         {"bytes", "bytes", parse_bytes},
    {"json", "JSON", parse_json},         {"bool", "true or false", parse_bool},
    {"int", "a whole number", parse_int}, {"float", "a number", parse_float},
};

static const struct Parser *find_parser(const char *type)
{
    for (size_t i = 0; i < WEFT_COUNT(parsers); i++)
        if (strcmp(parsers[i].type, type ? type : "text") == 0)
            return &parsers[i];
    return NULL;
}

bool weft_cli_can_parse(const char *type)
{
    return find_parser(type) != NULL;
}

WeftStatus weft_cli_parse_packet(const char *type, const char *text, size_t size, WeftPacket **out,
                                 WeftError *err)
{
    *out = NULL;
    const struct Parser *parser = find_parser(type);
    if (!parser)
        return weft_fail(err, WEFT_INVALID, "a packet of type %s cannot be given as text", type);
    if (parser->parse != parse_bytes && strlen(text) != size)
        return weft_fail(err, WEFT_INVALID, "a zero byte is not text");
    if (parser->parse(text, size, out))
        return *out ? WEFT_OK : weft_fail_memory(err);
    weft_fail(err, WEFT_INVALID, "'%.80s' is not %s", text, parser->expected);
    const WeftLookalike found = weft_lookalike_find(text, size);
    if (found.at)
        weft_lookalike_hint(&found, "it has", err);
    return WEFT_INVALID;
}

static void give_up(CliLines *lines, WeftStatus status)
{
    lines->error.status = status;
    if (status != WEFT_OK)
        weft_graph_cancel(lines->graph);
}

/* Line `number` counts from 0, and is also the packet's time. */
static WeftStatus send_line(CliLines *feed, WeftText *line, int64_t number)
{
    if (line->failed)
        return weft_fail_memory(&feed->error);
    WeftPacket *packet;
    const WeftStatus status = weft_cli_parse_packet(feed->type, line->size ? line->data : "",
                                                    line->size, &packet, &feed->error);
    line->size = 0;
    if (status != WEFT_OK)
        return weft_fail_within(&feed->error, status, "%s, line %" PRId64,
                                weft_input_label(feed->input), number + 1);
    return weft_graph_send(feed->graph, feed->stream, packet, number, &feed->error);
}

static WeftStatus send_chunk(CliLines *feed, const char *at, const char *end, WeftText *line,
                             int64_t *number)
{
    for (const char *stop; (stop = memchr(at, '\n', (size_t)(end - at))); at = stop + 1) {
        weft_text_append(line, at, (size_t)(stop - at));
        const WeftStatus status = send_line(feed, line, (*number)++);
        if (status != WEFT_OK)
            return status;
    }
    weft_text_append(line, at, (size_t)(end - at));
    if (line->size > LONGEST_LINE)
        return weft_fail(&feed->error, WEFT_INVALID, "%s, line %" PRId64 ": it is over %d MiB long",
                         weft_input_label(feed->input), *number + 1, LONGEST_LINE >> 20);
    return WEFT_OK;
}

void weft_cli_feed(void *user)
{
    CliLines *feed = user;
    const bool is_text = find_parser(feed->type)->parse != parse_bytes;
    char chunk[CHUNK];
    WeftDecoder decoder = {0};
    WeftText decoded = {0}, line = {0};
    int64_t number = 0;
    WeftStatus status = WEFT_OK;
    for (size_t got = 1, held = 0; status == WEFT_OK && got;) {
        status = weft_input_read_some(feed->input, chunk + held, CHUNK - held, &got, &feed->error);
        if (status != WEFT_OK)
            break;
        held += got;
        decoded.size = 0;
        const size_t taken = is_text ? weft_decode(&decoder, chunk, held, !got, &decoded) : held;
        weft_text_append(&decoded, chunk, is_text ? 0 : held);
        held -= taken;
        memmove(chunk, chunk + taken, held);
        status = decoded.failed
                     ? weft_fail_memory(&feed->error)
                     : send_chunk(feed, decoded.data, decoded.data + decoded.size, &line, &number);
    }
    if (status == WEFT_OK && (line.size || line.failed))
        status = send_line(feed, &line, number);
    if (status == WEFT_OK)
        status = weft_graph_close_input(feed->graph, feed->stream, &feed->error);
    weft_text_release(&decoded);
    weft_text_release(&line);
    give_up(feed, status);
}

static WeftStatus add_line(CliLines *print, WeftPacket *packet, WeftText *pending)
{
    char *text = NULL;
    const WeftStatus status = weft_packet_describe(packet, &text, &print->error);
    if (status == WEFT_OK && print->shared)
        weft_text_printf(pending, "%s\t", print->stream);
    if (status == WEFT_OK) {
        weft_text_append(pending, text, strlen(text));
        weft_text_append(pending, "\n", 1);
    }
    weft_free(text);
    weft_packet_unref(packet);
    return pending->failed ? weft_fail_memory(&print->error) : status;
}

static WeftStatus flush(CliLines *print, WeftText *pending)
{
    if (print->shared)
        weft_monitor_lock(print->shared);
    const WeftStatus status =
        weft_output_write(print->output, pending->data, pending->size, &print->error);
    if (print->shared)
        weft_monitor_unlock(print->shared);
    pending->size = 0;
    return status;
}

/* Lines are written in large pieces while they come fast, and at once when they do not. */
void weft_cli_print(void *user)
{
    CliLines *print = user;
    WeftText pending = {0};
    WeftStatus polled, status = WEFT_OK;
    do {
        WeftPacket *packet;
        polled = weft_poller_next(print->poller, pending.size ? 0 : WEFT_FOREVER, &packet, NULL);
        if (polled == WEFT_OK)
            status = add_line(print, packet, &pending);
        if (status == WEFT_OK && pending.size && (polled != WEFT_OK || pending.size >= CHUNK))
            status = flush(print, &pending);
    } while (status == WEFT_OK && (polled == WEFT_OK || polled == WEFT_TIMED_OUT));
    weft_text_release(&pending);
    if (status == WEFT_OK && polled == WEFT_END)
        status = weft_output_finish(print->output, &print->error);
    give_up(print, status);
    weft_atomic_store(&print->is_done, 1);
}
