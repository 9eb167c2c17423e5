/* `Job`. One thread plans it, runs it and closes it; `cancel`, `stop` and `change` are for any
 * other. The engine's threads call its Python functions, and the first exception is raised by
 * `plan` or `run`.
 */
#include "native.h"

typedef struct Job Job;

/* An input, an output or a function. */
typedef struct Port {
    Job *job;
    PyObject *function;
    Py_buffer bytes;
    union {
        WeftInputDesc input;
        WeftJobOutput output;
        WeftJobFunction filter;
    } desc;
} Port;

struct Job {
    PyObject base;
    WeftPy *py;
    WeftJob *job;
    WeftAtomic is_cancelled;
    PyObject *given; /* The arguments of `plan`, from which all else is borrowed. */
    PyObject *log, *progress, *carried;
    Port *ports;
    size_t port_count;
};

/* Ends a visit to Python whose call gave `result`. None means WEFT_END where that can be. */
static WeftStatus leave(Job *job, PyGILState_STATE state, PyObject *result, bool may_end,
                        WeftError *err)
{
    const WeftStatus status = PyErr_Occurred()               ? weft_py_carry(&job->carried, err)
                              : may_end && result == Py_None ? WEFT_END
                                                             : WEFT_OK;
    Py_XDECREF(result);
    weft_py_leave(job->py, state);
    return status;
}

static WeftStatus read_bytes(void *user, uint64_t offset, void *data, size_t size, WeftError *err)
{
    const Port *port = user;
    PyGILState_STATE state;
    if (weft_py_enter(port->job->py, &state, err) != WEFT_OK)
        return WEFT_CANCELLED;
    PyObject *result =
        PyObject_CallFunction(port->function, "Kn", (unsigned long long)offset, (Py_ssize_t)size);
    Py_buffer view;
    if (result && PyObject_GetBuffer(result, &view, PyBUF_SIMPLE) == 0) {
        if ((size_t)view.len == size)
            memcpy(data, view.buf, size);
        else
            PyErr_Format(PyExc_EOFError, "%s has become shorter", port->desc.input.url);
        PyBuffer_Release(&view);
    }
    return leave(port->job, state, result, false, err);
}

static WeftStatus next_packet(void *user, WeftPacket **packet, int64_t *time, WeftError *err)
{
    const Port *port = user;
    WeftPy *py = port->job->py;
    PyGILState_STATE state;
    if (weft_py_enter(py, &state, err) != WEFT_OK)
        return WEFT_CANCELLED;
    PyObject *result = PyObject_CallNoArgs(port->function), *given, *when;
    if (result && result != Py_None &&
        PyArg_ParseTuple(result, "O!O", py->packet_type, &given, &when)) {
        *time = when == Py_None ? WEFT_TIME_UNSET : PyLong_AsLongLong(when);
        *packet = PyErr_Occurred() ? NULL : weft_packet_ref(weft_py_packet_of(py, given));
    }
    return leave(port->job, state, result, true, err);
}

/* Calls the function with `*packet`, which it takes. If `replaces`, the function may change its
 * pixels, and it becomes the result. */
static WeftStatus hand_over(const Port *port, WeftPacket **packet, bool replaces, WeftError *err)
{
    WeftPy *py = port->job->py;
    PyGILState_STATE state;
    WeftStatus status = replaces && strcmp(weft_packet_type(*packet), "video") == 0
                            ? weft_packet_make_writable(packet, err)
                            : WEFT_OK;
    if (status == WEFT_OK)
        status = weft_py_enter(py, &state, err);
    if (status != WEFT_OK)
        return status;
    PyObject *result =
        PyObject_CallFunction(port->function, "(N)", weft_py_packet_new(py, *packet));
    *packet = result && replaces ? weft_packet_ref(weft_py_packet_of(py, result)) : NULL;
    return leave(port->job, state, result, false, err);
}

static WeftStatus apply(void *user, WeftPacket **packet, WeftError *err)
{
    return hand_over(user, packet, true, err);
}

