#include "common/base/text.h"
#include "common/store/episode_rows.h"
#include "common/store/reader.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/simulation.h"

int64_t observations_stored_frames(const Observations *observations, const ServerFixture *fixture)
{
    EpisodeRow row = {0};
    reader_episode(fixture->runner.database, observations->episode_id, &row, &(Error){0});
    return row.frame_count;
}

static bool is_same_action(const Action *stored, const SimtraceAction *given)
{
    return stored->move_right == given->move_right && stored->move_forward == given->move_forward &&
           stored->look_yaw == given->look_yaw && stored->look_pitch == given->look_pitch &&
           stored->jump == given->jump && stored->fire == given->fire;
}

static void check_frame(const Observations *observations, const FrameRow *row)
{
    const char *id = observations->episode_id;
    int32_t n = row->sim_frame;
    require(!observations->frames[n].was_heard ||
                observations->frames[n].state_hash == row->state_hash,
            "%s: frame %d is not stored as its client saw it", id, n);
    require(row->filled || (observations->frames[n].was_given &&
                            is_same_action(&row->action, &observations->frames[n].action)),
            "%s: frame %d has an action that its client did not give", id, n);
    require(!row->filled || (!row->action.jump && !row->action.fire && row->action.look_yaw == 0),
            "%s: filled frame %d jumps, fires or turns", id, n);
}

static void check_saved(const Observations *observations, const EpisodeRow *row,
                        const RowBatch *rows)
{
    const char *id = observations->episode_id;
    const Closed *closed = &observations->closed;
    require(row->status == STATUS_COMPLETE, "%s was reported as saved, and is not complete", id);
    assert_string_equal(ending_name(&row->ending), closed->end_reason);
    assert_int_equal(row->frame_count, closed->frame_count);
    assert_int_equal(row->capture_frames, closed->capture_frames);
    assert_int_equal(row->capture_dropped, closed->capture_dropped);
    assert_true(row->frame_count >= observations->frames_heard);
    int32_t filled = 0, every = row->setup.capture.every;
    array_for_each (frame, &rows->frames)
        filled += frame->filled;
    assert_int_equal(filled, closed->filled_frames);
    assert_int_equal(row->capture_frames + row->capture_dropped,
                     every ? (row->frame_count + every - 1) / every : 0);

    const SimtraceJoinOptions *options = &observations->options;
    if (options->pace == SIMTRACE_PACE_REALTIME)
        return;
    assert_int_equal(row->capture_dropped, 0);
    if (!options->match && !options->match_size) {
        assert_int_equal(filled, 0);
        if (row->ending.reason == END_MANUAL_ABORT)
            assert_int_equal(row->frame_count, observations->frames_given);
    }
}

static void read_frames_and_events(const Episode *episode, RowBatch *rows)
{
    RowBatch chunk = {0};
    for (int32_t i = 0; i < episode_chunk_count(episode); i++) {
        Error error;
        require(episode_read_chunk(episode, i, &chunk, &error), "%s", error.message);
        array_for_each (frame, &chunk.frames) {
            assert_int_equal(frame->sim_frame, rows->frames.count);
            array_push(&rows->frames, *frame);
        }
        array_for_each (event, &chunk.events)
            array_push(&rows->events, *event);
        chunk.events.count = 0; // their data has moved
    }
    row_batch_free(&chunk);
}

void observations_check(const Observations *observations, const ServerFixture *fixture)
{
    const char *code = observations->closed.code;
    Episode episode;
    RowBatch rows = {0};
    if (reader_open_episode_on(fixture->runner.database, observations->episode_id, &episode,
                               &(Error){0}))
        read_frames_and_events(&episode, &rows);
    EpisodeRow row = episode.row;
    episode_free(&episode);
    assert_int_equal(rows.frames.count, row.frame_count);
    array_for_each (frame, &rows.frames)
        check_frame(observations, frame);
    if (text_equal(code, "saved"))
        check_saved(observations, &row, &rows);
    else
        require(!code[0] || row.frame_count == 0 || row.status != STATUS_COMPLETE,
                "%s is complete, and its client was told '%s'", observations->episode_id, code);
    row_batch_free(&rows);
}
