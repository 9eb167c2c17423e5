/* What a packet of video says about its place among the others. */
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>

#include "nodes/ffmpeg/index/index.h"

typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

typedef struct WeftAvCodecRule {
    const char *codecs;
    bool is_parsed;
    /* Amends what the container and the parser have said. Optional. */
    void (*examine)(WeftAvExaminer *examiner, Bytes packet, WeftAvPicture *picture);
} WeftAvCodecRule;

static const uint8_t *find_bytes(Bytes within, Bytes wanted)
{
    if (within.size < wanted.size)
        return NULL;
    const uint8_t *end = within.data + (within.size - wanted.size) + 1;
    for (const uint8_t *at = within.data; (at = memchr(at, *wanted.data, (size_t)(end - at))); at++)
        if (memcmp(at, wanted.data, wanted.size) == 0)
            return at;
    return NULL;
}

/* The bytes after the next start code; none if there is no other. */
static Bytes after_start_code(Bytes bytes)
{
    for (size_t at = 2; at < bytes.size; at++) {
        const uint8_t *one = memchr(bytes.data + at, 1, bytes.size - at);
        if (!one)
            break;
        at = (size_t)(one - bytes.data);
        if (!one[-1] && !one[-2])
            return (Bytes){one + 1, bytes.size - at - 1};
    }
    return (Bytes){0};
}

/* Takes the next NAL unit off `*rest`, which is not empty. The unit may be. */
static Bytes next_unit(const WeftAvExaminer *examiner, Bytes *rest)
{
    Bytes unit = {0};
    const size_t prefix = (size_t)examiner->length_bytes;
    if (!prefix) {
        unit = after_start_code(*rest);
        const Bytes later = after_start_code(unit);
        unit.size -= later.data ? later.size + 3 : 0;
    } else if (rest->size > prefix) {
        for (size_t i = 0; i < prefix; i++)
            unit.size = unit.size << 8 | rest->data[i];
        unit = (Bytes){rest->data + prefix, WEFT_MIN(unit.size, rest->size - prefix)};
    }
    *rest = unit.data ? (Bytes){unit.data + unit.size,
                                (size_t)(rest->data + rest->size - (unit.data + unit.size))}
                      : (Bytes){0};
    while (unit.data && unit.size && !unit.data[unit.size - 1])
        unit.size--;
    return unit;
}

static void note_parameters(const WeftAvExaminer *examiner, Bytes unit, bool of_sequence,
                            WeftAvPicture *picture)
{
    const AVCodecParameters *stated = examiner->stated;
    const bool is_new =
        !find_bytes((Bytes){stated->extradata, (size_t)stated->extradata_size}, unit);
    picture->is_leaf = false;
    picture->has_headers |= of_sequence;
    picture->is_irregular |= is_new && of_sequence;
    picture->has_new_table |= is_new;
}

/* libavcodec makes up for faults of old versions, which are named only in the first packet. */
static void note_x264_build(WeftAvExaminer *examiner, Bytes unit, WeftAvPicture *picture)
{
    static const char mark[] = "x264 - core ";
    const uint8_t *at = find_bytes(unit, (Bytes){(const uint8_t *)mark, sizeof mark - 1});
    if (!at)
        return;
    int build = 0;
    for (at += sizeof mark - 1; at < unit.data + unit.size && av_isdigit(*at) && build < 1000; at++)
        build = build * 10 + (*at - '0');
    picture->is_irregular |= examiner->x264_build && build != examiner->x264_build;
    examiner->x264_build = build;
}

