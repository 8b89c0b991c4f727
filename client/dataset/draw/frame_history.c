#include "client/dataset/draw/frame_history.h"

#include "common/base/text.h"

// The rows have been checked.
static bool read_task(FrameCursor *cursor, int32_t sim_frame, TaskValues *task, Error *error)
{
    TaskTexts texts;
    if (!frame_cursor_task(cursor, sim_frame, &texts, error))
        return false;
    TEXT_COPY(task->instruction, texts.instruction);
    const ObservationSet *set = &cursor->episode->row.spec.observations;
    for (int i = 0; i < set->count; i++)
        task_row_parse_numbers(texts.observations[i], &set->items[i],
                               &task->numbers[set->items[i].offset]);
    return true;
}

bool frame_history_seek(FrameHistory *history, const Episode *episode, int32_t first_frame,
                        int32_t sim_frame, Error *error)
{
    history->count = MIN(sim_frame - first_frame + 1, FRAME_HISTORY_MAX);
    for (int age = history->count - 1; age >= 0; age--) {
        int32_t frame = sim_frame - age;
        FrameCursor *cursor = &history->cursors[frame / EPISODE_CHUNK_FRAMES % 2];
        cursor->episode = episode;
        if (!frame_cursor_seek(cursor, frame, &history->now, error))
            return false;
        history->rows[age] = *history->now.frame;
    }
    return read_task(&history->cursors[sim_frame / EPISODE_CHUNK_FRAMES % 2], sim_frame,
                     &history->task, error);
}

TaskOverlay frame_history_task_overlay(const FrameHistory *history, const EpisodeRow *episode)
{
    const FrameRow *frame = &history->rows[0];
    bool is_last = frame->sim_frame == episode->frame_count - 1;
    return (TaskOverlay){&episode->spec.observations, &history->task, .health = frame->health,
                         .ending = is_last ? episode->ending : (Ending){END_NONE}};
}

void frame_history_free(FrameHistory *history)
{
    for (size_t i = 0; i < COUNT_OF(history->cursors); i++)
        frame_cursor_free(&history->cursors[i]);
}
