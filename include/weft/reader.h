/* Readers: the frames or samples of one stream of a file, in order or at any place.
 *
 * Frame i is the i-th frame that `weft run` gives with the same filters, byte for byte and at the
 * same time, however it is reached. Times are microseconds, and so are the packets' durations.
 * Threads: one at a time may use a reader, except for weft_reader_cancel(). Packets outlive it.
 * Failure: damage is WEFT_DAMAGED. After any failure but WEFT_CANCELLED the reader is still of use.
 * Fork: a child process may open readers, but must not use or destroy one of its parent's. */
#ifndef WEFT_READER_H
#define WEFT_READER_H

#include <weft/device.h>
#include <weft/input.h>
#include <weft/media.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WeftReader WeftReader;

typedef struct WeftReaderDesc {
    size_t struct_size;
    const WeftInputDesc *input; /* Required; copied. */
    const char *device;         /* For the filters, as in WeftDeviceDesc. Copied. */
    WeftDevice *shared_device;  /* Used in place of that. It must outlive the reader. Optional. */
    uint32_t threads;           /* Default: the cores that the process may use. */
    WeftLogFn log;              /* Default: messages are dropped. */
    void *log_user;
    /* What would come before -i, to say how the input is opened: -f, -s, -pix_fmt, -ar, -ac, and
     * the demuxer's and the protocol's options, such as -framerate. Optional; copied. */
    const char *const *args;
    size_t arg_count;
} WeftReaderDesc;

/* The input is opened by the first call that needs it, so that opening can be cancelled too. */
WEFT_API WeftStatus weft_reader_create(const WeftReaderDesc *desc, WeftReader **out,
                                       WeftError *err);
WEFT_API void weft_reader_destroy(WeftReader *reader);

/* Makes the current call, and every later one, return WEFT_CANCELLED soon. Safe from any thread and
 * in a signal handler. */
WEFT_API void weft_reader_cancel(WeftReader *reader);

/* The file as JSON: `format`, `duration` in seconds, `metadata`, `pipe` (it can be read only once),
 * and `streams`, each with `index`, `kind`, `codec`, `default`, `cover`, `language`, `title` and
 * `duration`. What is unknown is null. Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_reader_describe(WeftReader *reader, char **out, WeftError *err);

/* Chooses the video or audio stream for the calls below, and goes back to its start. `filters`,
 * which may be NULL, is what -vf or -af would take. */
WEFT_API WeftStatus weft_reader_select(WeftReader *reader, size_t stream, const char *filters,
                                       WeftError *err);

/* What the filters give. A stream may depart from it later, so each packet states its own. */
typedef struct WeftReaderInfo {
    const char *format;         /* Of the pixels or the samples, as in weft/media.h. */
    int32_t width, height;      /* Zero for audio. */
    int32_t rate_num, rate_den; /* Frames or samples a second. Zero if it is unknown. */
    int32_t channels;           /* Zero for video. */
    const char *layout;         /* NULL for video. */
} WeftReaderInfo;

/* `*out` lasts until another stream or other filters are selected. */
WEFT_API WeftStatus weft_reader_info(WeftReader *reader, const WeftReaderInfo **out,
                                     WeftError *err);

/* The next frame or block of audio, with its time, or WEFT_END. Only this call and
 * weft_reader_select() move that place. */
WEFT_API WeftStatus weft_reader_next(WeftReader *reader, WeftPacket **out, WeftError *err);

/* Video, at any place. An index that the stream does not have is WEFT_END. */

/* When each of the `*count` frames is shown, followed by when the last one ends. It reads the whole
 * stream once, though seldom has to decode it. `*out` lasts until the reader's next call. */
WEFT_API WeftStatus weft_reader_times(WeftReader *reader, const int64_t **out, size_t *count,
                                      WeftError *err);
/* Whether a frame can be had without decoding all before it, so that several readers can share out
 * a stream. It may read the packets once, as weft_reader_times() does, but decodes none. */
WEFT_API WeftStatus weft_reader_can_seek(WeftReader *reader, int *out, WeftError *err);
/* The frame that is on show at `time`, or WEFT_END if none is. */
WEFT_API WeftStatus weft_reader_find(WeftReader *reader, int64_t time, size_t *index,
                                     WeftError *err);

/* A packet for each index. The indices may be in any order, and may repeat. */
WEFT_API WeftStatus weft_reader_frames(WeftReader *reader, const size_t *indices, size_t count,
                                       WeftPacket **out, WeftError *err);

typedef enum WeftBatchLayout {
    WEFT_BATCH_HWC = 0, /* A pixel's channels are neighbours. */
    WEFT_BATCH_CHW = 1  /* Each channel is a plane. */
} WeftBatchLayout;

typedef enum WeftBatchType {
    WEFT_BATCH_UINT8 = 0,
    WEFT_BATCH_FLOAT32 = 1 /* 0 to 1, before `mean` and `std`. */
} WeftBatchType;

typedef struct WeftBatchDesc {
    size_t struct_size;
    int32_t width, height; /* Default: those of weft_reader_info(). */
    /* The `flags` of the `scale` filter that resizes. Default: "bilinear". */
    const char *resample;
    /* The channels and their order, whatever the layout and the type: "rgb24", "bgr24", "rgba",
     * "bgra" or "gray". Default: "rgb24". */
    const char *format;
    WeftBatchLayout layout;
    WeftBatchType type;
    /* For floats: channel c becomes (value - mean[c]) / std[c]. Default of `std`: 1. */
    float mean[4], std[4];
} WeftBatchDesc;

/* Writes the frames into `data`, one after another and with no padding, from the pass that converts
 * them. `size` is its bytes, which must be just enough. `times`, unless NULL, gets `count` values.
 * A failure may leave both partly written. */
WEFT_API WeftStatus weft_reader_batch(WeftReader *reader, const size_t *indices, size_t count,
                                      const WeftBatchDesc *desc, void *data, size_t size,
                                      int64_t *times, WeftError *err);

/* Audio, at any place: a tensor of the shape (channels, samples), with the time of its first
 * sample. Sample n is the one at n / rate seconds, and this gives those that the stream has from
 * `first` up to but without `end`. INT64_MIN and INT64_MAX give all of them. The `aformat` filter
 * chooses the rate, the channels and the type. */
WEFT_API WeftStatus weft_reader_samples(WeftReader *reader, int64_t first, int64_t end,
                                        WeftPacket **out, WeftError *err);

#ifdef __cplusplus
}
#endif
#endif
