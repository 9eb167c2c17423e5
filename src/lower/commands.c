/* Bringing the commands of `sendcmd` and `asendcmd` to their filters.
 *
 * Those for a Zeta filter become its timeline, and the sender stays among the fused filters, where
 * it costs nothing. The rest are libavfilter's to send, which it can only within one of its graphs.
 * So a filter that ends up in another gets a sender of its own, called a relay.
 *
 * FFmpeg passes over a command that no filter takes, and scripts rely on that. So such a command is
 * only warned of, unless the sender's graph has a live option. */
#include <stdio.h>
#include <string.h>

#include "lower/lowering.h"
#include "plan/live/knobs.h"

enum { MOST_WARNINGS = 8 }; /* For one script. */

typedef struct Order {
    WeftScriptCommand command;
    WeftElement *target; /* NULL for `all`, or if no filter of the graph takes it. */
    bool is_sent;        /* Other than by the sender itself, or dropped. */
} Order;

struct WeftSender {
    WeftElement *element;
    WeftScript script;
    Order *orders; /* One for each command. */
    bool is_strict, is_rewritten;
    size_t fault_count;
    struct WeftSender *next;
};

typedef struct Post {
    WeftLowering *l;
    struct WeftSender *sender;
    bool *is_near; /* By element: it is in the sender's graph, or joined to it by filters. */
    bool has_warned;
} Post;

static bool is_named(const WeftElement *element, const char *name)
{
    return element->filter.name && strcmp(element->filter.name, name) == 0;
}

static WeftStatus blame(WeftLowering *l, const WeftElement *sender, WeftStatus status)
{
    if (status == WEFT_OK || status == WEFT_NO_MEMORY)
        return status;
    weft_fail_within(l->err, status, "%s", sender->filter.name);
    return weft_lower_blame(l, sender, status);
}

/* Turns a fault of the script into a warning, if the job may run with it. */
static WeftStatus excuse(WeftLowering *l, struct WeftSender *sender, WeftStatus status,
                         const char *outcome)
{
    if (status != WEFT_INVALID || sender->is_strict)
        return status;
    const WeftFilterDesc *filter = &sender->element->filter;
    if (++sender->fault_count <= MOST_WARNINGS)
        weft_log(&l->description->av_desc.log, WEFT_LOG_WARNING, "%s: %s: %s; %s%s", filter->place,
                 filter->name, l->err->message, outcome,
                 sender->fault_count == MOST_WARNINGS ? ", and any more like it are not listed"
                                                      : "");
    return WEFT_OK;
}

static void find_near(const WeftDescription *description, const WeftElement *sender, bool *is_near)
{
    for (size_t i = 0; i < description->element_count; i++)
        is_near[i] =
            i == sender->index || (sender->filter.graph &&
                                   description->elements[i]->filter.graph == sender->filter.graph);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < description->element_count; i++) {
            const WeftElement *element = description->elements[i];
            for (size_t pad = 0; pad < element->pads.input_count; pad++) {
                const WeftElement *from = element->inputs[pad].element;
                if (!from->source && is_near[i] != is_near[from->index])
                    has_grown = is_near[i] = is_near[from->index] = true;
            }
        }
    }
}

/* FFmpeg's names for a filter: its kind, KIND@ID, or if it has no ID, Parsed_KIND_POSITION. */
static bool answers_to(const WeftElement *element, const char *target)
{
    const WeftFilterDesc *filter = &element->filter;
    if (!filter->name)
        return false;
    const size_t length = strlen(filter->name);
    if (strncmp(target, filter->name, length) == 0)
        return !target[length] || (target[length] == '@' && filter->id &&
                                   strcmp(target + length + 1, filter->id) == 0);
    char parsed[128];
    (void)snprintf(parsed, sizeof parsed, "Parsed_%s_%zu", filter->name, filter->position);
    return filter->graph && strcmp(target, parsed) == 0;
}

/* As in FFmpeg, the first that answers and takes the command; or else one that can say why not. */
static WeftElement *find_target(const Post *post, const WeftScriptCommand *command, bool near)
{
    const WeftDescription *description = post->l->description;
    const bool is_any = strcmp(command->target, "all") == 0;
    WeftElement *found = NULL;
    for (size_t i = 0; i < description->element_count; i++) {
        WeftElement *element = description->elements[i];
        const WeftKnobs *knobs = weft_element_knobs(element);
        if (post->is_near[i] != near || element->source ||
            !(is_any || answers_to(element, command->target)))
            continue;
        const WeftZetaParam *param = knobs ? weft_knobs_find(knobs, command->option) : NULL;
        if (knobs ? param && param->live
                  : !is_any || weft_av_filter_takes_command(element->filter.name, command->option))
            return element;
        if (!found && !is_any)
            found = element;
    }
    return found;
}

