/* Packets of type "video", "audio" and "tensor". Making or reading one copies no sample.
 *
 * Each type has one struct, which describes a packet to be made and also one that is read:
 *   new   allocates the samples, uninitialised, and fills in the rest of the struct. Write them
 *         before the packet is sent or shared; they must not change after that.
 *   wrap  lends the caller's memory. `release`, unless NULL, gets `user` when the last reference to
 *         the memory goes, on any thread, or at once if the call fails.
 *   get   describes a packet, for as long as the caller holds it. The samples are in host memory,
 *         and only for reading. Another type is WEFT_INVALID, with a message that names both.
 * Set `struct_size` before each call. A field that is zero takes its default. */
#ifndef WEFT_MEDIA_H
#define WEFT_MEDIA_H

#include <weft/packet.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*WeftReleaseFn)(void *user);

/* Video */

typedef enum WeftVideoRange {
    WEFT_VIDEO_RANGE_UNKNOWN = 0, /* YUV is then read as limited. */
    WEFT_VIDEO_RANGE_LIMITED = 1,
    WEFT_VIDEO_RANGE_FULL = 2
} WeftVideoRange;

typedef enum WeftVideoFields {
    WEFT_VIDEO_PROGRESSIVE = 0,
    WEFT_VIDEO_TOP_FIRST = 1,
    WEFT_VIDEO_BOTTOM_FIRST = 2
} WeftVideoFields;

typedef struct WeftVideo {
    size_t struct_size;
    const char *format;    /* FFmpeg's name, as "yuv420p" or "rgb24". Required. */
    int32_t width, height; /* 1 to 16384. Required. */

    /* The top row of each plane, and the bytes from one row to the next, which may be negative.
     * Only `wrap` reads these. Default stride: the rows touch. Default for a plane after the first:
     * it follows the one before. */
    void *planes[4];
    ptrdiff_t strides[4];
    /* These follow from the format and the size, and are never read. */
    int32_t plane_count, rows[4];
    size_t row_bytes[4];
    size_t sample_bytes; /* 1, 2 or 4. Planes and strides are multiples of it. */

    /* H.273 code points, as in FFmpeg's AVFrame, except that 0 is "unspecified". */
    int32_t matrix, transfer, primaries;
    int32_t chroma_location; /* As FFmpeg's AVChromaLocation. */
    WeftVideoRange range;
    WeftVideoFields fields;
    int32_t aspect_num, aspect_den; /* Of one pixel. Default: unknown. */

    int64_t duration;           /* In microseconds. Default: unknown. */
    int32_t rate_num, rate_den; /* The stream's frames a second. Default: from the duration. */
    /* A video packet whose side data, such as HDR levels, and whose file's time base the new frame
     * takes over. `get` sets it, so its result describes a frame that can stand in for that one. */
    const WeftPacket *like;
    /* The seconds in one tick of the file's timestamps. Default: that of `like`, or unknown. */
    int32_t base_num, base_den;
} WeftVideo;

/* Rows start on 64-byte boundaries. */
WEFT_API WeftStatus weft_packet_new_video(WeftVideo *video, WeftPacket **out, WeftError *err);
WEFT_API WeftStatus weft_packet_wrap_video(const WeftVideo *video, WeftReleaseFn release,
                                           void *user, WeftPacket **out, WeftError *err);
WEFT_API WeftStatus weft_packet_get_video(const WeftPacket *packet, WeftVideo *out, WeftError *err);
/* Lets the caller change the pixels that `get` then describes. If anything else can reach them,
 * `*packet` is released and becomes a copy, with the same time. A failure leaves it as it was. */
WEFT_API WeftStatus weft_packet_make_writable(WeftPacket **packet, WeftError *err);

/* Audio */

typedef struct WeftAudio {
    size_t struct_size;
    /* FFmpeg's name: u8, s16, s32, s64, flt or dbl, whose channels take turns in one plane, or the
     * same with a final p, which has a plane for each channel. Required, as are the next three. */
    const char *format;
    int32_t rate;       /* Samples a second. */
    int32_t channels;   /* 1 to 512. */
    int32_t samples;    /* Of each channel. */
    const char *layout; /* FFmpeg's name, as "5.1". Default: the usual one for so many channels. */

    void *const *planes; /* Only `wrap` reads it, and copies the list. */
    /* These follow from the above, and are never read. */
    int32_t plane_count;
    size_t plane_bytes, sample_bytes;
} WeftAudio;

WEFT_API WeftStatus weft_packet_new_audio(WeftAudio *audio, WeftPacket **out, WeftError *err);
WEFT_API WeftStatus weft_packet_wrap_audio(const WeftAudio *audio, WeftReleaseFn release,
                                           void *user, WeftPacket **out, WeftError *err);
WEFT_API WeftStatus weft_packet_get_audio(const WeftPacket *packet, WeftAudio *out, WeftError *err);

/* Tensors */

/* The values of DLPack's DLDataTypeCode. Later releases may add others. */
typedef enum WeftTensorKind {
    WEFT_TENSOR_INT = 0,     /* 8, 16, 32 or 64 bits. */
    WEFT_TENSOR_UINT = 1,    /* 8, 16, 32 or 64. */
    WEFT_TENSOR_FLOAT = 2,   /* 16, 32 or 64. */
    WEFT_TENSOR_BFLOAT = 4,  /* 16. */
    WEFT_TENSOR_COMPLEX = 5, /* 64 or 128. */
    WEFT_TENSOR_BOOL = 6     /* 8. */
} WeftTensorKind;

typedef struct WeftTensor {
    size_t struct_size;
    WeftTensorKind kind;
    int32_t bits;         /* Of one element. Required. */
    int32_t rank;         /* 0, which is one element, to 64. */
    const int64_t *shape; /* `rank` sizes, none negative. They are copied, as the strides are. */

    /* Only `wrap` reads these. Strides count elements, and may be zero or negative. Default: the
     * elements touch, and the last index runs fastest. `data` is the element at index 0, 0, ... */
    const int64_t *strides;
    void *data;
} WeftTensor;

WEFT_API WeftStatus weft_packet_new_tensor(WeftTensor *tensor, WeftPacket **out, WeftError *err);
WEFT_API WeftStatus weft_packet_wrap_tensor(const WeftTensor *tensor, WeftReleaseFn release,
                                            void *user, WeftPacket **out, WeftError *err);
WEFT_API WeftStatus weft_packet_get_tensor(const WeftPacket *packet, WeftTensor *out,
                                           WeftError *err);

#ifdef __cplusplus
}
#endif
#endif
