#include "common/archive/column_codec.h"

#include <jansson.h>

#include "common/base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a number's low bytes come first");

static void *row_at(RowSpan rows, size_t index)
{
    return (char *)rows.items + index * rows.row_size;
}

static bool is_text(const Field *field)
{
    return field->type == FIELD_TEXT || field->type == FIELD_STRING || field->type == FIELD_ENUM ||
           field->type == FIELD_CODEC;
}

static const char *text_of(const void *row, const Field *field, FieldText *buffer)
{
    if (field->type == FIELD_CODEC) {
        *buffer = field->codec->format(&FIELD_VALUE(char, row, field));
        return buffer->text;
    }
    if (field->type == FIELD_ENUM)
        return field->names[FIELD_VALUE(unsigned, row, field)];
    if (field->type == FIELD_STRING)
        return FIELD_VALUE(const char *, row, field);
    return &FIELD_VALUE(char, row, field);
}

static void put_texts(Bytes *out, RowSpan rows, const Field *field)
{
    for (size_t i = 0; i < rows.count; i++) {
        FieldText buffer;
        const char *text = text_of(row_at(rows, i), field, &buffer);
        bytes_append(out, text, strlen(text) + 1);
    }
}

// Counters differ from row to row by a constant. Other numbers share their high bits, and those
// that came from a float have low bits of zero, which a subtraction's borrow would spoil.
static uint64_t change_between(const Field *field, uint64_t previous, uint64_t value)
{
    return field->type == FIELD_INT32 ? value - previous : value ^ previous;
}

static uint64_t apply_change(const Field *field, uint64_t previous, uint64_t change)
{
    return field->type == FIELD_INT32 ? previous + change : previous ^ change;
}

// The first bytes of all the changes, then the second bytes, and so on: that parts the bytes that
// seldom change from the noise.
static void put_numbers(Bytes *out, RowSpan rows, const Field *field)
{
    array_reserve(out, rows.count * field->size);
    uint64_t previous = 0, any_bits = 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t value = field_get(field, row_at(rows, i)).bits;
        uint64_t change = change_between(field, previous, value);
        for (size_t plane = 0; plane < field->size; plane++)
            out->items[out->count + plane * rows.count + i] = (uint8_t)(change >> 8 * plane);
        previous = value;
        any_bits |= value;
    }
    if (any_bits)
        out->count += rows.count * field->size;
}

void column_put(Bytes *out, RowSpan rows, const Field *field)
{
    (is_text(field) ? put_texts : put_numbers)(out, rows, field);
}

static bool read_numbers(Span column, RowSpan rows, const Field *field)
{
    if (column.size != rows.count * field->size)
        return false;
    uint64_t value = 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t change = 0;
        for (size_t plane = 0; plane < field->size; plane++)
            change |= (uint64_t)column.data[plane * rows.count + i] << 8 * plane;
        value = apply_change(field, value, change);
        if ((field->type == FIELD_BOOL && value > 1) ||
            !field_set(field, row_at(rows, i), (FieldNumber){value}))
            return false;
    }
    return true;
}

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

static bool accepts_text(const Field *field, const char *text)
{
    if (field->type == FIELD_CODEC) {
        void *value = memory_new(1, field->size);
        bool parsed = field->codec->parse(text, value);
        free(value);
        return parsed;
    }
    if (field->type == FIELD_ENUM)
        return text_index(field->names, text) >= 0;
    // Strings hold JSON, which may be laid out over several lines.
    if (field->type == FIELD_STRING)
        return is_utf8(text);
    return strlen(text) < field->size && text_is_printable(text, strlen(text));
}

bool column_is_readable(RowSpan rows, const Field *field)
{
    FieldText buffer;
    for (size_t i = 0; is_text(field) && i < rows.count; i++)
        if (!accepts_text(field, text_of(row_at(rows, i), field, &buffer)))
            return false;
    return true;
}

static void set_text(void *row, const Field *field, const char *text)
{
    if (field->type == FIELD_ENUM)
        FIELD_VALUE(unsigned, row, field) = (unsigned)text_index(field->names, text);
    else if (field->type == FIELD_CODEC)
        field->codec->parse(text, &FIELD_VALUE(char, row, field));
    else if (field->type == FIELD_STRING)
        FIELD_VALUE(const char *, row, field) = text_duplicate(text);
    else
        text_copy(&FIELD_VALUE(char, row, field), field->size, text);
}

static bool read_texts(Span column, RowSpan rows, const Field *field)
{
    size_t at = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const char *text = (const char *)column.data + at;
        if (!memchr(text, '\0', column.size - at) || !accepts_text(field, text))
            return false;
        set_text(row_at(rows, i), field, text);
        at += strlen(text) + 1;
    }
    return at == column.size;
}

bool column_read(Span column, RowSpan rows, const Field *field)
{
    return (is_text(field) ? read_texts : read_numbers)(column, rows, field);
}
