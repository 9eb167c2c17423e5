/* What the files of the extension `frameweft._native` share. It is a client of the public headers.
 *
 * Release the GIL around every call of the engine that may wait, log or destroy something: the
 * engine's threads take it to call Python, and to let go of Python's memory. */
#ifndef WEFT_PYTHON_NATIVE_H
#define WEFT_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#include "base/thread.h"

/* The module's state. It is never freed, since the engine's threads may outlive the interpreter. */
typedef struct WeftPy {
    PyObject *make_error, *log; /* From frameweft._errors. */
    PyTypeObject *packet_type, *device_type, *buffer_type;
    PyTypeObject *compute_type;
    PyTypeObject *graph_type, *registry_type, *context_type, *poller_type, *dispatcher_type;

    /* threads.c */
    WeftAtomic visitors, is_exiting, generation;
    unsigned long main_thread;
} WeftPy;

/* module.c */

WeftPy *weft_py_of_module(PyObject *module);
WeftPy *weft_py_of_type(PyTypeObject *type); /* One that weft_py_add_type() made; no subclass. */
/* NULL, with an exception, if it fails. The type lives for ever. */
PyTypeObject *weft_py_add_type(PyObject *module, PyType_Spec *spec);
void weft_py_free(PyObject *self); /* The last step of a `dealloc`. */
/* For "O&": a path as new bytes, which None leaves NULL. */
int weft_py_path_converter(PyObject *path, void *bytes);
/* Fills `list` with what a tuple of bytes lends. False, with an exception, if it fails. */
bool weft_py_list_words(PyObject *words, const char **list);

typedef struct WeftPyChange {
    WeftChangeDesc desc;
    WeftLiveValue *values;
    const WeftLiveValue **list;
} WeftPyChange;

/* From (filter or None, ((option, text), ...), seconds or None), which it borrows. False, with an
 * exception, if it fails. */
bool weft_py_change_read(PyObject *args, WeftPyChange *out);
void weft_py_change_release(WeftPyChange *change);

/* Each file adds its part of the module, and gives -1 if it fails. */
int weft_py_add_errors(PyObject *module, WeftPy *py);
int weft_py_add_threads(PyObject *module, WeftPy *py);
int weft_py_add_packets(PyObject *module, WeftPy *py);
int weft_py_add_media(PyObject *module, WeftPy *py);
int weft_py_add_exporter(PyObject *module, WeftPy *py);
int weft_py_add_devices(PyObject *module, WeftPy *py);
int weft_py_add_tasks(PyObject *module, WeftPy *py);
int weft_py_add_task_modules(PyObject *module, WeftPy *py);
int weft_py_add_readers(PyObject *module, WeftPy *py);
int weft_py_add_compute(PyObject *module, WeftPy *py);
int weft_py_add_compute_grids(PyObject *module, WeftPy *py);
int weft_py_add_graphs(PyObject *module, WeftPy *py);
int weft_py_add_pollers(PyObject *module, WeftPy *py);
int weft_py_add_registries(PyObject *module, WeftPy *py);
int weft_py_add_contexts(PyObject *module, WeftPy *py);
int weft_py_add_kernels(PyObject *module, WeftPy *py);
int weft_py_add_captures(PyObject *module, WeftPy *py);
int weft_py_add_batches(PyObject *module, WeftPy *py);
int weft_py_add_jobs(PyObject *module, WeftPy *py);
int weft_py_add_compute_sorting(PyObject *module, WeftPy *py);

/* errors.c */

/* Raises the fw.Error for `err`, and returns NULL. */
PyObject *weft_py_fail(WeftPy *py, const WeftError *err);
/* None for WEFT_OK, or else the same. */
PyObject *weft_py_none(WeftPy *py, WeftStatus status, const WeftError *err);
/* The same for a call that gave `text`, which this frees. */
PyObject *weft_py_text(WeftPy *py, WeftStatus status, char *text, const WeftError *err);

/* Carries an exception through the engine. It moves the current one to `*carried`, unless that
 * holds an earlier one, and gives the failure for a callback to return. */
WeftStatus weft_py_carry(PyObject **carried, WeftError *err);
/* Raises and clears `*carried`, with its own traceback, or else `err`. Returns NULL. */
PyObject *weft_py_fail_carried(WeftPy *py, PyObject **carried, const WeftError *err);

/* A WeftLogFn whose `user` is the WeftPy. Warnings become Python's, and the rest is logged. */
void weft_py_log(void *user, WeftLogLevel level, const char *message);
/* The same, to `function(level, message)`. */
void weft_py_log_to(WeftPy *py, PyObject *function, WeftLogLevel level, const char *message);

/* threads.c */

/* Takes the GIL on any thread, also one that has it. It fails once the interpreter is exiting. */
WeftStatus weft_py_enter(WeftPy *py, PyGILState_STATE *state, WeftError *err);
void weft_py_leave(WeftPy *py, PyGILState_STATE state);
/* Between those two, on a graph's thread: keeps Python's state for the thread until it ends. To
 * make one for each call costs more than a short call does. */
void weft_py_keep_thread(WeftPy *py);

/* Runs `work` without the GIL. If a signal's handler raises meanwhile, as Ctrl-C's does, this calls
 * `cancel`, waits for `work` to return, and gives false with that exception. For the main thread,
 * `work` therefore runs on another. */
bool weft_py_run(WeftPy *py, void (*work)(void *user), void (*cancel)(void *user), void *user);

/* An object that owns threads notes the generation in which it was made. In a forked child those
 * threads are gone, and at exit they may be stuck in Python: it must then be left as it is. */
int32_t weft_py_generation(const WeftPy *py);
bool weft_py_is_stranded(const WeftPy *py, int32_t generation);
/* False, with an exception that names `what`, for a stranded object. */
bool weft_py_check_generation(WeftPy *py, int32_t generation, const char *what);

/* Keeps `object` alive for the engine. weft_py_release() is the WeftReleaseFn for the result, which
 * is NULL, with an exception, if memory runs out. */
typedef struct WeftPyHold {
    WeftPy *py;
    PyObject *object;
} WeftPyHold;

WeftPyHold *weft_py_hold(WeftPy *py, PyObject *object);
void weft_py_release(void *user);

/* packet.c */

/* The type of a packet whose object is a WeftPyHold. */
#define WEFT_PY_OBJECT_TYPE "python"

/* A `Packet`. It takes the reference, even if it fails. NULL gives MemoryError. */
PyObject *weft_py_packet_new(WeftPy *py, WeftPacket *packet);
/* The packet that `object` lends, or NULL with a TypeError. */
WeftPacket *weft_py_packet_of(WeftPy *py, PyObject *object);

/* device.c. Each gives what `object` lends, or NULL with an exception. */

WeftDevice *weft_py_device_of(WeftPy *py, PyObject *object);
WeftBuffer *weft_py_buffer_of(WeftPy *py, PyObject *object);

#endif
