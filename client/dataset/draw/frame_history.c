#include "client/dataset/draw/frame_history.h"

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
    return true;
}

void frame_history_free(FrameHistory *history)
{
    for (size_t i = 0; i < COUNT_OF(history->cursors); i++)
        frame_cursor_free(&history->cursors[i]);
}
