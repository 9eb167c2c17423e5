/* The thread that reads a live input, so that neither a silent sender nor a busy job holds up the
 * other, and that connects again when the sender is lost. */
#include <libavutil/fifo.h>

#include "nodes/ffmpeg/live/live.h"

enum {
    /* Past these the sender is made to wait. The schedule drops frames long before. */
    MOST_BYTES = 64 << 20,
    LONGEST_QUEUE_US = 10000000,
    PACKET_OVERHEAD = 256,
    MOST_FAILURES = 100, /* Reads in a row that find only rubbish. */
    RETRY_NS = 5000000,
    STEADY_NS = 2000000000 /* After a connection that lasted this long, pauses start short again. */
};

typedef struct Waiting {
    AVPacket *packet;
    int64_t clock_us; /* The latest time up to and including it. */
} Waiting;

struct WeftAvReceiver {
    WeftAvScope scope; /* For connecting. What reading logs is the input's. */
    WeftAvInput *input;
    WeftAvSplicer *splicer;
    WeftThread *thread;
    bool has_started;

    /* The thread's own. */
    AVFormatContext *context;
    const AVInputFormat *format;
    int64_t recording_size, clock_us;

    WeftMonitor *monitor; /* For the rest. */
    AVFifo *queue;
    size_t bytes;
    int end; /* What to give after the queue, or 0. */
};

static size_t weight(const AVPacket *packet)
{
    return PACKET_OVERHEAD + (size_t)packet->size;
}

static bool is_full(const WeftAvReceiver *receiver)
{
    Waiting first;
    return av_fifo_peek(receiver->queue, &first, 1, 0) >= 0 &&
           (receiver->bytes > MOST_BYTES ||
            (first.clock_us != AV_NOPTS_VALUE &&
             av_sat_sub64(receiver->clock_us, first.clock_us) > LONGEST_QUEUE_US));
}

/* Takes `*packet` unless it fails. */
static int enqueue(WeftAvReceiver *receiver, AVPacket **packet)
{
    WeftAvInput *input = receiver->input;
    const WeftAvFormat *format = &input->info.streams[(*packet)->stream_index].format;
    if ((*packet)->dts != AV_NOPTS_VALUE && format->kind <= WEFT_AV_AUDIO)
        receiver->clock_us = WEFT_MAX(receiver->clock_us,
                                      weft_av_to_us((*packet)->dts, weft_av_q(format->time_base)));
    weft_av_schedule_stamp(receiver->scope.av, *packet);
    weft_monitor_lock(receiver->monitor);
    while (is_full(receiver) && !weft_atomic_load(&input->link.closing))
        weft_monitor_wait(receiver->monitor);
    const int code = av_fifo_write(receiver->queue, &(Waiting){*packet, receiver->clock_us}, 1);
    if (code >= 0) {
        receiver->bytes += weight(*packet);
        *packet = NULL;
    }
    weft_monitor_unlock(receiver->monitor);
    return code < 0 ? AVERROR(ENOMEM) : 0;
}

static int read_one(WeftAvReceiver *receiver)
{
    WeftAvInput *input = receiver->input;
    AVPacket *packet = av_packet_alloc();
    int code = packet ? av_read_frame(receiver->context, packet) : AVERROR(ENOMEM);
    /* A packet that the lost connection cut short will come again. */
    const bool will_return = code >= 0 && receiver->recording_size &&
                             (packet->flags & AV_PKT_FLAG_CORRUPT) &&
                             weft_av_link_fault(&input->link, &input->scope, receiver->context, 0);
    if (code >= 0 && !will_return &&
        (code = weft_av_splicer_take(receiver->splicer, receiver->context, packet)) > 0)
        code = enqueue(receiver, &packet);
    av_packet_free(&packet);
    return code;
}

/* Returns why it stopped. */
static int read_connection(WeftAvReceiver *receiver)
{
    WeftAvInput *input = receiver->input;
    weft_av_enter(&input->scope);
    for (int failures = 0; !weft_av_link_gives_up(&input->link);) {
        const int code = read_one(receiver);
        if (code >= 0)
            failures = 0;
        else if (weft_av_link_fault(&input->link, &input->scope, receiver->context, code) == 0 &&
                 code == AVERROR_INVALIDDATA && ++failures < MOST_FAILURES)
            av_log(receiver->context, AV_LOG_ERROR, "the container is corrupt\n");
        else if (code == AVERROR(EAGAIN))
            weft_sleep_ns(RETRY_NS);
        else
            return code;
    }
    return AVERROR_EXIT;
}

