// Parses MessagePack from anyone into msgpack-c's objects. Its own unpacker takes several times as
// long, and allocates whatever a header declares, so that five bytes can ask for 128 GiB.
#pragma once

#include <msgpack.h>

#include "common/base/array.h"
#include "common/base/error.h"

// One parsed value. It points into the bytes that it was parsed from.
typedef struct Document {
    msgpack_object data;
    msgpack_zone zone; // holds the items of its arrays and maps
} Document;

// The bytes must be exactly one value. Free the document only if this succeeds.
bool document_parse(Document *document, Span bytes, Error *error);
void document_free(Document *document);
