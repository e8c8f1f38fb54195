// Sorting lines with a multikey quicksort.
//
// Each line has a rank, a 64-bit number made from the next few bytes of its key. Lines are partitioned by
// rank alone, and only those whose ranks are equal read on: more of that key, and then the next key.
#pragma once

#include "text.h"

typedef struct {
    Py_ssize_t field, byte;  // Counted from 1. In a stop, 0 means the end of the line, or of the field.
    int skips_blanks;
} Position;

typedef struct {
    Position start, stop;
    int numeric, reverse;
} Key;

typedef struct {
    uint64_t rank;
    Text text;    // Without its end. A line that is left out has the size -1.
    Text unread;  // The rest of the key.
} Line;

typedef struct {
    Key *keys;
    Py_ssize_t key_count;
    Text separator;  // If it is empty, a field starts where blanks do.
    int unique;
    uint32_t random;
} Sort;

// What the ranks of some lines stand for. After the last key, that is their places in the input.
typedef struct {
    Py_ssize_t key;
    bool is_magnitude;  // A number is ranked by its sign and length first, and then by its digits, as text.
    bool reverse;
} Stage;

typedef struct {
    Line *lines;
    size_t count;
    Stage stage;
} Part;

enum { CHUNK = 7, HAS_MORE = CHUNK + 1 };
static const uint64_t RANK_OF_ZERO = 1ull << 63;

static inline const char *skip_blanks(const char *at, const char *stop) {
    while (at < stop && is_blank(*at)) at++;
    return at;
}

static inline const char *field_end(const char *at, const char *stop, Text separator) {
    if (separator.size) return find(at, stop, *separator.start);
    for (at = skip_blanks(at, stop); at < stop && !is_blank(*at);) at++;
    return at;
}

static inline const char *field_start(Text line, Py_ssize_t field, Text separator) {
    const char *at = line.start, *stop = stop_of(line);
    for (; field > 1 && at < stop; field--) {
        at = field_end(at, stop, separator);
        at += separator.size && at < stop;
    }
    return at;
}

static inline const char *locate(Text line, Position position, Py_ssize_t offset, Text separator) {
    const char *at = field_start(line, position.field, separator), *stop = stop_of(line);
    if (position.skips_blanks) at = skip_blanks(at, stop);
    return offset < stop - at ? at + offset : stop;
}

static Text key_of(Text line, const Key *key, Text separator) {
    const char *start = locate(line, key->start, key->start.byte - 1, separator), *stop = stop_of(line);
    if (key->stop.byte) stop = locate(line, key->stop, key->stop.byte, separator);
    else if (key->stop.field) stop = field_end(field_start(line, key->stop.field, separator), stop, separator);
    return between(start, stop > start ? stop : start);
}

// Also trims `number` to its digits and point, without the zeros that add nothing.
static uint64_t take_magnitude(Text *number) {
    const char *stop = stop_of(*number), *at = skip_blanks(number->start, stop);
    bool is_negative = at < stop && *at == '-';
    for (at += is_negative; at < stop && *at == '0';) at++;
    const char *start = at;
    while (at < stop && is_digit(*at)) at++;
    uint64_t magnitude = 1 + (at - start);
    const char *last = at;
    if (at < stop && *at == '.')
        for (at++; at < stop && is_digit(*at); at++)
            if (*at != '0') last = at + 1;
    *number = between(start, last);
    return !number->size ? RANK_OF_ZERO : is_negative ? RANK_OF_ZERO - magnitude : RANK_OF_ZERO + magnitude;
}

// Up to seven bytes, and then how many there were, or HAS_MORE.
static inline uint64_t take_chunk(Text *text) {
    uint64_t chunk = 0;
    if (text->size > CHUNK) {
        __builtin_memcpy(&chunk, text->start, sizeof chunk);
        *text = (Text){text->start + CHUNK, text->size - CHUNK};
        return (__builtin_bswap64(chunk) & ~0xffull) | HAS_MORE;
    }
    for (Py_ssize_t i = 0; i < text->size; i++) chunk |= (uint64_t)(uint8_t)text->start[i] << (56 - 8 * i);
    return chunk | text->size;
}

static inline uint64_t directed(uint64_t rank, Stage stage) { return stage.reverse ? ~rank : rank; }

static Part rank_by_text(Part part) {
    for (Line *line = part.lines; line < part.lines + part.count; line++)
        line->rank = directed(take_chunk(&line->unread), part.stage);
    return part;
}

// For lines that are equal in every key.
static Part rank_by_place(const Sort *sort, Part part) {
    Line *earliest = part.lines;
    bool are_alike = true;
    for (Line *line = part.lines; line < part.lines + part.count; line++) {
        line->rank = (uintptr_t)line->text.start;
        if (line->rank < earliest->rank) earliest = line;
        are_alike = are_alike && are_equal(line->text, part.lines->text);
    }
    for (Line *line = part.lines; sort->unique && line < part.lines + part.count; line++)
        if (line != earliest) line->text.size = -1;
    return sort->unique || are_alike ? (Part){0} : part;
}