static WeftStatus take(void *user, WeftPacket *packet, WeftError *err)
{
    const WeftStatus status = hand_over(user, &packet, false, err);
    weft_packet_unref(packet);
    return status;
}

static WeftStatus write_bytes(void *user, uint64_t offset, const void *data, size_t size,
                              WeftError *err)
{
    const Port *port = user;
    PyGILState_STATE state;
    if (weft_py_enter(port->job->py, &state, err) != WEFT_OK)
        return WEFT_CANCELLED;
    PyObject *result = PyObject_CallFunction(port->function, "Ky#", (unsigned long long)offset,
                                             (const char *)data, (Py_ssize_t)size);
    return leave(port->job, state, result, false, err);
}

static void log_message(void *user, WeftLogLevel level, const char *message)
{
    Job *job = user;
    PyGILState_STATE state;
    if (weft_py_enter(job->py, &state, NULL) != WEFT_OK)
        return;
    PyObject *text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
    (void)leave(job, state, PyObject_CallFunction(job->log, "iN", (int)level, text), false, NULL);
}

static void tell_progress(void *user, const WeftProgressInfo *info)
{
    Job *job = user;
    PyGILState_STATE state;
    if (weft_py_enter(job->py, &state, NULL) != WEFT_OK)
        return;
    PyObject *result = PyObject_CallFunction(
        job->progress, "KKdddi(Kd)", (unsigned long long)info->frames,
        (unsigned long long)info->bytes, info->position_s, info->duration_s, info->elapsed_s,
        info->finished, (unsigned long long)info->resumed_frames, info->resumed_s);
    (void)leave(job, state, result, false, NULL);
}

static int is_cancelled(void *user)
{
    return weft_atomic_load(&((Job *)user)->is_cancelled);
}

/* (name, data, None), (name, read, size) or (name, next, None) */
static bool describe_input(Port *port, PyObject *row)
{
    WeftInputDesc *input = &port->desc.input;
    PyObject *size;
    *input = (WeftInputDesc){.struct_size = sizeof *input, .user = port};
    if (!PyArg_ParseTuple(row, "yOO", &input->url, &port->function, &size))
        return false;
    if (size != Py_None) {
        input->read = read_bytes;
        input->size = PyLong_AsUnsignedLongLong(size);
    } else if (PyCallable_Check(port->function)) {
        input->next = next_packet;
    } else if (PyObject_GetBuffer(port->function, &port->bytes, PyBUF_SIMPLE) == 0) {
        input->bytes = port->bytes.buf;
        input->size = (uint64_t)port->bytes.len;
    }
    return !PyErr_Occurred();
}

/* (name, take, None) or (name, write, can_seek) */
static bool describe_output(Port *port, PyObject *row)
{
    WeftJobOutput *output = &port->desc.output;
    PyObject *can_seek;
    *output = (WeftJobOutput){.struct_size = sizeof *output, .user = port};
    if (!PyArg_ParseTuple(row, "yOO", &output->name, &port->function, &can_seek))
        return false;
    output->take = can_seek == Py_None ? take : NULL;
    output->write = can_seek == Py_None ? NULL : write_bytes;
    output->can_seek = can_seek == Py_True;
    return true;
}

/* (name, apply, format, width, height, channels) */
static bool describe_function(Port *port, PyObject *row)
{
    WeftJobFunction *filter = &port->desc.filter;
    *filter = (WeftJobFunction){.struct_size = sizeof *filter, .apply = apply, .user = port};
    return PyArg_ParseTuple(row, "yOziii", &filter->name, &port->function, &filter->format,
                            &filter->width, &filter->height, &filter->channels);
}

/* Adds a port for each row, and lists their descriptions in `list`. */
static bool add_ports(Job *self, PyObject *rows, bool (*describe)(Port *, PyObject *),
                      const void **list)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(rows); i++) {
        Port *port = &self->ports[self->port_count++];
        port->job = self;
        list[i] = &port->desc;
        if (!describe(port, PyTuple_GetItem(rows, i)))
            return false;
    }
    return true;
}