static void hang_up(WeftAvReceiver *receiver)
{
    weft_av_enter(&receiver->scope);
    receiver->input->link.watched = NULL;
    receiver->input->link.first_error = 0;
    avformat_close_input(&receiver->context);
}

static void watch(WeftAvReceiver *receiver)
{
    if (!weft_av_is_playlist(receiver->context))
        receiver->input->link.watched = receiver->context;
}

static int connect_once(WeftAvReceiver *receiver)
{
    WeftAvLink *link = &receiver->input->link;
    AVDictionary *options = NULL;
    if (av_dict_copy(&options, link->options, 0) < 0 ||
        !(receiver->context = avformat_alloc_context())) {
        av_dict_free(&options);
        return AVERROR(ENOMEM);
    }
    receiver->context->opaque = receiver->input;
    receiver->context->interrupt_callback = weft_av_link_interrupt(link);
    int code = avformat_open_input(&receiver->context, link->url, receiver->format, &options);
    av_dict_free(&options);
    if (code < 0)
        return code;
    const int64_t heard_ns = weft_clock_ns();
    AVFormatContext *context = receiver->context;
    watch(receiver);
    code = avformat_find_stream_info(context, NULL);
    if (code == AVERROR(ENOMEM) || context->nb_streams == 0)
        return code < 0 ? code : AVERROR_EOF;

    const int64_t size = weft_av_recording_size(context);
    const bool resumes = weft_av_is_playlist(context) || (size && size == receiver->recording_size);
    weft_av_splicer_reconnect(receiver->splicer, context, resumes, heard_ns);
    receiver->recording_size = size;
    return 0;
}

static void warn(WeftAvReceiver *receiver, WeftAvScope *scope, const char *what, int code)
{
    WeftAvLink *link = &receiver->input->link;
    char cause[WEFT_AV_CAUSE_SIZE];
    weft_av_take_cause(scope, cause);
    if (!weft_av_warning_is_due(&link->warning_due_ns))
        return;
    av_strerror(code == AVERROR_EXIT ? AVERROR(ETIMEDOUT) : code, cause, sizeof cause);
    weft_log(&link->av->desc.log, WEFT_LOG_WARNING, "%s: %s: %s; reconnecting", link->name, what,
             code == AVERROR_EOF ? "the sender closed it" : cause);
}

static int reconnect(WeftAvReceiver *receiver)
{
    WeftAvLink *link = &receiver->input->link;
    for (hang_up(receiver); weft_av_link_pause(link); hang_up(receiver)) {
        const int code = connect_once(receiver);
        if (code == AVERROR(ENOMEM) || weft_av_link_gives_up(link))
            return code < 0 ? code : AVERROR_EXIT;
        if (code >= 0) {
            weft_atomic_add(&link->av->counts.reconnections, 1);
            weft_log(&link->av->desc.log, WEFT_LOG_INFO, "%s: connected again", link->name);
            return 0;
        }
        warn(receiver, &receiver->scope, "there is still no connection", code);
    }
    return AVERROR_EXIT;
}

static int receive_all(WeftAvReceiver *receiver)
{
    WeftAvInput *input = receiver->input;
    WeftAvLink *link = &input->link;
    for (;;) {
        const int64_t began_ns = weft_clock_ns();
        int code = read_connection(receiver);
        const int fault = weft_av_link_fault(link, &input->scope, receiver->context, code);
        if (link->kind != WEFT_AV_LINK_NETWORK || code == AVERROR(ENOMEM) ||
            weft_av_link_gives_up(link) || (receiver->recording_size && !fault))
            return code == AVERROR_INVALIDDATA ? AVERROR_EOF : code;
        warn(receiver, &input->scope, "the connection was lost", fault ? fault : AVERROR_EOF);
        if (weft_clock_ns() - began_ns > STEADY_NS)
            link->pause_ns = 0;
        if ((code = reconnect(receiver)) < 0)
            return code;
    }
}

static void receive(void *user)
{
    WeftAvReceiver *receiver = user;
    const int code = receive_all(receiver);
    hang_up(receiver);
    weft_monitor_lock(receiver->monitor);
    receiver->end = code;
    weft_monitor_unlock(receiver->monitor);
}

