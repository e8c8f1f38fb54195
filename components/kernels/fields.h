// Taking fields out of lines, for cut and awk.
#pragma once

#include "text.h"

typedef struct {
    Py_ssize_t start, stop;
} Range;

static bool parse_range(PyObject *item, void *range) {
    return PyArg_Parse(item, "(nn)", &((Range *)range)->start, &((Range *)range)->stop);
}

static PyObject *cut(PyObject *module, PyObject *arguments) {
    Text block, glue;
    char end, delimiter;
    PyObject *list;
    int only_delimited;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(arguments, "y#ccOy#p", TEXT(block), &end, &delimiter, &list, TEXT(glue), &only_delimited))
        return NULL;
    Range *ranges = check_block(block, end) ? parse_list(list, &count, sizeof(Range), parse_range) : NULL;
    if (!ranges) return NULL;

    Output output = {0};
    for (const char *at = block.start, *stop = stop_of(block); at < stop; at++) {
        const char *after = find_either(at, stop, delimiter, end);
        if (*after == end) {
            if (!only_delimited) put(&output, between(at, after + 1));
            at = after;
            continue;
        }
        bool is_first = true;
        Range *range = ranges;
        for (Py_ssize_t field = 0;; field++) {
            if (range < ranges + count && field >= range->start && field < range->stop) {
                if (!is_first) put(&output, glue);
                put(&output, between(at, after));
                is_first = false;
            }
            while (range < ranges + count && range->stop <= field + 1) range++;
            if (range == ranges + count || *after == end) break;
            at = after + 1;
            after = find_either(at, stop, delimiter, end);
        }
        at = find(after, stop, end);
        put(&output, (Text){at, 1});
    }
    PyMem_Free(ranges);
    return finish(&output);
}

// The strings that were made last. Using one again saves making it, and hashing it as an array's key.
enum { RECENT_BITS = 10, RECENT = 1 << RECENT_BITS };
typedef struct {
    Text text;
    PyObject *string;  // Borrowed from the column that has it.
} Recent;

static PyObject *string_of(Text text, Recent *recent) {
    uint32_t hash = text.size;
    for (Py_ssize_t i = text.size > WIDTH ? text.size - WIDTH : 0; i < text.size; i++) hash = hash * 31 + text.start[i];
    Recent *slot = &recent[hash * 2654435769u >> (32 - RECENT_BITS)];
    if (slot->string && are_equal(slot->text, text)) Py_IncRef(slot->string);
    else *slot = (Recent){text, PyUnicode_DecodeUTF8(text.start, text.size, NULL)};
    return slot->string;
}

// The field at `*at`, which then moves past it. Beyond the last, fields are empty.
static inline Text take_field(const char **at, const char *stop, Text separator) {
    const char *start = *at;
    if (separator.size) {
        const char *after = find(start, stop, *separator.start);
        *at = after + (after < stop);
        return between(start, after);
    }
    while (start < stop && is_blank(*start)) start++;
    const char *after = start;
    for (; stop - after >= WIDTH; after += WIDTH) {
        unsigned found = bits((load(after) == ' ') | (load(after) == '\t') | (load(after) == '\n'));
        if (found) return between(start, *at = after + __builtin_ctz(found));
    }
    while (after < stop && !is_blank(*after)) after++;
    return between(start, *at = after);
}

typedef struct {
    Py_ssize_t index;
    PyObject *strings;  // Borrowed from the result.
} Column;

static bool parse_column(PyObject *item, void *column) {
    return PyArg_Parse(item, "n", &((Column *)column)->index);
}

static bool fill_columns(PyObject *result, Column *columns, PyObject *lines, Text separator, Recent *recent) {
    Py_ssize_t width = PyList_Size(result), height = PyList_Size(lines);
    if (height < 0) return false;
    for (Py_ssize_t i = 0; i < width; i++) {
        if (!(columns[i].strings = PyList_New(height))) return false;
        PyList_SetItem(result, i, columns[i].strings);
    }
    for (Py_ssize_t row = 0; row < height; row++) {
        Py_ssize_t size, taken = 0;
        const char *at = PyUnicode_AsUTF8AndSize(PyList_GetItem(lines, row), &size);
        if (!at) return false;
        const char *stop = at + size;
        for (Column *column = columns; column < columns + width; column++) {
            for (; taken + 1 < column->index && at < stop; taken++) take_field(&at, stop, separator);
            PyObject *string = string_of(take_field(&at, stop, separator), recent);
            if (!string) return false;
            PyList_SetItem(column->strings, row, string);
            taken++;
        }
    }
    return true;
}

static PyObject *columns(PyObject *module, PyObject *arguments) {
    PyObject *lines, *indexes;
    Text separator;
    Py_ssize_t width;
    if (!PyArg_ParseTuple(arguments, "Oy#O", &lines, TEXT(separator), &indexes)) return NULL;
    Column *wanted = parse_list(indexes, &width, sizeof(Column), parse_column);
    if (!wanted) return NULL;
    Recent *recent = PyMem_Calloc(RECENT, sizeof(Recent));
    PyObject *result = recent ? PyList_New(width) : PyErr_NoMemory();
    if (result && !fill_columns(result, wanted, lines, separator, recent)) {
        Py_DecRef(result);
        result = NULL;
    }
    PyMem_Free(recent);
    PyMem_Free(wanted);
    return result;
}
