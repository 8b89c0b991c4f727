// A glTF file's JSON and buffers, out of a .glb file, data URIs or other files.
#pragma once

#include <jansson.h>

#include "common/base/array.h"
#include "common/base/error.h"

typedef struct GltfDocument {
    json_t *root;
    Array(Bytes) buffers; // one for each of the JSON's, and at least as long as it says
} GltfDocument;

bool gltf_has_signature(Span file);

// Refuses another version than 2, and a required extension that is not supported. Free the document
// even if this fails.
bool gltf_document_read(Span file, GltfDocument *document, Error *error);
void gltf_document_free(GltfDocument *document);

// Decodes a URI's %XX escapes in place.
void gltf_uri_unescape(char *uri);

// A member that is a count, an offset or an index: 0 if it is absent, and GLTF_INVALID if it is
// anything else. Products and sums of a few of them cannot overflow.
#define GLTF_INVALID UINT32_MAX
size_t gltf_size(const json_t *object, const char *key);
