/* --resume, as the rest of a job sees it. The job itself is the join. It makes a job of the same
 * arguments for the survey that finds the chunks, and one for each chunk. */
#ifndef WEFT_JOB_CHUNKS_CHUNKS_H
#define WEFT_JOB_CHUNKS_CHUNKS_H

#include "job/state.h"

/* Before translation: refuses the options and names that cannot work, and sets `job->chunks` if
 * there is a --resume. */
WeftStatus weft_chunks_create(WeftJob *job, WeftError *err);
WeftStatus weft_chunks_check_files(WeftJob *job, WeftError *err); /* After translation. */
void weft_chunks_destroy(WeftChunks *chunks);                     /* Accepts NULL. */

/* Splits the job if need be, makes the chunks that are missing, and runs the job's own graph,
 * unless an earlier run has left only the clearing up. */
WeftStatus weft_chunks_run(WeftJob *job, WeftError *err);
/* While they are, only their passes tell the progress. Accepts NULL, and is safe on any thread. */
bool weft_chunks_are_being_made(const WeftChunks *chunks);
/* For the job or one of its passes, just before the output or a chunk gets its name. */
WeftStatus weft_chunks_approve(WeftJob *job, WeftError *err);
/* Gives up the lock. If the output is complete, it removes the chunks first. */
void weft_chunks_finish(WeftJob *job, bool is_complete);

/* Each corrects or completes what the join alone would tell. */
void weft_chunks_measure(const WeftJob *job, WeftProgressInfo *info);
void weft_chunks_report(const WeftJob *job, WeftJson *json);
WeftStatus weft_chunks_explain(const WeftJob *job, WeftJson *json, WeftError *err);
void weft_chunks_render(const json_t *root, WeftText *text);

#endif
