// The importer's end of importer_protocol.h. Each function exits if the parent has gone.
#pragma once

#include "common/asset/importer_protocol.h"
#include "common/base/error.h"
#include "common/base/files.h"

typedef struct ReceivedFile {
    Path path;     // under the scenario's folder
    Bytes content; // the caller frees it
} ReceivedFile;

// The model, which comes first and unasked.
ReceivedFile parent_receive_model(void);
// A file that the model names. A message begins with its path.
bool parent_read_file(const char *name, ReceivedFile *file, Error *error);

void parent_send(ImporterMessageKind kind, Span body);
// The parent puts the model's path before these. A warning is sent once, however often it is given.
__attribute__((format(printf, 1, 2))) void parent_warn(const char *format, ...);
_Noreturn void parent_fail(const char *message);
