// The hot loops of the text commands. kernels.pyi says what each function does.

#include "automaton.h"
#include "fields.h"
#include "lines.h"
#include "literals.h"
#include "sort.h"

#define KERNEL(name) {#name, name, METH_VARARGS, NULL}

static PyMethodDef methods[] = {
    KERNEL(columns), KERNEL(count), KERNEL(cut), KERNEL(lines_matching), KERNEL(lines_with),
    KERNEL(replace), KERNEL(sort), KERNEL(uniq), {0},
};
static PyModuleDef definition = {.name = "kernels", .size = -1, .methods = methods};

__attribute__((visibility("default"))) PyObject *PyInit_kernels(void) {
    return PyModule_Create2(&definition, PYTHON_ABI_VERSION);
}