static Part rank_by_key(const Sort *sort, Part part, Py_ssize_t index) {
    part.stage.key = index;
    if (index == sort->key_count) return rank_by_place(sort, part);
    const Key *key = &sort->keys[index];
    part.stage = (Stage){index, key->numeric, key->reverse};
    for (Line *line = part.lines; line < part.lines + part.count; line++) {
        line->unread = key_of(line->text, key, sort->separator);
        line->rank = directed(key->numeric ? take_magnitude(&line->unread) : take_chunk(&line->unread), part.stage);
    }
    return part;
}

// Gives lines of equal rank their next ranks.
static Part read_on(const Sort *sort, Part part) {
    if (part.count < 2) return part;
    uint64_t rank = directed(part.lines->rank, part.stage);
    if (part.stage.is_magnitude) {
        part.stage = (Stage){part.stage.key, false, part.stage.reverse != (rank < RANK_OF_ZERO)};
        return rank_by_text(part);
    }
    return (rank & 0xff) == HAS_MORE ? rank_by_text(part) : rank_by_key(sort, part, part.stage.key + 1);
}

// Moves the lines that rank below `limit` to the front, and counts them. It has no branch to mispredict.
static inline size_t partition(Line *lines, size_t count, uint64_t limit) {
    size_t below = 0;
    while (below < count && lines[below].rank < limit) below++;
    for (size_t i = below; i < count; i++) {
        Line line = lines[i];
        lines[i] = lines[below];
        lines[below] = line;
        below += line.rank < limit;
    }
    return below;
}

static uint64_t choose_pivot(Sort *sort, Part part) {
    sort->random = sort->random * 1664525 + 1013904223;
    return part.lines[(uint64_t)sort->random * part.count >> 32].rank;
}

static void sort_part(Sort *sort, Part part) {
    while (part.count > 1) {
        uint64_t pivot = choose_pivot(sort, part);
        size_t through = pivot == UINT64_MAX ? part.count : partition(part.lines, part.count, pivot + 1);
        size_t below = 0;
        while (below < through && part.lines[below].rank == pivot) below++;
        below = below == through ? 0 : partition(part.lines, through, pivot);
        Part parts[] = {
            {part.lines, below, part.stage},
            read_on(sort, (Part){part.lines + below, through - below, part.stage}),
            {part.lines + through, part.count - through, part.stage},
        };
        // Going on with the largest, and recursing on the others, keeps the stack shallow.
        int largest = parts[1].count > parts[0].count;
        if (parts[2].count > parts[largest].count) largest = 2;
        for (int i = 0; i < 3; i++)
            if (i != largest && parts[i].count > 1) sort_part(sort, parts[i]);
        part = parts[largest];
    }
}

static bool parse_key(PyObject *item, void *parsed) {
    Key *key = parsed;
    Position *start = &key->start, *stop = &key->stop;
    if (!PyArg_Parse(item, "((nnp)(nnp)pp)", &start->field, &start->byte, &start->skips_blanks, &stop->field,
                     &stop->byte, &stop->skips_blanks, &key->numeric, &key->reverse))
        return false;
    if (start->byte > 0 && stop->byte >= 0) return true;
    PyErr_Format(PyExc_ValueError, "a key's bytes are counted from 1");
    return false;
}

static PyObject *join_lines(const Line *lines, size_t count) {
    Py_ssize_t size = 0;
    for (size_t i = 0; i < count; i++) size += lines[i].text.size + 1;
    PyObject *result = PyBytes_FromStringAndSize(NULL, size);
    char *to = result ? PyBytes_AsString(result) : NULL;
    for (size_t i = 0; to && i < count; i++) to = copy(to, (Text){lines[i].text.start, lines[i].text.size + 1});
    return result;
}

static PyObject *sort(PyObject *module, PyObject *arguments) {
    Text block;
    char end;
    PyObject *keys;
    Sort sort = {0};
    if (!PyArg_ParseTuple(arguments, "y#cOy#p", TEXT(block), &end, &keys, TEXT(sort.separator), &sort.unique))
        return NULL;
    if (!check_block(block, end) || !(sort.keys = parse_list(keys, &sort.key_count, sizeof(Key), parse_key)))
        return NULL;

    size_t count = count_of(block, end);
    Line *lines = PyMem_Calloc(count, sizeof(Line));
    if (lines) {
        const char *at = block.start;
        for (size_t i = 0; i < count; at += lines[i++].text.size + 1)
            lines[i].text = between(at, find(at, stop_of(block), end));
        sort_part(&sort, rank_by_key(&sort, (Part){lines, count, {0}}, 0));
    }
    PyObject *result = lines ? join_lines(lines, count) : PyErr_NoMemory();
    PyMem_Free(lines);
    PyMem_Free(sort.keys);
    return result;
}
