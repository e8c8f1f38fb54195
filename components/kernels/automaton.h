// Running a regular expression's position automaton over lines. Each of its states is one bit of a word.
#pragma once

#include "text.h"

enum { MAX_STATES = 64, ASCII = 128 };
typedef uint64_t States;

// The layout of the table that the caller packs.
typedef struct {
    States at_start, first, last;
    States follows[MAX_STATES];
    States accepting[ASCII];  // For each byte, the states that it may lead to.
} Automaton;

// Most states lead only to themselves and to the next, which one step can do for all of them at once.
typedef struct {
    States stay, advance, jump;
} Moves;

static Moves moves_of(const Automaton *automaton) {
    Moves moves = {0};
    for (int i = 0; i < MAX_STATES; i++) {
        States state = (States)1 << i, follows = automaton->follows[i];
        moves.stay |= follows & state;
        moves.advance |= follows & state << 1;
        if (follows & ~(state | state << 1)) moves.jump |= state;
    }
    return moves;
}

static inline bool has_match(const Automaton *automaton, Moves moves, Text line) {
    States active = automaton->at_start, first = automaton->first, last = automaton->last;
    for (const char *at = line.start; at < stop_of(line) && !(active & last); at++) {
        States next = first | (active & moves.stay) | (active << 1 & moves.advance);
        for (States jumping = active & moves.jump; jumping; jumping &= jumping - 1)
            next |= automaton->follows[__builtin_ctzll(jumping)];
        active = next & automaton->accepting[(uint8_t)*at % ASCII];
    }
    return active & last;
}

static inline bool is_ascii(Text text) {
    Py_ssize_t i = 0;
    for (; text.size - i >= WIDTH; i += WIDTH)
        if (bits((load(text.start + i) & (char)ASCII) != 0)) return false;
    for (; i < text.size; i++)
        if (text.start[i] & ASCII) return false;
    return true;
}

static PyObject *lines_matching(PyObject *module, PyObject *arguments) {
    Text block, table;
    char end;
    int invert;
    Automaton automaton;
    if (!PyArg_ParseTuple(arguments, "y#cy#p", TEXT(block), &end, TEXT(table), &invert)) return NULL;
    if (!check_block(block, end)) return NULL;
    if (table.size != sizeof automaton) return PyErr_Format(PyExc_ValueError, "the table has the wrong size");
    copy((char *)&automaton, table);

    Moves moves = moves_of(&automaton);
    Output output = {0};
    for (const char *at = block.start, *stop = stop_of(block); at < stop;) {
        Text line = between(at, find(at, stop, end) + 1);
        if (!is_ascii(line) || has_match(&automaton, moves, line) != invert) put(&output, line);
        at = stop_of(line);
    }
    return finish(&output);
}
