// The messages between simtrace-import and the program that starts it, over a stream socket. Both
// come from one build. The importer opens no file: it is sent the model, and asks for the rest.
#pragma once

#include "common/base/array.h"

#define IMPORTER_PROGRAM "simtrace-import"
#define IMPORTER_FILE_MAX_BYTES ((size_t)512 * 1024 * 1024)
#define IMPORTER_MEMORY_MAX_BYTES (INT64_C(4) << 30)

typedef enum ImporterMessageKind {
    // To the importer. A file is its path under the folder and then its content.
    IMPORTER_PATH,
    IMPORTER_CONTENT,
    // From the importer.
    IMPORTER_READ,     // a file's name, as the model has it
    IMPORTER_WARNING,  // text
    IMPORTER_MATERIAL, // an ImportedMaterial
    IMPORTER_COOKED,   // the mesh, which ends the import
    // Text, in place of a file or of the mesh.
    IMPORTER_FAILURE,
} ImporterMessageKind;

typedef struct ImporterLink {
    int socket;
    int64_t deadline_ns; // by clock_now_ns
} ImporterLink;

// These fail if the other end has gone, or at the deadline.

bool importer_send(ImporterLink link, ImporterMessageKind kind, Span body);
bool importer_send_text(ImporterLink link, ImporterMessageKind kind, const char *text);
// Replaces the body, which a NUL follows. The kind may be any number. Also fails if the body is
// larger than `max_bytes`.
bool importer_receive(ImporterLink link, size_t max_bytes, uint32_t *kind, Bytes *body);
