// The envelope [type, body], and bodies that are maps of a struct's fields.
#pragma once

#include "common/codec/msgpack_io.h"

typedef struct MessageType {
    const char *name;
    const Field *fields; // NULL if the body is an array of entries
} MessageType;

// A received message. It points into the bytes that it was parsed from.
typedef struct Message {
    Span bytes;
    Document document;
    char type[32];
    const msgpack_object *body;
} Message;

// Appends a message whose body holds every field of the struct at `body`.
void message_put(Bytes *out, const MessageType *type, const void *body);
// Appends the envelope alone. The caller appends one value.
void message_put_envelope(Bytes *out, const MessageType *type);

// Free the message only if this succeeds.
bool message_parse(Message *message, Span bytes, Error *error);
void message_free(Message *message);

bool message_is(const Message *message, const MessageType *type);

// Fills the struct at `body`. A field that is absent or nil keeps its value, unless it is required.
// Unknown keys are ignored, which lets later versions add some.
bool message_read(const Message *message, const MessageType *type, void *body, Error *error);
