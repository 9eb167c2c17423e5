/* Options and codecs by name. */
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "nodes/ffmpeg/session.h"

static bool class_has(const AVClass *kind, const char *name, int flags, int search)
{
    return kind && av_opt_find(&kind, name, NULL, flags, search | AV_OPT_SEARCH_FAKE_OBJ);
}

unsigned weft_av_option_classify(const char *name)
{
    unsigned kinds = 0;
    if (class_has(avcodec_get_class(), name, 0, AV_OPT_SEARCH_CHILDREN))
        kinds |= WEFT_AV_OPTION_CODEC;
    if (class_has(avformat_get_class(), name, 0, AV_OPT_SEARCH_CHILDREN))
        kinds |= WEFT_AV_OPTION_FORMAT;
    if (kinds)
        return kinds;
    weft_av_load_devices();
    return class_has(avformat_get_class(), name, 0, AV_OPT_SEARCH_CHILDREN) ? WEFT_AV_OPTION_FORMAT
                                                                            : 0;
}

static void offer_class(WeftSuggestion *suggestion, const AVClass *kind)
{
    for (const AVOption *option = NULL; (option = av_opt_next(&kind, option));)
        if (option->type != AV_OPT_TYPE_CONST)
            weft_suggestion_offer(suggestion, option->name);
    void *cursor = NULL;
    for (const AVClass *child; (child = av_opt_child_class_iterate(kind, &cursor));)
        offer_class(suggestion, child);
}

void weft_av_option_suggest(WeftSuggestion *suggestion)
{
    offer_class(suggestion, avcodec_get_class());
    offer_class(suggestion, avformat_get_class());
}

void weft_av_option_mark(const WeftAvOption *option)
{
    if (option->used)
        *option->used = true;
}

WeftStatus weft_av_codec_options(const AVCodec *codec, WeftAvOptions options, AVDictionary **out,
                                 WeftError *err)
{
    const int direction =
        av_codec_is_encoder(codec) ? AV_OPT_FLAG_ENCODING_PARAM : AV_OPT_FLAG_DECODING_PARAM;
    const int medium = codec->type == AVMEDIA_TYPE_VIDEO   ? AV_OPT_FLAG_VIDEO_PARAM
                       : codec->type == AVMEDIA_TYPE_AUDIO ? AV_OPT_FLAG_AUDIO_PARAM
                                                           : AV_OPT_FLAG_SUBTITLE_PARAM;
    for (size_t i = 0; i < options.count; i++) {
        const WeftAvOption *option = &options.items[i];
        if (!class_has(avcodec_get_class(), option->name, direction | medium, 0) &&
            !class_has(codec->priv_class, option->name, direction, 0))
            continue;
        /* Flags add up: -flags +ilme -flags +ildct. */
        const bool adds = strncmp(option->name, "flags", 5) == 0 && strspn(option->value, "+-");
        if (av_dict_set(out, option->name, option->value, adds ? AV_DICT_APPEND : 0) < 0)
            return weft_fail_memory(err);
        weft_av_option_mark(option);
    }
    return WEFT_OK;
}

WeftStatus weft_av_apply_options(WeftAvScope *scope, AVCodecContext *context,
                                 const AVDictionary *options, WeftError *err)
{
    const AVDictionaryEntry *entry = NULL;
    while ((entry = av_dict_get(options, "", entry, AV_DICT_IGNORE_SUFFIX))) {
        const int code = av_opt_set(context, entry->key, entry->value, AV_OPT_SEARCH_CHILDREN);
        if (code < 0)
            return weft_av_fail(scope, err, WEFT_INVALID, code, "%s does not take '-%s %s'",
                                context->codec->name, entry->key, entry->value);
    }
    return WEFT_OK;
}

WeftStatus weft_av_find_codec(const char *name, enum AVMediaType type, bool encoder,
                              const AVCodec **out, WeftError *err)
{
    const char *role = encoder ? "encoder" : "decoder";
    const AVCodec *codec =
        encoder ? avcodec_find_encoder_by_name(name) : avcodec_find_decoder_by_name(name);
    const AVCodecDescriptor *family = codec ? NULL : avcodec_descriptor_get_by_name(name);
    if (family)
        codec = encoder ? avcodec_find_encoder(family->id) : avcodec_find_decoder(family->id);
    *out = codec;
    if (codec && codec->type != type)
        return weft_fail(err, WEFT_INVALID, "the %s '%s' is for %s, not %s", role, name,
                         av_get_media_type_string(codec->type), av_get_media_type_string(type));
    if (codec)
        return WEFT_OK;
    if (family)
        return weft_fail(err, WEFT_UNSUPPORTED, "this FFmpeg has no %s for %s", role, name);

    WeftSuggestion suggestion = {.word = name};
    for (void *cursor = NULL; (codec = av_codec_iterate(&cursor));)
        if (codec->type == type && (av_codec_is_encoder(codec) != 0) == encoder)
            weft_suggestion_offer(&suggestion, codec->name);
    return weft_fail_unknown(err, &suggestion, "unknown %s '%s'", role, name);
}

bool weft_av_is_one_of(const char *name, const char *list)
{
    return av_match_name(name, list);
}
