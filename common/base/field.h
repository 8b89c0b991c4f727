// Describes a struct's members by name, so that one table serves to write a struct to, and read it
// from, a SQL row or a message.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/array.h"

typedef enum FieldType {
    FIELD_BOOL,
    FIELD_INT32,
    FIELD_INT64,
    FIELD_HASH, // uint64_t
    FIELD_FLOAT,
    FIELD_DOUBLE,
    FIELD_TEXT,   // a char array
    FIELD_STRING, // a const char *, borrowed
    FIELD_SPAN,   // borrowed bytes
    FIELD_ENUM,   // written as its name
    FIELD_CODEC,  // a struct, written as the text that its codec gives
} FieldType;

#define FIELD_CODEC_TEXT_SIZE 2800

typedef struct FieldText {
    char text[FIELD_CODEC_TEXT_SIZE];
} FieldText;

typedef struct FieldCodec {
    FieldText (*format)(const void *value);
    bool (*parse)(const char *text, void *value); // the text may come from anyone
    const char *default_text;                     // of a row from before the field was added
} FieldCodec;

// The value of a field that is a number or a flag. The bytes past the field's size are zero.
typedef union FieldNumber {
    uint64_t bits;
    bool as_bool;
    int32_t as_int32;
    int64_t as_int64;
    float as_float;
    double as_double;
} FieldNumber;

// For a column that is a part of a member, such as one bit of a mask.
typedef struct FieldAccessor {
    FieldNumber (*get)(const void *member, int part);
    bool (*set)(void *member, int part, FieldNumber value); // false if the member cannot hold it
} FieldAccessor;

// A table ends with a zeroed entry.
typedef struct Field {
    const char *name;
    FieldType type;
    size_t offset, size;
    const char *const *names; // of an enum's values, NULL-terminated
    const FieldCodec *codec;
    const FieldAccessor *accessor; // then `type` and `size` are those of the part
    int part;
    bool required; // in a message
    bool nullable; // in SQL, where NULL then reads as zero
    // Marks a plain column of `frames`: a number that SQL, episode folders and Python give under
    // its own name, with no code for it. In an episode of a lower sim_version it reads as zero.
    int32_t since_sim_version;
} Field;

// The type comes from the member, so the two cannot disagree.
// clang-format off
#define FIELD_TYPE_OF(member) \
    _Generic((member), \
        bool: FIELD_BOOL, int32_t: FIELD_INT32, int64_t: FIELD_INT64, uint64_t: FIELD_HASH, \
        float: FIELD_FLOAT, double: FIELD_DOUBLE, char *: FIELD_TEXT, \
        const char *: FIELD_STRING, Span: FIELD_SPAN, unsigned: FIELD_ENUM)
// clang-format on

// FIELD(FrameRow, reward), FIELD(Join, pace, .names = PACE_NAMES), FIELD_AS("x_cm", Row, at.x)
#define FIELD(Type, member, ...) FIELD_AS(#member, Type, member, __VA_ARGS__)
#define FIELD_AS(label, Type, member, ...)                                                 \
    {                                                                                      \
        .name = label, .type = FIELD_TYPE_OF(((Type *)0)->member),                         \
        .offset = offsetof(Type, member), .size = sizeof(((Type *)0)->member), __VA_ARGS__ \
    }

#define FIELD_WITH_CODEC(Type, member, field_codec)                             \
    {                                                                           \
        .name = #member, .type = FIELD_CODEC, .offset = offsetof(Type, member), \
        .size = sizeof(((Type *)0)->member), .codec = (field_codec)             \
    }

#define FIELD_PART(label, PartType, Type, member, field_accessor, field_part)                \
    {                                                                                        \
        .name = label, .type = FIELD_TYPE_OF((PartType)0), .offset = offsetof(Type, member), \
        .size = sizeof(PartType), .accessor = (field_accessor), .part = (field_part)         \
    }

// The member that the field describes, as an lvalue of the given type. A row's numbers may be
// parts, so they go through field_get and field_set.
#define FIELD_VALUE(Type, object, field) (*(Type *)(void *)((char *)(object) + (field)->offset))

static inline FieldNumber field_get(const Field *field, const void *row)
{
    const char *member = &FIELD_VALUE(char, row, field);
    if (field->accessor)
        return field->accessor->get(member, field->part);
    FieldNumber value = {0};
    // Constant sizes, so that no call is made.
    if (field->size == 8)
        memcpy(&value, member, 8);
    else if (field->size == 4)
        memcpy(&value, member, 4);
    else
        memcpy(&value, member, 1);
    return value;
}

// Returns false if the row cannot hold the value.
static inline bool field_set(const Field *field, void *row, FieldNumber value)
{
    char *member = &FIELD_VALUE(char, row, field);
    if (field->accessor)
        return field->accessor->set(member, field->part, value);
    memcpy(member, &value, field->size);
    return true;
}

// Returns NULL if no field has the name, which need not be terminated.
static inline const Field *field_find(const Field *fields, const char *name, size_t length)
{
    for (; fields->name; fields++)
        if (strlen(fields->name) == length && memcmp(fields->name, name, length) == 0)
            return fields;
    return NULL;
}

// Whether two structs hold the same text, or the same bits, in the field.
static inline bool field_is_equal(const Field *field, const void *a, const void *b)
{
    const char *left = &FIELD_VALUE(char, a, field), *right = &FIELD_VALUE(char, b, field);
    if (field->accessor)
        return field_get(field, a).bits == field_get(field, b).bits;
    if (field->type == FIELD_CODEC)
        return strcmp(field->codec->format(left).text, field->codec->format(right).text) == 0;
    if (field->type == FIELD_STRING)
        return strcmp(FIELD_VALUE(const char *, a, field), FIELD_VALUE(const char *, b, field)) ==
               0;
    return field->type == FIELD_TEXT ? strcmp(left, right) == 0
                                     : memcmp(left, right, field->size) == 0;
}