static WeftStatus refuse_target(const Post *post, const char *target)
{
    const WeftDescription *description = post->l->description;
    WeftText names = {0};
    for (size_t i = 0; i < description->element_count; i++) {
        const WeftElement *element = description->elements[i];
        if (!post->is_near[i] || element == post->sender->element)
            continue;
        const WeftFilterDesc *filter = &element->filter;
        weft_text_printf(&names, "%s%s%s%s", names.size ? ", " : "; the graph has ", filter->name,
                         filter->id ? "@" : "", filter->id ? filter->id : "");
    }
    const char *list = weft_lower_keep_text(post->l, &names);
    return list ? weft_fail(post->l->err, WEFT_INVALID, "no filter is named '%.100s'%s", target,
                            list)
                : weft_fail_memory(post->l->err);
}

/* A filter on the way up from `last` to `first` that gives frames other times, or NULL. */
static WeftStatus find_retimer(WeftLowering *l, const WeftElement *first, const WeftElement *last,
                               const WeftElement **out)
{
    static const char *const retimers[] = {"setpts", "asetpts", "concat",   "loop",
                                           "aloop",  "reverse", "areverse", "atempo",
                                           "tpad",   "xfade",   "zoompan"};
    const size_t count = l->description->element_count;
    const WeftElement **retimer = WEFT_NEW(l->arena, const WeftElement *, count);
    bool *follows = WEFT_NEW(l->arena, bool, count);
    if (!retimer || !follows)
        return weft_fail_memory(l->err);
    follows[first->index] = true;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < count; i++) {
            const WeftElement *element = l->description->elements[i];
            for (size_t pad = 0; pad < element->pads.input_count && !follows[i]; pad++) {
                const WeftElement *from = element->inputs[pad].element;
                has_grown |= follows[i] = follows[from->index];
                retimer[i] = retimer[from->index];
                for (size_t k = 0; k < WEFT_COUNT(retimers); k++)
                    retimer[i] = is_named(from, retimers[k]) ? from : retimer[i];
            }
        }
    }
    *out = follows[last->index] ? retimer[last->index] : *out;
    return WEFT_OK;
}

/* The target goes by its own frames' times, which must therefore be the sender's. */
static WeftStatus check_times(WeftLowering *l, const WeftElement *sender, const WeftElement *target)
{
    const WeftElement *retimer = NULL;
    WeftStatus status = find_retimer(l, sender, target, &retimer);
    if (status == WEFT_OK)
        status = find_retimer(l, target, sender, &retimer);
    if (status != WEFT_OK || !retimer)
        return status;
    return weft_fail(l->err, WEFT_INVALID,
                     "'%s' changes the frames' times between %s and '%s'; put the %s just before "
                     "that filter, and give it the times that the frames have there",
                     retimer->filter.name, sender->filter.name, target->filter.name,
                     sender->filter.name);
}

static bool is_first_for(const struct WeftSender *sender, const Order *order)
{
    const Order *earlier = sender->orders;
    while (earlier->target != order->target)
        earlier++;
    return earlier == order;
}

static WeftStatus send_to_zeta(const Post *post, Order *order)
{
    WeftLowering *l = post->l;
    order->is_sent = true;
    WeftStatus status =
        weft_knobs_add_command(weft_element_knobs(order->target), &order->command, l->err);
    if (status == WEFT_INVALID)
        return weft_fail_within(l->err, status, "%s", order->command.target);
    if (status == WEFT_OK && is_first_for(post->sender, order))
        status = check_times(l, post->sender->element, order->target);
    return status;
}

/* libavfilter passes over a command that a filter does not take, in silence. */
static WeftStatus check_standard(const Post *post, const Order *order)
{
    const char *name = order->target->filter.name;
    if (!weft_av_version())
        return weft_fail(post->l->err, WEFT_INVALID,
                         "only Zeta filters take commands, since this build has no libavfilter");
    if (!weft_filter_info_find(name) || weft_av_filter_takes_command(name, order->command.option))
        return WEFT_OK;
    return weft_fail(post->l->err, WEFT_INVALID,
                     "'%s' has no option '%.100s' that can change while it runs", name,
                     order->command.option);
}

