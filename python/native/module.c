/* The extension's entry, and the making of its types. */
#include "native.h"

static int (*const parts[])(PyObject *module, WeftPy *py) = {
    weft_py_add_errors,          weft_py_add_threads,  weft_py_add_packets,
    weft_py_add_media,           weft_py_add_exporter, weft_py_add_devices,
    weft_py_add_readers,         weft_py_add_compute,  weft_py_add_compute_grids,
    weft_py_add_compute_sorting, weft_py_add_graphs,   weft_py_add_pollers,
    weft_py_add_registries,      weft_py_add_contexts, weft_py_add_kernels,
    weft_py_add_captures,        weft_py_add_jobs,     weft_py_add_tasks,
    weft_py_add_task_modules,    weft_py_add_batches,
};

WeftPy *weft_py_of_module(PyObject *module)
{
    return *(WeftPy **)PyModule_GetState(module);
}

WeftPy *weft_py_of_type(PyTypeObject *type)
{
    return *(WeftPy **)PyType_GetModuleState(type);
}

PyTypeObject *weft_py_add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromModuleAndSpec(module, spec, NULL);
    if (type && PyModule_AddType(module, type) < 0)
        Py_CLEAR(type);
    return type;
}

void weft_py_free(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

int weft_py_path_converter(PyObject *path, void *bytes)
{
    return path == Py_None ? 1 : PyUnicode_FSConverter(path, bytes);
}

bool weft_py_list_words(PyObject *words, const char **list)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(words); i++) {
        char *word;
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(words, i), &word, NULL) < 0)
            return false;
        list[i] = word;
    }
    return true;
}

static int fill(PyObject *module)
{
    WeftPy *py = *(WeftPy **)PyModule_GetState(module) = calloc(1, sizeof *py);
    if (!py) {
        PyErr_NoMemory();
        return -1;
    }
    for (size_t i = 0; i < WEFT_COUNT(parts); i++)
        if (parts[i](module, py) < 0)
            return -1;
    return PyModule_AddStringConstant(module, "VERSION", weft_version());
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill}, {0, NULL}};

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "frameweft._native",
    .m_doc = "Frameweft's C interface, for the package's own use.",
    .m_size = sizeof(WeftPy *),
    .m_slots = slots,
};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
