/* Transfers, by H.273 code point. */
#ifndef WEFT_MEDIA_TRANSFER_H
#define WEFT_MEDIA_TRANSFER_H

#include "media/format.h"

enum {
    WEFT_TRANSFER_BT709 = 1,
    WEFT_TRANSFER_LINEAR = 8,
    WEFT_TRANSFER_PQ = 16,
    WEFT_TRANSFER_HLG = 18
};

static inline bool weft_transfer_is_hdr(int transfer)
{
    return transfer == WEFT_TRANSFER_PQ || transfer == WEFT_TRANSFER_HLG;
}

/* Whether the HDR data of a frame still describes it once its transfer is `to`. It does if the new
 * tag only says at last that the frame is HDR. */
static inline bool weft_transfer_keeps_hdr_data(int from, int to)
{
    return from == to || (!weft_transfer_is_hdr(from) && weft_transfer_is_hdr(to));
}

/* Gives it the nearest pixels of 8 bits, and the matrix, range and siting that any player takes. */
void weft_video_make_plain_sdr(WeftVideoFormat *format);

#endif
