/* A child process that does work for us, and the stream of bytes each way between the two. */
#ifndef WEFT_BASE_CHANNEL_H
#define WEFT_BASE_CHANNEL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

typedef struct WeftChannel WeftChannel;

/* The file of the running program, or `otherwise`. NULL when memory runs out. */
const char *weft_program_path(WeftArena *arena, const char *otherwise);

/* Starts `words`, which end with NULL, with no shell. It shares our standard error, unless it is
 * to be quiet. */
WeftStatus weft_channel_start(const char *const *words, bool is_quiet, WeftChannel **out,
                              WeftError *err);
/* In that child: takes its end from the standard streams. */
WeftStatus weft_channel_adopt(WeftChannel **out, WeftError *err);

/* One thread may read while another writes. Each moves all the bytes, or gives false: the other end
 * is gone, or `give_up`, which is optional and is asked every 50 ms, said so. */
bool weft_channel_read(WeftChannel *channel, void *data, size_t size, bool (*give_up)(void *user),
                       void *user);
bool weft_channel_write(WeftChannel *channel, const void *data, size_t size);

/* The other end's reads fail from now on, as they do when this process dies. */
void weft_channel_hang_up(WeftChannel *channel);

/* Hangs up and releases it. A child is awaited, and killed after `patience_ns`. `ending`, unless it
 * is NULL, gets words such as "exit status 3". Accepts NULL. */
void weft_channel_close(WeftChannel *channel, int64_t patience_ns, char ending[64]);

#endif