static WeftStatus route(Post *post, Order *order)
{
    const char *target = order->command.target;
    order->target = find_target(post, &order->command, true);
    if (order->target && weft_element_knobs(order->target))
        return send_to_zeta(post, order);
    if (order->target)
        return check_standard(post, order);
    if (strcmp(target, "all") == 0) {
        for (size_t i = 0; i < post->l->description->element_count; i++) {
            const WeftElement *element = post->l->description->elements[i];
            /* Some of libavfilter's take commands that are not options. */
            if (post->is_near[i] && !weft_filter_info_find(element->filter.name))
                return WEFT_OK;
        }
        return weft_fail(post->l->err, WEFT_INVALID, "no filter has a live option '%.100s'",
                         order->command.option);
    }
    if (!find_target(post, &order->command, false))
        return refuse_target(post, target);
    /* One script may serve both -vf and -af. */
    order->is_sent = true;
    if (!post->has_warned)
        weft_log(&post->l->description->av_desc.log, WEFT_LOG_WARNING,
                 "%s: '%s' is in another filter graph, so this %s does not reach it",
                 post->sender->element->filter.place, target, post->sender->element->filter.name);
    post->has_warned = true;
    return WEFT_OK;
}

static WeftStatus demote(WeftLowering *l, WeftElement *element, const char *sender)
{
    if (!element->native)
        return WEFT_OK;
    weft_fail(l->err, WEFT_UNSUPPORTED, "%s may send it commands", sender);
    return weft_element_demote(l->description, element, l->err) == WEFT_NO_MEMORY ? WEFT_NO_MEMORY
                                                                                  : WEFT_OK;
}

/* Its neighbours go to libavfilter too, so that as far as can be they are one graph there. */
static WeftStatus demote_near(const Post *post, const WeftElement *sender)
{
    const WeftDescription *description = post->l->description;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < description->element_count && status == WEFT_OK; i++)
        if (post->is_near[i])
            status = demote(post->l, description->elements[i], sender->filter.name);
    return status;
}

static bool is_strict(const Post *post)
{
    const WeftDescription *description = post->l->description;
    for (size_t i = 0; i < description->element_count; i++)
        if (post->is_near[i] && weft_element_has_live_options(description->elements[i]))
            return true;
    return !weft_av_version();
}

static WeftStatus read_sender(Post *post, WeftElement *element)
{
    WeftLowering *l = post->l;
    struct WeftSender *sender = post->sender = WEFT_NEW(l->arena, struct WeftSender, 1);
    if (!sender)
        return weft_fail_memory(l->err);
    *sender =
        (struct WeftSender){.element = element, .is_strict = is_strict(post), .next = l->senders};
    l->senders = sender;
    WeftStatus status =
        weft_script_read(l->arena, element->filter.options, &sender->script, l->err);
    /* Its releases differ in the odd spellings that they let through. */
    bool needs_libavfilter = status != WEFT_OK;
    status = excuse(l, sender, status, "the script is left to libavfilter");
    if (status == WEFT_OK && !(sender->orders = WEFT_NEW(l->arena, Order, sender->script.count)))
        return weft_fail_memory(l->err);
    for (size_t i = 0; i < sender->script.count && status == WEFT_OK; i++) {
        Order *order = &sender->orders[i];
        order->command = sender->script.commands[i];
        status = weft_script_blame(&sender->script, &order->command, route(post, order), l->err);
        if (status != WEFT_OK)
            *order = (Order){.command = order->command};
        status = excuse(l, sender, status, "the command is passed over");
        needs_libavfilter |= !order->is_sent;
        if (status == WEFT_OK && !order->is_sent && order->target)
            status = demote(l, order->target, element->filter.name);
    }
    if (status == WEFT_OK && needs_libavfilter && is_named(element, "sendcmd"))
        return demote_near(post, element);
    return status;
}

static WeftStatus settle_timelines(WeftLowering *l)
{
    for (size_t i = 0; i < l->description->element_count; i++) {
        const WeftElement *element = l->description->elements[i];
        if (!weft_element_knobs(element))
            continue;
        const char *id = element->filter.id;
        const char *name = weft_arena_printf(l->arena, "zeta%s%s", id ? "@" : "", id ? id : "");
        const WeftStatus status = name ? weft_knobs_settle(weft_element_knobs(element), name,
                                                           l->description->av_desc.log, l->err)
                                       : weft_fail_memory(l->err);
        if (status != WEFT_OK)
            return weft_fail_within(l->err, status, "%s: sendcmd", element->filter.place);
    }
    return WEFT_OK;
}

WeftStatus weft_lower_commands(WeftLowering *l)
{
    const WeftDescription *description = l->description;
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < description->element_count && status == WEFT_OK; i++) {
        WeftElement *element = description->elements[i];
        const bool is_remote = is_named(element, "zmq");
        if (!is_remote && !is_named(element, "sendcmd") && !is_named(element, "asendcmd"))
            continue;
        Post post = {.l = l, .is_near = WEFT_NEW(l->arena, bool, description->element_count)};
        if (!post.is_near)
            return weft_fail_memory(l->err);
        find_near(description, element, post.is_near);
        status = is_remote ? demote_near(&post, element)
                           : blame(l, element, read_sender(&post, element));
    }
    return status == WEFT_OK && l->senders ? settle_timelines(l) : status;
}

