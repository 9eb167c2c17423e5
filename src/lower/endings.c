/* The encoder's wishes flow back: the format in which each track reaches its sink, and the kernel
 * that makes it. */
#include "lower/lowering.h"

enum { MOST_FORMATS = 256 };

/* The edge's frames, in the pixels that the file keeps when nothing asks for others. */
static WeftVideoFormat kept_format(const WeftEdge *edge)
{
    const WeftVideoFormat *now = &edge->format.video, *kept = &edge->kept;
    const WeftFormat *pixels = kept->pixels;
    if (now->pixels->has_alpha && !pixels->has_alpha)
        pixels = weft_format_with_alpha(pixels);
    if (pixels == now->pixels || pixels->has_alpha != now->pixels->has_alpha)
        return *now;
    WeftVideoFormat format = weft_format_converted(now, pixels);
    if (pixels->model != now->pixels->model) {
        format.colour.matrix = kept->colour.matrix;
        format.colour.range = kept->colour.range;
        format.colour.siting = kept->colour.siting;
    }
    return format;
}

static WeftVideoFormat with_pixels(const WeftVideoFormat *format, const WeftFormat *pixels)
{
    return pixels == format->pixels ? *format : weft_format_converted(format, pixels);
}

static const WeftFormat *best_for_y4m(const WeftFormat *pixels)
{
    const WeftFormat *held[MOST_FORMATS];
    size_t count = 0;
    for (size_t i = 0; weft_format_at(i) && count < MOST_FORMATS; i++)
        if (weft_y4m_holds(weft_format_at(i)))
            held[count++] = weft_format_at(i);
    return weft_format_best(pixels, held, count);
}

static WeftStatus choose_for_plain(WeftLowering *l, const WeftRoute *route, WeftAvFormat *format)
{
    const char *asked = route->track->desc.pixels;
    bool full_range = false;
    const WeftFormat *pixels = asked ? weft_format_find(asked, &full_range) : format->video.pixels;
    if (route->sink->pixels)
        pixels = route->sink->pixels;
    if (route->sink->plain == WEFT_PLAIN_Y4M && !weft_y4m_holds(pixels)) {
        if (asked)
            return weft_fail(l->err, WEFT_INVALID, "%s: Y4M cannot hold %s; try -pix_fmt %s",
                             route->sink->desc.url, asked, best_for_y4m(pixels)->name);
        pixels = best_for_y4m(pixels);
    }
    if (asked || route->sink->plain == WEFT_PLAIN_Y4M)
        format->foreign = NULL;
    format->video = with_pixels(&format->video, pixels);
    if (full_range)
        format->video.colour.range = WEFT_RANGE_FULL;
    return WEFT_OK;
}

static void choose_for_encoder(const WeftRoute *route, WeftAvFormat *format)
{
    const WeftAvFormat chosen = weft_av_track_choose(route->av, format);
    format->foreign = chosen.foreign;
    format->video = with_pixels(&format->video, chosen.video.pixels);
    if (format->video.pixels->model == WEFT_MODEL_YUV &&
        chosen.video.colour.matrix != WEFT_TAG_UNSPECIFIED)
        format->video.colour.matrix = chosen.video.colour.matrix;
    /* Asked again, since the first answer's range may be just that of the RGB it was offered. */
    if (weft_av_track_choose(route->av, format).video.colour.range == WEFT_RANGE_FULL)
        format->video.colour.range = WEFT_RANGE_FULL;
}

static const char *explain_conversion(WeftLowering *l, const WeftRoute *route,
                                      const WeftVideoFormat *kept, const WeftVideoFormat *wanted)
{
    if (route->track->desc.pixels)
        return "-pix_fmt asks for it";
    if (kept->pixels == wanted->pixels && kept->colour.range == wanted->colour.range &&
        kept->colour.matrix == wanted->colour.matrix)
        return "the file keeps the input's pixel format";
    return weft_arena_printf(l->arena, "%s takes it",
                             route->av ? weft_av_track_codec(route->av) : "Y4M");
}

/* Gives the conversion to the kernel of the last filters, or to one of its own, if we have it. */
static WeftStatus place_conversion(WeftLowering *l, WeftRoute *route, const WeftAvFormat *wanted)
{
    const WeftPort from = route->track->from;
    WeftEdge *edge = weft_edge_of(l, from);
    WeftGroup *group = weft_vertex_of(l, from.element)->group;
    const bool folds = group && group->native && edge->route == route;
    WeftChain chain =
        folds ? group->chain : (WeftChain){.inputs = &edge->format.video, .input_count = 1};
    chain.output = &wanted->video;
    chain.dither |= route->track->dither;
    chain.output_why = route->convert_why;
    WeftVideoFormat made;
    const WeftStatus status = weft_chain_format(&chain, &made, l->err);
    if (status != WEFT_OK)
        return status == WEFT_UNSUPPORTED && weft_av_version() ? WEFT_OK : status;
    route->format = *wanted;
    route->format.video = made;
    route->converts = true;
    route->folded = folds;
    if (folds) {
        group->chain = chain;
        group->chain.output = &route->format.video;
        edge->format = route->format;
    }
    return WEFT_OK;
}

