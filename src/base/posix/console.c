#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "base/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/thread.h"

/* Wrappers such as timeout(1) deliver one interrupt twice, to the child and to its group. */
enum { ECHO_NS = 100 * 1000 * 1000 };

/* Global because a signal handler takes no pointer. */
static struct {
    atomic_bool noted;      /* Otherwise an interrupt exits. */
    atomic_llong first_ns;  /* When the first one came, or 0. */
    atomic_int in_handlers; /* Any thread may be running one. */
    void (*_Atomic cancel)(void *);
    void *_Atomic user;
} interrupts;

static void on_signal(int number)
{
    if (!interrupts.noted)
        _exit(WEFT_EXIT_INTERRUPTED);
    const int saved_errno = errno;
    const long long now = weft_clock_ns();
    long long first = 0;
    if (!atomic_compare_exchange_strong(&interrupts.first_ns, &first, now) &&
        now - first > ECHO_NS) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
    interrupts.in_handlers++;
    void (*cancel)(void *) = interrupts.cancel;
    if (cancel)
        cancel(interrupts.user);
    interrupts.in_handlers--;
    errno = saved_errno;
}

void weft_console_begin(void)
{
    /* A closed standard stream's number would go to the first file opened, and messages into it. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);

    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    /* Without SA_RESTART, so that a wait for the user's answer ends. */
    struct sigaction action = {.sa_handler = on_signal}, hangup;
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

void weft_console_on_interrupt(void (*cancel)(void *user), void *user)
{
    interrupts.cancel = NULL;
    while (interrupts.in_handlers > 0)
        weft_sleep_ns(1000);
    interrupts.user = user;
    interrupts.cancel = cancel;
    interrupts.noted = true;
    if (cancel && weft_console_interrupted())
        cancel(user);
}

bool weft_console_interrupted(void)
{
    return interrupts.first_ns != 0;
}

bool weft_console_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) == 1;
}

int weft_console_width(void)
{
    const char *kind = getenv("TERM");
    if (!weft_console_is_terminal(stderr) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}
