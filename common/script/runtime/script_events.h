// Emits script events: failures, reloads, printed lines and scripts' own, the last two rate
// limited.
#pragma once

#include "common/script/runtime/runtime.h"

#define LINE_MAX_BYTES 1024
// For lines and for events, each: this many at once, and then this many more with each frame.
#define SCRIPT_EVENTS_BURST 256
#define SCRIPT_EVENTS_PER_FRAME 16

// Whose episode an event goes to, and which of that pawn's shots it follows from, as in a
// ScriptEvent.
typedef struct EventOwner {
    PawnId pawn;
    int32_t shot_id;
    PawnId victim;
} EventOwner;

// A message may start with "file:line: ". If not, the event has `path` and line 0.
void script_events_add_failure(ScriptHost *host, const char *path, const char *message);
// Gives an earlier failure's event to each pawn whose first frame this is.
void script_events_repeat_failure(ScriptHost *host);
// `failure` is NULL for a success.
void script_events_add_reload(ScriptHost *host, const char *path, const Asset *source,
                              const char *failure);

// Cuts a long line, and leaves lines out if there are too many.
void script_events_add_line(ScriptHost *host, const char *text, size_t length);
// Returns false if there are too many.
bool script_events_add_event(ScriptHost *host, EventOwner owner, const char *name,
                             const char *data);