static void examine_h264(WeftAvExaminer *examiner, Bytes packet, WeftAvPicture *picture)
{
    enum { SLICE = 1, IDR_SLICE = 5, SEI = 6, SPS = 7, PPS = 8 };
    int starts = 0;
    picture->is_leaf = true;
    while (packet.size) {
        const Bytes unit = next_unit(examiner, &packet);
        const int type = unit.size >= 2 ? unit.data[0] & 0x1F : 0;
        if (type >= SLICE && type <= IDR_SLICE) {
            picture->is_leaf &= (unit.data[0] & 0x60) == 0;
            picture->is_recovery = type != IDR_SLICE;
            starts += unit.data[1] >> 7;
        } else if (type == SPS || type == PPS) {
            note_parameters(examiner, unit, type == SPS, picture);
        } else if (type == SEI) {
            note_x264_build(examiner, unit, picture);
        }
    }
    /* Of H.264's I pictures, the parser calls key only those that later ones do not look past. */
    picture->is_entry &= examiner->parser->key_frame == 1;
    const bool has_fields = examiner->parser->picture_structure != AV_PICTURE_STRUCTURE_FRAME;
    picture->is_irregular |= starts != (has_fields ? 2 : 1);
}

static void examine_hevc(WeftAvExaminer *examiner, Bytes packet, WeftAvPicture *picture)
{
    enum { BLA = 16, IDR = 19, CRA = 21, SPS = 33, PPS = 34, END_OF_SEQUENCE = 36, END = 37 };
    int starts = 0;
    picture->is_leaf = true;
    while (packet.size) {
        const Bytes unit = next_unit(examiner, &packet);
        const int type = unit.size >= 2 ? unit.data[0] >> 1 & 0x3F : -1;
        if (type >= 0 && type <= CRA && unit.size > 2) {
            picture->is_leaf &= type < BLA && type % 2 == 0;
            picture->is_entry &= type >= BLA;
            picture->layer = unit.data[1] & 7;
            starts += unit.data[2] >> 7;
        } else if (type == SPS || type == PPS) {
            note_parameters(examiner, unit, type == SPS, picture);
        }
        /* After a splice, some pictures are never shown. */
        picture->is_irregular |=
            (type >= BLA && type < IDR) || type == END_OF_SEQUENCE || type == END;
    }
    picture->is_irregular |= starts != 1;
}

static void examine_mpeg2(WeftAvExaminer *examiner, Bytes packet, WeftAvPicture *picture)
{
    enum { SEQUENCE_HEADER = 0xB3 };
    (void)examiner;
    const Bytes first = after_start_code(packet);
    picture->is_leaf = picture->is_two_way;
    picture->is_entry &= first.size && first.data[0] == SEQUENCE_HEADER;
}

/* A picture that is not coded gives no frame, and a packed one holds two. */
static void examine_mpeg4(WeftAvExaminer *examiner, Bytes packet, WeftAvPicture *picture)
{
    enum { PICTURE = 0xB6, LONGEST_UNCODED = 5 };
    (void)examiner;
    int starts = 0;
    while ((packet = after_start_code(packet)).size) {
        starts += packet.data[0] == PICTURE;
        picture->is_irregular |= packet.data[0] == PICTURE && packet.size <= LONGEST_UNCODED;
    }
    picture->is_leaf = picture->is_two_way;
    picture->is_irregular |= starts != 1;
}

static void examine_vp8(WeftAvExaminer *examiner, Bytes packet, WeftAvPicture *picture)
{
    enum { IS_SHOWN = 0x10 };
    (void)examiner;
    picture->is_irregular |= !(packet.data[0] & IS_SHOWN);
}

/* Hidden pictures normally share a "superframe" with the next one that is shown. */
static void examine_vp9(WeftAvExaminer *examiner, Bytes packet, WeftAvPicture *picture)
{
    (void)examiner;
    const bool is_superframe = (packet.data[packet.size - 1] & 0xE0) == 0xC0;
    const int header = packet.data[0] << ((packet.data[0] & 0x30) == 0x30);
    const bool repeats = header & 8, is_key = !(header & 4), is_shown = header & 2;
    picture->is_entry &= !repeats && is_key;
    picture->is_irregular |= !is_superframe && !repeats && !is_shown;
}

