// Scanning and copying bytes, sixteen at a time. Nothing here reads outside the text that it is given.
#pragma once

#include <stdint.h>

#include "python.h"

typedef struct {
    const char *start;
    Py_ssize_t size;
} Text;

// The two addresses that the format "y#" fills in.
#define TEXT(text) &(text).start, &(text).size

static inline Text between(const char *start, const char *stop) { return (Text){start, stop - start}; }
static inline const char *stop_of(Text text) { return text.start + text.size; }
static inline bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\n'; }
static inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

enum { WIDTH = 16 };
typedef char Vector __attribute__((vector_size(WIDTH)));

static inline Vector load(const char *at) {
    Vector bytes;
    __builtin_memcpy(&bytes, at, WIDTH);
    return bytes;
}

// A bit for each lane in which a comparison held. The second form is for the fuzzer's native build.
static inline unsigned bits(Vector lanes) {
#ifdef __wasm_simd128__
    return __builtin_wasm_bitmask_i8x16((signed char __attribute__((vector_size(WIDTH))))lanes);
#else
    unsigned found = 0;
    for (int i = 0; i < WIDTH; i++) found |= (lanes[i] & 1u) << i;
    return found;
#endif
}

// The first `one` or `other` from `at` on, or else `stop`.
static inline const char *find_either(const char *at, const char *stop, char one, char other) {
    for (; stop - at >= WIDTH; at += WIDTH) {
        unsigned found = bits((load(at) == one) | (load(at) == other));
        if (found) return at + __builtin_ctz(found);
    }
    while (at < stop && *at != one && *at != other) at++;
    return at;
}

static inline const char *find(const char *at, const char *stop, char byte) {
    return find_either(at, stop, byte, byte);
}

// Where the line that holds `at` starts, going back no further than `start`.
static inline const char *line_start(const char *start, const char *at, char end) {
    for (; at - start >= WIDTH; at -= WIDTH) {
        unsigned found = bits(load(at - WIDTH) == end);
        if (found) return at - WIDTH + (32 - __builtin_clz(found));
    }
    while (at > start && at[-1] != end) at--;
    return at;
}

static Py_ssize_t count_of(Text text, char byte) {
    Py_ssize_t count = 0, i = 0;
    for (; text.size - i >= WIDTH; i += WIDTH) count += __builtin_popcount(bits(load(text.start + i) == byte));
    for (; i < text.size; i++) count += text.start[i] == byte;
    return count;
}

static inline bool are_equal(Text one, Text other) {
    if (one.size != other.size) return false;
    Py_ssize_t i = 0;
    for (; one.size - i >= WIDTH; i += WIDTH)
        if (bits(load(one.start + i) != load(other.start + i))) return false;
    for (; i < one.size; i++)
        if (one.start[i] != other.start[i]) return false;
    return true;
}

// A block is whole lines, each with its end. Having checked that, a kernel can rely on finding one.
static bool check_block(Text block, char end) {
    if (!block.size || stop_of(block)[-1] == end) return true;
    PyErr_Format(PyExc_ValueError, "the block's last line has no end");
    return false;
}

// For a line or a field, this beats `memcpy`, which is a call out of WebAssembly. Returns the copy's end.
static inline char *copy(char *to, Text text) {
    const char *from = text.start;
    Py_ssize_t size = text.size;
    if (size >= WIDTH) {
        for (Py_ssize_t i = 0; i < size - WIDTH; i += WIDTH) __builtin_memcpy(to + i, from + i, WIDTH);
        __builtin_memcpy(to + size - WIDTH, from + size - WIDTH, WIDTH);
    } else if (size >= 8) {
        __builtin_memcpy(to, from, 8);
        __builtin_memcpy(to + size - 8, from + size - 8, 8);
    } else {
        for (Py_ssize_t i = 0; i < size; i++) to[i] = from[i];
    }
    return to + size;
}

// Output that grows. If memory runs out, `finish` reports it.
typedef struct {
    char *start;
    size_t size, room;
    bool failed;
} Output;

static bool grow(Output *output, size_t more) {
    size_t room = output->size + more + output->size / 2;
    char *start = output->failed || more > PTRDIFF_MAX - output->size ? NULL : PyMem_Realloc(output->start, room);
    if (start) *output = (Output){start, output->size, room, false};
    else output->failed = true;
    return start;
}

static inline void put(Output *output, Text text) {
    if (!text.size || ((size_t)text.size > output->room - output->size && !grow(output, text.size))) return;
    copy(output->start + output->size, text);
    output->size += text.size;
}

static PyObject *finish(Output *output) {
    PyObject *result = output->failed ? PyErr_NoMemory() : PyBytes_FromStringAndSize(output->start, output->size);
    PyMem_Free(output->start);
    return result;
}
