/* Chooses which stages run in fixed point.
 *
 * It starts with all that can, and follows their errors forward to each place where samples become
 * codes or leave as floats. Where the bound there is too wide, it sends stages before that place
 * back to f32, and starts again. */
#include "plan/rewrite/rewrite.h"

#include <math.h>
#include <stdlib.h>

/* In codes. Under one, a sample is within one code of the correctly rounded result. Deep formats
 * leave few spare bits, so their errors come near the bound, and they get half of it. */
static const double BUDGET = 0.95, DEEP_BUDGET = 0.49;
/* A float output has no codes of its own, so this is in those of the deepest input. */
static const double FLOAT_BUDGET = 0.25;
/* Below this many operations, narrowing a float to feed a stage costs more than it saves. */
enum { WORTH_NARROWING = 4 };

typedef struct Choice {
    int work;     /* As weft_fixed_work() gives it. */
    bool demoted; /* It must give what the canvas's stage gives. */

    /* What its readers make of integers. */
    bool taken, profits, full_scale, tapped, refused;

    bool lossy;  /* As it is now rewritten. */
    bool faint;  /* Its only error is that a code is multiplied where it should be divided. */
    bool blamed; /* Scratch for demote(). */
} Choice;

typedef struct Rewriter {
    WeftNodes *nodes;
    const WeftStage *stages; /* The canvas's. */
    Choice *choices;
    double float_code; /* A code of the deepest input, in a result of floats. */
} Rewriter;

static bool may_be_fixed(const Choice *choice)
{
    return choice->work >= 0 && !choice->demoted;
}

static void find_wants(const Rewriter *rewriter)
{
    Choice *choices = rewriter->choices;
    for (uint32_t i = 0; i < rewriter->nodes->count; i++)
        choices[i] = (Choice){.work = choices[i].work, .demoted = choices[i].demoted};
    for (uint32_t i = rewriter->nodes->count; i-- > 0;) {
        const WeftNode *node = &rewriter->nodes->items[i];
        const bool takes = may_be_fixed(&choices[i]);
        const bool starts_whole = weft_float_takes_integers(rewriter->stages[i].body);
        const bool works =
            choices[i].work >= WORTH_NARROWING && node->note->role != WEFT_ROLE_QUANTISE;
        WeftChannel read;
        for (uint32_t at = 0;
             node->live && weft_stage_next_read(&rewriter->stages[i], &at, &read);) {
            if (rewriter->stages[read.stage].types[read.index] != WEFT_F32)
                continue;
            Choice *source = &choices[read.stage];
            source->taken |= takes || starts_whole;
            source->profits |= takes && (works || choices[i].profits);
            source->full_scale |=
                takes && node->note->role == WEFT_ROLE_RESAMPLE && node->note->weights->count > 1;
            source->tapped |= takes && node->stage.kind == WEFT_STAGE_TAPS;
            /* Taps read their source's rows as they are stored, and cannot convert them. */
            source->refused |= !takes && node->stage.kind == WEFT_STAGE_TAPS;
        }
    }
}

static bool reads_only_integers(const Rewriter *rewriter, uint32_t index)
{
    const WeftNode *nodes = rewriter->nodes->items;
    const bool computed = rewriter->stages[index].kind == WEFT_STAGE_COMPUTED;
    WeftChannel read;
    for (uint32_t at = 0; weft_stage_next_read(&rewriter->stages[index], &at, &read);) {
        if ((computed || (nodes[index].live >> read.index & 1)) &&
            nodes[read.stage].edges[read.index].type == WEFT_F32)
            return false;
    }
    return true;
}

/* An input, a past frame, or taps in f32. */
static void inherit_edges(const Rewriter *rewriter, WeftNode *node)
{
    const WeftNode *source = &rewriter->nodes->items[node->stage.source];
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        const WeftWeights *weights = node->note->weights;
        node->edges[c] =
            node->stage.kind == WEFT_STAGE_PAST
                ? source->edges[c]
                : weft_edge_plain(node->stage.types[c], node->note->ranges[c],
                                  weights ? source->edges[c].error * (1 + 2 * weights->undershoot)
                                          : 0);
    }
}

