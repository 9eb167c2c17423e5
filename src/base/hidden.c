#include "base/hidden.h"

#include <inttypes.h>
#include <string.h>

#include "base/path.h"
#include "base/thread.h"

enum { LONGEST_STEM = 100, TAG_DIGITS = 8, ABANDONED = INT32_MIN / 2 };

/* The commits under way, or below zero once the process is ending. Global because a signal handler
 * takes no pointer. */
static WeftAtomic naming;

enum { FOLDER_SLOTS = 256, ENTRIES_PER_OUTPUT = 128, LARGE_FOLDER = 512 };

/* The outputs that may still go without a sweep, by a hash of their folder. Global because jobs
 * share nothing else. A collision only puts a sweep off. */
static WeftAtomic respites[FOLDER_SLOTS];

static const char ending[] = ".weft-part";

const char *weft_hidden_name(WeftArena *strings, const char *target, uint32_t attempt)
{
    const size_t folder = weft_path_folder_length(target);
    const char *name = target + folder;
    /* Shortened to leave room for the ending, but not within a UTF-8 sequence. */
    size_t stem = WEFT_MIN(strlen(name), LONGEST_STEM);
    while (stem > 0 && (name[stem] & 0xC0) == 0x80)
        stem--;
    const uint32_t tag =
        (uint32_t)weft_clock_ns() + (uint32_t)weft_thread_id() * 0x9E3779B9U + attempt;
    return weft_arena_printf(strings, "%.*s.%.*s.%0*" PRIx32 "%s", (int)folder, target, (int)stem,
                             name, TAG_DIGITS, tag, ending);
}

bool weft_hidden_is_name(const char *name)
{
    const size_t length = strlen(name), tail = 1 + TAG_DIGITS + strlen(ending);
    if (name[0] != '.' || length <= tail)
        return false;
    const char *tag = name + length - tail;
    return tag[0] == '.' && strspn(tag + 1, "0123456789abcdef") == TAG_DIGITS &&
           strcmp(tag + 1 + TAG_DIGITS, ending) == 0;
}

static WeftAtomic *respite_of(const char *target)
{
    uint32_t hash = 0;
    for (size_t i = weft_path_folder_length(target); i-- > 0;)
        hash = hash * 31 + (unsigned char)target[i];
    return &respites[hash % FOLDER_SLOTS];
}

bool weft_hidden_sweep_is_due(const char *target)
{
    return weft_atomic_add(respite_of(target), -1) < 0;
}

void weft_hidden_note_sweep(const char *target, size_t entries)
{
    const size_t outputs = entries < LARGE_FOLDER ? 0 : entries / ENTRIES_PER_OUTPUT;
    weft_atomic_store(respite_of(target), (int32_t)WEFT_MIN(outputs, INT32_MAX));
}

void weft_hidden_begin_naming(void)
{
    if (weft_atomic_add(&naming, 1) < 0)
        for (;;)
            weft_sleep_ns(INT32_MAX);
}

void weft_hidden_end_naming(void)
{
    (void)weft_atomic_add(&naming, -1);
}

bool weft_hidden_abandon(void)
{
    if (!weft_atomic_compare_exchange(&naming, 0, ABANDONED))
        return false;
    weft_hidden_remove_open();
    return true;
}
