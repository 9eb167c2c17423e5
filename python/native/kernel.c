/* `Kernel` and `Dispatcher`. */
#include "native.h"

typedef struct Kernel {
    PyObject base;
    WeftKernel *kernel;
} Kernel;

typedef struct Dispatcher {
    PyObject base;
    PyObject *kernel, *device;
    WeftDispatcher *dispatcher;
    int32_t generation;
} Dispatcher;

static PyObject *load(PyTypeObject *type, const WeftKernelDesc *desc)
{
    Kernel *self = (Kernel *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_kernel_load(desc, &self->kernel, &err);
    PyEval_RestoreThread(python);
    if (status == WEFT_OK)
        return &self->base;
    Py_DECREF(self);
    return weft_py_fail(weft_py_of_type(type), &err);
}

static PyObject *kernel_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    WeftKernelDesc desc = {.struct_size = sizeof desc};
    PyObject *path = NULL;
    if (!PyArg_ParseTuple(args, "O&zz:Kernel", weft_py_path_converter, &path, &desc.text,
                          &desc.entry))
        return NULL;
    desc.path = path ? PyBytes_AsString(path) : NULL;
    PyObject *self = load(type, &desc);
    Py_XDECREF(path);
    return self;
}

static void kernel_dealloc(PyObject *object)
{
    weft_kernel_destroy(((Kernel *)object)->kernel);
    weft_py_free(object);
}

