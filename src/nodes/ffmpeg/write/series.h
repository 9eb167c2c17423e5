/* Inside the room: what is known of the muxers that write a series of files and a playlist. */
#ifndef WEFT_NODES_FFMPEG_WRITE_SERIES_H
#define WEFT_NODES_FFMPEG_WRITE_SERIES_H

#include "nodes/ffmpeg/session.h"

typedef enum WeftAvSeriesKind {
    WEFT_AV_SERIES_NONE, /* No playlist, though there may be numbered files. */
    WEFT_AV_SERIES_HLS,
    WEFT_AV_SERIES_DASH,
    WEFT_AV_SERIES_SEGMENT
} WeftAvSeriesKind;

typedef struct WeftAvSeries {
    WeftAvSeriesKind kind;
    /* A playlist names byte ranges of a file that grows, or a whole segment before it is closed. */
    bool names_open_files;
    bool is_temporary; /* The muxer removes everything at its end. */
    bool has_playlist; /* Set by the writer once one has appeared. */

    /* The rest belongs to series.c. */
    WeftArena strings;
    const char *path, *list;
    const char *master; /* Of the HLS playlists that DASH adds. */
    const char *key;    /* With -hls_enc, the key file's name, or empty for the usual one. */
    const char **older; /* Where an earlier run of this command left its playlists. */
    size_t older_count, older_capacity;
    bool needs_stand_in, has_empty_stand_in;
    char *renaming;
    uint32_t swept[256]; /* Hashes of folders. */
} WeftAvSeries;

/* For a muxer that has its options and streams. Returns libav's codes. */
int weft_av_series_begin(WeftAvSeries *series, AVFormatContext *muxer);
void weft_av_series_release(WeftAvSeries *series);

/* A draft is a file that the muxer will rename, by cutting it to its final length. */
bool weft_av_is_draft(const WeftAvSeries *series, const char *path);
size_t weft_av_final_length(const WeftAvSeries *series, const char *path);

/* The segment muxer's list is known by its name, and other playlists by their first bytes. */
bool weft_av_is_list(const WeftAvSeries *series, const char *path);
bool weft_av_is_key(const WeftAvSeries *series, const char *path);
bool weft_av_begins_playlist(const WeftAvSeries *series, const uint8_t *bytes, size_t size);

/* Before a file is opened: makes its folder if a pattern or an option gave that, and says whether
 * the file follows another in that folder. */
WeftStatus weft_av_series_prepare(WeftAvSeries *series, const char *path, bool *follows,
                                  WeftError *err);
/* Before a segment appears: if it replaces an earlier run's, that run's playlists are removed, or
 * after a failure they would offer a mixture of the two as a finished whole. */
void weft_av_series_make_way(WeftAvSeries *series, const char *path);
/* After it has: muxers ignore a rename that fails, so the next file's opening checks this one. */
WeftStatus weft_av_series_await_rename(WeftAvSeries *series, const char *path, WeftError *err);

/* For a muxer that stops short if it cannot rename a draft: puts the playlist as it is now there.
 */
WeftStatus weft_av_series_stand_in(WeftAvSeries *series, const char *draft, WeftError *err);
void weft_av_series_withdraw_stand_in(WeftAvSeries *series);

/* Before a playlist appears, whose text is in the file `written`. DASH's master may name a variant
 * whose first segment is still open. That one gets a playlist with no segments yet. */
WeftStatus weft_av_series_precede(WeftAvSeries *series, const char *path, const char *written,
                                  WeftError *err);

#endif
