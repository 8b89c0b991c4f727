// Seeking in a stored episode: its scene, and the panel under it.
#include "client/dataset/draw/panel.h"
#include "client/dataset/draw/scene_playback.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "tests/unit/support/check.h"

#define BUILT_ACTORS 12
#define FIRST_WORLD_FRAME 40
#define FRAMES 1500
#define KEYFRAME_FRAMES 50

// Counts the actor rows that are read, and may have keyframes.
typedef struct TestSource {
    RowSource source;
    RowSource *rows;
    Array(Keyframe) keyframes;
    int64_t rows_read;
} TestSource;

static bool read_chunk(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    RowSource *inner = ((TestSource *)source)->rows;
    return inner->ops->read_chunk(inner, index, range, rows, error);
}

static bool read_match(RowSource *source, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error)
{
    TestSource *test = (TestSource *)source;
    bool ok = test->rows->ops->read_match(test->rows, tables, range, rows, error);
    test->rows_read += (int64_t)rows->actors.count;
    return ok;
}

static void copy_keyframe(Keyframe *copy, const Keyframe *keyframe)
{
    copy->world_frame = keyframe->world_frame;
    copy->actors.count = 0;
    array_for_each (row, &keyframe->actors)
        array_push(&copy->actors, *row);
}

static bool read_keyframe(RowSource *source, int32_t world_frame, Keyframe *keyframe, Error *error)
{
    (void)error;
    array_for_each (stored, &((TestSource *)source)->keyframes)
        if (stored->world_frame <= world_frame)
            copy_keyframe(keyframe, stored);
    return true;
}

static void close_source(RowSource *source)
{
    TestSource *test = (TestSource *)source;
    test->rows->ops->close(test->rows);
    array_for_each (keyframe, &test->keyframes)
        keyframe_free(keyframe);
    array_free(&test->keyframes);
    free(test);
}

static TestSource *attach_source(Episode *episode, RowBatch *rows, bool has_keyframes)
{
    static const RowSourceOps OPS = {read_chunk, read_match, read_keyframe, close_source};
    TestSource *test = memory_new(1, sizeof *test);
    test->source.ops = &OPS;
    Keyframe running = KEYFRAME_AS_BUILT;
    array_for_each (row, &rows->actors) {
        if (has_keyframes &&
            row->world_frame / KEYFRAME_FRAMES > running.world_frame / KEYFRAME_FRAMES) {
            array_push(&test->keyframes, KEYFRAME_AS_BUILT);
            copy_keyframe(&test->keyframes.items[test->keyframes.count - 1], &running);
        }
        keyframe_add(&running, row, BUILT_ACTORS);
    }
    keyframe_free(&running);
    test->rows = row_source_in_memory(rows);
    episode->source = &test->source;
    return test;
}

static int32_t pick(Random *random, size_t count)
{
    return (int32_t)(random_next(random) % count);
}

// On a coarse grid, so that faces coincide and the order of drawing would show.
static Pose pose_in_view(Random *random)
{
    double x = 400 + 100 * pick(random, 3), y = 100 * pick(random, 7) - 300;
    return pose_at((Vec3){x, y, 100 * pick(random, 4) - 100});
}

static Image sensor_image(void)
{
    Image image = image_create(24, 16);
    image_add_sensors(&image, SENSOR_BIT(SENSOR_SEGMENTATION));
    return image;
}

static uint64_t hash_sensors(const Image *image)
{
    uint64_t hash = image_pixel_hash(image);
    for (int i = 0; i < image->width * image->height; i++)
        hash = 31 * hash + image->segments[i];
    return hash;
}

typedef struct Recording {
    Episode episode;
    TestSource *source;
    int64_t row_count;
    uint64_t hashes[FRAMES + 1]; // from SCENE_PLAYBACK_START, by applying each row in turn
} Recording;

