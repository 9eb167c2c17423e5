/* Inside the room: choosing a palette for each frame, which swscale cannot do. */
#ifndef WEFT_NODES_FFMPEG_WRITE_PALETTE_H
#define WEFT_NODES_FFMPEG_WRITE_PALETTE_H

#include <stdbool.h>

#include <libavutil/frame.h>

/* Zero it, and set `is_for_gif` if that is so. */
typedef struct WeftAvPalette {
    bool is_for_gif;
    bool lost_colours, lost_alpha; /* In any frame so far. */
    struct WeftAvPaletteWork *work;
} WeftAvPalette;

/* Fills the pal8 `to` from `from`, which is AV_PIX_FMT_RGB32 of the same size. A frame that has
 * few enough colours keeps them exactly. Returns libav's codes. */
int weft_av_palette_apply(WeftAvPalette *palette, const AVFrame *from, AVFrame *to);
void weft_av_palette_release(WeftAvPalette *palette);

#endif
