#include "nodes/ffmpeg/damage/damage.h"

#include <math.h>

#include <libavutil/avstring.h>

/* As a player would show it. */
static double seconds_of(const WeftAvInput *input, size_t stream, int64_t time)
{
    if (time == AV_NOPTS_VALUE)
        return 0;
    const double shifted = weft_time_seconds(time, input->info.streams[stream].format.time_base);
    const double seconds = shifted - ((double)input->shift_us + (double)input->origin_us) / 1e6;
    return fmax(round(seconds * 1e6) / 1e6, 0);
}

static WeftLoss loss_at(const WeftAvInput *input, size_t stream, int64_t time, const char *cause)
{
    WeftLoss loss = {
        .file = input->info.url, .codec = input->info.streams[stream].codec, .stream = stream};
    loss.from_s = loss.to_s = seconds_of(input, stream, time);
    av_strlcpy(loss.cause, cause, sizeof loss.cause);
    return loss;
}

WeftStatus weft_av_fail_damaged(const WeftAvInput *input, size_t stream, int64_t time,
                                const char *cause, WeftError *err)
{
    const WeftLoss loss = loss_at(input, stream, time, cause);
    return weft_loss_fail(&loss, err);
}

WeftStatus weft_av_meet_damage(const WeftAvInput *input, size_t stream, WeftNode *node,
                               WeftAvCut lost, const char *cause, WeftError *err)
{
    const WeftAvDesc *desc = &input->scope.av->desc;
    WeftLoss loss = loss_at(input, stream, lost.start, cause);
    loss.to_s = lost.end == INT64_MAX ? HUGE_VAL : seconds_of(input, stream, lost.end);
    return weft_losses_meet(desc->losses, desc->on_damage, node, &loss, err);
}

void weft_av_damage_open(WeftAvDamage *damage, int64_t time, int64_t spoils_from, const char *cause)
{
    if (damage->is_open) {
        damage->spoils_from = WEFT_MIN(damage->spoils_from, spoils_from);
        damage->latest = WEFT_MAX(damage->latest, time);
        return;
    }
    damage->is_open = true;
    damage->is_told = false;
    damage->spoils_from = spoils_from;
    damage->latest = time;
    damage->loss = loss_at(damage->input, damage->stream, time, cause);
}

WeftStatus weft_av_damage_tell(WeftAvDamage *damage, WeftNode *node, bool *must_yield,
                               WeftError *err)
{
    if (!damage->is_open || damage->is_told)
        return WEFT_OK;
    const WeftAvDesc *desc = &damage->input->scope.av->desc;
    damage->is_told = *must_yield = true;
    return weft_losses_meet(desc->losses, desc->on_damage, node, &damage->loss, err);
}

WeftStatus weft_av_damage_pass(WeftAvDamage *damage, WeftNode *node, WeftAvCut shown, bool is_key,
                               bool *must_yield, WeftError *err)
{
    if (!damage->is_open)
        return WEFT_OK;
    const WeftAvInput *input = damage->input;
    const WeftRational base = input->info.streams[damage->stream].format.time_base;
    const WeftAvCut span = weft_av_cut(&input->span, weft_av_q(base));
    const bool recovers = is_key && shown.start >= damage->latest;
    const bool matters = recovers ? shown.start > span.start : shown.end > span.start;
    WeftStatus status = WEFT_OK;
    if (matters && shown.start >= damage->spoils_from && damage->spoils_from < span.end)
        status = weft_av_damage_tell(damage, node, must_yield, err);
    if (status == WEFT_OK && !*must_yield && (recovers || shown.start >= span.end))
        weft_av_damage_close(damage, shown.start);
    return status;
}

void weft_av_damage_close(WeftAvDamage *damage, int64_t time)
{
    const WeftAvDesc *desc = &damage->input->scope.av->desc;
    if (damage->is_open && damage->is_told && desc->on_damage == WEFT_DAMAGE_SALVAGE) {
        damage->loss.to_s =
            time == INT64_MAX ? HUGE_VAL : seconds_of(damage->input, damage->stream, time);
        weft_losses_extend(desc->losses, &damage->loss);
    }
    damage->is_open = false;
}
