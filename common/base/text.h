// Strings in fixed buffers, and numbers written as text.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Write into a char array, cutting what does not fit between UTF-8 characters. They return false if
// they cut.
#define TEXT_COPY(array, text) text_copy(array, sizeof(array), text)
#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)

bool text_copy(char *buffer, size_t size, const char *text);
__attribute__((format(printf, 3, 4))) bool text_format(char *buffer, size_t size,
                                                       const char *format, ...);
// The caller frees the copy.
char *text_duplicate(const char *text);
bool text_equal(const char *a, const char *b);

// Whether the bytes are well-formed UTF-8 without control characters, and so safe in JSON, in SQL
// text and on a terminal.
bool text_is_printable(const char *text, size_t length);
// Puts '?' in place of each byte that is not.
void text_make_printable(char *text);

// Whether it is a lower-case letter, then such letters, digits and underscores, and fits in a
// buffer of that size.
bool text_is_identifier(const char *text, size_t size);

// The whole text must be the number, and a double must be finite.
bool text_to_int(const char *text, int64_t *value);
bool text_to_double(const char *text, double *value);

// The index of `text` in a NULL-terminated list, or -1.
int text_index(const char *const *names, const char *text);
// Writes the list as "a, b or c".
void text_alternatives(char *buffer, size_t size, const char *const *names);

// "s" unless the count is one.
const char *text_plural(int64_t count);