// Actors move, change colour, appear and are destroyed, with a quiet stretch in the middle.
static void record(Recording *recording, uint64_t seed, bool has_keyframes)
{
    Random random = {seed};
    Scene scene;
    scene_init(&scene);
    array_push(&scene.starts, (Start){0});
    Array(ActorId) live = {0};
    for (ActorId id = 0; id < BUILT_ACTORS; id++) {
        scene_add(&scene, "box", &MESH_BOX, pose_in_view(&random).location_cm,
                  (Vec3){100, 100, 100}, (Material){{200, 20 * id, 0}}, ACTOR_VISIBLE);
        array_push(&live, id);
    }
    Episode *episode = &recording->episode;
    *recording = (Recording){0};
    episode->row = (EpisodeRow){.frame_count = FRAMES, .first_world_frame = FIRST_WORLD_FRAME};
    episode->row.spec = (EpisodeSpec){.sim_version = 1, .render_version = RENDER_VERSION};
    episode->row.spec.camera = CAMERA_DEFAULT;
    scene_put(&episode->scene, &scene);

    ActorBody body = actor_body(&scene.actors.items[0]);
    ActorId next_id = BUILT_ACTORS;
    RowBatch rows = {0};
    Renderer *renderer = renderer_create(render_best_path());
    Image image = sensor_image();
    for (int32_t frame = -FIRST_WORLD_FRAME; frame < FRAMES; frame++) {
        for (int left = frame / 300 == 2 ? 0 : pick(&random, 80); left > 0; left--) {
            int32_t at = pick(&random, live.count), kind = pick(&random, 60);
            ActorSnapshot change = {live.items[at], pose_in_view(&random)};
            if (kind < 3) {
                change.body = body;
                change.body.rgb = pick(&random, 1 << 24);
            }
            if (kind == 0 && live.count < 30) {
                change.id = next_id++;
                array_push(&live, change.id);
            } else if (kind == 1 && live.count > 5) {
                change.body.flags = ACTOR_DESTROYED;
                live.items[at] = live.items[--live.count];
            }
            require(scene_apply(&scene, &change, &episode->assets), "actor %d", change.id);
            array_push(&rows.actors, (ActorRow){FIRST_WORLD_FRAME + frame, change});
        }
        if (frame >= 0)
            array_push(&rows.frames, (FrameRow){frame});
        if (frame >= SCENE_PLAYBACK_START) {
            renderer_draw(renderer, &scene, pawn_camera(&(PawnState){0}), &image);
            recording->hashes[frame + 1] = hash_sensors(&image);
        }
    }
    recording->row_count = (int64_t)rows.actors.count;
    recording->source = attach_source(episode, &rows, has_keyframes);
    image_free(&image);
    renderer_destroy(renderer);
    array_free(&live);
    scene_free(&scene);
}

// Steps, short hops and long jumps, both ways.
static int32_t next_frame(Random *random, int32_t frame, FrameRange range)
{
    static const int32_t REACHES[] = {1, 1, 12, 300, FRAMES};
    int32_t reach = REACHES[pick(random, COUNT_OF(REACHES))];
    frame += pick(random, 2 * (size_t)reach + 1) - reach;
    return MIN(MAX(frame, range.first), range.end - 1);
}

TEST(any_order_of_seeks_gives_the_pixels_of_playing_in_order)
{
    for (uint64_t seed = 0; seed < 2; seed++) {
        Recording recording;
        record(&recording, seed, seed % 2);
        assert_int_not_equal(recording.hashes[1], recording.hashes[FRAMES]);
        Error error = {0};
        ScenePlayback *playback = scene_playback_create(&recording.episode, &error);
        require(playback, "%s", error.message);
        Image image = sensor_image();
        Random random = {seed};
        for (int32_t i = 0, frame = 0; i < 400; i++) {
            frame = next_frame(&random, frame, (FrameRange){SCENE_PLAYBACK_START, FRAMES});
            require(scene_playback_draw(playback, frame, &image, &error), "%s", error.message);
            require(hash_sensors(&image) == recording.hashes[frame + 1], "seek %d, to frame %d", i,
                    frame);
        }
        image_free(&image);
        scene_playback_destroy(playback);
        episode_free(&recording.episode);
    }
}

static int64_t rows_read_to_reach(ScenePlayback *playback, TestSource *source, int32_t frame)
{
    Error error = {0};
    source->rows_read = 0;
    require(scene_playback_seek(playback, frame, &error), "%s", error.message);
    return source->rows_read;
}

