/* Types of node and short cuts for the tests of weft/graph.h, which use only the public headers. */
#ifndef WEFT_TESTS_APP_KIT_H
#define WEFT_TESTS_APP_KIT_H

#include <string.h>
#include <weft/weft.h>

#include "support/test.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TYPE(...) (&(WeftNodeTypeDesc){.struct_size = sizeof(WeftNodeTypeDesc), __VA_ARGS__})
#define PORT(...) (&(WeftPortDesc){.struct_size = sizeof(WeftPortDesc), __VA_ARGS__})
#define TIMING(...) (&(WeftTimingDesc){.struct_size = sizeof(WeftTimingDesc), __VA_ARGS__})
#define NODE(...) (&(WeftGraphNodeDesc){.struct_size = sizeof(WeftGraphNodeDesc), __VA_ARGS__})

/* Long enough for a busy machine; a test that hangs then fails instead. */
#define PATIENCE INT64_C(20000000)

typedef struct Kit {
    WeftRegistry *registry;
    WeftGraphDesc desc; /* For the next graph. */
    WeftGraph *graph;
    WeftError err;
    char text[1024];
} Kit;

#define assert_fine(call) assert_ok(call, &kit->err)
#define assert_refused(call, expected, text)                                                       \
    do {                                                                                           \
        const WeftStatus given = (call);                                                           \
        assert_string_equal(given == WEFT_OK ? "no failure" : kit->err.message, text);             \
        assert_int_equal(given, expected);                                                         \
    } while (0)

#define KIT_TEST(name) cmocka_unit_test_setup_teardown(name, kit_set_up, kit_tear_down)
int kit_set_up(void **state);
int kit_tear_down(void **state);

/* Relay:  passes each input, header and side packet to the output of its tag and index.
 * Count:  a source of the ints from 0 to below the option `to`, each at its own time.
 * Scale:  multiplies an int by the option `by`, which can be reset, and by a side input BY.
 * Length: from text to int.
 * Show:   text that lists each input's packet, or "-". */
WeftStatus kit_add_types(WeftRegistry *registry, WeftError *err);

/* Replaces the graph by one from `text`, which may be NULL, in a file named g.pbtxt. */
void kit_read(Kit *kit, const char *text);
WeftPoller *kit_poller(Kit *kit, const char *stream);
void kit_start(Kit *kit);
void kit_send(Kit *kit, const char *stream, int64_t value, int64_t time);
WeftStatus kit_finish(Kit *kit); /* Closes the inputs, and waits. */
/* What the poller holds once the graph is idle, as "value@time value@time". */
const char *kit_take(Kit *kit, WeftPoller *poller);

#endif