static PyObject *create(Job *self, const WeftJobDesc *desc)
{
    WeftJob *job;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_job_create(desc, &job, &err);
    PyEval_RestoreThread(python);
    self->job = job;
    if (status != WEFT_OK)
        return weft_py_fail_carried(self->py, &self->carried, &err);
    if (is_cancelled(self))
        weft_job_cancel(job);
    Py_RETURN_NONE;
}

static PyObject *job_plan(PyObject *object, PyObject *args)
{
    Job *self = (Job *)object;
    PyObject *words, *inputs, *outputs, *functions, *device;
    if (self->given)
        return PyErr_Format(PyExc_RuntimeError, "a job is planned only once");
    if (!PyArg_ParseTuple(args, "O!O!O!O!OOO", &PyTuple_Type, &words, &PyTuple_Type, &inputs,
                          &PyTuple_Type, &outputs, &PyTuple_Type, &functions, &self->log,
                          &self->progress, &device))
        return NULL;
    self->given = Py_NewRef(args);
    WeftJobDesc desc = {
        .struct_size = sizeof desc,
        .arg_count = (size_t)PyTuple_Size(words),
        .log = log_message,
        .progress = self->progress == Py_None ? NULL : tell_progress,
        .user = self,
        .interrupted = is_cancelled,
        .input_count = (size_t)PyTuple_Size(inputs),
        .output_count = (size_t)PyTuple_Size(outputs),
        .function_count = (size_t)PyTuple_Size(functions),
    };
    if (device != Py_None && !(desc.shared_device = weft_py_device_of(self->py, device)))
        return NULL;
    const size_t ports = desc.input_count + desc.output_count + desc.function_count;
    const void **list = calloc(desc.arg_count + ports + 1, sizeof *list);
    self->ports = calloc(ports + 1, sizeof *self->ports);
    if (!list || !self->ports) {
        free((void *)list);
        return PyErr_NoMemory();
    }
    const void **ins = list + desc.arg_count, **outs = ins + desc.input_count;
    const void **filters = outs + desc.output_count;
    desc.args = (const char *const *)list;
    desc.inputs = (const WeftInputDesc *const *)ins;
    desc.outputs = (const WeftJobOutput *const *)outs;
    desc.functions = (const WeftJobFunction *const *)filters;
    const bool is_read = weft_py_list_words(words, (const char **)list) &&
                         add_ports(self, inputs, describe_input, ins) &&
                         add_ports(self, outputs, describe_output, outs) &&
                         add_ports(self, functions, describe_function, filters);
    PyObject *result = is_read ? create(self, &desc) : NULL;
    free((void *)list);
    return result;
}

static WeftJob *planned(PyObject *object)
{
    WeftJob *job = ((Job *)object)->job;
    if (!job)
        PyErr_SetString(PyExc_RuntimeError, "the job is not planned, or is closed");
    return job;
}

static PyObject *job_run(PyObject *object, PyObject *unused)
{
    (void)unused;
    Job *self = (Job *)object;
    WeftJob *job = planned(object);
    if (!job)
        return NULL;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_job_run(job, &err);
    PyEval_RestoreThread(python);
    if (status == WEFT_SALVAGED)
        log_message(self, WEFT_LOG_WARNING, err.message);
    else if (status != WEFT_OK)
        return weft_py_fail_carried(self->py, &self->carried, &err);
    char *text;
    const WeftStatus reported = weft_job_report(job, &text, &err);
    return weft_py_text(self->py, reported, text, &err);
}

/* For each chunk, whether it is done. */
static PyObject *job_split(PyObject *object, PyObject *unused)
{
    (void)unused;
    Job *self = (Job *)object;
    WeftJob *job = planned(object);
    if (!job)
        return NULL;
    size_t count = 0;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_job_split(job, &count, &err);
    PyEval_RestoreThread(python);
    if (status != WEFT_OK)
        return weft_py_fail_carried(self->py, &self->carried, &err);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++)
        PyList_SetItem(list, (Py_ssize_t)i, PyBool_FromLong(weft_job_chunk_is_done(job, i)));
    return list;
}

