/* Both ends of the talk between a batch and a worker, which is a process that runs its jobs one
 * after another. A worker whose batch hangs up or dies cancels its job and ends. */
#include <stdlib.h>
#include <string.h>
#include <weft/batch.h>

#include "base/hidden.h"
#include "base/text.h"
#include "base/thread.h"
#include "job/batch/attempt.h"

enum { LARGEST_MESSAGE = 1 << 28, EXIT_ABANDONED = 130 };

/* What a worker gives a cancelled job, and what a batch gives a worker, which must be more. */
static const int64_t job_patience_ns = 500000000, worker_patience_ns = 3000000000;

/* Far from any text that a program might print by mistake. */
typedef enum Kind { HELLO = 0x1F00A0, JOB, PROGRESS, LOG, END } Kind;

/* `size` bytes of strings follow, each with its zero. */
typedef struct Head {
    uint32_t kind, size;
    uint64_t number; /* The bytes written, a level or a status. */
    double fraction;
} Head;

typedef struct Message {
    Head head;
    char *text; /* With two more zeros, so that a second string can always be read. */
} Message;

static bool send_message(WeftChannel *channel, Head head, const char *const *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        head.size += (uint32_t)strlen(strings[i]) + 1;
    bool is_sent = weft_channel_write(channel, &head, sizeof head);
    for (size_t i = 0; i < count && is_sent; i++)
        is_sent = weft_channel_write(channel, strings[i], strlen(strings[i]) + 1);
    return is_sent;
}

/* Releases the message before. `give_up` is not asked in the middle of one. */
static bool receive(WeftChannel *channel, Message *message, bool (*give_up)(void *), void *user)
{
    Head *head = &message->head;
    free(message->text);
    message->text = NULL;
    if (!weft_channel_read(channel, head, 1, give_up, user) ||
        !weft_channel_read(channel, (char *)head + 1, sizeof *head - 1, NULL, NULL) ||
        head->kind < HELLO || head->kind > END || head->size > LARGEST_MESSAGE)
        return false;
    message->text = calloc((size_t)head->size + 2, 1);
    return message->text && weft_channel_read(channel, message->text, head->size, NULL, NULL);
}

void weft_worker_dismiss(WeftChannel *worker)
{
    weft_channel_close(worker, worker_patience_ns, NULL);
}

/* Leaves `*worker` NULL, with no failure, if the attempt gives up. */
static WeftStatus hire(WeftAttempt *attempt, const char *const *command, WeftChannel **worker,
                       WeftError *err)
{
    WeftStatus status = weft_channel_start(command, attempt->is_quiet, worker, err);
    if (status != WEFT_OK)
        return status;
    Message hello = {0};
    const bool has_answered = receive(*worker, &hello, attempt->give_up, attempt->user);
    if (!has_answered || hello.head.kind != HELLO || strcmp(hello.text, weft_version()) != 0) {
        char ending[64];
        weft_channel_close(*worker, worker_patience_ns, ending);
        *worker = NULL;
        if (has_answered)
            status = weft_fail(err, WEFT_FAILED, "the worker %s is of another release", command[0]);
        else if (!attempt->give_up(attempt->user))
            status = weft_fail(err, WEFT_FAILED, "the worker %s did not start: it ended with %s",
                               command[0], ending);
    }
    free(hello.text);
    return status;
}

static bool is_past(void *limit)
{
    return weft_clock_ns() > *(const int64_t *)limit;
}

/* Whether the job's end came. */
static bool follow(WeftAttempt *attempt, WeftChannel *worker, bool (*give_up)(void *), void *user)
{
    Message message = {0};
    bool has_ended = false;
    while (!has_ended && receive(worker, &message, give_up, user)) {
        const Head *head = &message.head;
        has_ended = head->kind == END;
        if (head->kind == PROGRESS)
            attempt->progress(attempt->user, head->fraction, head->number);
        else if (head->kind == LOG)
            attempt->log(attempt->user, (WeftLogLevel)head->number, message.text);
    }
    if (has_ended) {
        weft_fail(&attempt->outcome, (WeftStatus)message.head.number, "%s", message.text);
        attempt->report = weft_string_copy(message.text + strlen(message.text) + 1);
    }
    free(message.text);
    return has_ended;
}

