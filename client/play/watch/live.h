// Follows the running episodes of a server, one after another.
#pragma once

#include "client/play/interpolation.h"
#include "client/play/watch/viewer.h"
#include "common/base/error.h"
#include "common/model/rows.h"

typedef struct Live {
    SimtraceClient *client;
    Viewer *viewer;
    SimtraceSeat *seat;  // NULL while there is nothing to follow
    bool has_answer;     // the server has said whether there is
    const char *wanted;  // the id that the user named, until then
    int64_t episodes;    // how many have been shown
    char shown[ID_SIZE]; // the latest of those
    SnapshotBuffer snapshots;
    CameraDef lens; // of the episode that is shown
    int64_t asked_ns, drawn_ns;
    Ending ending;     // of the previous episode
    int64_t ending_ns; // when it was first drawn, or 0
} Live;

// Borrows all three. With no id it follows the newest episode, or waits for one.
bool live_start(Live *live, SimtraceClient *client, Viewer *viewer, const char *episode_id,
                Error *error);
void live_free(Live *live);

void live_handle_input(Live *live, const InputEvent *input_event);

// Polls the server without blocking. Fails if it refuses, or is lost for good.
bool live_update(Live *live, int64_t now_ns, Error *error);

void live_draw(Live *live, Screen *screen, int64_t now_ns);
