/* Runs a graph through the public API, by a transcript of what goes in and what must come out.
 *
 *     $name=VALUE     a side packet          name:TIME=VALUE   a packet
 *     ^name=VALUE     a stream's header      name>TIME         a bound
 *     name.           the end of an input    ?name             reads a side packet
 *
 * The graph starts after the side packets and headers, and goes idle after every other word. What
 * has then come out follows in brackets: [name:TIME=VALUE], [name.], [?VALUE], or [!MESSAGE] for a
 * failure. A value is an int, true, false, JSON or text, by its look. */
#ifndef WEFT_TESTS_TRANSCRIPT_H
#define WEFT_TESTS_TRANSCRIPT_H

#include <weft/graph.h>

typedef struct Transcript {
    const char *graph;
    const char *watched; /* Streams, with spaces between. */
    const char *words;
} Transcript;

/* Takes the words outside the brackets, and gives them with what did come out. Release `*out` with
 * free(). It fails only if the graph cannot be read, or memory runs out. */
WeftStatus transcript_record(const Transcript *transcript, uint64_t replay_seed, char **out,
                             WeftError *err);

/* Checks it on threads, and in several replayed orders. */
void assert_transcript(const char *graph, const char *watched, const char *words);

/* Fails each allocation of the run in turn. */
void assert_transcript_survives_allocations(const Transcript *transcript);

#endif