/* Its range coder's first decision says whether it is a key frame. */
static void examine_ffv1(WeftAvExaminer *examiner, Bytes packet, WeftAvPicture *picture)
{
    (void)examiner;
    picture->is_entry &= packet.size >= 2 && AV_RB16(packet.data) >= 0x7F80;
}

/* Each packet of these gives one frame, unless its rule finds otherwise. */
static const WeftAvCodecRule rules[] = {
    {"h264", true, examine_h264},
    {"hevc", true, examine_hevc},
    {"av1", true, NULL},
    {"mpeg1video,mpeg2video", true, examine_mpeg2},
    {"mpeg4", true, examine_mpeg4},
    {"vp8", true, examine_vp8},
    {"vp9", false, examine_vp9},
    {"ffv1", false, examine_ffv1},
    {"bmp,dnxhd,dpx,dvvideo,exr,ffvhuff,huffyuv,jpeg2000,magicyuv,mjpeg,pam,pgm,png,ppm,prores,qoi,"
     "rawvideo,targa,tiff,utvideo,v210,webp",
     false, NULL},
};

static const WeftAvCodecRule *rule_for(const AVCodecParameters *codec)
{
    for (size_t i = 0; i < WEFT_COUNT(rules); i++)
        if (weft_av_is_one_of(avcodec_get_name(codec->codec_id), rules[i].codecs))
            return &rules[i];
    return NULL;
}

bool weft_av_can_examine(const AVCodecParameters *codec)
{
    return rule_for(codec) != NULL;
}

bool weft_av_examiner_open(WeftAvExaminer *examiner, WeftAvInput *input, size_t stream)
{
    const AVStream *probed = input->probed->streams[stream];
    const AVCodecParameters *stated = probed->codecpar;
    *examiner = (WeftAvExaminer){.rule = rule_for(stated), .stated = stated};
    const int length_at = stated->codec_id == AV_CODEC_ID_HEVC ? 21 : 4;
    if (stated->extradata_size > length_at && AV_RB24(stated->extradata) > 1)
        examiner->length_bytes = (stated->extradata[length_at] & 3) + 1;
    if (!examiner->rule->is_parsed)
        return true;
    examiner->parser = av_parser_init(stated->codec_id);
    examiner->context =
        weft_av_decoder_context(&input->scope, weft_av_usual_decoder(probed), probed);
    if (examiner->parser)
        examiner->parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    return examiner->parser && examiner->context;
}

void weft_av_examiner_close(WeftAvExaminer *examiner)
{
    av_parser_close(examiner->parser);
    examiner->parser = NULL;
    avcodec_free_context(&examiner->context);
}

/* A decoder keeps what these bring for the packets that follow. */
static bool changes_decoder(const AVPacket *packet)
{
    return av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, NULL) ||
           av_packet_get_side_data(packet, AV_PKT_DATA_PARAM_CHANGE, NULL) ||
           av_packet_get_side_data(packet, AV_PKT_DATA_PALETTE, NULL);
}

WeftAvPicture weft_av_examine(WeftAvExaminer *examiner, const AVPacket *packet)
{
    WeftAvPicture picture = {.is_entry = packet->flags & AV_PKT_FLAG_KEY,
                             .is_irregular = changes_decoder(packet)};
    AVCodecParserContext *parser = examiner->parser;
    if (parser) {
        uint8_t *data;
        int size;
        av_parser_parse2(parser, examiner->context, &data, &size, packet->data, packet->size, 0, 0,
                         0);
        picture.is_entry &= parser->pict_type == AV_PICTURE_TYPE_I && parser->key_frame != 0;
        picture.is_two_way = parser->pict_type == AV_PICTURE_TYPE_B;
    }
    if (examiner->rule->examine)
        examiner->rule->examine(examiner, (Bytes){packet->data, (size_t)packet->size}, &picture);
    return picture;
}
