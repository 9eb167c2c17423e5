/* What the tests of BMF's model share: modules that tell what they see, and a graph around them. */
#ifndef WEFT_TESTS_TASKS_H
#define WEFT_TESTS_TASKS_H

#include <weft/weft.h>

#include "support/test.h"

/* Packets are text. Every type logs its life to `Rig.events`, and takes the option "tag".
 *   record  Puts a line on output 0 for each call: "input:text@time ...". Done at the last EOF.
 *   label   Puts "<tag><number in the job>:text" for input 0, and is done at any EOF.
 *   count   A source of "0", "1", ... up to the option "to", or without end.
 *   first   Puts the first packet of input 0, and is done.
 *   hoard   Takes nothing until input 1 has a packet, and then is as `label`.
 *   ask     Puts the program's answer to each packet, under the key 5.
 *   rogue   Puts each packet on output 7, and ignores the status. */
typedef struct Rig {
    WeftError err;
    WeftRegistry *registry;
    WeftGraph *graph;
    WeftPoller *out;
    uint64_t memory, replay_seed;
    char events[256]; /* Only for graphs in which one module has a tag. */
    char text[1024];
} Rig;

int rig_set_up(void **state);
int rig_tear_down(void **state);
#define rig_test(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

WeftStatus rig_add_types(Rig *rig, WeftError *err);
/* JSON that is written with ' for ". The result is in `Rig.text`. */
const char *rig_json(Rig *rig, const char *quoted);
/* Each replaces the rig's graph, and polls its stream "out". */
WeftStatus rig_create(Rig *rig, const char *quoted, WeftError *err);
void rig_start(Rig *rig, const char *quoted);

/* Sends words such as "a", "b@20" and "EOF". */
void rig_send(Rig *rig, const char *stream, const char *words);
/* The poller's next `count` packets, or with -1 all of them, with '|' between. */
const char *rig_poll(Rig *rig, int count);
/* Closes the inputs, waits for the end, and gives all that is left to poll. */
const char *rig_finish(Rig *rig);

#define NODE(type, rest) "{'module_info': {'name': '" type "'}, " rest "}"
#define GRAPH(mode, inputs, nodes)                                                                 \
    "{'mode': '" mode "', 'input_streams': [" inputs "], 'output_streams': ['out'], "              \
    "'nodes': [" nodes "]}"
#define PORTS(inputs, outputs) "'input_streams': [" inputs "], 'output_streams': [" outputs "]"

#endif
