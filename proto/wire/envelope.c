#include "proto/wire/envelope.h"

#include "common/base/text.h"

static void put_field(Bytes *out, const Field *field, const void *body)
{
    switch (field->type) {
    case FIELD_BOOL:
        wire_put_bool(out, FIELD_VALUE(bool, body, field));
        break;
    case FIELD_INT32:
        wire_put_int(out, FIELD_VALUE(int32_t, body, field));
        break;
    case FIELD_INT64:
        wire_put_int(out, FIELD_VALUE(int64_t, body, field));
        break;
    case FIELD_HASH:
        wire_put_hash(out, FIELD_VALUE(uint64_t, body, field));
        break;
    case FIELD_FLOAT:
        wire_put_float(out, FIELD_VALUE(float, body, field));
        break;
    case FIELD_DOUBLE:
        wire_put_double(out, FIELD_VALUE(double, body, field));
        break;
    case FIELD_TEXT:
        wire_put_text(out, &FIELD_VALUE(char, body, field));
        break;
    case FIELD_STRING:
        wire_put_text(out, FIELD_VALUE(const char *, body, field));
        break;
    case FIELD_SPAN:
        wire_put_binary(out, FIELD_VALUE(Span, body, field));
        break;
    case FIELD_ENUM:
        wire_put_text(out, field->names[FIELD_VALUE(unsigned, body, field)]);
        break;
    case FIELD_CODEC:
        wire_put_text(out, field->codec->format(&FIELD_VALUE(char, body, field)).text);
        break;
    }
}

void message_put_envelope(Bytes *out, const MessageType *type)
{
    wire_put_array(out, 2);
    wire_put_text(out, type->name);
}

void message_put(Bytes *out, const MessageType *type, const void *body)
{
    size_t count = 0;
    while (type->fields[count].name)
        count++;
    message_put_envelope(out, type);
    wire_put_map(out, count);
    for (const Field *field = type->fields; field->name; field++) {
        wire_put_text(out, field->name);
        put_field(out, field, body);
    }
}

bool message_parse(Message *message, Span bytes, Error *error)
{
    if (!document_parse(&message->document, bytes, error))
        return false;
    message->bytes = bytes;
    bool failed = false;
    Cursor envelope = cursor_over(&message->document.data, &failed);
    cursor_text(&envelope, message->type, sizeof message->type);
    message->body = cursor_any(&envelope);
    if (failed)
        message_free(message);
    return !failed || error_input(error, "a message must be the array [type, body]");
}

void message_free(Message *message)
{
    document_free(&message->document);
}

bool message_is(const Message *message, const MessageType *type)
{
    return text_equal(message->type, type->name);
}

static void read_enum(Cursor *value, const Field *field, void *body)
{
    char name[64];
    cursor_text(value, name, sizeof name);
    int index = text_index(field->names, name);
    if (index < 0)
        *value->failed = true;
    else
        FIELD_VALUE(unsigned, body, field) = (unsigned)index;
}

static void read_field(Cursor *value, const Field *field, void *body)
{
    switch (field->type) {
    case FIELD_BOOL:
        FIELD_VALUE(bool, body, field) = cursor_bool(value);
        break;
    case FIELD_INT32:
        FIELD_VALUE(int32_t, body, field) = (int32_t)cursor_int(value, INT32_MIN, INT32_MAX);
        break;
    case FIELD_INT64:
        FIELD_VALUE(int64_t, body, field) = cursor_int(value, INT64_MIN, INT64_MAX);
        break;
    case FIELD_HASH:
        FIELD_VALUE(uint64_t, body, field) = cursor_hash(value);
        break;
    case FIELD_DOUBLE:
        FIELD_VALUE(double, body, field) = cursor_finite(value);
        break;
    case FIELD_TEXT:
        cursor_text(value, &FIELD_VALUE(char, body, field), field->size);
        break;
    case FIELD_SPAN:
        FIELD_VALUE(Span, body, field) = cursor_binary(value);
        break;
    case FIELD_ENUM:
        read_enum(value, field, body);
        break;
    case FIELD_FLOAT:
    case FIELD_STRING:
    case FIELD_CODEC:
        *value->failed = true; // no message has these
        break;
    }
}

static bool wrong_value(const MessageType *type, const Field *field, Error *error)
{
    static const char *const EXPECTED[] = {
        [FIELD_BOOL] = "true or false",
        [FIELD_INT32] = "a 32-bit whole number",
        [FIELD_INT64] = "a 64-bit whole number",
        [FIELD_HASH] = "an unsigned whole number",
        [FIELD_FLOAT] = "a finite number",
        [FIELD_DOUBLE] = "a finite number",
        [FIELD_STRING] = "text",
        [FIELD_SPAN] = "binary data",
    };
    char expected[160];
    if (field->type == FIELD_ENUM)
        text_alternatives(expected, sizeof expected, field->names);
    else if (field->type == FIELD_TEXT)
        TEXT_FORMAT(expected, "printable text of at most %zu bytes", field->size - 1);
    else
        TEXT_COPY(expected, EXPECTED[field->type]);
    return error_input(error, "'%s' in a %s message must be %s", field->name, type->name, expected);
}

bool message_read(const Message *message, const MessageType *type, void *body, Error *error)
{
    if (message->body->type != MSGPACK_OBJECT_MAP)
        return error_input(error, "the body of a %s message must be a map", type->name);
    for (const Field *field = type->fields; field->name; field++) {
        bool failed = false;
        Cursor value = cursor_at_key(message->body, field->name, &failed);
        if (field->required || (value.remaining > 0 && value.next->type != MSGPACK_OBJECT_NIL))
            read_field(&value, field, body);
        if (failed)
            return wrong_value(type, field, error);
    }
    return true;
}
