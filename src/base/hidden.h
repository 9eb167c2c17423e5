/* Inside the room: the hidden names under which files grow. */
#ifndef WEFT_BASE_HIDDEN_H
#define WEFT_BASE_HIDDEN_H

#include <stdint.h>

#include "base/memory.h"

/* A path beside `target`, which differs for each `attempt`. NULL when memory runs out. */
const char *weft_hidden_name(WeftArena *strings, const char *target, uint32_t attempt);
bool weft_hidden_is_name(const char *name); /* Of a file, without its folder. */

/* Clearing a folder of the hidden files of dead processes takes as long as the folder is large. So
 * that filling one takes linear time, a process that has met many `entries` there lets its next few
 * outputs in that folder go without. Noting none makes the next one due. */
bool weft_hidden_sweep_is_due(const char *target);
void weft_hidden_note_sweep(const char *target, size_t entries);

/* Between these two, which any thread may call, weft_hidden_abandon() does nothing. The first never
 * returns once that has succeeded. */
void weft_hidden_begin_naming(void);
void weft_hidden_end_naming(void);
/* For a process that is about to end: removes the hidden files that it has open, where the system
 * tells their names. False while files are being named. Safe in a signal handler. */
bool weft_hidden_abandon(void);

void weft_hidden_remove_open(void); /* Each system's part of that. */

#endif
