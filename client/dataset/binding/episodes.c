// Reads the rows, events and observations of some frames of an episode.
#include "client/dataset/binding/episode_cache.h"
#include "client/dataset/binding/row_layout.h"
#include "client/dataset/export/event_json.h"
#include "client/util/json_text.h"
#include "common/base/text.h"

// Rows

typedef struct RowsRequest {
    const int32_t *sim_frames;
    size_t count;
    RowLayout layout;
    char *rows;
} RowsRequest;

static bool write_start(EpisodeReader *reader, const RowLayout *layout, char *row, Error *error)
{
    const Episode *episode = &reader->loaded->episode;
    ScenePlayback **playback = &reader->cursor.playback;
    if (!*playback && !(*playback = scene_playback_create(episode, error)))
        return false;
    FrameRow start = scene_playback_start_row(*playback);
    TaskTexts task;
    if (!frame_cursor_task(&reader->cursor.frames, SCENE_PLAYBACK_START, &task, error))
        return false;
    start.health = task.start_health;
    row_layout_write(layout, &reader->cursor.frames, &(FrameView){&start}, row);
    return true;
}

static bool read_rows(EpisodeReader *reader, void *context, Error *error)
{
    const RowsRequest *request = context;
    const EpisodeRow *episode = &reader->loaded->episode.row;
    if (!episode_cache_check_frames(episode, request->sim_frames, request->count, error))
        return false;
    for (size_t i = 0; i < request->count; i++) {
        char *row = request->rows + i * request->layout.size;
        FrameView view;
        if (request->sim_frames[i] == SCENE_PLAYBACK_START) {
            if (!write_start(reader, &request->layout, row, error))
                return false;
        } else if (frame_cursor_seek(&reader->cursor.frames, request->sim_frames[i], &view,
                                     error)) {
            row_layout_write(&request->layout, &reader->cursor.frames, &view, row);
        } else {
            return false;
        }
    }
    return true;
}

bool binding_episode_rows(EpisodeCache *cache, int32_t episode, int32_t button_count,
                          const int32_t *sim_frames, size_t count, void *rows, Error *error)
{
    C_LOCALE_SCOPE;
    RowsRequest request = {sim_frames, count, row_layout(button_count), rows};
    return episode_cache_read(cache, episode, read_rows, &request, error);
}

// Events

typedef struct EventsRequest {
    int32_t first_frame, last_frame;
    Bytes *items;
} EventsRequest;

static bool read_events(EpisodeReader *reader, void *context, Error *error)
{
    const EventsRequest *request = context;
    int32_t last = MIN(request->last_frame, reader->loaded->episode.row.frame_count - 1);
    request->items->count = 0;
    for (int32_t frame = request->first_frame; frame <= last; frame++) {
        FrameView view;
        if (!frame_cursor_seek(&reader->cursor.frames, frame, &view, error))
            return false;
        event_json_add_items(request->items, view.events, view.event_count);
    }
    return true;
}

bool binding_episode_events(EpisodeCache *cache, int32_t episode, int32_t first_frame,
                            int32_t last_frame, Bytes *items, Error *error)
{
    C_LOCALE_SCOPE;
    EventsRequest request = {first_frame, last_frame, items};
    return episode_cache_read(cache, episode, read_events, &request, error);
}

// Observations and instructions

typedef struct TaskRequest {
    const int32_t *sim_frames;
    size_t count;
    float *numbers;
    int32_t number_count;
    Bytes *instructions;
} TaskRequest;

static bool read_task(EpisodeReader *reader, void *context, Error *error)
{
    const TaskRequest *request = context;
    const EpisodeRow *episode = &reader->loaded->episode.row;
    const ObservationSet *set = &episode->spec.observations;
    if (!episode_cache_check_frames(episode, request->sim_frames, request->count, error))
        return false;
    if (set->number_count != request->number_count)
        return error_failed(error, "the observations of %s have changed", episode->episode_id);
    request->instructions->count = 0;
    for (size_t i = 0; i < request->count; i++) {
        TaskTexts task;
        if (!frame_cursor_task(&reader->cursor.frames, request->sim_frames[i], &task, error))
            return false;
        bool ok = text_is_printable(task.instruction, strlen(task.instruction));
        for (int j = 0; ok && j < set->count; j++)
            ok = task_row_parse_numbers(
                task.observations[j], &set->items[j],
                &request->numbers[i * (size_t)set->number_count + (size_t)set->items[j].offset]);
        if (!ok)
            return error_failed(error,
                                "an observation or the instruction of %s is damaged at frame %d",
                                episode->episode_id, request->sim_frames[i]);
        bytes_append(request->instructions, task.instruction, strlen(task.instruction) + 1);
    }
    return true;
}

bool binding_episode_task(EpisodeCache *cache, int32_t episode, const int32_t *sim_frames,
                          size_t count, float *numbers, int32_t number_count, Bytes *instructions,
                          Error *error)
{
    C_LOCALE_SCOPE;
    TaskRequest request = {sim_frames, count, numbers, number_count, instructions};
    return episode_cache_read(cache, episode, read_task, &request, error);
}

void binding_bytes_free(Bytes *bytes)
{
    array_free(bytes);
}
