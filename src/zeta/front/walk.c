/* Repeating the walk, and what it needs throughout: limits, errors and facts. */
#include <stddef.h>
#include <stdlib.h>

#include "zeta/front/elab.h"

typedef struct Job {
    Elab elab;
    void (*walk)(Elab *e, void *user), (*finish)(Elab *e, void *user);
    void *user;
} Job;

_Noreturn void weft_elab_limit(Elab *e, const char *format, ...)
{
    /* What an unsettled walk reports may be wrong. */
    if (e->again)
        weft_run_forget_reports(&e->run);
    va_list args;
    va_start(args, format);
    weft_run_vreport(&e->run, e->node->span, format, args);
    va_end(args);
    weft_run_abandon(&e->run, WEFT_INVALID);
}

void weft_elab_charge(Elab *e, uint64_t work)
{
    e->work += work;
    if (e->work > MAX_WORK)
        weft_elab_limit(e, "the program takes too much work to compile\nevery call is inlined; "
                           "make fewer by using loops, or use smaller arrays");
}

void *weft_elab_alloc(Elab *e, size_t count, size_t item_size)
{
    weft_elab_charge(e, 4 + (uint64_t)count * item_size / 4);
    return weft_run_alloc(&e->run, count, item_size);
}

void weft_elab_check_ir(Elab *e)
{
    if (e->ir->status == WEFT_OK)
        return;
    if (e->ir->status == WEFT_NO_MEMORY)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    weft_elab_limit(e,
                    "the program is too large once its calls are inlined\nthe limit is %d "
                    "operations; make fewer calls by using loops",
                    WEFT_IR_MAX_INSTS);
}

void weft_elab_enter(Elab *e, const Node *node)
{
    weft_elab_check_ir(e);
    e->node = node;
    e->ir->line = ir_line(node->span);
    weft_elab_charge(e, 8);
    if (++e->depth > MAX_DEPTH)
        weft_elab_limit(e,
                        "this is nested more than %d deep once calls are inlined\nname some "
                        "parts with 'let', or use a shorter chain of helpers",
                        MAX_DEPTH);
}

Value weft_elab_error(Elab *e, const Node *node, const char *format, ...)
{
    weft_elab_charge(e, 200);
    va_list args;
    va_start(args, format);
    const bool reported = weft_run_vreport(&e->run, node->span, format, args);
    va_end(args);
    if (reported && e->frame && e->frame->call) {
        const Span call = e->frame->call->span;
        weft_text_printf(&e->run.messages, "\nnote: '%s' has its types from the call at %s:%u:%u",
                         e->frame->function->node->name, call.source->path, (unsigned)call.line,
                         (unsigned)weft_span_column(call));
    }
    return poison(e);
}

void weft_elab_check_status(Elab *e, WeftStatus status, const WeftError *err)
{
    if (status == WEFT_NO_MEMORY)
        weft_run_abandon(&e->run, status);
    if (status != WEFT_OK)
        weft_elab_limit(e, "%s\nmake the program smaller", err->message);
}

void weft_elab_offer(Elab *e, WeftSuggestion *suggestion, const char *name)
{
    weft_elab_charge(e, 4 + strlen(name) * strlen(suggestion->word));
    weft_suggestion_offer(suggestion, name);
}

uint64_t weft_elab_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ (hash >> 31)) * 0xD6E8FEB86659FD93u + value;
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15u;
    return hash ^ (hash >> 29);
}

Fact *weft_elab_fact(Elab *e, const Node *node, uint32_t subject)
{
    const uint64_t key = weft_elab_mix(weft_elab_mix(e->path, (uintptr_t)node), subject);
    Fact **bucket = &e->facts[key % FACT_BUCKETS];
    for (Fact *fact = *bucket; fact; fact = fact->next) {
        weft_elab_charge(e, 2);
        if (fact->key == key)
            return fact;
    }
    Fact *fact = NEW(e, Fact, 1);
    *fact = (Fact){.key = key, .next = *bucket};
    *bucket = fact;
    return fact;
}

static void drop_stages(Elab *e)
{
    WeftPipeline *pipeline = e->pipeline;
    if (!pipeline)
        return;
    while (pipeline->stage_count > e->first_stage)
        weft_ir_destroy(pipeline->stages[--pipeline->stage_count].body);
    pipeline->uniform_count = e->first_uniform;
}

static void start_walk(Elab *e)
{
    weft_run_forget_reports(&e->run);
    drop_stages(e);
    memset((char *)e + offsetof(Elab, again), 0, sizeof *e - offsetof(Elab, again));
    e->node = e->zeta->entry->node;
    e->copies = 1;
    e->items = NEW(e, ItemState, e->zeta->item_count);
    e->region = NEW(e, Region, 1);
    e->region->open = true;
    weft_ir_destroy(e->ir);
    e->ir = weft_ir_create(e->node->name);
    if (!e->ir)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    for (uint32_t i = 0; i < e->zeta->module_count; i++) {
        const Source *source = &e->zeta->modules[i]->source;
        weft_ir_add_source(e->ir, source->path, source->text);
    }
    weft_elab_check_ir(e);
}

static void walk_until_settled(void *user)
{
    Job *job = user;
    Elab *e = &job->elab;
    e->facts = weft_run_alloc(&e->run, FACT_BUCKETS, sizeof *e->facts);
    e->no_leaves = weft_run_alloc(&e->run, 1, sizeof *e->no_leaves);
    weft_elab_init_types(e);
    int walks = 0;
    do {
        start_walk(e);
        if (++walks > MAX_WALKS)
            weft_elab_limit(e, "the types in this program do not settle\nwrite out the types of "
                               "variables and of helpers' results");
        job->walk(e, job->user);
        weft_elab_check_ir(e);
    } while (e->again);
    e->node = e->zeta->entry->node;
    if (job->finish && e->run.error_count == 0)
        job->finish(e, job->user);
}

WeftStatus weft_elab_run(const WeftZeta *zeta, WeftPipeline *pipeline,
                         void (*walk)(Elab *e, void *user), void (*finish)(Elab *e, void *user),
                         void *user, WeftError *err)
{
    Job job = {{.zeta = zeta, .pipeline = pipeline}, walk, finish, user};
    Elab *e = &job.elab;
    if (pipeline) {
        e->first_stage = pipeline->stage_count;
        e->first_uniform = pipeline->uniform_count;
    }
    const WeftStatus status = weft_run_protected(&e->run, walk_until_settled, &job, err);
    if (status != WEFT_OK)
        drop_stages(e);
    weft_ir_destroy(e->ir);
    weft_ir_destroy(e->body);
    weft_arena_release(&e->run.arena);
    return status;
}