TEST(a_seek_reads_only_from_the_keyframe_or_checkpoint_before_it)
{
    for (int has_keyframes = 0; has_keyframes < 2; has_keyframes++) {
        Recording recording;
        record(&recording, 7, has_keyframes);
        ScenePlayback *playback = scene_playback_create(&recording.episode, &(Error){0});
        int64_t most = recording.row_count / (has_keyframes ? 15 : 8);
        int64_t first = rows_read_to_reach(playback, recording.source, FRAMES - 1);
        assert_true(has_keyframes ? first < most : first == recording.row_count);
        for (int32_t frame = FRAMES - 2; frame > 0; frame -= 97)
            assert_true(rows_read_to_reach(playback, recording.source, frame) < most);

        int64_t in_order = 0;
        for (int32_t frame = 0; frame < FRAMES; frame++)
            in_order += rows_read_to_reach(playback, recording.source, frame);
        assert_true(in_order <= recording.row_count);
        scene_playback_destroy(playback);
        episode_free(&recording.episode);
    }
}

TEST(a_row_that_does_not_fit_fails_the_seek_and_spares_earlier_frames)
{
    Scene scene;
    scene_init(&scene);
    array_push(&scene.starts, (Start){0});
    scene_add(&scene, "box", &MESH_BOX, (Vec3){0}, (Vec3){1, 1, 1}, (Material){0}, ACTOR_VISIBLE);
    Episode episode = {.row = {.frame_count = 9, .spec.sim_version = 1}};
    scene_put(&episode.scene, &scene);
    RowBatch rows = {0};
    array_push(&rows.actors, (ActorRow){2, {0, pose_at((Vec3){20})}});
    array_push(&rows.actors, (ActorRow){5, {0, pose_at((Vec3){50})}});
    array_push(&rows.actors, (ActorRow){5, {3, pose_at((Vec3){50})}});
    episode.source = row_source_in_memory(&rows);

    Error error = {0};
    ScenePlayback *playback = scene_playback_create(&episode, &error);
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_null(scene_playback_seek(playback, 6, &error));
        assert_contains(error.message, "actor 3 at world frame 5");
    }
    assert_near(scene_actor(scene_playback_seek(playback, 4, &error), 0)->pose.location_cm.x, 20,
                0);
    scene_playback_destroy(playback);
    episode_free(&episode);
    scene_free(&scene);
}

TEST(the_panel_has_the_latest_events_and_frames_of_its_range_after_any_seek)
{
    static const int32_t EVENT_FRAMES[] = {3, 99, 100, 100, 255, 256, 257, 1100, 1100, 1101, 1499};
    Episode episode = {.row.frame_count = FRAMES};
    RowBatch rows = {0};
    for (int32_t frame = 0; frame < FRAMES; frame++)
        array_push(&rows.frames, (FrameRow){frame});
    for (size_t i = 0; i < COUNT_OF(EVENT_FRAMES); i++) {
        EventRow event = {EVENT_FRAMES[i], .data = text_duplicate("{}")};
        TEXT_FORMAT(event.event, "<%zu>", i);
        array_push(&rows.events, event);
    }
    episode.source = row_source_in_memory(&rows);

    FrameRange range = {100, FRAMES};
    Panel panel;
    Error error = {0};
    require(panel_init(&panel, &episode, range, &error), "%s", error.message);
    Random random = {0};
    for (int32_t i = 0, frame = 250; i < 500; i++, frame = next_frame(&random, frame, range)) {
        require(panel_seek(&panel, frame, &error), "%s", error.message);
        assert_int_equal(panel.history.count, MIN(frame - range.first + 1, FRAME_HISTORY_MAX));
        for (int age = 0; age < panel.history.count; age++)
            assert_int_equal(panel.history.rows[age].sim_frame, frame - age);
        int count = 0;
        for (size_t event = COUNT_OF(EVENT_FRAMES); event-- > 0 && count < PANEL_EVENT_LINES;) {
            char name[16];
            TEXT_FORMAT(name, "<%zu>", event);
            if (EVENT_FRAMES[event] >= range.first && EVENT_FRAMES[event] <= frame)
                assert_non_null(strstr(panel.events[count++].text, name));
        }
        assert_int_equal(panel.event_count, count);
    }
    panel_free(&panel);
    episode_free(&episode);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_of_seeks_gives_the_pixels_of_playing_in_order),
        cmocka_unit_test(a_seek_reads_only_from_the_keyframe_or_checkpoint_before_it),
        cmocka_unit_test(a_row_that_does_not_fit_fails_the_seek_and_spares_earlier_frames),
        cmocka_unit_test(the_panel_has_the_latest_events_and_frames_of_its_range_after_any_seek),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
