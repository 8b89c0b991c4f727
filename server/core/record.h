// A stored episode as a replay or a branch follows it. It holds a window of rows, and has the next
// one read on another thread, so that neither memory nor a tick depends on the episode's length.
#pragma once

#include "common/base/delegate.h"
#include "common/base/list.h"
#include "common/store/reader.h"

typedef enum RecordKind {
    RECORD_EPISODE, // the window has frames and events, by `sim_frame`
    RECORD_MATCH,   // it has every pawn's actions, by `world_frame`
} RecordKind;

typedef struct RecordWindow {
    RowBatch rows;
    int32_t end_frame; // INT32_MAX if no other follows
    Error error;       // why it ends early, if it does
} RecordWindow;

typedef struct Record Record;
DECLARE_DELEGATE(RecordDelegate, record_delegate, Record)

struct Record {
    Episode episode;
    RecordWindow window;
    RecordDelegate on_ready; // after record_reach has returned false, once it would not
    Link link;               // among the records of the match that follows it, if any

    RecordKind kind;
    ConnectionPool *pool; // of the episode's source, or NULL
    RecordWindow next;
    bool is_reading, has_next, is_awaited, is_released;
};

struct ServerIo;

// Takes over the episode, and reads the first window on this thread. A store can be edited, so
// frames get the same checks as a client's actions.
Record *record_create(Episode *episode, RecordKind kind);
// The same from a store. The first fails if this program cannot replay the episode. The second goes
// as far as any episode of that one's match.
Record *record_load_episode(ConnectionPool *pool, const char *episode_id, Error *error);
Record *record_load_match(ConnectionPool *pool, const EpisodeRow *episode, Error *error);
// Takes NULL too.
void record_release(Record *record);

// Moves the window on to the frame. Returns false if its rows have yet to be read.
bool record_reach(Record *record, const struct ServerIo *io, int32_t frame);

// Whether it will not read its source again.
bool record_is_all_read(const Record *record);

// For ServerIo's `read_ahead`: the first on any thread, and then the second on the server's.
void record_read_next(Record *record);
void record_finish_read(Record *record);
