#include "common/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/memory.h"

// Removes the last character of text that was cut, if the cut may have split it.
static void trim_to_whole_character(char *text, size_t length)
{
    while (length > 0 && (text[length - 1] & 0xc0) == 0x80)
        length--;
    if (length > 0 && (text[length - 1] & 0x80))
        text[length - 1] = '\0';
}

bool text_copy(char *buffer, size_t size, const char *text)
{
    size_t length = strnlen(text, size - 1);
    bool fits = text[length] == '\0';
    memmove(buffer, text, length);
    buffer[length] = '\0';
    if (!fits)
        trim_to_whole_character(buffer, length);
    return fits;
}

bool text_format(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    bool fits = length >= 0 && (size_t)length < size;
    if (length >= 0 && !fits)
        trim_to_whole_character(buffer, size - 1);
    return fits;
}

char *text_duplicate(const char *text)
{
    return memory_copy(text, strlen(text) + 1);
}

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

// The number of bytes in the printable character at `text`, or 0 if there is none.
static size_t printable_length(const unsigned char *text, size_t available)
{
    static const uint32_t LOWEST[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (text[0] < 0x80)
        return text[0] >= 0x20 && text[0] != 0x7f;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] > 0xf4 || length > available)
        return 0;
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= LOWEST[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

bool text_is_printable(const char *text, size_t length)
{
    for (size_t at = 0, step; at < length; at += step) {
        step = printable_length((const unsigned char *)text + at, length - at);
        if (step == 0)
            return false;
    }
    return true;
}

void text_make_printable(char *text)
{
    for (size_t at = 0, length = strlen(text); at < length;) {
        size_t step = printable_length((const unsigned char *)text + at, length - at);
        if (step == 0)
            text[at++] = '?';
        at += step;
    }
}

static bool was_whole_number(const char *text, const char *end)
{
    return errno == 0 && end != text && *end == '\0' && !isspace((unsigned char)text[0]);
}

bool text_to_int(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return was_whole_number(text, end);
}

bool text_to_double(const char *text, double *value)
{
    char *end;
    errno = 0;
    *value = strtod(text, &end);
    return was_whole_number(text, end) && isfinite(*value);
}

int text_index(const char *const *names, const char *text)
{
    for (int i = 0; names[i]; i++)
        if (text_equal(names[i], text))
            return i;
    return -1;
}

void text_alternatives(char *buffer, size_t size, const char *const *names)
{
    buffer[0] = '\0';
    for (int i = 0; names[i]; i++) {
        size_t used = strlen(buffer);
        const char *separator = i == 0 ? "" : names[i + 1] ? ", " : " or ";
        text_format(buffer + used, size - used, "%s%s", separator, names[i]);
    }
}

const char *text_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

bool text_is_identifier(const char *text, size_t size)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return text[0] >= 'a' && text[length] == '\0' && length < size;
}
