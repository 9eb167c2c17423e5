/* `Reader`, over weft/reader.h. frameweft._sources lets only one thread at a time use one. */
#include "native.h"

/* What the engine's threads see. It may outlast the Python object. */
typedef struct Core {
    WeftPy *py;
    WeftReader *reader;
    PyObject *arguments; /* They hold the bytes, the functions and the device. */
    PyObject *read, *log, *carried;
    WeftAtomic readings; /* Calls of `read` that are under way. */
    int32_t generation;
} Core;

typedef struct Reader {
    PyObject base;
    Core *core; /* NULL once it is closed. */
} Reader;

static WeftStatus copy_result(PyObject *result, void *data, size_t size)
{
    Py_buffer view;
    if (!result || PyObject_GetBuffer(result, &view, PyBUF_SIMPLE) < 0)
        return WEFT_FAILED;
    const bool fits = (size_t)view.len == size;
    if (fits)
        memcpy(data, view.buf, size);
    else
        PyErr_Format(PyExc_ValueError, "asked for %zu bytes, but got %zd", size, view.len);
    PyBuffer_Release(&view);
    return fits ? WEFT_OK : WEFT_FAILED;
}

static WeftStatus read_file(void *user, uint64_t offset, void *data, size_t size, WeftError *err)
{
    Core *core = user;
    PyGILState_STATE state;
    WeftStatus status = weft_py_enter(core->py, &state, err);
    if (status != WEFT_OK)
        return status;
    weft_atomic_add(&core->readings, 1);
    PyObject *result =
        PyObject_CallFunction(core->read, "Kn", (unsigned long long)offset, (Py_ssize_t)size);
    if (copy_result(result, data, size) != WEFT_OK)
        status = weft_py_carry(&core->carried, err);
    Py_XDECREF(result);
    weft_atomic_add(&core->readings, -1);
    weft_py_leave(core->py, state);
    return status;
}

static void log_message(void *user, WeftLogLevel level, const char *message)
{
    const Core *core = user;
    weft_py_log_to(core->py, core->log, level, message);
}

/* Without the GIL. */
static void destroy_core(void *user)
{
    Core *core = user;
    weft_reader_destroy(core->reader);
    PyGILState_STATE state;
    if (weft_py_enter(core->py, &state, NULL) == WEFT_OK) {
        Py_XDECREF(core->carried);
        Py_DECREF(core->arguments);
        weft_py_leave(core->py, state);
    }
    free(core);
}

/* Destroying waits for the reader's threads. The collector may run on one of those, and one may be
 * stuck in a file object, so unless neither can be so a new thread does the waiting. */
static void let_go(Reader *self)
{
    Core *core = self->core;
    self->core = NULL;
    if (!core || weft_py_is_stranded(core->py, core->generation))
        return;
    weft_reader_cancel(core->reader);
    if (PyThread_get_thread_ident() != core->py->main_thread || weft_atomic_load(&core->readings)) {
        PyThread_start_new_thread(destroy_core, core);
        return;
    }
    PyThreadState *python = PyEval_SaveThread();
    destroy_core(core);
    PyEval_RestoreThread(python);
}

/* False, with an exception, if it fails. */
static bool create(Core *core, WeftReaderDesc desc, PyObject *words)
{
    desc.arg_count = (size_t)PyTuple_Size(words);
    const char **list = (const char **)calloc(desc.arg_count + 1, sizeof *list);
    desc.args = list;
    WeftError err;
    if (!list)
        PyErr_NoMemory();
    else if (weft_py_list_words(words, list) &&
             weft_reader_create(&desc, &core->reader, &err) != WEFT_OK)
        weft_py_fail(core->py, &err);
    free((void *)list);
    return core->reader != NULL;
}

static PyObject *reader_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    WeftPy *py = weft_py_of_type(type);
    WeftInputDesc input = {.struct_size = sizeof input};
    WeftReaderDesc desc = {.struct_size = sizeof desc, .input = &input, .log = log_message};
    PyObject *words, *content, *device, *log;
    unsigned long long size;
    if (!PyArg_ParseTuple(args, "yO!OKOIO", &input.url, &PyTuple_Type, &words, &content, &size,
                          &device, &desc.threads, &log) ||
        !(desc.shared_device = weft_py_device_of(py, device)))
        return NULL;
    Core *core = input.user = desc.log_user = calloc(1, sizeof *core);
    if (!core)
        return PyErr_NoMemory();
    *core = (Core){.py = py,
                   .arguments = args,
                   .read = content,
                   .log = log,
                   .generation = weft_py_generation(py)};
    input.size = size;
    if (PyBytes_Check(content)) {
        input.bytes = PyBytes_AsString(content);
        input.size = (uint64_t)PyBytes_Size(content);
    } else if (content != Py_None) {
        input.read = read_file;
    }
    Reader *self = create(core, desc, words) ? (Reader *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) {
        weft_reader_destroy(core->reader);
        free(core);
        return NULL;
    }
    Py_INCREF(args);
    self->core = core;
    return &self->base;
}

