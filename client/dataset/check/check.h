// The rules that an episode must meet, whatever it was read from (docs/reference/validation.md).
// Each check adds to the findings.
#pragma once

#include "client/dataset/read/source.h"

// Frames, shots, totals, the scene and which images were due. Returns whether there is no error so
// far. After that, no frame is missing, the row's totals are true, every number is finite, each
// event's data is a JSON object, and the scene decodes and has each actor that moved.
// An `incomplete` episode passes, with a warning. It reads each chunk once, and sets
// `loaded->counts`. If a chunk cannot be read, it clears `was_read`.
bool check_rows(LoadedEpisode *loaded);

// The same, for a caller that will read all the rows again: a short episode keeps them in memory.
// No other thread may be reading it.
bool check_rows_and_keep(LoadedEpisode *loaded);

// The same for the episode's row, its scene and the chunks that the range touches, at a cost that
// does not depend on the episode's length. It leaves out the totals and the match's rows. Frames
// outside the episode are ignored, and what has been checked is not checked again.
bool check_frames(LoadedEpisode *loaded, FrameRange range);
// The same for the rows of one chunk, which the caller has read. Call check_frames first.
bool check_chunk_rows(LoadedEpisode *loaded, int32_t index, const RowBatch *rows);

// Decodes every image, on the idle cores, and finds those that are missing, dropped, damaged or
// named by no row. It also draws each state again, to see that it gives the recorded pixels, which
// is all that it can do for a bundle. Call check_rows first. Returns whether there is no error so
// far.
bool check_images(LoadedEpisode *loaded);

// Both checks, for an export that draws whatever is missing or damaged. So it reads the image files
// only of a foreign episode, which cannot be drawn.
bool check_before_drawing(LoadedEpisode *loaded);

// Reads an episode and runs both checks. Returns whether it is valid.
bool check_episode(const Source *source, const char *name, LoadedEpisode *loaded);

// What concerns no single episode: a store's database and stray folders. That reads the whole
// database, so it is skipped if episodes were chosen.
void check_source(const Source *source, Findings *findings);
