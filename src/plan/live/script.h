/* The scripts of FFmpeg's `sendcmd`. */
#ifndef WEFT_PLAN_LIVE_SCRIPT_H
#define WEFT_PLAN_LIVE_SCRIPT_H

#include <stdint.h>

#include "base/memory.h"
#include "base/text.h"

/* When a command is sent: as its interval begins, as it ends, or for each frame inside it. */
enum { WEFT_ON_ENTER = 1, WEFT_ON_LEAVE = 2, WEFT_ON_EXPR = 4 };

#define WEFT_ENDLESS INT64_MAX

typedef struct WeftScriptCommand {
    int64_t start, end; /* Microseconds. */
    unsigned flags;
    const char *target, *option, *value;
    uint32_t line;
} WeftScriptCommand;

typedef struct WeftScript {
    const char *path;            /* NULL if the text was in the options. */
    WeftScriptCommand *commands; /* As they were written. */
    size_t count;
} WeftScript;

/* `options` are those of a sendcmd or an asendcmd. The result lives in the arena. */
WeftStatus weft_script_read(WeftArena *arena, const char *options, WeftScript *out, WeftError *err);

/* Puts the command's place, and what it says, before the message in `err`. */
WeftStatus weft_script_blame(const WeftScript *script, const WeftScriptCommand *command,
                             WeftStatus status, WeftError *err);

/* Appends the command to the options of a sendcmd, which start empty. */
void weft_script_write(const WeftScriptCommand *command, WeftText *options);

#endif
