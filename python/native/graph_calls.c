/* The methods of `Graph`: one for each call of weft/graph.h. */
#include "graph.h"

static PyObject *finish(WeftPyGraph *self, PyThreadState *python, WeftStatus status, WeftError *err)
{
    return weft_py_graph_leave(self, python, status, err) ? Py_NewRef(Py_None) : NULL;
}

/* Building */

static PyObject *add_input(WeftPyGraph *self, PyObject *args)
{
    const char *stream, *type = NULL;
    PyThreadState *python =
        PyArg_ParseTuple(args, "s|z:add_input", &stream, &type) ? weft_py_graph_enter(self) : NULL;
    WeftError err;
    return python
               ? finish(self, python, weft_graph_add_input(self->graph, stream, type, &err), &err)
               : NULL;
}

static PyObject *add_node(WeftPyGraph *self, PyObject *args, PyObject *keywords)
{
    char *names[] = {"type",         "name",       "inputs",  "outputs", "side_inputs",
                     "side_outputs", "back_edges", "options", "module",  NULL};
    WeftGraphNodeDesc node = {.struct_size = sizeof node};
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "s|$zzzzzzzz:add_node", names, &node.type,
                                     &node.name, &node.inputs, &node.outputs, &node.side_inputs,
                                     &node.side_outputs, &node.back_edges, &node.options,
                                     &node.module))
        return NULL;
    PyThreadState *python = weft_py_graph_enter(self);
    WeftError err;
    return python ? finish(self, python, weft_graph_add_node(self->graph, &node, &err), &err)
                  : NULL;
}

static PyObject *check(WeftPyGraph *self, PyObject *unused)
{
    (void)unused;
    PyThreadState *python = weft_py_graph_enter(self);
    WeftError err;
    return python ? finish(self, python, weft_graph_check(self->graph, &err), &err) : NULL;
}

static PyObject *add_poller(WeftPyGraph *self, PyObject *args)
{
    const char *stream;
    PyThreadState *python =
        PyArg_ParseTuple(args, "s:add_poller", &stream) ? weft_py_graph_enter(self) : NULL;
    if (!python)
        return NULL;
    WeftPoller *poller;
    WeftError err;
    const WeftStatus status = weft_graph_add_poller(self->graph, stream, &poller, &err);
    return weft_py_graph_leave(self, python, status, &err) ? weft_py_poller_new(self, poller)
                                                           : NULL;
}

static WeftStatus call_back(void *user, WeftPacket *packet, WeftError *err)
{
    const WeftPyLoan *loan = user;
    WeftPy *py = loan->registry->py;
    PyGILState_STATE state;
    WeftStatus status = weft_py_enter(py, &state, err);
    if (status != WEFT_OK)
        return status;
    PyObject *result =
        PyObject_CallFunction(loan->object, "N", weft_py_packet_new(py, weft_packet_ref(packet)));
    status = !result              ? weft_py_carry(&loan->registry->raised, err)
             : result == Py_False ? WEFT_END
                                  : WEFT_OK;
    Py_XDECREF(result);
    weft_py_leave(py, state);
    return status;
}

static PyObject *add_callback(WeftPyGraph *self, PyObject *args)
{
    const char *stream;
    PyObject *function;
    WeftPyLoan *loan = PyArg_ParseTuple(args, "sO:add_callback", &stream, &function)
                           ? weft_py_registry_lend(self->registry, function)
                           : NULL;
    PyThreadState *python = loan ? weft_py_graph_enter(self) : NULL;
    if (!python)
        return NULL;
    WeftError err;
    const WeftStatus status = weft_graph_add_callback(self->graph, stream, call_back, loan, &err);
    return finish(self, python, status, &err);
}

static PyObject *give(WeftPyGraph *self, PyObject *args,
                      WeftStatus (*set)(WeftGraph *, const char *, WeftPacket *, WeftError *))
{
    const char *name;
    PyObject *object;
    WeftPacket *packet =
        PyArg_ParseTuple(args, "sO", &name, &object) ? weft_py_packet_of(self->py, object) : NULL;
    PyThreadState *python = packet ? weft_py_graph_enter(self) : NULL;
    WeftError err;
    return python
               ? finish(self, python, set(self->graph, name, weft_packet_ref(packet), &err), &err)
               : NULL;
}

static PyObject *set_side_packet(WeftPyGraph *self, PyObject *args)
{
    return give(self, args, weft_graph_set_side_packet);
}

static PyObject *set_header(WeftPyGraph *self, PyObject *args)
{
    return give(self, args, weft_graph_set_header);
}

/* Running */

static PyObject *start(WeftPyGraph *self, PyObject *unused)
{
    (void)unused;
    if (!weft_py_graph_is_running(self))
        Py_CLEAR(self->registry->raised);
    PyThreadState *python = weft_py_graph_enter(self);
    WeftError err;
    return python ? finish(self, python, weft_graph_start(self->graph, &err), &err) : NULL;
}