/* Numbers in a graph of libavfilter's are not those in the graph as it was written, and a filter
 * there may be the first of its kind that was not so before. */
static bool name_target(WeftLowering *l, Order *order)
{
    WeftFilterDesc *filter = order->target ? &order->target->filter : NULL;
    if (!filter || strchr(order->command.target, '@'))
        return true;
    if (!filter->id)
        filter->id = weft_arena_printf(l->arena, "%zu", order->target->index);
    order->command.target =
        filter->id ? weft_arena_printf(l->arena, "%s@%s", filter->name, filter->id) : NULL;
    return order->command.target != NULL;
}

/* The options of a sender that has the commands still to be sent to `only`, or with NULL, to any.
 */
static const char *write_options(WeftLowering *l, const struct WeftSender *sender,
                                 const WeftElement *only)
{
    WeftText text = {0};
    for (Order *order = sender->orders; order < sender->orders + sender->script.count; order++) {
        if (order->is_sent || (only && order->target != only))
            continue;
        text.failed |= !name_target(l, order);
        if (!text.failed)
            weft_script_write(&order->command, &text);
        order->is_sent = only != NULL;
    }
    return weft_lower_keep_text(l, &text);
}

static WeftStatus check_relay(WeftLowering *l, const WeftElement *sender, const WeftElement *target)
{
    if (target->pads.input_count == 0)
        return weft_fail(l->err, WEFT_INVALID,
                         "its commands cannot reach '%s' across a Zeta filter or a function; put "
                         "it just after that filter",
                         target->filter.name);
    return check_times(l, sender, target);
}

static WeftStatus add_relay(WeftLowering *l, struct WeftSender *sender, WeftElement *target)
{
    WeftStatus status = check_relay(l, sender->element, target);
    if (status != WEFT_OK) {
        for (size_t i = 0; i < sender->script.count; i++)
            sender->orders[i].is_sent |= sender->orders[i].target == target;
        return excuse(l, sender, status, "that filter's commands are passed over");
    }
    const WeftFilterDesc relay = {.name = target->pads.inputs[0] == WEFT_AV_AUDIO ? "asendcmd"
                                                                                  : "sendcmd",
                                  .options = write_options(l, sender, target),
                                  .place = sender->element->filter.place};
    status = relay.options
                 ? weft_description_append(l->description, &relay, &target->inputs[0], l->err)
                 : weft_fail_memory(l->err);
    return status == WEFT_OK ? demote(l, target->inputs[0].element, relay.name) : status;
}

static bool is_out_of_reach(const WeftLowering *l, const struct WeftSender *sender,
                            const Order *order)
{
    return !order->is_sent && order->target &&
           weft_vertex_of(l, order->target)->group != weft_vertex_of(l, sender->element)->group;
}

/* Leaves a sender that libavfilter runs only the commands that are its own to send. */
static WeftStatus rewrite(WeftLowering *l, const struct WeftSender *sender)
{
    WeftFilterDesc *filter = &sender->element->filter;
    bool differs = false;
    for (const Order *order = sender->orders; order < sender->orders + sender->script.count;
         order++)
        differs |= order->is_sent || strncmp(order->command.target, "Parsed_", 7) == 0;
    if (sender->element->native || !differs)
        return WEFT_OK;
    if (!(filter->options = write_options(l, sender, NULL)))
        return weft_fail_memory(l->err);
    if (!*filter->options) {
        filter->name = is_named(sender->element, "sendcmd") ? "null" : "anull";
        filter->options = NULL;
    }
    return WEFT_OK;
}

WeftStatus weft_lower_relays(WeftLowering *l, bool *again)
{
    *again = false;
    WeftStatus status = WEFT_OK;
    for (struct WeftSender *sender = l->senders; sender && status == WEFT_OK;
         sender = sender->next) {
        bool has_relay = false;
        for (size_t i = 0; i < sender->script.count && status == WEFT_OK; i++) {
            if (!is_out_of_reach(l, sender, &sender->orders[i]))
                continue;
            if (!*again)
                weft_lower_unwire(l);
            *again = has_relay = true;
            status = add_relay(l, sender, sender->orders[i].target);
        }
        if (status == WEFT_OK && (has_relay || !sender->is_rewritten))
            status = rewrite(l, sender);
        sender->is_rewritten = true;
        status = blame(l, sender->element, status);
    }
    return status;
}