WeftStatus weft_attempt_delegate(WeftAttempt *attempt, const char *const *command,
                                 WeftChannel **worker, WeftError *err)
{
    weft_fail(&attempt->outcome, WEFT_CANCELLED, "cancelled");
    const Head job = {.kind = JOB};
    /* One that has died between jobs is no fault of this file's. */
    if (*worker && !send_message(*worker, job, attempt->args, attempt->arg_count)) {
        weft_worker_dismiss(*worker);
        *worker = NULL;
    }
    if (!*worker) {
        const WeftStatus status = hire(attempt, command, worker, err);
        if (!*worker)
            return status;
        (void)send_message(*worker, job, attempt->args, attempt->arg_count);
    }
    if (follow(attempt, *worker, attempt->give_up, attempt->user))
        return WEFT_OK;
    /* A job that is told to stop may yet complete its outputs. */
    const bool has_given_up = attempt->give_up(attempt->user);
    int64_t limit = weft_clock_ns() + worker_patience_ns;
    weft_channel_hang_up(*worker);
    if (has_given_up)
        (void)follow(attempt, *worker, is_past, &limit);
    char ending[64];
    weft_channel_close(*worker, WEFT_MAX(limit - weft_clock_ns(), 0), ending);
    *worker = NULL;
    if (!has_given_up)
        weft_fail(&attempt->outcome, WEFT_FAILED, "its job crashed: the process ended with %s",
                  ending);
    return WEFT_OK;
}

typedef struct Server {
    WeftChannel *channel;
    WeftMonitor *monitor; /* Guards writing. */
    WeftAtomic stop, is_busy;
    WeftDevice *gpu;
    Message job;
} Server;

static void answer(Server *server, Head head, const char *const *strings, size_t count)
{
    weft_monitor_lock(server->monitor);
    (void)send_message(server->channel, head, strings, count);
    weft_monitor_unlock(server->monitor);
}

static void pass_log(void *server, WeftLogLevel level, const char *message)
{
    answer(server, (Head){.kind = LOG, .number = level}, &message, 1);
}

static void pass_progress(void *server, double fraction, uint64_t bytes)
{
    answer(server, (Head){.kind = PROGRESS, .number = bytes, .fraction = fraction}, NULL, 0);
}

static bool is_stopped(void *server)
{
    return weft_atomic_load(&((Server *)server)->stop) != 0;
}

static void run_job(void *user)
{
    Server *server = user;
    const char *text = server->job.text, *end = text + server->job.head.size;
    const char **words = calloc((size_t)server->job.head.size + 1, sizeof *words);
    WeftAttempt attempt = {.args = words,
                           .log = pass_log,
                           .progress = pass_progress,
                           .give_up = is_stopped,
                           .user = server};
    for (; words && text < end; text += strlen(text) + 1)
        words[attempt.arg_count++] = text;
    if (words)
        weft_attempt_run(&attempt, &server->gpu);
    else
        weft_fail_memory(&attempt.outcome);
    const char *const strings[] = {attempt.outcome.message, attempt.report ? attempt.report : ""};
    answer(server, (Head){.kind = END, .number = attempt.outcome.status}, strings, 2);
    free(attempt.report);
    free((void *)words);
    weft_atomic_store(&server->is_busy, 0);
}

/* A codec or a driver may be in a call that nothing can cancel. */
static void end_job(Server *server)
{
    weft_atomic_store(&server->stop, 1);
    int64_t limit = weft_clock_ns() + job_patience_ns;
    while (weft_atomic_load(&server->is_busy)) {
        if (is_past(&limit) && weft_hidden_abandon())
            _Exit(EXIT_ABANDONED);
        weft_sleep_ns(1000000);
    }
}

WeftStatus weft_batch_job_serve(WeftError *err)
{
    Server server = {.monitor = weft_monitor_create()};
    WeftStatus status =
        server.monitor ? weft_channel_adopt(&server.channel, err) : weft_fail_memory(err);
    const char *version = weft_version();
    if (status == WEFT_OK)
        answer(&server, (Head){.kind = HELLO}, &version, 1);
    WeftThread *thread = NULL;
    Message next = {0};
    /* This thread goes on reading during a job, and so sees the batch go. */
    while (status == WEFT_OK && receive(server.channel, &next, NULL, NULL) &&
           next.head.kind == JOB) {
        weft_thread_join(thread);
        thread = NULL;
        free(server.job.text);
        server.job = next;
        next.text = NULL;
        weft_atomic_store(&server.is_busy, 1);
        status = weft_thread_start(run_job, &server, &thread, err);
    }
    if (thread)
        end_job(&server);
    weft_thread_join(thread);
    free(next.text);
    free(server.job.text);
    weft_device_destroy(server.gpu);
    weft_channel_close(server.channel, 0, NULL);
    weft_monitor_destroy(server.monitor);
    return status;
}