static PyObject *send_packet(WeftPyGraph *self, PyObject *args)
{
    const char *stream;
    PyObject *object;
    long long time;
    WeftPacket *packet = PyArg_ParseTuple(args, "sOL:send", &stream, &object, &time)
                             ? weft_py_packet_of(self->py, object)
                             : NULL;
    PyThreadState *python = packet ? weft_py_graph_enter(self) : NULL;
    if (!python)
        return NULL;
    WeftError err;
    const WeftStatus status =
        weft_graph_send(self->graph, stream, weft_packet_ref(packet), time, &err);
    return finish(self, python, status, &err);
}

static PyObject *wait_room(WeftPyGraph *self, PyObject *args)
{
    const char *stream;
    int64_t timeout;
    PyThreadState *python =
        PyArg_ParseTuple(args, "sO&:wait_room", &stream, weft_py_timeout_converter, &timeout)
            ? weft_py_graph_enter(self)
            : NULL;
    if (!python)
        return NULL;
    WeftError err;
    return finish(self, python, weft_graph_wait_room(self->graph, stream, timeout, &err), &err);
}

static PyObject *advance_input(WeftPyGraph *self, PyObject *args)
{
    const char *stream;
    long long bound;
    PyThreadState *python = PyArg_ParseTuple(args, "sL:advance_input", &stream, &bound)
                                ? weft_py_graph_enter(self)
                                : NULL;
    if (!python)
        return NULL;
    WeftError err;
    return finish(self, python, weft_graph_advance_input(self->graph, stream, bound, &err), &err);
}

static PyObject *call_with_text(WeftPyGraph *self, PyObject *args, const char *format,
                                WeftStatus (*call)(WeftGraph *, const char *, WeftError *))
{
    const char *name = NULL;
    PyThreadState *python =
        PyArg_ParseTuple(args, format, &name) ? weft_py_graph_enter(self) : NULL;
    WeftError err;
    return python ? finish(self, python, call(self->graph, name, &err), &err) : NULL;
}

static PyObject *close_input(WeftPyGraph *self, PyObject *args)
{
    return call_with_text(self, args, "|z:close_input", weft_graph_close_input);
}

static PyObject *wait_idle(WeftPyGraph *self, PyObject *seconds)
{
    int64_t timeout;
    PyThreadState *python =
        weft_py_timeout_converter(seconds, &timeout) ? weft_py_graph_enter(self) : NULL;
    WeftError err;
    return python ? finish(self, python, weft_graph_wait_idle(self->graph, timeout, &err), &err)
                  : NULL;
}

static PyObject *wait_done(WeftPyGraph *self, PyObject *seconds)
{
    int64_t timeout;
    PyThreadState *python =
        weft_py_timeout_converter(seconds, &timeout) ? weft_py_graph_enter(self) : NULL;
    if (!python)
        return NULL;
    WeftError err;
    return finish(self, python, weft_graph_wait_done(self->graph, timeout, &err), &err);
}

static PyObject *stop(WeftPyGraph *self, PyObject *unused)
{
    (void)unused;
    PyThreadState *python = weft_py_graph_enter(self);
    WeftError err;
    return python ? finish(self, python, weft_graph_stop(self->graph, &err), &err) : NULL;
}

static PyObject *cancel(WeftPyGraph *self, PyObject *unused)
{
    (void)unused;
    weft_graph_cancel(self->graph);
    Py_RETURN_NONE;
}

/* Changing */

static PyObject *remove_node(WeftPyGraph *self, PyObject *args)
{
    return call_with_text(self, args, "s:remove_node", weft_graph_remove_node);
}

static PyObject *reset_node(WeftPyGraph *self, PyObject *args)
{
    const char *name, *options;
    PyThreadState *python =
        PyArg_ParseTuple(args, "ss:reset_node", &name, &options) ? weft_py_graph_enter(self) : NULL;
    if (!python)
        return NULL;
    WeftError err;
    return finish(self, python, weft_graph_reset_node(self->graph, name, options, &err), &err);
}

static PyObject *change(WeftPyGraph *self, PyObject *args)
{
    WeftPyChange given;
    if (!weft_py_change_read(args, &given))
        return NULL;
    PyThreadState *python = weft_py_graph_enter(self);
    WeftError err;
    PyObject *result =
        python ? finish(self, python, weft_graph_change(self->graph, &given.desc, &err), &err)
               : NULL;
    weft_py_change_release(&given);
    return result;
}

static PyObject *update(WeftPyGraph *self, PyObject *args)
{
    return call_with_text(self, args, "s:update", weft_graph_update);
}

/* Looking */

