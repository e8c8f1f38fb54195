// Counting lines, and runs of equal ones.
#pragma once

#include "text.h"

static PyObject *count(PyObject *module, PyObject *arguments) {
    Text data;
    char byte;
    if (!PyArg_ParseTuple(arguments, "y#c", TEXT(data), &byte)) return NULL;
    return Py_BuildValue("n", count_of(data, byte));
}

// As "%7d ".
static void put_length(Output *output, unsigned long long length) {
    char label[] = "                     ", *stop = label + sizeof label - 1, *at = stop - 1;
    do *--at = '0' + length % 10;
    while (length /= 10);
    put(output, between(at < stop - 8 ? at : stop - 8, stop));
}

static PyObject *uniq(PyObject *module, PyObject *arguments) {
    Text block, line;
    char end;
    unsigned long long length;
    int singles, repeats, counted;
    if (!PyArg_ParseTuple(arguments, "y#c(y#K)ppp", TEXT(block), &end, TEXT(line), &length, &singles, &repeats, &counted))
        return NULL;
    if (!check_block(block, end)) return NULL;

    Output output = {0};
    const char *at = block.start, *stop = stop_of(block);
    do {
        Text next = between(at, at < stop ? find(at, stop, end) + 1 : stop);
        if (next.size && are_equal(next, line)) {
            length++;
        } else {
            if (length > 1 ? repeats : length && singles) {
                if (counted) put_length(&output, length);
                put(&output, line);
            }
            line = next;
            length = next.size > 0;
        }
        at = stop_of(next);
    } while (at < stop);
    return Py_BuildValue("N(y#K)", finish(&output), line.start, line.size, length);
}