static void reader_dealloc(PyObject *self)
{
    let_go((Reader *)self);
    weft_py_free(self);
}

static PyObject *reader_close(PyObject *self, PyObject *unused)
{
    (void)unused;
    let_go((Reader *)self);
    Py_RETURN_NONE;
}

/* The arguments and results of any one call. */
typedef struct Call {
    WeftStatus (*make)(struct Call *call);
    WeftReader *reader;
    WeftStatus status;
    WeftError err;

    const char *filters;
    size_t number;
    long long first, end;
    Py_buffer indices, pixels;
    WeftBatchDesc batch;

    char *text;
    const WeftReaderInfo *info;
    const int64_t *listed;
    WeftPacket *packet, **packets;
} Call;

static void work(void *user)
{
    Call *call = user;
    call->status = call->make(call);
}

static void cancel(void *user)
{
    weft_reader_cancel(((Call *)user)->reader);
}

/* False, with an exception, if the call failed. WEFT_END is no failure if it `may_end`. */
static bool run(PyObject *self, Call *call, bool may_end)
{
    Core *core = ((Reader *)self)->core;
    if (!core) {
        PyErr_SetString(PyExc_ValueError, "the reader is closed");
        return false;
    }
    call->reader = core->reader;
    if (!weft_py_check_generation(core->py, core->generation, "reader") ||
        !weft_py_run(core->py, work, cancel, call))
        return false;
    /* Demuxers swallow some failures to read. Packets in order are given up to one. */
    if (call->status == WEFT_OK ? may_end || !core->carried : call->status == WEFT_END && may_end)
        return true;
    weft_py_fail_carried(core->py, &core->carried, &call->err);
    return false;
}

/* The call's packet, or None after the last. */
static PyObject *run_for_packet(PyObject *self, Call *call)
{
    if (!run(self, call, true)) {
        weft_packet_unref(call->packet);
        return NULL;
    }
    return call->packet ? weft_py_packet_new(weft_py_of_type(Py_TYPE(self)), call->packet)
                        : Py_NewRef(Py_None);
}

static WeftStatus make_describe(Call *call)
{
    return weft_reader_describe(call->reader, &call->text, &call->err);
}

static PyObject *reader_describe(PyObject *self, PyObject *unused)
{
    (void)unused;
    Call call = {.make = make_describe};
    PyObject *text = run(self, &call, false) ? PyUnicode_FromString(call.text) : NULL;
    weft_free(call.text);
    return text;
}

static WeftStatus make_select(Call *call)
{
    const WeftStatus status =
        weft_reader_select(call->reader, call->number, call->filters, &call->err);
    return status == WEFT_OK ? weft_reader_info(call->reader, &call->info, &call->err) : status;
}

static PyObject *reader_select(PyObject *self, PyObject *args)
{
    Call call = {.make = make_select};
    Py_ssize_t stream;
    if (!PyArg_ParseTuple(args, "ny", &stream, &call.filters))
        return NULL;
    call.number = (size_t)stream;
    if (!run(self, &call, false))
        return NULL;
    const WeftReaderInfo *info = call.info;
    return Py_BuildValue("siiiiiz", info->format, info->width, info->height, info->rate_num,
                         info->rate_den, info->channels, info->layout);
}

static WeftStatus make_next(Call *call)
{
    return weft_reader_next(call->reader, &call->packet, &call->err);
}

static PyObject *reader_next(PyObject *self, PyObject *unused)
{
    (void)unused;
    return run_for_packet(self, &(Call){.make = make_next});
}

static WeftStatus make_times(Call *call)
{
    return weft_reader_times(call->reader, &call->listed, &call->number, &call->err);
}

static PyObject *reader_times(PyObject *self, PyObject *unused)
{
    (void)unused;
    Call call = {.make = make_times};
    if (!run(self, &call, false))
        return NULL;
    return PyBytes_FromStringAndSize((const char *)call.listed,
                                     (Py_ssize_t)((call.number + 1) * sizeof(int64_t)));
}

static WeftStatus make_can_seek(Call *call)
{
    int can = 0;
    const WeftStatus status = weft_reader_can_seek(call->reader, &can, &call->err);
    call->number = can != 0;
    return status;
}

