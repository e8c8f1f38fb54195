// Finding and replacing literal text.
#pragma once

#include "text.h"

enum { CASE_BIT = 'a' - 'A' };

static inline char lower(char byte) { return byte >= 'A' && byte <= 'Z' ? byte + CASE_BIT : byte; }

static inline bool is_at(const char *at, Text literal, bool fold) {
    if (!fold) return are_equal((Text){at, literal.size}, literal);
    for (Py_ssize_t i = 0; i < literal.size; i++)
        if (lower(at[i]) != lower(literal.start[i])) return false;
    return true;
}

// The first copy of `literal`, or else `stop`. Only places that have its first and last bytes get a closer look.
static inline const char *find_literal(const char *at, const char *stop, Text literal, bool fold) {
    Py_ssize_t reach = literal.size - 1;
    char ignored = fold ? CASE_BIT : 0, first = literal.start[0] | ignored, last = literal.start[reach] | ignored;
    for (; stop - at - reach >= WIDTH; at += WIDTH) {
        unsigned found = bits(((load(at) | ignored) == first) & ((load(at + reach) | ignored) == last));
        for (; found; found &= found - 1)
            if (is_at(at + __builtin_ctz(found), literal, fold)) return at + __builtin_ctz(found);
    }
    for (; stop - at > reach; at++)
        if (is_at(at, literal, fold)) return at;
    return stop;
}

static bool check_literal(Text literal, char end) {
    if (literal.size && !count_of(literal, end)) return true;
    PyErr_Format(PyExc_ValueError, "a literal can't be empty, or hold the end of a line");
    return false;
}

typedef struct {
    Text literal;
    const char *next;
} Search;

static bool parse_search(PyObject *item, void *search) {
    return PyArg_Parse(item, "y#", TEXT(((Search *)search)->literal));
}

static PyObject *lines_with(PyObject *module, PyObject *arguments) {
    Text block;
    char end;
    PyObject *literals;
    int fold, invert;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(arguments, "y#cOpp", TEXT(block), &end, &literals, &fold, &invert)) return NULL;
    Search *searches = check_block(block, end) ? parse_list(literals, &count, sizeof(Search), parse_search) : NULL;
    if (!searches) return NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!check_literal(searches[i].literal, end)) {
            PyMem_Free(searches);
            return NULL;
        }
    }

    Output output = {0};
    for (const char *at = block.start, *stop = stop_of(block); at < stop;) {
        const char *hit = stop;
        for (Search *search = searches; search < searches + count; search++) {
            if (!search->next || search->next < at) search->next = find_literal(at, stop, search->literal, fold);
            if (search->next < hit) hit = search->next;
        }
        const char *line = line_start(at, hit, end), *next = hit < stop ? find(hit, stop, end) + 1 : stop;
        put(&output, invert ? between(at, line) : between(line, next));
        at = next;
    }
    PyMem_Free(searches);
    return finish(&output);
}

static PyObject *replace(PyObject *module, PyObject *arguments) {
    Text block, old, new;
    char end;
    int everywhere;
    if (!PyArg_ParseTuple(arguments, "y#cy#y#p", TEXT(block), &end, TEXT(old), TEXT(new), &everywhere)) return NULL;
    if (!check_block(block, end) || !check_literal(old, end)) return NULL;

    Output output = {0};
    grow(&output, block.size);
    const char *copied = block.start, *stop = stop_of(block);
    for (const char *at = copied; (at = find_literal(at, stop, old, false)) < stop;) {
        put(&output, between(copied, at));
        put(&output, new);
        copied = at + old.size;
        at = everywhere ? copied : find(copied, stop, end);
    }
    put(&output, between(copied, stop));
    return finish(&output);
}
