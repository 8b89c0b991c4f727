// infer_cuts and check_frames, on an episode in memory whose reads are counted.
#include "client/dataset/check/check.h"
#include "client/dataset/read/infer_cuts.h"
#include "common/store/episode_rows.h"
#include "tests/unit/support/check.h"

#define CHUNKS 40
#define FRAMES (CHUNKS * EPISODE_CHUNK_FRAMES - 7)
#define TELEPORT_EVERY 128 // so at the first frame of each chunk too

static const Source FOLDERS = {"folders", SOURCE_FOLDERS};

static RowSourceOps counting_ops;
static const RowSourceOps *memory_ops;
static int reads;

static bool read_and_count(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                           Error *error)
{
    reads++;
    return memory_ops->read_chunk(source, index, range, rows, error);
}

// Another engine's episode, which lacks one frame unless that is -1.
static void make_episode(LoadedEpisode *loaded, int32_t missing_frame)
{
    *loaded = (LoadedEpisode){&FOLDERS, .was_read = true};
    EpisodeRow *row = &loaded->episode.row;
    *row = (EpisodeRow){.status = STATUS_COMPLETE, .ending = {END_GOAL}, .frame_count = FRAMES};
    row->spec.camera = CAMERA_DEFAULT;
    row->intrinsics = camera_intrinsics(row->spec.camera, 0, 0);
    RowBatch rows = {0};
    for (int32_t i = 0; i < FRAMES; i++) {
        int32_t teleports = i / TELEPORT_EVERY;
        if (i != missing_frame)
            array_push(&rows.frames, (FrameRow){i, .state.position_cm.x = 1000.0 * teleports});
    }
    RowSource *source = loaded->episode.source = row_source_in_memory(&rows);
    memory_ops = source->ops;
    counting_ops = *memory_ops;
    counting_ops.read_chunk = read_and_count;
    source->ops = &counting_ops;
    reads = 0;
}

static void require_cuts(const Episode *episode, int32_t index)
{
    RowBatch rows = {0};
    assert_true(episode_read_chunk(episode, index, &rows, &(Error){0}));
    assert_true(rows.frames.count > 0);
    array_for_each (frame, &rows.frames)
        require(frame->cut == (frame->sim_frame > 0 && frame->sim_frame % TELEPORT_EVERY == 0),
                "frame %d", frame->sim_frame);
    row_batch_free(&rows);
}

TEST(cuts_are_the_same_in_any_order_of_chunks)
{
    const int32_t strides[] = {1, CHUNKS - 1, 17};
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        LoadedEpisode loaded;
        make_episode(&loaded, -1);
        infer_cuts(&loaded.episode);
        for (int32_t n = 0; n < CHUNKS; n++)
            require_cuts(&loaded.episode, n * strides[i] % CHUNKS);
        assert_true(strides[i] == 1 ? reads == CHUNKS : reads < 2 * CHUNKS);
        loaded_episode_free(&loaded);
    }
}

TEST(check_rows_reads_each_chunk_once)
{
    LoadedEpisode loaded;
    make_episode(&loaded, -1);
    assert_true(check_rows(&loaded));
    assert_true(check_frames(&loaded, (FrameRange){0, FRAMES}));
    assert_int_equal(reads, CHUNKS);
    loaded_episode_free(&loaded);
}

TEST(check_frames_reads_only_the_chunks_of_its_range)
{
    // The first, a middle and the last frame of chunk 3.
    const int32_t missing[] = {768, 900, 1023};
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        LoadedEpisode loaded;
        make_episode(&loaded, missing[i]);
        assert_true(check_frames(&loaded, (FrameRange){500, 768}));
        assert_true(check_frames(&loaded, (FrameRange){600, 601}));
        assert_true(check_frames(&loaded, (FrameRange){FRAMES - 1, INT32_MAX}));
        assert_int_equal(reads, 3);
        assert_false(check_frames(&loaded, (FrameRange){767, 769}));
        assert_int_equal(findings_first_error(&loaded.findings)->fault.frame, missing[i]);
        loaded_episode_free(&loaded);
    }
}

TEST(a_huge_frame_count_is_refused_without_reading_that_far)
{
    LoadedEpisode loaded;
    make_episode(&loaded, -1);
    loaded.episode.row.frame_count = INT32_MAX;
    assert_false(check_rows(&loaded));
    assert_int_equal(loaded.counts.frames, FRAMES);
    assert_true(reads < 2000);
    loaded_episode_free(&loaded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuts_are_the_same_in_any_order_of_chunks),
        cmocka_unit_test(check_rows_reads_each_chunk_once),
        cmocka_unit_test(check_frames_reads_only_the_chunks_of_its_range),
        cmocka_unit_test(a_huge_frame_count_is_refused_without_reading_that_far),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
