// The episodes of a dataset, opened on demand, with all that is kept of them in one RangeCache. Any
// thread may use it.
#pragma once

#include "client/dataset/binding/binding.h"
#include "client/dataset/binding/image_times.h"
#include "client/dataset/draw/frame_images.h"

// What one thread reads with. The cursor is in `loaded`.
typedef struct EpisodeReader {
    const LoadedEpisode *loaded;
    ImageCursor cursor;
    RigRenderer *renderer; // NULL until a caller makes it
    size_t renderer_cache_bytes;
    ImageTimes image_times;
} EpisodeReader;

// It may be called a second time, if the episode has to be opened again.
typedef bool EpisodeRead(EpisodeReader *reader, void *context, Error *error);

// Calls `read` with that episode. Each chunk of frames is checked as it is loaded. The rules that
// need the whole episode are applied once, when so many chunks have been loaded that this at most
// doubles the cost.
bool episode_cache_read(EpisodeCache *cache, int32_t episode, EpisodeRead *read, void *context,
                        Error *error);

// Fails unless each is a frame of the episode, or SCENE_PLAYBACK_START.
bool episode_cache_check_frames(const EpisodeRow *row, const int32_t *sim_frames, size_t count,
                                Error *error);
