// For the targets that read episodes.
#pragma once

#include "client/dataset/read/source.h"

// Writes a bundle from the input's parts, each a record's id, a space and its bytes. They are
// compressed here, so that a mutation gets past zstd and its checksum.
void fuzz_write_bundle(const char *path, Span records);

// Reads and checks each episode as `validate` does. A valid one must also survive being bundled
// again, and is replayed. Returns whether there were episodes, and all were valid.
bool fuzz_read_source(const char *path);