static PyObject *kernel_info(PyObject *object, PyObject *unused)
{
    (void)unused;
    const WeftKernel *kernel = ((Kernel *)object)->kernel;
    const WeftKernelInfo *info = weft_kernel_info(kernel);
    PyObject *params = PyTuple_New((Py_ssize_t)info->param_count);
    for (size_t i = 0; params && i < info->param_count; i++) {
        const WeftParamInfo *param = weft_kernel_param(kernel, i);
        const Py_ssize_t size = (Py_ssize_t)param->item_size;
        PyObject *item =
            Py_BuildValue("sssNnNy#", param->name, param->type, param->help,
                          PyBool_FromLong(param->kind == WEFT_ARG_BUFFER), size,
                          PyBool_FromLong(param->writable), param->default_value, size);
        if (!item || PyTuple_SetItem(params, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(params);
    }
    return Py_BuildValue("ssNN", info->name, info->help, PyBool_FromLong(info->is_filter), params);
}

static PyObject *kernel_emit(PyObject *object, PyObject *args)
{
    WeftEmitDesc desc = {.struct_size = sizeof desc};
    if (!PyArg_ParseTuple(args, "szzIIzIp:emit", &desc.target, &desc.isa, &desc.pixel_format,
                          &desc.width, &desc.height, &desc.options, &desc.pass, &desc.layout))
        return NULL;
    char *code;
    size_t size;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status =
        weft_kernel_emit(((Kernel *)object)->kernel, &desc, &code, &size, &err);
    PyEval_RestoreThread(python);
    if (status != WEFT_OK)
        return weft_py_fail(weft_py_of_type(Py_TYPE(object)), &err);
    PyObject *result = PyBytes_FromStringAndSize(code, (Py_ssize_t)size);
    weft_free(code);
    return result;
}

static PyObject *kernel_prepare(PyObject *object, PyObject *owner)
{
    WeftPy *py = weft_py_of_type(Py_TYPE(object));
    WeftDevice *device = weft_py_device_of(py, owner);
    Dispatcher *self = device ? (Dispatcher *)PyType_GenericAlloc(py->dispatcher_type, 0) : NULL;
    if (!self)
        return NULL;
    self->kernel = Py_NewRef(object);
    self->device = Py_NewRef(owner);
    self->generation = weft_py_generation(py);
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status =
        weft_dispatcher_create(((Kernel *)object)->kernel, device, &self->dispatcher, &err);
    PyEval_RestoreThread(python);
    if (status == WEFT_OK)
        return &self->base;
    Py_DECREF(self);
    return weft_py_fail(py, &err);
}

static void dispatcher_dealloc(PyObject *object)
{
    Dispatcher *self = (Dispatcher *)object;
    if (!weft_py_is_stranded(weft_py_of_type(Py_TYPE(object)), self->generation)) {
        PyThreadState *python = PyEval_SaveThread();
        weft_dispatcher_destroy(self->dispatcher);
        PyEval_RestoreThread(python);
    }
    Py_DECREF(self->kernel);
    Py_DECREF(self->device);
    weft_py_free(object);
}

/* Each argument is a `Buffer`, or the bytes of a value. */
static bool set_arguments(WeftPy *py, const Dispatcher *self, PyObject *arguments)
{
    const WeftParamInfo *param;
    for (size_t i = 0; (param = weft_kernel_param(((Kernel *)self->kernel)->kernel, i)); i++) {
        PyObject *argument = PyTuple_GetItem(arguments, (Py_ssize_t)i);
        const bool is_buffer = param->kind == WEFT_ARG_BUFFER;
        WeftBuffer *buffer = argument && is_buffer ? weft_py_buffer_of(py, argument) : NULL;
        const char *value = argument && !is_buffer ? PyBytes_AsString(argument) : NULL;
        if (!buffer && !value)
            return false;
        WeftError err;
        if ((buffer ? weft_dispatcher_set_buffer(self->dispatcher, param->name, buffer, &err)
                    : weft_dispatcher_set_value(self->dispatcher, param->name, value,
                                                (size_t)PyBytes_Size(argument), &err)) != WEFT_OK) {
            weft_py_fail(py, &err);
            return false;
        }
    }
    return true;
}

typedef struct Run {
    WeftDispatcher *dispatcher;
    uint32_t x, y, z;
    int is_checked;
    uint32_t probed_id[3];
    char *probed;
    WeftStatus status;
    WeftError err;
} Run;

static void run_groups(void *user)
{
    Run *run = user;
    run->status = run->is_checked
                      ? weft_dispatcher_check(run->dispatcher, run->x, run->y, run->z, &run->err)
                      : WEFT_OK;
    if (run->status == WEFT_OK)
        run->status = weft_dispatcher_run(run->dispatcher, run->x, run->y, run->z, &run->err);
}

static void probe_invocation(void *user)
{
    Run *run = user;
    run->status = weft_dispatcher_probe(run->dispatcher, run->x, run->y, run->z, run->probed_id,
                                        &run->probed, &run->err);
}

static void cancel_run(void *user)
{
    weft_dispatcher_cancel(((Run *)user)->dispatcher);
}

static PyObject *dispatcher_run(PyObject *object, PyObject *args)
{
    WeftPy *py = weft_py_of_type(Py_TYPE(object));
    const Dispatcher *self = (Dispatcher *)object;
    Run run = {.dispatcher = self->dispatcher};
    PyObject *arguments;
    if (!PyArg_ParseTuple(args, "O!III|p:run", &PyTuple_Type, &arguments, &run.x, &run.y, &run.z,
                          &run.is_checked) ||
        !weft_py_check_generation(py, self->generation, "kernel") ||
        !set_arguments(py, self, arguments) || !weft_py_run(py, run_groups, cancel_run, &run))
        return NULL;
    return weft_py_none(py, run.status, &run.err);
}

static PyObject *dispatcher_probe(PyObject *object, PyObject *args)
{
    WeftPy *py = weft_py_of_type(Py_TYPE(object));
    const Dispatcher *self = (Dispatcher *)object;
    Run run = {.dispatcher = self->dispatcher};
    uint32_t *id = run.probed_id;
    PyObject *arguments;
    if (!PyArg_ParseTuple(args, "O!(III)(III):probe", &PyTuple_Type, &arguments, &run.x, &run.y,
                          &run.z, &id[0], &id[1], &id[2]) ||
        !weft_py_check_generation(py, self->generation, "kernel") ||
        !set_arguments(py, self, arguments) ||
        !weft_py_run(py, probe_invocation, cancel_run, &run)) {
        weft_free(run.probed);
        return NULL;
    }
    return weft_py_text(py, run.status, run.probed, &run.err);
}

static PyObject *describe_devices(PyObject *module, PyObject *unused)
{
    (void)unused;
    char *text;
    WeftError err;
    PyThreadState *python = PyEval_SaveThread();
    const WeftStatus status = weft_devices_describe(WEFT_STYLE_JSON, &text, &err);
    PyEval_RestoreThread(python);
    return weft_py_text(weft_py_of_module(module), status, text, &err);
}

static PyMethodDef kernel_methods[] = {
    {"info", kernel_info, METH_NOARGS, NULL},
    {"emit", kernel_emit, METH_VARARGS, NULL},
    {"prepare", kernel_prepare, METH_O, NULL},
    {0},
};

static PyType_Slot kernel_slots[] = {
    {Py_tp_new, kernel_new},
    {Py_tp_dealloc, kernel_dealloc},
    {Py_tp_methods, kernel_methods},
    {0},
};

static PyType_Spec kernel_spec = {.name = "frameweft._native.Kernel",
                                  .basicsize = sizeof(Kernel),
                                  .flags = Py_TPFLAGS_DEFAULT,
                                  .slots = kernel_slots};

static PyMethodDef dispatcher_methods[] = {
    {"run", dispatcher_run, METH_VARARGS, NULL},
    {"probe", dispatcher_probe, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot dispatcher_slots[] = {
    {Py_tp_dealloc, dispatcher_dealloc},
    {Py_tp_methods, dispatcher_methods},
    {0},
};

static PyType_Spec dispatcher_spec = {.name = "frameweft._native.Dispatcher",
                                      .basicsize = sizeof(Dispatcher),
                                      .flags =
                                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                      .slots = dispatcher_slots};

static PyMethodDef functions[] = {{"describe_devices", describe_devices, METH_NOARGS, NULL}, {0}};

int weft_py_add_kernels(PyObject *module, WeftPy *py)
{
    if (!weft_py_add_type(module, &kernel_spec))
        return -1;
    py->dispatcher_type = weft_py_add_type(module, &dispatcher_spec);
    return py->dispatcher_type ? PyModule_AddFunctions(module, functions) : -1;
}
