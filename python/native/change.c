/* A change of live options, as jobs and graphs take it. */
#include "native.h"

bool weft_py_change_read(PyObject *args, WeftPyChange *out)
{
    PyObject *pairs, *time;
    *out = (WeftPyChange){.desc.struct_size = sizeof out->desc};
    if (!PyArg_ParseTuple(args, "zO!O:change", &out->desc.filter, &PyTuple_Type, &pairs, &time))
        return false;
    out->desc.is_timed = time != Py_None;
    out->desc.time_s = time == Py_None ? 0 : PyFloat_AsDouble(time);
    const size_t count = out->desc.value_count = (size_t)PyTuple_Size(pairs);
    out->values = calloc(count + 1, sizeof *out->values);
    out->list = calloc(count + 1, sizeof *out->list);
    out->desc.values = out->list;
    if (!out->values || !out->list)
        PyErr_NoMemory();
    for (size_t i = 0; out->values && out->list && i < count && !PyErr_Occurred(); i++) {
        WeftLiveValue *value = &out->values[i];
        value->struct_size = sizeof *value;
        out->list[i] = value;
        (void)PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "sy:change", &value->option,
                               &value->text);
    }
    if (!PyErr_Occurred())
        return true;
    weft_py_change_release(out);
    return false;
}

void weft_py_change_release(WeftPyChange *change)
{
    free(change->values);
    free((void *)change->list);
}
