/* BMF's pass_through: each input's packets go to the output of the same number, if there is one. */
#include "graph/bmf/node.h"
#include "graph/bmf/read.h"

static WeftStatus process(WeftTask *task, void *state, WeftError *err)
{
    (void)state;
    bool is_done = true;
    for (size_t i = 0; i < weft_task_input_count(task); i++) {
        for (WeftPacket *packet; (packet = weft_task_take(task, i));) {
            if (i >= weft_task_output_count(task))
                continue;
            const WeftStatus status =
                weft_task_put(task, i, weft_packet_ref(packet), weft_packet_time(packet), err);
            if (status != WEFT_OK)
                return status;
        }
        is_done &= task->inputs.queues[i].has_eof;
    }
    return is_done ? WEFT_END : WEFT_OK;
}

static const WeftTaskType type = {.desc = {.name = WEFT_BMF_PASS_THROUGH, .process = process}};

const WeftNodeTypeDesc weft_pass_through_type = WEFT_TASK_NODE_TYPE(
    WEFT_BMF_PASS_THROUGH, "BMF's module that hands on each input to the output of its number.",
    &type, weft_task_node_contract);