static PyObject *reader_can_seek(PyObject *self, PyObject *unused)
{
    (void)unused;
    Call call = {.make = make_can_seek};
    return run(self, &call, false) ? PyBool_FromLong(call.number != 0) : NULL;
}

static WeftStatus make_find(Call *call)
{
    return weft_reader_find(call->reader, call->first, &call->number, &call->err);
}

static PyObject *reader_find(PyObject *self, PyObject *args)
{
    Call call = {.make = make_find};
    return PyArg_ParseTuple(args, "L", &call.first) && run(self, &call, false)
               ? PyLong_FromSize_t(call.number)
               : NULL;
}

static WeftStatus make_frames(Call *call)
{
    return weft_reader_frames(call->reader, call->indices.buf, call->number, call->packets,
                              &call->err);
}

static PyObject *reader_frames(PyObject *self, PyObject *args)
{
    Call call = {.make = make_frames};
    if (!PyArg_ParseTuple(args, "y*", &call.indices))
        return NULL;
    call.number = (size_t)call.indices.len / sizeof(size_t);
    call.packets = (WeftPacket **)calloc(call.number + 1, sizeof(WeftPacket *));
    PyObject *list = !call.packets             ? PyErr_NoMemory()
                     : run(self, &call, false) ? PyList_New((Py_ssize_t)call.number)
                                               : NULL;
    for (size_t i = 0; call.packets && i < call.number; i++) {
        if (!list) {
            weft_packet_unref(call.packets[i]);
            continue;
        }
        PyObject *packet = weft_py_packet_new(weft_py_of_type(Py_TYPE(self)), call.packets[i]);
        if (!packet || PyList_SetItem(list, (Py_ssize_t)i, packet) < 0)
            Py_CLEAR(list);
    }
    free((void *)call.packets);
    PyBuffer_Release(&call.indices);
    return list;
}

static WeftStatus make_batch(Call *call)
{
    return weft_reader_batch(call->reader, call->indices.buf,
                             (size_t)call->indices.len / sizeof(size_t), &call->batch,
                             call->pixels.buf, (size_t)call->pixels.len, NULL, &call->err);
}

static PyObject *reader_batch(PyObject *self, PyObject *args)
{
    Call call = {.make = make_batch, .batch.struct_size = sizeof(WeftBatchDesc)};
    WeftBatchDesc *desc = &call.batch;
    float *mean = desc->mean, *std = desc->std;
    int is_planar, is_float;
    if (!PyArg_ParseTuple(args, "y*w*iisspp(ffff)(ffff)", &call.indices, &call.pixels, &desc->width,
                          &desc->height, &desc->resample, &desc->format, &is_planar, &is_float,
                          mean, mean + 1, mean + 2, mean + 3, std, std + 1, std + 2, std + 3))
        return NULL;
    desc->layout = is_planar ? WEFT_BATCH_CHW : WEFT_BATCH_HWC;
    desc->type = is_float ? WEFT_BATCH_FLOAT32 : WEFT_BATCH_UINT8;
    const bool is_done = run(self, &call, false);
    PyBuffer_Release(&call.indices);
    PyBuffer_Release(&call.pixels);
    return is_done ? Py_NewRef(Py_None) : NULL;
}

static WeftStatus make_samples(Call *call)
{
    return weft_reader_samples(call->reader, call->first, call->end, &call->packet, &call->err);
}

static PyObject *reader_samples(PyObject *self, PyObject *args)
{
    Call call = {.make = make_samples};
    return PyArg_ParseTuple(args, "LL", &call.first, &call.end) ? run_for_packet(self, &call)
                                                                : NULL;
}

static PyMethodDef methods[] = {
    {"close", reader_close, METH_NOARGS, NULL},
    {"describe", reader_describe, METH_NOARGS, NULL},
    {"select", reader_select, METH_VARARGS, NULL},
    {"next", reader_next, METH_NOARGS, NULL},
    {"times", reader_times, METH_NOARGS, NULL},
    {"can_seek", reader_can_seek, METH_NOARGS, NULL},
    {"find", reader_find, METH_VARARGS, NULL},
    {"frames", reader_frames, METH_VARARGS, NULL},
    {"batch", reader_batch, METH_VARARGS, NULL},
    {"samples", reader_samples, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, reader_new},
    {Py_tp_dealloc, reader_dealloc},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {.name = "frameweft._native.Reader",
                           .basicsize = sizeof(Reader),
                           .flags = Py_TPFLAGS_DEFAULT,
                           .slots = slots};

int weft_py_add_readers(PyObject *module, WeftPy *py)
{
    (void)py;
    return weft_py_add_type(module, &spec) ? 0 : -1;
}
