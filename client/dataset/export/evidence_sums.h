// The SHA256SUMS of a folder, as `sha256sum -c` reads it.
#pragma once

#include "client/dataset/export/unreal_writer.h"
#include "client/util/atomic_output.h"

// Covers every file in the draft, in order of name, and gives their count and size.
bool evidence_sums_write(const Output *output, FolderTotals *totals, Error *error);
