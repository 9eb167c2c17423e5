/* `BatchJob`. It tells of everything through one function, which any thread may call with a tuple:
 * a level and a message, or the fields of its progress. */
#include "native.h"

typedef struct Batch {
    PyObject base;
    WeftPy *py;
    WeftBatchJob *batch;
    PyObject *tell;
} Batch;

/* Takes the reference. */
static void tell(const Batch *self, PyGILState_STATE state, PyObject *news)
{
    PyObject *result = news ? PyObject_CallFunctionObjArgs(self->tell, news, NULL) : NULL;
    if (!result)
        PyErr_WriteUnraisable(self->tell);
    Py_XDECREF(result);
    Py_XDECREF(news);
    weft_py_leave(self->py, state);
}

static void log_message(void *user, WeftLogLevel level, const char *message)
{
    const Batch *self = user;
    PyGILState_STATE state;
    if (weft_py_enter(self->py, &state, NULL) == WEFT_OK)
        tell(self, state, Py_BuildValue("(iy)", (int)level, message));
}

static void tell_progress(void *user, const WeftBatchProgressInfo *info)
{
    const Batch *self = user;
    PyGILState_STATE state;
    if (weft_py_enter(self->py, &state, NULL) == WEFT_OK)
        tell(self, state,
             Py_BuildValue("(nnndKdi)", (Py_ssize_t)info->count, (Py_ssize_t)info->ended,
                           (Py_ssize_t)info->failed, info->fraction,
                           (unsigned long long)info->bytes, info->elapsed_s, info->finished));
}

static PyObject *batch_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    PyObject *words, *worker, *function;
    WeftBatchJobDesc desc = {
        .struct_size = sizeof desc, .log = log_message, .progress = tell_progress};
    if (!PyArg_ParseTuple(args, "O!O!Op", &PyTuple_Type, &words, &PyTuple_Type, &worker, &function,
                          &desc.report_failure))
        return NULL;
    Batch *self = (Batch *)PyType_GenericNew(type, args, keywords);
    if (!self)
        return NULL;
    self->py = weft_py_of_type(type);
    self->tell = Py_NewRef(function);
    desc.user = self;
    desc.arg_count = (size_t)PyTuple_Size(words);
    const char **list = calloc(desc.arg_count + (size_t)PyTuple_Size(worker) + 1, sizeof *list);
    if (!list) {
        PyErr_NoMemory();
    } else if (weft_py_list_words(words, list) &&
               weft_py_list_words(worker, list + desc.arg_count)) {
        desc.args = list;
        desc.worker = list[desc.arg_count] ? list + desc.arg_count : NULL;
        WeftError err;
        PyThreadState *python = PyEval_SaveThread();
        const WeftStatus status = weft_batch_job_create(&desc, &self->batch, &err);
        PyEval_RestoreThread(python);
        if (status != WEFT_OK)
            weft_py_fail(self->py, &err);
    }
    free((void *)list);
    if (!self->batch)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *tuple_of(const char *const *words, size_t count)
{
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *word = PyBytes_FromString(words[i]);
        if (!word || PyTuple_SetItem(tuple, (Py_ssize_t)i, word) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *batch_file(PyObject *object, PyObject *args)
{
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "n", &index))
        return NULL;
    const WeftBatchFileInfo *file = weft_batch_job_file(((Batch *)object)->batch, (size_t)index);
    if (!file)
        Py_RETURN_NONE;
    return Py_BuildValue("(iyNN)", (int)file->state, file->input,
                         tuple_of(file->outputs, file->output_count),
                         tuple_of(file->args, file->arg_count));
}

static PyObject *batch_begin(PyObject *object, PyObject *args)
{
    const Batch *self = (Batch *)object;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "n", &index))
        return NULL;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_batch_job_begin(self->batch, (size_t)index, &err);
    PyEval_RestoreThread(python);
    return weft_py_none(self->py, status, &err);
}

static PyObject *batch_end(PyObject *object, PyObject *args)
{
    Py_ssize_t index;
    int status;
    const char *message, *report;
    if (!PyArg_ParseTuple(args, "niyz", &index, &status, &message, &report))
        return NULL;
    WeftError outcome;
    weft_error(&outcome, (WeftStatus)status, "%s", message);
    PyThreadState *python = PyEval_SaveThread();
    weft_batch_job_end(((Batch *)object)->batch, (size_t)index, &outcome, report);
    PyEval_RestoreThread(python);
    Py_RETURN_NONE;
}

static PyObject *batch_run(PyObject *object, PyObject *unused)
{
    (void)unused;
    const Batch *self = (Batch *)object;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_batch_job_run(self->batch, &err);
    PyEval_RestoreThread(python);
    return weft_py_none(self->py, status == WEFT_SALVAGED ? WEFT_OK : status, &err);
}

static PyObject *batch_cancel(PyObject *object, PyObject *unused)
{
    (void)unused;
    weft_batch_job_cancel(((Batch *)object)->batch);
    Py_RETURN_NONE;
}

static PyObject *batch_report(PyObject *object, PyObject *unused)
{
    (void)unused;
    const Batch *self = (Batch *)object;
    char *text;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_batch_job_report(self->batch, &text, &err);
    PyEval_RestoreThread(python);
    return weft_py_text(self->py, status, text, &err);
}

static void batch_dealloc(PyObject *object)
{
    Batch *self = (Batch *)object;
    weft_batch_job_destroy(self->batch);
    Py_XDECREF(self->tell);
    weft_py_free(object);
}

static PyObject *serve(PyObject *module, PyObject *unused)
{
    (void)unused;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_batch_job_serve(&err);
    PyEval_RestoreThread(python);
    return weft_py_none(weft_py_of_module(module), status, &err);
}

static PyMethodDef methods[] = {
    {"file", batch_file, METH_VARARGS, NULL},
    {"begin", batch_begin, METH_VARARGS, NULL},
    {"end", batch_end, METH_VARARGS, NULL},
    {"run", batch_run, METH_NOARGS, NULL},
    {"cancel", batch_cancel, METH_NOARGS, NULL},
    {"report", batch_report, METH_NOARGS, NULL},
    {0},
};

static PyMethodDef functions[] = {{"serve_batch", serve, METH_NOARGS, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, batch_new}, {Py_tp_dealloc, batch_dealloc}, {Py_tp_methods, methods}, {0}};

static PyType_Spec spec = {.name = "frameweft._native.BatchJob",
                           .basicsize = sizeof(Batch),
                           .flags = Py_TPFLAGS_DEFAULT,
                           .slots = slots};

int weft_py_add_batches(PyObject *module, WeftPy *py)
{
    (void)py;
    return weft_py_add_type(module, &spec) ? PyModule_AddFunctions(module, functions) : -1;
}
