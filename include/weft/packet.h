/* Packets: the immutable, typed and counted values that flow through a graph.
 *
 * Types have names: "text", "bytes", "json", "bool", "int", "float", "video", "audio" and "tensor"
 * (see weft/media.h for the last three), and any name that a program gives to its own objects.
 * Threads: any thread may read a packet that it holds a reference to. */
#ifndef WEFT_PACKET_H
#define WEFT_PACKET_H

#include <stddef.h>
#include <stdint.h>
#include <weft/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WeftPacket WeftPacket;

/* Times are microseconds, from WEFT_TIME_MIN to WEFT_TIME_MAX. The only packet of a stream may
 * instead be before or after all of time. These are MediaPipe's values. */
#define WEFT_TIME_UNSET INT64_MIN
#define WEFT_TIME_PRE_STREAM (INT64_MIN + 2)
#define WEFT_TIME_MIN (INT64_MIN + 3)
#define WEFT_TIME_MAX (INT64_MAX - 3)
#define WEFT_TIME_POST_STREAM (INT64_MAX - 2)

/* Each makes a packet with one reference and no time, from a copy of its argument. It returns NULL
 * when memory runs out. Calls that take a packet report that, so the result needs no check:
 *     weft_graph_send(graph, "words", weft_packet_text("hello"), 0, &err) */
WEFT_API WeftPacket *weft_packet_text(const char *text);
WEFT_API WeftPacket *weft_packet_bytes(const void *data, size_t size);
WEFT_API WeftPacket *weft_packet_json(const char *text); /* Its reader checks the syntax. */
WEFT_API WeftPacket *weft_packet_bool(int value);
WEFT_API WeftPacket *weft_packet_int(int64_t value);
WEFT_API WeftPacket *weft_packet_float(double value);

/* A packet of the program's own `type`, a name that is copied. `destroy`, unless NULL, gets the
 * object when the last reference goes, on any thread, or at once if this fails. `size` is the
 * memory that the object holds, which counts against the graph's budget. */
WEFT_API WeftPacket *weft_packet_object(const char *type, void *object,
                                        void (*destroy)(void *object), size_t size);

WEFT_API WeftPacket *weft_packet_ref(WeftPacket *packet); /* Both accept NULL. */
WEFT_API void weft_packet_unref(WeftPacket *packet);

WEFT_API const char *weft_packet_type(const WeftPacket *packet); /* "none" for NULL. */
WEFT_API int64_t weft_packet_time(const WeftPacket *packet);     /* Unset for NULL. */

/* Each gives the content, which lives as long as the packet. Another type, or NULL for `packet`,
 * is WEFT_INVALID, with a message that names both types. */
WEFT_API WeftStatus weft_packet_get_text(const WeftPacket *packet, const char **out,
                                         WeftError *err);
WEFT_API WeftStatus weft_packet_get_bytes(const WeftPacket *packet, const void **out, size_t *size,
                                          WeftError *err);
WEFT_API WeftStatus weft_packet_get_json(const WeftPacket *packet, const char **out,
                                         WeftError *err);
WEFT_API WeftStatus weft_packet_get_bool(const WeftPacket *packet, int *out, WeftError *err);
WEFT_API WeftStatus weft_packet_get_int(const WeftPacket *packet, int64_t *out, WeftError *err);
WEFT_API WeftStatus weft_packet_get_float(const WeftPacket *packet, double *out, WeftError *err);
WEFT_API WeftStatus weft_packet_get_object(const WeftPacket *packet, const char *type, void **out,
                                           WeftError *err);

/* A packet for people: text, JSON, numbers and bools as they are, and a summary of the rest.
 * Release `*out` with weft_free(). */
WEFT_API WeftStatus weft_packet_describe(const WeftPacket *packet, char **out, WeftError *err);

#ifdef __cplusplus
}
#endif
#endif
