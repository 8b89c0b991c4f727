// What the store browser shows of one episode: its rows in parts, its events, and any sensor's
// picture of any frame. Each request names the `episode`. The functions return NULL on failure.
#pragma once

#include "client/dataset/draw/frame_images.h"
#include "client/web/store_browser/request.h"
#include "common/image/png_encoder.h"

// Keeps the latest episode open, because requests come in runs. Set `store` in a zeroed one. It
// must not move in memory.
typedef struct EpisodeReader {
    const char *store;

    Source source;
    LoadedEpisode loaded;
    ImageCursor cursor;
    RigRenderer *renderer;
    PngEncoder *encoder;
} EpisodeReader;

// Closes the store. The next request opens it again.
void episode_reader_close(EpisodeReader *reader);

// A clip from `frame` on, as viewer.h makes it, with the episode's `sensors` in place of pictures.
json_t *episode_reader_part_json(EpisodeReader *reader, const BrowseRequest *request, Error *error);

// The events from `frame` on, as viewer_events_json gives them.
json_t *episode_reader_events_json(EpisodeReader *reader, const BrowseRequest *request,
                                   Error *error);

// The `rgb` and the `sensor` at `frame`, as PNG files in base64, with the sensor's `legend`.
// Another engine's episode has the latest picture that it recorded.
json_t *episode_reader_picture_json(EpisodeReader *reader, const BrowseRequest *request,
                                    Error *error);
