#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/console.h"

enum { NARROWEST_BAR = 8, WIDEST_BAR = 30 };

static const char erase_line[] = "\r\033[K";

static void show(const char *text)
{
    weft_console_write(text, strlen(text));
}

typedef struct Clock {
    char text[32];
} Clock;

static Clock clock_of(double seconds)
{
    const double longest = 1e7;
    const long whole = seconds > 0 ? (long)WEFT_MIN(seconds + 0.5, longest) : 0;
    Clock clock;
    if (whole >= 3600)
        (void)snprintf(clock.text, sizeof clock.text, "%ld:%02ld:%02ld", whole / 3600,
                       whole / 60 % 60, whole % 60);
    else
        (void)snprintf(clock.text, sizeof clock.text, "%ld:%02ld", whole / 60, whole % 60);
    return clock;
}

static void format_bar(double done, const char *figures, char *line, size_t room)
{
    const size_t used = strlen(figures) + sizeof "100% [] ";
    char bar[WIDEST_BAR + sizeof "[] "] = "";
    if (room >= used + NARROWEST_BAR) {
        const size_t cells = WEFT_MIN(room - used, WIDEST_BAR);
        bar[0] = '[';
        memset(bar + 1, ' ', cells);
        memset(bar + 1, '=', (size_t)(done * (double)cells));
        memcpy(bar + 1 + cells, "] ", sizeof "] ");
    }
    (void)snprintf(line, room, "%3d%% %s%s", (int)(done * 100), bar, figures);
}

/* As " 42% [======>       ] 1200 frames  96 fps  3.2x  12.5 MB  0:17 left". */
static void format_line(const WeftProgressInfo *info, size_t columns, char *line, size_t size)
{
    const double elapsed = WEFT_MAX(info->elapsed_s, 1e-3);
    const double position = WEFT_MAX(info->position_s, 0);
    const double speed = (position - info->resumed_s) / elapsed;
    const bool bounded = info->duration_s > 0;

    char counts[64] = "", drops[32] = "", time[64] = "", figures[196];
    if (info->frames > 0)
        (void)snprintf(counts, sizeof counts, "%" PRIu64 " frames  %.0f fps  ", info->frames,
                       (double)(info->frames - info->resumed_frames) / elapsed);
    if (info->dropped > 0)
        (void)snprintf(drops, sizeof drops, "%" PRIu64 " dropped  ", info->dropped);
    if (info->finished)
        (void)snprintf(time, sizeof time, "  took %s", clock_of(elapsed).text);
    else if (bounded && speed > 0)
        (void)snprintf(time, sizeof time, "  %s left",
                       clock_of((info->duration_s - position) / speed).text);
    (void)snprintf(figures, sizeof figures, "%s%s%.*fx  %.1f MB%s", counts, drops,
                   speed < 10 ? 2 : 0, speed, (double)info->bytes / 1e6, time);

    /* Writing to the last column would wrap the line on some terminals. */
    const size_t room = WEFT_MIN(columns, size);
    if (!bounded) {
        (void)snprintf(line, room, "%s  %s", clock_of(position).text, figures);
        return;
    }
    format_bar(info->finished ? 1 : WEFT_MIN(position / info->duration_s, 0.99), figures, line,
               room);
}

/* With the lock held. */
static void draw(CliProgress *progress, bool is_last)
{
    char whole[sizeof erase_line + sizeof progress->line];
    (void)snprintf(whole, sizeof whole, "%s%s%s", erase_line, progress->line, is_last ? "\n" : "");
    show(whole);
    if (is_last)
        progress->line[0] = '\0';
}

void weft_cli_progress_show(void *user, const WeftProgressInfo *info)
{
    CliProgress *progress = user;
    const int columns = weft_console_width();
    if (columns == 0)
        return;
    weft_monitor_lock(progress->lock);
    format_line(info, (size_t)columns, progress->line, sizeof progress->line);
    draw(progress, info->finished);
    weft_monitor_unlock(progress->lock);
}

/* As " 42% [======>       ] 4200/10000 files  3 failed  812.5 MB  17:05 left". */
void weft_cli_progress_show_batch(void *user, const WeftBatchProgressInfo *info)
{
    CliProgress *progress = user;
    const int columns = weft_console_width();
    if (columns == 0)
        return;
    char failures[32] = "", time[64] = "", figures[196];
    if (info->failed > 0)
        (void)snprintf(failures, sizeof failures, "%zu failed  ", info->failed);
    if (info->finished)
        (void)snprintf(time, sizeof time, "  took %s", clock_of(info->elapsed_s).text);
    else if (info->fraction > 0)
        (void)snprintf(time, sizeof time, "  %s left",
                       clock_of(info->elapsed_s * (1 / info->fraction - 1)).text);
    (void)snprintf(figures, sizeof figures, "%zu/%zu files  %s%.1f MB%s", info->ended, info->count,
                   failures, (double)info->bytes / 1e6, time);
    weft_monitor_lock(progress->lock);
    format_bar(info->finished ? 1 : WEFT_MIN(info->fraction, 0.99), figures, progress->line,
               WEFT_MIN((size_t)columns, sizeof progress->line));
    draw(progress, info->finished);
    weft_monitor_unlock(progress->lock);
}

void weft_cli_progress_error(CliProgress *progress, const WeftError *err)
{
    weft_monitor_lock(progress->lock);
    if (progress->line[0])
        show(erase_line);
    weft_cli_show_error(err);
    show(progress->line);
    weft_monitor_unlock(progress->lock);
}

void weft_cli_progress_log(void *user, WeftLogLevel level, const char *message)
{
    CliProgress *progress = user;
    weft_monitor_lock(progress->lock);
    if (progress->line[0])
        show(erase_line);
    weft_cli_log(NULL, level, message);
    show(progress->line);
    weft_monitor_unlock(progress->lock);
}

void weft_cli_progress_clear(CliProgress *progress)
{
    if (progress->line[0])
        show(erase_line);
    progress->line[0] = '\0';
}