static PyObject *job_run_chunk(PyObject *object, PyObject *args)
{
    Job *self = (Job *)object;
    Py_ssize_t index;
    WeftJob *job = PyArg_ParseTuple(args, "n", &index) ? planned(object) : NULL;
    if (!job)
        return NULL;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_job_run_chunk(job, (size_t)index, &err);
    PyEval_RestoreThread(python);
    if (status != WEFT_OK)
        return weft_py_fail_carried(self->py, &self->carried, &err);
    Py_RETURN_NONE;
}

static PyObject *job_explain(PyObject *object, PyObject *unused)
{
    (void)unused;
    const WeftJob *job = planned(object);
    if (!job)
        return NULL;
    char *text;
    WeftError err;
    const WeftStatus status = weft_job_explain(job, WEFT_STYLE_TEXT, &text, &err);
    return weft_py_text(((Job *)object)->py, status, text, &err);
}

static PyObject *job_cancel(PyObject *object, PyObject *unused)
{
    (void)unused;
    Job *self = (Job *)object;
    weft_atomic_store(&self->is_cancelled, 1);
    if (self->job)
        weft_job_cancel(self->job);
    Py_RETURN_NONE;
}

static PyObject *job_stop(PyObject *object, PyObject *unused)
{
    (void)unused;
    WeftJob *job = ((Job *)object)->job;
    return PyBool_FromLong(job && weft_job_stop(job));
}

/* It keeps the GIL, so that the job cannot be closed under it. */
static PyObject *job_change(PyObject *object, PyObject *args)
{
    const Job *self = (Job *)object;
    WeftPyChange change;
    if (!weft_py_change_read(args, &change))
        return NULL;
    WeftError err;
    const WeftStatus status = self->job ? weft_job_change(self->job, &change.desc, &err) : WEFT_OK;
    weft_py_change_release(&change);
    return status == WEFT_OK ? Py_NewRef(Py_None) : weft_py_fail(self->py, &err);
}

static void release(Job *self)
{
    WeftJob *job = self->job;
    self->job = NULL;
    if (job) {
        PyThreadState *python = PyEval_SaveThread();
        weft_job_destroy(job);
        PyEval_RestoreThread(python);
    }
    for (; self->port_count; self->port_count--)
        PyBuffer_Release(&self->ports[self->port_count - 1].bytes);
    free(self->ports);
    self->ports = NULL;
    Py_CLEAR(self->given);
    Py_CLEAR(self->carried);
}

static PyObject *job_close(PyObject *object, PyObject *unused)
{
    (void)unused;
    release((Job *)object);
    Py_RETURN_NONE;
}

static PyObject *job_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    Job *self = (Job *)PyType_GenericNew(type, args, keywords);
    if (self)
        self->py = weft_py_of_type(type);
    return (PyObject *)self;
}

/* A job that was not closed is in a forked child, where its threads are gone, so it is left. */
static void job_dealloc(PyObject *object)
{
    if (!((Job *)object)->job)
        release((Job *)object);
    weft_py_free(object);
}

static PyMethodDef methods[] = {
    {"plan", job_plan, METH_VARARGS, NULL},      {"run", job_run, METH_NOARGS, NULL},
    {"split", job_split, METH_NOARGS, NULL},     {"run_chunk", job_run_chunk, METH_VARARGS, NULL},
    {"explain", job_explain, METH_NOARGS, NULL}, {"cancel", job_cancel, METH_NOARGS, NULL},
    {"stop", job_stop, METH_NOARGS, NULL},       {"change", job_change, METH_VARARGS, NULL},
    {"close", job_close, METH_NOARGS, NULL},     {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, job_new}, {Py_tp_dealloc, job_dealloc}, {Py_tp_methods, methods}, {0}};

static PyType_Spec spec = {.name = "frameweft._native.Job",
                           .basicsize = sizeof(Job),
                           .flags = Py_TPFLAGS_DEFAULT,
                           .slots = slots};

int weft_py_add_jobs(PyObject *module, WeftPy *py)
{
    (void)py;
    return weft_py_add_type(module, &spec) ? 0 : -1;
}
