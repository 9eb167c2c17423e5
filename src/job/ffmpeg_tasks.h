/* BMF's decoder, filter and encoder as task modules, for server mode and for use with no graph.
 * Each runs a graph of its one node for each job. */
#ifndef WEFT_JOB_FFMPEG_TASKS_H
#define WEFT_JOB_FFMPEG_TASKS_H

#include <weft/node.h>

/* For WeftBuiltIns: the type that stands in for the media type `name`, or NULL. */
const WeftNodeTypeDesc *weft_ffmpeg_task_find(const char *name);

#endif
