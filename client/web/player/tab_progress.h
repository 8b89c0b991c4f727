// How far a tab has got outside a study. The page keeps it, so that a reload or a new session goes
// on from there, and takes back the seat that was held.
#pragma once

#include "client/play/game.h"
#include "client/web/player/link_options.h"

typedef struct Progress {
    int64_t seed, played, saved; // as in GamePlan
    char scenario[NAME_SIZE];    // that the tab asks for
    char token[TOKEN_SIZE];
} Progress;

// Changes the options to go on from what the page has kept. They then point into `progress`.
void progress_restore(Progress *progress, LinkOptions *options);

// Takes the game's progress, and has the page keep any change.
void progress_update(Progress *progress, const Game *game, const char *scenario);
