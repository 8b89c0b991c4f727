// Plays a source's chosen episodes from their stored states, without simulating.
#pragma once

#include "client/play/watch/episode_cursor.h"
#include "client/play/watch/viewer.h"

#define PLAYBACK_SPEED_MIN 0.0625
#define PLAYBACK_SPEED_MAX 16

typedef struct Playback {
    const Source *source;
    Viewer *viewer;
    double speed;
    bool is_paused;

    size_t index; // among the source's names
    EpisodeCursor cursor;
    double frame;
    int64_t episodes; // how many have been loaded
    bool is_dragging;
    Rect timeline; // in pixels, as last drawn
    int64_t drawn_ns;
    sqlite3 *catalog; // NULL until another player is asked for
} Playback;

// Set the first four members, and zero the rest. Returns false if the episode cannot be shown;
// `cursor.fault` then says why, and so does the screen.
bool playback_load(Playback *playback, size_t index);
void playback_free(Playback *playback);

void playback_handle_input(Playback *playback, const InputEvent *input_event);

// Lets time pass, and draws. It stops at an episode's last frame.
void playback_draw(Playback *playback, Screen *screen, int64_t now_ns);
