// The part of Python's stable ABI that the kernels use. Declaring it here spares a build Python's headers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct PyObject PyObject;
typedef ptrdiff_t Py_ssize_t;

typedef struct {
    const char *name;
    PyObject *(*function)(PyObject *module, PyObject *arguments);
    int flags;
    const char *doc;
} PyMethodDef;

typedef struct {
    void *base[5];
    const char *name;
    const char *doc;
    Py_ssize_t size;
    PyMethodDef *methods;
    void *hooks[4];
} PyModuleDef;

enum { METH_VARARGS = 1, PYTHON_ABI_VERSION = 3 };

extern PyObject *PyExc_ValueError;

int PyArg_ParseTuple(PyObject *arguments, const char *format, ...);
int PyArg_Parse(PyObject *argument, const char *format, ...);
PyObject *Py_BuildValue(const char *format, ...);
void Py_IncRef(PyObject *object);
void Py_DecRef(PyObject *object);
char *PyBytes_AsString(PyObject *bytes);
PyObject *PyBytes_FromStringAndSize(const char *text, Py_ssize_t size);
PyObject *PyErr_Format(PyObject *type, const char *format, ...);
PyObject *PyErr_NoMemory(void);
PyObject *PyList_GetItem(PyObject *list, Py_ssize_t index);
PyObject *PyList_New(Py_ssize_t size);
int PyList_SetItem(PyObject *list, Py_ssize_t index, PyObject *item);
Py_ssize_t PyList_Size(PyObject *list);
void PyMem_Free(void *memory);
void *PyMem_Calloc(size_t count, size_t size);
void *PyMem_Realloc(void *memory, size_t size);
PyObject *PyModule_Create2(PyModuleDef *definition, int version);
const char *PyUnicode_AsUTF8AndSize(PyObject *text, Py_ssize_t *size);
PyObject *PyUnicode_DecodeUTF8(const char *text, Py_ssize_t size, const char *errors);

// The items of `list`, each parsed by `parse` into `size` bytes. The caller frees them with PyMem_Free.
static void *parse_list(PyObject *list, Py_ssize_t *count, size_t size, bool (*parse)(PyObject *, void *)) {
    if ((*count = PyList_Size(list)) < 0) return NULL;
    char *items = PyMem_Calloc(*count, size);
    if (!items) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < *count; i++) {
        if (!parse(PyList_GetItem(list, i), items + i * size)) {
            PyMem_Free(items);
            return NULL;
        }
    }
    return items;
}
