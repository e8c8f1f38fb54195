/* Sends an extension module's file calls through Python's `os`.

   Under witbox, Python's descriptors and working directory are the host's, and libc knows nothing of them.
   These definitions are linked into each module that calls them, ahead of libc's. So `np.save` can write to
   a file that Python opened, and FreeType finds a font by the path that Python would. */

#include <Python.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#define MAX_TRANSFER (1 << 20) /* Each read or write passes through a bytes object. */

/* Calls os.NAME with the arguments of a Py_BuildValue format. Returns its number, or the size of its bytes
   after copying them to `buffer`. On an exception it sets errno and returns -1. */
static long long call_os(const char *name, void *buffer, const char *format, ...) {
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *earlier = PyErr_GetRaisedException();
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *function = arguments ? PyImport_ImportModuleAttrString("os", name) : NULL;
    PyObject *result = function ? PyObject_CallObject(function, arguments) : NULL;

    long long answer = 0;
    int saved_errno = errno;
    if (result == NULL) {
        PyObject *error = PyErr_GetRaisedException();
        PyObject *number = PyObject_GetAttrString(error, "errno");
        saved_errno = number && PyLong_Check(number) ? PyLong_AsLong(number) : EIO;
        Py_XDECREF(number);
        Py_DECREF(error);
        answer = -1;
    } else if (PyBytes_Check(result)) {
        answer = PyBytes_GET_SIZE(result);
        memcpy(buffer, PyBytes_AS_STRING(result), answer);
    } else if (PyLong_Check(result)) {
        answer = PyLong_AsLongLong(result);
    }
    Py_XDECREF(result);
    Py_XDECREF(function);
    Py_XDECREF(arguments);
    PyErr_SetRaisedException(earlier);
    PyGILState_Release(lock);
    errno = saved_errno;
    return answer;
}

static Py_ssize_t capped(size_t size) { return size < MAX_TRANSFER ? size : MAX_TRANSFER; }

int open(const char *path, int flags, ...) { return call_os("open", NULL, "(yii)", path, flags, 0666); }

int close(int fd) { return call_os("close", NULL, "(i)", fd); }

off_t(lseek)(int fd, off_t offset, int whence) { return call_os("lseek", NULL, "(iLi)", fd, offset, whence); }

/* WASI's headers turn lseek(fd, 0, SEEK_CUR) into this. */
off_t __wasilibc_tell(int fd) { return (lseek)(fd, 0, SEEK_CUR); }

ssize_t read(int fd, void *buffer, size_t size) { return call_os("read", buffer, "(in)", fd, capped(size)); }

/* Writes everything, because stdio and most libraries take a short write for an error. */
ssize_t write(int fd, const void *buffer, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t count = call_os("write", NULL, "(iy#)", fd, (const char *)buffer + done, capped(size - done));
        if (count <= 0) return done ? (ssize_t)done : count;
        done += count;
    }
    return done;
}

static ssize_t read_stream(void *fd, char *buffer, size_t size) { return read((intptr_t)fd, buffer, size); }

/* stdio notices an error only by a negative count. */
static ssize_t write_stream(void *fd, const char *buffer, size_t size) {
    return (size_t)write((intptr_t)fd, buffer, size) == size ? (ssize_t)size : -1;
}

static int seek_stream(void *fd, off_t *offset, int whence) {
    *offset = (lseek)((intptr_t)fd, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static int close_stream(void *fd) { return close((intptr_t)fd); }

FILE *fdopen(int fd, const char *mode) {
    cookie_io_functions_t functions = {read_stream, write_stream, seek_stream, close_stream};
    return fopencookie((void *)(intptr_t)fd, mode, functions);
}

FILE *fopen(const char *path, const char *mode) {
    int flags = strchr(mode, '+') ? O_RDWR : mode[0] == 'r' ? O_RDONLY : O_WRONLY;
    if (mode[0] == 'w') flags |= O_CREAT | O_TRUNC;
    if (mode[0] == 'a') flags |= O_CREAT | O_APPEND;
    if (strchr(mode, 'x')) flags |= O_EXCL;
    int fd = open(path, flags);
    if (fd < 0) return NULL;
    FILE *stream = fdopen(fd, mode);
    if (stream == NULL) close(fd);
    return stream;
}