static WeftStatus rewrite_stage(const Rewriter *rewriter, uint32_t index, WeftError *err)
{
    WeftNode *node = &rewriter->nodes->items[index];
    Choice *choice = &rewriter->choices[index];
    weft_ir_destroy(node->stage.body);
    node->stage = rewriter->stages[index];
    node->stage.body = NULL;
    const bool computes =
        node->stage.kind == WEFT_STAGE_COMPUTED || node->stage.kind == WEFT_STAGE_TAPS;
    node->fixed = computes && may_be_fixed(choice) && reads_only_integers(rewriter, index);

    const bool wanted =
        !choice->refused && !choice->demoted && (node->fixed ? choice->taken : choice->profits);
    const WeftWant want = !wanted              ? WEFT_WANT_FLOAT
                          : choice->full_scale ? WEFT_WANT_FULL_SCALE
                          : choice->tapped     ? WEFT_WANT_ANY_SCALE
                                               : WEFT_WANT_FIXED;
    choice->lossy = computes && (node->fixed || wanted);
    if (node->fixed)
        return (node->note->weights ? weft_rewrite_fixed_resample
                                    : weft_rewrite_fixed)(rewriter->nodes, index, want, err);
    if (node->stage.kind == WEFT_STAGE_COMPUTED)
        return weft_rewrite_float(rewriter->nodes, index, want, err);
    inherit_edges(rewriter, node);
    return WEFT_OK;
}

/* The node's largest error as a multiple of what it may be. Codes start afresh, with none. */
static double excess(const Rewriter *rewriter, WeftNode *node, Choice *choice)
{
    const WeftRole role = node->note->role;
    double worst = 0;
    for (uint32_t c = 0; c < node->stage.channels; c++) {
        if (node->live >> c & 1)
            worst = fmax(worst, isnan(node->edges[c].error) ? INFINITY : node->edges[c].error);
        if (role == WEFT_ROLE_QUANTISE)
            node->edges[c].error = 0;
    }
    choice->faint = worst < WEFT_F32_NOISE;
    if (node->stage.fold)
        return worst > 0 ? INFINITY : 0;
    if (role == WEFT_ROLE_QUANTISE)
        return worst / (node->note->largest > UINT8_MAX ? DEEP_BUDGET : BUDGET);
    if (role == WEFT_ROLE_SINK)
        return worst / (FLOAT_BUDGET * rewriter->float_code);
    return isfinite(worst) ? 0 : INFINITY;
}

/* Demotes some of the lossy stages whose errors reach `index`. A near miss costs the earliest
 * third, whose errors have had the most room to grow, and a wide one all. The faint are left for
 * last. False if there are none. */
static bool demote(const Rewriter *rewriter, uint32_t index, bool wide)
{
    Choice *choices = rewriter->choices;
    uint32_t suspects = 0;
    /* Narrowing its result is not what let a float stage's error loose. */
    choices[index].lossy &= rewriter->nodes->items[index].fixed;
    choices[index].blamed = true;
    for (uint32_t i = index + 1; i-- > 0;) {
        WeftChannel read;
        for (uint32_t at = 0;
             choices[i].blamed && weft_stage_next_read(&rewriter->stages[i], &at, &read);) {
            const bool live = rewriter->nodes->items[read.stage].live >> read.index & 1;
            choices[read.stage].blamed |=
                live && rewriter->stages[read.stage].types[read.index] == WEFT_F32;
        }
        choices[i].blamed &= choices[i].lossy;
        suspects += choices[i].blamed && !choices[i].faint;
    }
    uint32_t left = wide || suspects == 0 ? UINT32_MAX : (suspects + 2) / 3;
    bool any = false;
    for (uint32_t i = 0; i <= index && left > 0; i++) {
        if (choices[i].blamed && (suspects == 0 || !choices[i].faint)) {
            any = choices[i].demoted = true;
            left--;
        }
    }
    return any;
}