static PyObject *side_packet(WeftPyGraph *self, PyObject *args)
{
    const char *name;
    PyThreadState *python =
        PyArg_ParseTuple(args, "s:side_packet", &name) ? weft_py_graph_enter(self) : NULL;
    if (!python)
        return NULL;
    WeftPacket *packet;
    WeftError err;
    const WeftStatus status = weft_graph_side_packet(self->graph, name, &packet, &err);
    return weft_py_graph_leave(self, python, status, &err) ? weft_py_packet_new(self->py, packet)
                                                           : NULL;
}

static PyObject *counter(WeftPyGraph *self, PyObject *args)
{
    const char *name;
    PyThreadState *python =
        PyArg_ParseTuple(args, "s:counter", &name) ? weft_py_graph_enter(self) : NULL;
    if (!python)
        return NULL;
    const int64_t value = weft_graph_counter(self->graph, name);
    PyEval_RestoreThread(python);
    return PyLong_FromLongLong(value);
}

static PyObject *ask(WeftPyGraph *self, WeftStatus (*call)(WeftGraph *, char **, WeftError *))
{
    PyThreadState *python = weft_py_graph_enter(self);
    if (!python)
        return NULL;
    char *text;
    WeftError err;
    const WeftStatus status = call(self->graph, &text, &err);
    return weft_py_graph_leave(self, python, status, &err)
               ? weft_py_text(self->py, status, text, &err)
               : NULL;
}

static PyObject *describe(WeftPyGraph *self, PyObject *unused)
{
    (void)unused;
    return ask(self, weft_graph_describe);
}

static PyObject *draw(WeftPyGraph *self, PyObject *unused)
{
    (void)unused;
    return ask(self, weft_graph_draw);
}

static PyObject *report(WeftPyGraph *self, PyObject *unused)
{
    (void)unused;
    return ask(self, weft_graph_report);
}

static PyObject *trace(WeftPyGraph *self, PyObject *unused)
{
    (void)unused;
    return ask(self, weft_graph_trace);
}

static WeftStatus explain_as_text(WeftGraph *graph, char **out, WeftError *err)
{
    return weft_graph_explain(graph, WEFT_STYLE_TEXT, out, err);
}

static WeftStatus explain_as_json(WeftGraph *graph, char **out, WeftError *err)
{
    return weft_graph_explain(graph, WEFT_STYLE_JSON, out, err);
}

static PyObject *explain(WeftPyGraph *self, PyObject *is_json)
{
    return ask(self, is_json == Py_True ? explain_as_json : explain_as_text);
}

const PyMethodDef weft_py_graph_methods[] = {
    {"add_input", (PyCFunction)add_input, METH_VARARGS, NULL},
    {"add_node", (PyCFunction)(void (*)(void))add_node, METH_VARARGS | METH_KEYWORDS, NULL},
    {"check", (PyCFunction)check, METH_NOARGS, NULL},
    {"add_poller", (PyCFunction)add_poller, METH_VARARGS, NULL},
    {"add_callback", (PyCFunction)add_callback, METH_VARARGS, NULL},
    {"set_side_packet", (PyCFunction)set_side_packet, METH_VARARGS, NULL},
    {"set_header", (PyCFunction)set_header, METH_VARARGS, NULL},
    {"start", (PyCFunction)start, METH_NOARGS, NULL},
    {"send", (PyCFunction)send_packet, METH_VARARGS, NULL},
    {"wait_room", (PyCFunction)wait_room, METH_VARARGS, NULL},
    {"advance_input", (PyCFunction)advance_input, METH_VARARGS, NULL},
    {"close_input", (PyCFunction)close_input, METH_VARARGS, NULL},
    {"wait_idle", (PyCFunction)wait_idle, METH_O, NULL},
    {"wait_done", (PyCFunction)wait_done, METH_O, NULL},
    {"stop", (PyCFunction)stop, METH_NOARGS, NULL},
    {"cancel", (PyCFunction)cancel, METH_NOARGS, NULL},
    {"remove_node", (PyCFunction)remove_node, METH_VARARGS, NULL},
    {"change", (PyCFunction)change, METH_VARARGS, NULL},
    {"reset_node", (PyCFunction)reset_node, METH_VARARGS, NULL},
    {"update", (PyCFunction)update, METH_VARARGS, NULL},
    {"side_packet", (PyCFunction)side_packet, METH_VARARGS, NULL},
    {"counter", (PyCFunction)counter, METH_VARARGS, NULL},
    {"describe", (PyCFunction)describe, METH_NOARGS, NULL},
    {"draw", (PyCFunction)draw, METH_NOARGS, NULL},
    {"report", (PyCFunction)report, METH_NOARGS, NULL},
    {"trace", (PyCFunction)trace, METH_NOARGS, NULL},
    {"explain", (PyCFunction)explain, METH_O, NULL},
    {0},
};
