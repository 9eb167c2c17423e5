#include "nodes/transcript.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "support/allocations.h"
#include "support/test.h"

enum { MOST_WATCHED = 4, WORD_SIZE = 128 };

typedef struct Run {
    WeftGraph *graph;
    char names[MOST_WATCHED][WORD_SIZE];
    WeftPoller *pollers[MOST_WATCHED]; /* NULL once it has ended. */
    WeftText seen;
} Run;

/* Copies the next word that is outside brackets. A bracket closes at a word's end. */
static bool next_word(const char **at, char word[WORD_SIZE])
{
    for (*at += strspn(*at, " "); **at == '['; *at += strspn(*at, " ")) {
        const char *end = strstr(*at, "] ");
        *at = end ? end + 1 : *at + strlen(*at);
    }
    const int size = (int)strcspn(*at, " ");
    snprintf(word, WORD_SIZE, "%.*s", size, *at);
    *at += size;
    return size > 0;
}

static WeftPacket *make_packet(const char *word)
{
    const char *text = strchr(word, '=') + 1;
    char *end;
    const int64_t integer = strtoll(text, &end, 10);
    if (!*end)
        return weft_packet_int(integer);
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return weft_packet_bool(*text == 't');
    return *text == '{' ? weft_packet_json(text) : weft_packet_text(text);
}

static WeftStatus note_packet(Run *run, const char *label, WeftPacket *packet, WeftError *err)
{
    char *text;
    const WeftStatus status = weft_packet_describe(packet, &text, err);
    weft_packet_unref(packet);
    if (status == WEFT_OK) {
        weft_text_printf(&run->seen, " [%s%s]", label, text);
        weft_free(text);
    }
    return status;
}

static WeftStatus drain(Run *run, size_t index, WeftError *err)
{
    WeftStatus status = WEFT_OK;
    while (run->pollers[index] && status == WEFT_OK) {
        WeftPacket *packet;
        status = weft_poller_next(run->pollers[index], 0, &packet, err);
        if (status == WEFT_OK) {
            char label[2 * WORD_SIZE];
            const int64_t time = weft_packet_time(packet);
            if (time == WEFT_TIME_PRE_STREAM)
                snprintf(label, sizeof label, "%s:pre=", run->names[index]);
            else
                snprintf(label, sizeof label, "%s:%" PRId64 "=", run->names[index], time);
            status = note_packet(run, label, packet, err);
        } else if (status == WEFT_END) {
            weft_text_printf(&run->seen, " [%s.]", run->names[index]);
            run->pollers[index] = NULL;
        }
    }
    return status == WEFT_END || status == WEFT_TIMED_OUT ? WEFT_OK : status;
}

static WeftStatus settle(Run *run, WeftError *err)
{
    WeftStatus status = weft_graph_wait_idle(run->graph, WEFT_FOREVER, err);
    for (size_t i = 0; i < MOST_WATCHED && status == WEFT_OK; i++)
        status = drain(run, i, err);
    return status;
}

static WeftStatus perform(Run *run, const char *word, WeftError *err)
{
    weft_text_printf(&run->seen, " %s", word);
    const char *start = word + (strchr("$^?", *word) != NULL);
    const char *rest = start + strcspn(start, ":=>.");
    char name[WORD_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)(rest - start), start);
    if (*word == '$')
        return weft_graph_set_side_packet(run->graph, name, make_packet(word), err);
    if (*word == '^')
        return weft_graph_set_header(run->graph, name, make_packet(word), err);
    if (*word == '?') {
        WeftPacket *packet;
        const WeftStatus status = weft_graph_side_packet(run->graph, name, &packet, err);
        return status == WEFT_OK ? note_packet(run, "?", packet, err) : status;
    }
    if (*rest == '.')
        return weft_graph_close_input(run->graph, name, err);
    const int64_t time = rest[1] == 'p' ? WEFT_TIME_PRE_STREAM : strtoll(rest + 1, NULL, 10);
    return *rest == '>' ? weft_graph_advance_input(run->graph, name, time, err)
                        : weft_graph_send(run->graph, name, make_packet(word), time, err);
}

static WeftStatus play(Run *run, const char *words, WeftError *err)
{
    char word[WORD_SIZE];
    WeftStatus status = WEFT_OK;
    bool more = next_word(&words, word);
    for (; more && strchr("$^", *word) && status == WEFT_OK; more = next_word(&words, word))
        status = perform(run, word, err);
    if (status == WEFT_OK)
        status = weft_graph_start(run->graph, err);
    if (status == WEFT_OK)
        status = settle(run, err);
    for (; more && status == WEFT_OK; more = next_word(&words, word)) {
        status = perform(run, word, err);
        if (status == WEFT_OK)
            status = settle(run, err);
    }
    if (status == WEFT_OK || status == WEFT_NO_MEMORY)
        return status;
    weft_text_printf(&run->seen, " [!%s]", err->message);
    return WEFT_OK;
}

WeftStatus transcript_record(const Transcript *transcript, uint64_t replay_seed, char **out,
                             WeftError *err)
{
    *out = NULL;
    Run run = {0};
    const WeftGraphDesc desc = {.struct_size = sizeof desc,
                                .path = "g",
                                .text = transcript->graph,
                                .threads = 2,
                                .replay_seed = replay_seed};
    WeftStatus status = weft_graph_create(&desc, &run.graph, err);
    const char *watched = transcript->watched;
    for (size_t i = 0; i < MOST_WATCHED && status == WEFT_OK && next_word(&watched, run.names[i]);
         i++)
        status = weft_graph_add_poller(run.graph, run.names[i], &run.pollers[i], err);
    if (status == WEFT_OK)
        status = play(&run, transcript->words, err);
    weft_graph_destroy(run.graph);
    if (status == WEFT_OK)
        status = weft_text_finish(&run.seen, out, err);
    if (status == WEFT_OK)
        memmove(*out, *out + 1, strlen(*out));
    weft_text_release(&run.seen);
    return status;
}

void assert_transcript(const char *graph, const char *watched, const char *words)
{
    for (int seed = 0; seed <= test_rounds(4); seed++) {
        WeftError err;
        char *seen;
        assert_ok(transcript_record(&(Transcript){graph, watched, words}, seed, &seen, &err), &err);
        if (seen && strcmp(seen, words) != 0)
            fail_msg("with the replay seed %d\nwanted: %s\ngot:    %s", seed, words, seen);
        free(seen);
    }
}

void assert_transcript_survives_allocations(const Transcript *transcript)
{
    WeftError err;
    char *whole, *seen;
    assert_ok(transcript_record(transcript, 1, &whole, &err), &err);
    assert_true(whole && !strstr(whole, "[!"));
    bool failed = true;
    for (int32_t number = 1; failed; number++) {
        test_fail_allocation(number);
        const WeftStatus status = transcript_record(transcript, 1, &seen, &err);
        failed = test_allocation_failed();
        /* One that fails while the graph is being destroyed changes nothing. */
        if (status == WEFT_OK)
            assert_string_equal(seen, whole);
        else
            assert_true(failed && status == WEFT_NO_MEMORY);
        free(seen);
    }
    free(whole);
}