static bool differs(const WeftAvFormat *a, const WeftAvFormat *b)
{
    return !a->foreign != !b->foreign || a->video.pixels != b->video.pixels ||
           a->video.colour.matrix != b->video.colour.matrix ||
           weft_video_is_full_range(&a->video) != weft_video_is_full_range(&b->video);
}

/* Our own writers take one format throughout, which only our own reader and kernels promise. */
static bool plain_sink_serves(const WeftRoute *route, const WeftAvFormat *wanted)
{
    const WeftElement *producer = route->track->from.element;
    if (differs(&route->format, wanted))
        return false;
    return route->sink->plain == WEFT_PLAIN_NULL || route->converts || producer->native ||
           producer->function || (producer->source && !producer->source->av);
}

static WeftStatus leave_to_ffmpeg(WeftLowering *l, WeftRoute *route, const WeftAvFormat *wanted)
{
    /* FFmpeg writes Y4M of more than 8 bits only when it is told to. */
    static const WeftAvOption any_depth = {.name = "strict", .value = "-1"};
    if (route->sink->plain == WEFT_PLAIN_Y4M) {
        route->sink->desc.options = (WeftAvOptions){&any_depth, 1};
        if (!route->track->desc.pixels)
            route->track->desc.pixels = wanted->video.pixels->name;
    }
    return weft_route_need_av(l, route);
}

static int chroma_loss(const WeftFormat *pixels)
{
    return pixels->chroma_shift[0] + pixels->chroma_shift[1];
}

/* For pixels that nobody asked for. */
static void name_losses(WeftLowering *l, const WeftRoute *route, const WeftFormat *had,
                        const WeftFormat *has)
{
    const WeftLog *log = &l->desc->graph.log;
    const char *url = route->sink->desc.url;
    const char *codec = route->av ? weft_av_track_codec(route->av) : "Y4M";
    if (had->has_alpha && !has->has_alpha)
        weft_log(log, WEFT_LOG_WARNING, "%s: %s cannot hold alpha, so any transparency is lost",
                 url, codec);
    if (has->depth < had->depth)
        weft_log(log, WEFT_LOG_WARNING, "%s: %s cannot hold the depth of %d bits, so it becomes %d",
                 url, codec, had->depth, has->depth);
    if (had->model == WEFT_MODEL_YUV && has->model == WEFT_MODEL_YUV &&
        chroma_loss(has) > chroma_loss(had))
        weft_log(log, WEFT_LOG_WARNING, "%s: %s cannot hold the chroma of %s, so it becomes %s",
                 url, codec, had->name, has->name);
}

static WeftStatus end_video(WeftLowering *l, WeftRoute *route)
{
    const WeftEdge *edge = weft_edge_of(l, route->track->from);
    const bool discards =
        route->sink->plain == WEFT_PLAIN_NULL && !route->track->desc.codec && !route->sink->is_tap;
    WeftAvFormat wanted = edge->format;
    if (!wanted.foreign && !discards)
        wanted.video = kept_format(edge);
    const WeftVideoFormat kept = wanted.video;
    WeftStatus status = WEFT_OK;
    if (route->av)
        choose_for_encoder(route, &wanted);
    else
        status = choose_for_plain(l, route, &wanted);
    if (status != WEFT_OK)
        return status;

    if (!route->track->desc.pixels && !route->sink->pixels)
        name_losses(l, route, kept.pixels, wanted.video.pixels);
    if (differs(&edge->format, &wanted)) {
        route->convert_why = explain_conversion(l, route, &kept, &wanted.video);
        if (!route->convert_why)
            return weft_fail_memory(l->err);
        if (!edge->format.foreign && !wanted.foreign)
            status = place_conversion(l, route, &wanted);
    }
    if (status == WEFT_OK && !route->av &&
        (l->description->is_chunked || !plain_sink_serves(route, &wanted)))
        status = leave_to_ffmpeg(l, route, &wanted);
    return status;
}

static WeftStatus end_route(WeftLowering *l, WeftRoute *route)
{
    WeftTrack *track = route->track;
    route->format = weft_edge_of(l, track->from)->format;
    if (weft_route_takes_packets(route))
        return WEFT_OK;
    if (track->desc.kind == WEFT_AV_VIDEO) {
        const WeftStatus status = end_video(l, route);
        if (status != WEFT_OK)
            return status;
    }
    if (track->constant_rate) {
        WeftRational *rate = &route->format.frame_rate;
        if (track->desc.frame_rate.num)
            *rate = track->desc.frame_rate;
        else if (!rate->num)
            *rate = (WeftRational){25, 1};
        route->format.time_base = (WeftRational){rate->den, rate->num};
    }
    WeftAvFormat filed = route->sink->format = route->format;
    filed.time_base = weft_description_file_base(l->description, filed.time_base);
    route->sink->origin = (WeftOrigin){filed.time_base, filed.frame_rate};
    return route->av ? weft_av_track_set_format(route->av, &filed, l->err) : WEFT_OK;
}

WeftStatus weft_lower_endings(WeftLowering *l)
{
    WeftStatus status = WEFT_OK;
    for (size_t i = 0; i < l->route_count && status == WEFT_OK; i++)
        status = end_route(l, &l->routes[i]);
    return status;
}