/* Sets `*again` if a choice had to change. */
static WeftStatus attempt(const Rewriter *rewriter, bool *again, WeftError *err)
{
    find_wants(rewriter);
    *again = false;
    for (uint32_t i = 0; i < rewriter->nodes->count && !*again; i++) {
        WeftNode *node = &rewriter->nodes->items[i];
        if (!node->live)
            continue;
        const WeftStatus status = rewrite_stage(rewriter, i, err);
        if (status == WEFT_UNSUPPORTED && node->fixed) {
            rewriter->choices[i].work = -1;
            *again = true;
        } else if (status != WEFT_OK) {
            return status;
        } else {
            const double over = excess(rewriter, node, &rewriter->choices[i]);
            *again = over > 1 && demote(rewriter, i, over > 16);
        }
    }
    return WEFT_OK;
}

/* Samples that leave as floats must be converted anyway, so their last arithmetic is in f32. */
static void keep_last_step_float(const Rewriter *rewriter, uint32_t sink)
{
    WeftChannel read;
    for (uint32_t at = 0; weft_stage_next_read(&rewriter->stages[sink], &at, &read);) {
        Choice *source = &rewriter->choices[read.stage];
        if (rewriter->stages[read.stage].types[read.index] == WEFT_F32 && source->work > 0 &&
            rewriter->nodes->items[read.stage].note->role == WEFT_ROLE_GENERAL)
            source->work = -1;
    }
}

/* An error that goes round a loop grows without bound, so all that leads into one stays exact. */
static void keep_loops_exact(const Rewriter *rewriter)
{
    const WeftNodes *nodes = rewriter->nodes;
    Choice *choices = rewriter->choices;
    for (uint32_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i].live && rewriter->stages[i].kind == WEFT_STAGE_PREVIOUS)
            choices[rewriter->stages[i].source].demoted = true;
    }
    for (uint32_t i = nodes->count; i-- > 0;) {
        WeftChannel read;
        for (uint32_t at = 0;
             choices[i].demoted && weft_stage_next_read(&rewriter->stages[i], &at, &read);)
            choices[read.stage].demoted |=
                nodes->items[read.stage].note->role != WEFT_ROLE_QUANTISE;
    }
}

WeftStatus weft_nodes_rewrite(WeftNodes *nodes, double float_span, WeftError *err)
{
    const Rewriter rewriter = {nodes, nodes->canvas->pipeline.stages,
                               calloc(nodes->count, sizeof(Choice)),
                               (float_span > 0 ? float_span : 1) / nodes->canvas->largest};
    if (!rewriter.choices)
        return weft_fail_memory(err);
    WeftStatus status = WEFT_OK;
    for (uint32_t i = 0; i < nodes->count && status == WEFT_OK; i++) {
        rewriter.choices[i].demoted = nodes->canvas->inspection != NULL;
        if (nodes->items[i].live)
            status = weft_fixed_work(nodes->canvas, i, &rewriter.choices[i].work, err);
        if (nodes->items[i].stage.fold)
            rewriter.choices[i].demoted = true;
        if (nodes->items[i].note->role == WEFT_ROLE_SINK)
            keep_last_step_float(&rewriter, i);
    }
    keep_loops_exact(&rewriter);
    for (bool again = true; again && status == WEFT_OK;)
        status = attempt(&rewriter, &again, err);

    for (uint32_t i = 0; i < nodes->count && status == WEFT_OK; i++) {
        WeftNode *node = &nodes->items[i];
        for (uint32_t c = 0; c < node->stage.channels && node->live; c++)
            node->stage.types[c] = node->edges[c].type;
        if (node->stage.body)
            status = weft_ir_remove_dead(&node->stage.body, err);
    }
    free(rewriter.choices);
    return status;
}