static int start(WeftAvReceiver *receiver)
{
    WeftAvInput *input = receiver->input;
    receiver->has_started = true;
    receiver->context = input->context;
    receiver->format = input->probed->iformat = input->context->iformat;
    for (unsigned i = 0; i < input->probed->nb_streams; i++)
        input->probed->streams[i]->id = input->context->streams[i]->id;
    input->context = input->probed;
    input->link.pause_ns = input->link.warning_due_ns = 0;
    watch(receiver);

    /* What probing read ahead must be on the same timeline. */
    int code = 0;
    for (size_t i = 0; i < input->peeked_count && code >= 0; i++) {
        AVPacket **packet = &input->peeked[i];
        if ((code = weft_av_splicer_take(receiver->splicer, receiver->context, *packet)) <= 0)
            continue;
        weft_av_schedule_stamp(receiver->scope.av, *packet);
        if ((code = av_fifo_write(receiver->queue, &(Waiting){*packet, AV_NOPTS_VALUE}, 1)) >= 0) {
            receiver->bytes += weight(*packet);
            *packet = NULL;
        }
    }
    if (code >= 0 && weft_thread_start(receive, receiver, &receiver->thread, NULL) != WEFT_OK)
        code = AVERROR(ENOMEM);
    return code;
}

int weft_av_receiver_read(WeftAvReceiver *receiver, AVPacket *packet)
{
    int code = receiver->has_started ? 0 : start(receiver);
    if (code < 0)
        return code;
    Waiting first;
    weft_monitor_lock(receiver->monitor);
    if (av_fifo_read(receiver->queue, &first, 1) >= 0) {
        receiver->bytes -= weight(first.packet);
        av_packet_move_ref(packet, first.packet);
        av_packet_free(&first.packet);
        weft_monitor_wake_one(receiver->monitor);
        code = 0;
    } else {
        code = receiver->end ? receiver->end : AVERROR(EAGAIN);
    }
    weft_monitor_unlock(receiver->monitor);
    return code;
}

void weft_av_receiver_stop(WeftAvReceiver *receiver)
{
    if (!receiver || !receiver->thread)
        return;
    weft_monitor_lock(receiver->monitor);
    weft_atomic_store(&receiver->input->link.closing, 1);
    weft_monitor_wake_one(receiver->monitor);
    weft_monitor_unlock(receiver->monitor);
    weft_thread_join(receiver->thread);
    receiver->thread = NULL;
}

static void destroy_receiver(void *object)
{
    WeftAvReceiver *receiver = object;
    weft_av_receiver_stop(receiver);
    if (receiver->has_started) {
        hang_up(receiver);
        receiver->input->context = NULL;
    }
    Waiting first;
    while (receiver->queue && av_fifo_read(receiver->queue, &first, 1) >= 0)
        av_packet_free(&first.packet);
    av_fifo_freep2(&receiver->queue);
    weft_monitor_destroy(receiver->monitor);
}

static bool add_receiver(WeftAvInput *input, int64_t recording_size)
{
    WeftAvReceiver *receiver = weft_av_object(input->scope.av, sizeof *receiver, destroy_receiver);
    if (!receiver)
        return false;
    weft_av_set_quiet(&receiver->scope, true);
    receiver->input = input;
    receiver->recording_size = recording_size;
    receiver->clock_us = AV_NOPTS_VALUE;
    receiver->splicer = weft_av_splicer_create(input);
    receiver->monitor = weft_monitor_create();
    receiver->queue = av_fifo_alloc2(WEFT_AV_MOST_PEEKED, sizeof(Waiting), AV_FIFO_FLAG_AUTO_GROW);
    if (!receiver->splicer || !receiver->monitor || !receiver->queue)
        return false;
    av_fifo_auto_grow_limit(receiver->queue, 4 * MOST_BYTES / PACKET_OVERHEAD);
    input->receiver = receiver;
    return true;
}

WeftStatus weft_av_live_attach(WeftAvInput *input, WeftError *err)
{
    const WeftAvLinkKind kind = input->link.kind;
    if (!input->scope.av->desc.is_live)
        return WEFT_OK;
    const int64_t size = kind == WEFT_AV_LINK_NETWORK ? weft_av_recording_size(input->context) : 0;
    const bool is_stream = kind != WEFT_AV_LINK_FILE && size == 0;
    if ((is_stream || input->read_rate > 0) && !(input->schedule = weft_av_schedule_create(input)))
        return weft_fail_memory(err);
    if (kind != WEFT_AV_LINK_FILE && !input->loops && !add_receiver(input, size))
        return weft_fail_memory(err);
    return WEFT_OK;
}
