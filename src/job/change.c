/* Changing the live options of a job's filters. */
#include "job/change.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/state.h"
#include "plan/live/knobs.h"

/* How well a filter suits a change. The best gets it, or else says why not. */
typedef enum Fitness { UNFIT, NOT_ZETA, LACKS_OPTION, NOT_LIVE, FIT } Fitness;

/* As KIND, KIND@ID or ID. */
static bool has_name(const WeftFilterDesc *filter, const char *name)
{
    const size_t length = strlen(filter->name);
    if (strcmp(name, filter->name) == 0)
        return true;
    if (strncmp(name, filter->name, length) == 0 && name[length] == '@')
        name += length + 1;
    return filter->id && strcmp(name, filter->id) == 0;
}

static Fitness fitness_of(const WeftElement *element, const char *filter, const char *option)
{
    const WeftKnobs *knobs = weft_element_knobs(element);
    if (element->source || (filter ? !has_name(&element->filter, filter) : !knobs))
        return UNFIT;
    const WeftZetaParam *param = knobs ? weft_knobs_find(knobs, option) : NULL;
    return !knobs ? NOT_ZETA : !param ? LACKS_OPTION : !param->live ? NOT_LIVE : FIT;
}

static WeftStatus refuse_filter(WeftElement *const *elements, size_t count, const char *filter,
                                const char *option, bool has_several, WeftError *err)
{
    WeftText names = {0};
    for (size_t i = 0; i < count; i++) {
        const char *id = elements[i]->filter.id;
        if (weft_element_knobs(elements[i]))
            weft_text_printf(&names, "%szeta%s%s", names.size ? ", " : "", id ? "@" : "",
                             id ? id : "");
    }
    WeftStatus status = WEFT_INVALID;
    if (names.failed)
        status = weft_fail_memory(err);
    else if (!names.size)
        weft_fail(err, status, "there is no Zeta filter, so no option is live");
    else if (has_several)
        weft_fail(err, status,
                  "several filters have the option '%s'; give each its own name, as zeta@NAME, "
                  "and choose one: there are %s",
                  option, names.data);
    else
        weft_fail(err, status, "no filter is named '%.100s'; the Zeta filters are %s", filter,
                  names.data);
    weft_text_release(&names);
    return status;
}

static WeftStatus deliver(const WeftChangeDesc *desc, const WeftLiveValue *values,
                          WeftElement *const *elements, size_t count, WeftError *err)
{
    const WeftElement *found = NULL;
    Fitness best = UNFIT;
    bool has_several = false;
    for (size_t i = 0; i < count; i++) {
        const Fitness fitness = fitness_of(elements[i], desc->filter, values->option);
        has_several |= fitness == FIT && best == FIT;
        found = fitness > best ? elements[i] : found;
        best = WEFT_MAX(best, fitness);
    }
    if (!found || has_several)
        return refuse_filter(elements, count, desc->filter, values->option, has_several, err);
    const int64_t time = desc->is_timed ? llround(desc->time_s * 1e6) : WEFT_NO_TIME;
    const WeftStatus status =
        best == NOT_ZETA
            ? weft_fail(err, WEFT_INVALID,
                        "'%.100s' cannot change: only the #[live] options of a Zeta filter can",
                        values->option)
            : weft_knobs_change(weft_element_knobs(found), values, desc->value_count, time, err);
    if (status != WEFT_INVALID)
        return status;
    const char *id = found->filter.id;
    return weft_fail_within(err, status, "%s%s%s", found->filter.name, id ? "@" : "", id ? id : "");
}

WeftStatus weft_change_make(const WeftChangeDesc *desc, WeftElement *const *elements, size_t count,
                            WeftError *err)
{
    WeftChangeDesc full;
    WeftStatus status = weft_desc_copy(&full, sizeof full, desc, "WeftChangeDesc", err);
    if (status != WEFT_OK)
        return status;
    if (!full.values || full.value_count == 0)
        return weft_fail(err, WEFT_INVALID, "a change needs at least one option");
    if (full.is_timed && !(fabs(full.time_s) < 9e12))
        return weft_fail(err, WEFT_INVALID, "the time of a change is %g, not a time in seconds",
                         full.time_s);
    WeftLiveValue *values = calloc(full.value_count, sizeof *values);
    if (!values)
        return weft_fail_memory(err);
    for (size_t i = 0; i < full.value_count && status == WEFT_OK; i++) {
        status = weft_desc_copy(&values[i], sizeof *values, full.values[i], "WeftLiveValue", err);
        if (status == WEFT_OK && !values[i].option)
            status = weft_fail(err, WEFT_INVALID, "a change needs an option's name");
    }
    if (status == WEFT_OK)
        status = deliver(&full, values, elements, count, err);
    free(values);
    return status;
}

bool weft_job_is_steered(const WeftJob *job)
{
    const WeftDescription *description = &job->description;
    bool is_live = false, is_taken = false;
    for (size_t i = 0; i < description->element_count; i++)
        is_live |= weft_element_has_live_options(description->elements[i]);
    for (size_t i = 0; i < description->sink_count; i++)
        is_taken |= description->sinks[i]->taker != NULL;
    return is_live && is_taken;
}

WeftStatus weft_job_change(WeftJob *job, const WeftChangeDesc *desc, WeftError *err)
{
    if (job->chunks)
        return weft_fail(err, WEFT_INVALID,
                         "--resume: a later run could not repeat a change; "
                         "give it by sendcmd");
    return weft_change_make(desc, job->description.elements, job->description.element_count, err);
}

WeftStatus weft_job_set(WeftJob *job, const char *filter, const char *option, const char *text,
                        WeftError *err)
{
    const WeftLiveValue value = {sizeof value, option, .text = text}, *const values = &value;
    const WeftChangeDesc desc = {sizeof desc, filter, &values, .value_count = 1};
    return weft_job_change(job, &desc, err);
}
