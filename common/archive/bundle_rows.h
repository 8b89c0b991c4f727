// The RowSource of an episode in a bundle, which decodes a chunk for each read.
#pragma once

#include "common/archive/bundle_file.h"

// Checks the index in an episode's header, and takes it over. Holds a reference to the bundle.
RowSource *bundle_rows_open(Bundle *bundle, RecordTables *header, Error *error);

// Fails unless the rows of each table are in order of frame and within the range.
bool bundle_rows_check_order(const RowBatch *rows, FrameRange range, Error *error);
