// Draws the images of any number of episodes, and writes them into a store.
#pragma once

#include "proto/capture_messages.h"

typedef struct Studio Studio;

// Borrows `store`.
Studio *studio_create(const char *store);
void studio_destroy(Studio *studio);

// Fails only for a message that no daemon would send.
bool studio_add_asset(Studio *studio, Span bytes, Error *error);
// Only while no film is open.
void studio_forget_assets(Studio *studio);

bool studio_open_film(Studio *studio, const FilmOpen *open, Error *error);
void studio_close_film(Studio *studio, FilmId film);

// Writes both files, or neither.
FilmDrawn studio_draw(Studio *studio, const FilmDraw *draw);
