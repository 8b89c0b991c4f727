// The RowSource of an episode in a store.
#pragma once

#include "common/store/connection_pool.h"
#include "common/store/row_source.h"

// Keeps a reference to the pool, and borrows a connection for each chunk. A read fails if the
// episode has been deleted, or its images replaced, since `row` was read. Of an episode that is
// still recording it gives the frames that `row` counts.
RowSource *stored_rows_open(ConnectionPool *pool, const EpisodeRow *row);
