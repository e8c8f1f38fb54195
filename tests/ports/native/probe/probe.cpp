#include <Python.h>
#include <fcntl.h>
#include <setjmp.h>

#include <stdexcept>
#include <vector>

// Appends the rest of a file, from `offset`, to a descriptor, and then to the file itself.
static PyObject *copy(PyObject *, PyObject *arguments) {
    const char *path;
    long offset;
    int fd;
    if (!PyArg_ParseTuple(arguments, "sli", &path, &offset, &fd)) return nullptr;
    FILE *file = fopen(path, "rb");
    if (!file) return PyErr_SetFromErrno(PyExc_OSError);
    std::vector<char> data(4 << 20);
    fseek(file, offset, SEEK_SET);
    size_t size = fread(data.data(), 1, data.size(), file);
    fclose(file);
    if (write(fd, data.data(), size) < 0) return PyErr_SetFromErrno(PyExc_OSError);
    file = fopen(path, "a");
    fwrite(data.data(), 1, size, file);
    fclose(file);
    return PyLong_FromLong(lseek(fd, 0, SEEK_CUR));
}

static PyObject *caught(PyObject *, PyObject *) {
    try {
        return PyLong_FromLong(std::stoi("not a number"));
    } catch (const std::logic_error &error) {
        return PyUnicode_FromString(error.what());
    }
}

[[gnu::noinline]] static void jump(jmp_buf place) { longjmp(place, 7); }

static PyObject *jumped(PyObject *, PyObject *) {
    jmp_buf place;
    int value = setjmp(place);
    if (value == 0) jump(place);
    return PyLong_FromLong(value);
}

static PyMethodDef methods[] = {
    {"copy", copy, METH_VARARGS}, {"caught", caught, METH_NOARGS}, {"jumped", jumped, METH_NOARGS}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "probe", nullptr, 0, methods};

PyMODINIT_FUNC PyInit_probe() { return PyModuleDef_Init(&module); }
