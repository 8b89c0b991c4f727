#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "common/archive/bundle_file.h"
#include "common/archive/bundle_writer.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/codec/msgpack_io.h"
#include "common/store/episode_digest.h"
#include "common/store/episode_images.h"
#include "common/store/episode_rows.h"
#include "tests/unit/support/check.h"

static char scratch_path[] = "/tmp/simtrace-bundle-XXXXXX";

// Any bits at all in the numbers, which makes NaNs, infinities and subnormals too.
static void scramble(Random *random, const Field *fields, void *row)
{
    for (const Field *field = fields; field->name; field++) {
        uint64_t bits = random_next(random);
        if (field->type == FIELD_TEXT)
            text_format(&FIELD_VALUE(char, row, field), field->size, "é%u", (unsigned)bits);
        else if (field->type == FIELD_STRING)
            FIELD_VALUE(const char *, row, field) = text_duplicate("{\n\"name\": \"☃\"}");
        else if (field->codec == &ENDING_NAME_CODEC)
            assert_true(
                ending_set_name(&FIELD_VALUE(Ending, row, field), bits & 1 ? "goal" : "died"));
        else if (field->type == FIELD_CODEC)
            assert_true(
                field->codec->parse(bits & 1 ? field->codec->default_text
                                             : "{\"buttons\":[\"use\",\"drop\"],\"fov_deg\":72.3}",
                                    &FIELD_VALUE(char, row, field)));
        else if (field->type == FIELD_BOOL)
            field_set(field, row, (FieldNumber){bits & 1});
        else if (field->accessor)
            field_set(field, row, (FieldNumber){bits});
        else if (field->type == FIELD_ENUM)
            FIELD_VALUE(unsigned, row, field) = bits & 1;
        else
            memcpy(&FIELD_VALUE(char, row, field), &bits, field->size);
    }
}

#define ADD_SCRAMBLED(random, fields, rows, frame)                \
    (array_push(rows, (__typeof__(*(rows)->items)){0}),           \
     scramble(random, fields, &(rows)->items[(rows)->count - 1]), \
     memcpy(&(rows)->items[(rows)->count - 1], &(int32_t){frame}, sizeof(int32_t)))

static RowBatch scrambled_rows(Random *random, int frame_count)
{
    RowBatch rows = {0};
    for (int i = 0; i < frame_count; i++) {
        ADD_SCRAMBLED(random, FRAME_FIELDS, &rows.frames, i);
        ADD_SCRAMBLED(random, EVENT_FIELDS, &rows.events, i);
        ADD_SCRAMBLED(random, CAPTURE_FIELDS, &rows.captures, i);
        ADD_SCRAMBLED(random, ACTOR_FIELDS, &rows.actors, i);
        ADD_SCRAMBLED(random, ACTION_FIELDS, &rows.actions, i);
        if (!action_clamp(&rows.actions.items[i].action))
            rows.actions.items[i].action = (Action){0};
    }
    return rows;
}

static Episode episode_with(uint64_t seed, RowBatch rows)
{
    Episode episode = {.influences = rows.influences};
    scramble(&(Random){seed}, EPISODE_FIELDS, &episode.row);
    episode.row.episode_key = episode.row.first_world_frame = 0;
    episode.row.frame_count = (int32_t)rows.frames.count;
    TEXT_FORMAT(episode.row.episode_id, "episode_%d", (int)seed);
    bytes_append_text(&episode.scene, "any bytes");
    episode.source = row_source_in_memory(&rows);
    return episode;
}

static Episode scrambled_episode(uint64_t seed, int frame_count)
{
    return episode_with(seed, scrambled_rows(&(Random){seed}, frame_count));
}

// All of one match, in which `movers` actors move in each frame, and one more in every hundredth.
static Episode episode_of_match(uint64_t seed, int frame_count, int movers)
{
    RowBatch rows = {0};
    array_push(&rows.influences, (InfluenceRow){.kind = INFLUENCE_JOIN});
    for (int frame = 0; frame < frame_count; frame++) {
        array_push(&rows.frames, (FrameRow){frame});
        array_push(&rows.actions, (ActionRow){frame, .seen_world_frame = frame / 2});
        for (int id = 0; id < movers + (frame % 100 == 0); id++) {
            double x_cm = (double)(random_next(&(Random){(uint64_t)(frame * 1000 + id)}) >> 11);
            array_push(&rows.actors, (ActorRow){frame, {id, {.location_cm.x = x_cm}}});
        }
    }
    Episode episode = episode_with(seed, rows);
    TEXT_COPY(episode.row.match_id, "match_1");
    return episode;
}

static bool read_all(const Episode *episode, RowBatch *all, Error *error)
{
    RowBatch chunk = {0};
    bool ok = true;
    for (int32_t i = 0; ok && i < episode_chunk_count(episode); i++) {
        ok = episode_read_chunk(episode, i, &chunk, error);
        array_for_each (row, &chunk.frames)
            array_push(&all->frames, *row);
        array_for_each (row, &chunk.events)
            array_push(&all->events, *row);
        chunk.events.count = 0;
        array_for_each (row, &chunk.captures)
            array_push(&all->captures, *row);
    }
    for (FrameRange left = episode_match_range(episode); ok && left.first < left.end;) {
        ok = episode_read_match(episode, MATCH_ACTORS | MATCH_ACTIONS, &left, &chunk, error);
        array_for_each (row, &chunk.actors)
            array_push(&all->actors, *row);
        array_for_each (row, &chunk.actions)
            array_push(&all->actions, *row);
    }
    row_batch_free(&chunk);
    return ok;
}

static bool can_read(Bundle *bundle, Episode *episode, Error *error)
{
    RowBatch rows = {0};
    bool ok = bundle_read(bundle, 0, episode, error) && read_all(episode, &rows, error);
    row_batch_free(&rows);
    return ok;
}

static bool rows_are_equal(const Field *fields, const void *a, const void *b)
{
    while (fields->name && field_is_equal(fields, a, b))
        fields++;
    return !fields->name;
}

#define ASSERT_SAME_ROWS(fields, a, b)                                         \
    do {                                                                       \
        require((a).count == (b).count, "the counts of %s differ", #a);        \
        for (size_t i = 0; i < (a).count; i++)                                 \
            assert_true(rows_are_equal(fields, &(a).items[i], &(b).items[i])); \
    } while (0)

static void assert_same_episode(const Episode *a, const Episode *b)
{
    assert_true(rows_are_equal(EPISODE_FIELDS, &a->row, &b->row));
    RowBatch first = {0}, second = {0};
    Error error;
    require(read_all(a, &first, &error) && read_all(b, &second, &error), "%s", error.message);
    ASSERT_SAME_ROWS(FRAME_FIELDS, first.frames, second.frames);
    ASSERT_SAME_ROWS(EVENT_FIELDS, first.events, second.events);
    ASSERT_SAME_ROWS(CAPTURE_FIELDS, first.captures, second.captures);
    ASSERT_SAME_ROWS(ACTOR_FIELDS, first.actors, second.actors);
    ASSERT_SAME_ROWS(ACTION_FIELDS, first.actions, second.actions);
    row_batch_free(&first);
    row_batch_free(&second);
    assert_int_equal(a->scene.count, b->scene.count);
    assert_memory_equal(a->scene.items, b->scene.items, a->scene.count);
}

static Bytes write_bundle(const Episode *episodes, size_t count, bool drafts, bool trusts_match_ids)
{
    unlink(scratch_path);
    BundleWriter writer = bundle_writer_start(open(scratch_path, O_WRONLY | O_CREAT, 0600));
    writer.trusts_match_ids = trusts_match_ids;
    BundleDraft draft = {0};
    Error error;
    for (size_t i = 0; i < count; i++)
        require((!drafts || bundle_draft_make(&draft, &episodes[i], &error)) &&
                    bundle_writer_add(&writer, &episodes[i], &draft, &error),
                "%s", error.message);
    assert_true(bundle_writer_finish(&writer, &error));
    close(writer.descriptor);
    bundle_writer_free(&writer);
    bundle_draft_free(&draft);
    Bytes file = {0};
    assert_true(file_read(scratch_path, SIZE_MAX / 2, &file));
    return file;
}

static Bytes bundle_of(const Episode *episodes, size_t count)
{
    return write_bundle(episodes, count, true, false);
}

static void free_episodes(Episode *episodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        episode_free(&episodes[i]);
}

static Bundle *open_bytes(Span file, Error *error)
{
    // A file that is written over is flushed on closing, which is slow.
    unlink(scratch_path);
    require(file_write(scratch_path, file), "cannot write %s", scratch_path);
    return bundle_open(scratch_path, error);
}

// Frees the file.
static void assert_does_not_open(Bytes *file, const char *cause)
{
    Error error;
    assert_null(open_bytes(bytes_span(file), &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_contains(error.message, scratch_path);
    assert_contains(error.message, cause);
    array_free(file);
}

// Frees the file.
static void assert_does_not_read(Bytes *file, const char *cause)
{
    Error error;
    Episode episode;
    Bundle *bundle = open_bytes(bytes_span(file), &error);
    require(bundle, "%s", error.message);
    assert_false(can_read(bundle, &episode, &error));
    assert_contains(error.message, cause);
    episode_free(&episode);
    bundle_close(bundle);
    array_free(file);
}

TEST(every_bit_of_every_row_survives)
{
    RowBatch rows = {0};
    array_push(&rows.frames, (FrameRow){.reward = -0.0});
    Episode episodes[] = {scrambled_episode(3, 700), scrambled_episode(1, 0),
                          episode_with(2, rows)};
    Bytes file = bundle_of(episodes, COUNT_OF(episodes));
    Error error;
    Bundle *bundle = open_bytes(bytes_span(&file), &error);
    require(bundle && bundle_count(bundle) == 3, "%s", error.message);
    assert_true(bundle_is_at(scratch_path));
    assert_int_equal(bundle_find(bundle, "episode_4"), 3);
    for (size_t i = 0; i < COUNT_OF(episodes); i++) {
        Episode read;
        assert_true(bundle_can_hold(&episodes[i], &error));
        assert_int_equal(bundle_find(bundle, episodes[i].row.episode_id), i);
        require(bundle_read(bundle, i, &read, &error), "%s", error.message);
        assert_same_episode(&read, &episodes[i]);
        episode_free(&read);
        episode_free(&episodes[i]);
    }
    bundle_close(bundle);
    array_free(&file);
}

TEST(a_cut_at_any_byte_is_found_on_opening)
{
    Episode episodes[] = {scrambled_episode(1, 0), scrambled_episode(2, 0)};
    Bytes file = bundle_of(episodes, 2);
    for (size_t size = 0; size < file.count; size++) {
        Error error;
        assert_null(open_bytes((Span){file.items, size}, &error));
        assert_contains(error.message, size < 16 ? "not a bundle" : "cut short");
    }
    free_episodes(episodes, 2);
    array_free(&file);
}

TEST(a_changed_bit_is_found_or_changes_nothing)
{
    Episode episode = scrambled_episode(1, 1);
    Bytes file = bundle_of(&episode, 1);
    for (size_t at = 0; at < file.count; at++) {
        file.items[at] ^= 1U << at % 8;
        Error error;
        Episode read = {0};
        Bundle *bundle = open_bytes(bytes_span(&file), &error);
        if (bundle && can_read(bundle, &read, &error))
            assert_same_episode(&read, &episode);
        else
            assert_int_equal(error.kind, ERROR_INPUT);
        episode_free(&read);
        bundle_close(bundle);
        file.items[at] ^= 1U << at % 8;
    }
    episode_free(&episode);
    array_free(&file);
}

TEST(a_malformed_list_is_refused_with_its_cause)
{
    Episode twins[] = {scrambled_episode(1, 0), scrambled_episode(1, 0)};
    Bytes file = bundle_of(twins, 2);
    assert_does_not_open(&file, "a second time");

    file = bundle_of(twins, 1);
    array_push(&file, 0);
    assert_does_not_open(&file, "follow its end");

    file = bundle_of(twins, 1);
    file.items[16]++;
    assert_does_not_open(&file, "newer simtrace");

    file = bundle_of(twins, 1);
    memcpy(memmem(file.items, file.count, "episode_1", 9), "episode_/", 9);
    assert_does_not_open(&file, "no episode's id");
    free_episodes(twins, 2);
}

TEST(what_would_not_read_back_is_not_written)
{
    RowBatch rows = scrambled_rows(&(Random){1}, 300);
    *(char *)rows.events.items[299].data = '\xff';
    Episode episodes[] = {episode_with(1, rows), scrambled_episode(2, 1), scrambled_episode(3, 1)};
    TEXT_COPY(episodes[1].row.setup.tag, "\033[2J");
    TEXT_COPY(episodes[2].row.episode_id, "episode_/../../elsewhere");
    static const char *const CAUSES[] = {"its data is not", "its tag is not", "an id must be"};
    for (size_t i = 0; i < COUNT_OF(episodes); i++) {
        Error error;
        assert_false(bundle_write_alone(scratch_path, &episodes[i], NULL, &error));
        assert_contains(error.message, CAUSES[i]);
        assert_int_not_equal(access(scratch_path, F_OK), 0);
    }
    free_episodes(episodes, COUNT_OF(episodes));
}

// Matches

TEST(the_episodes_of_a_match_share_its_chunks_in_any_order)
{
    Episode episodes[] = {episode_of_match(1, 600, 20), episode_of_match(2, 1500, 20),
                          episode_of_match(3, 1024, 20), episode_of_match(4, 1100, 20),
                          episode_of_match(5, 3, 20)};
    Bytes longest = bundle_of(&episodes[1], 1), file = bundle_of(episodes, COUNT_OF(episodes));
    assert_in_range(file.count, longest.count, longest.count * 5 / 4);
    Bytes trusted = write_bundle(episodes, COUNT_OF(episodes), false, true);
    assert_int_equal(trusted.count, file.count);
    assert_memory_equal(trusted.items, file.items, file.count);

    Error error;
    Bundle *bundle = open_bytes(bytes_span(&file), &error);
    for (size_t i = 0; i < COUNT_OF(episodes); i++) {
        Episode read;
        require(bundle_read(bundle, i, &read, &error), "%s", error.message);
        assert_same_episode(&read, &episodes[i]);
        episode_free(&read);
    }
    bundle_close(bundle);
    free_episodes(episodes, COUNT_OF(episodes));
    array_free(&longest);
    array_free(&file);
    array_free(&trusted);
}

// Adds the episode's rows up to the frame, and returns how many that took.
static size_t advance_keyframe(const Episode *episode, Keyframe *keyframe, int32_t world_frame)
{
    RowBatch rows = {0};
    size_t count = 0;
    for (FrameRange left = {keyframe->world_frame + 1, world_frame + 1}; left.first < left.end;) {
        assert_true(episode_read_match(episode, MATCH_ACTORS, &left, &rows, &(Error){0}));
        assert_int_equal(rows.actions.count, 0);
        array_for_each (row, &rows.actors)
            keyframe_add(keyframe, row, 0);
        count += rows.actors.count;
    }
    row_batch_free(&rows);
    return count;
}

TEST(a_keyframe_and_a_few_rows_give_any_frame)
{
    Episode episode = episode_of_match(1, 700, 100), read;
    Error error;
    require(bundle_write_alone(scratch_path, &episode, NULL, &error) &&
                bundle_read_alone(scratch_path, &read, &error),
            "%s", error.message);
    Keyframe expected = KEYFRAME_AS_BUILT, found = KEYFRAME_AS_BUILT;
    for (int32_t frame = 0; frame < 700; frame += 51) {
        advance_keyframe(&episode, &expected, frame);
        assert_true(episode_read_keyframe(&read, frame, &found, &error));
        assert_in_range(advance_keyframe(&read, &found, frame), 0, 33000);
        ASSERT_SAME_ROWS(ACTOR_FIELDS, expected.actors, found.actors);
    }
    keyframe_free(&expected);
    keyframe_free(&found);
    episode_free(&read);
    episode_free(&episode);
}

TEST(an_episode_that_outgrows_its_draft_gives_the_same_bytes)
{
    // The first outgrows it with its frames, and the second with its match.
    static const int FRAME_COUNTS[] = {20000, 11000};
    for (size_t i = 0; i < COUNT_OF(FRAME_COUNTS); i++) {
        Episode episode = scrambled_episode(1, FRAME_COUNTS[i]);
        BundleDraft draft = {0};
        assert_true(bundle_draft_make(&draft, &episode, &(Error){0}));
        assert_false(draft.has_match);
        assert_int_equal(draft.chunks == episode_chunk_count(&episode), i == 1);
        Bytes drafted = bundle_of(&episode, 1), direct = write_bundle(&episode, 1, false, false);
        assert_int_equal(drafted.count, direct.count);
        assert_memory_equal(drafted.items, direct.items, direct.count);
        array_free(&drafted);
        array_free(&direct);
        bundle_draft_free(&draft);
        episode_free(&episode);
    }
}

// Files that no writer makes

// A bundle of `chunk_count` copies of a chunk, and then one episode. All are zstd frames.
static Bytes bundle_around(Span episode, Span chunk, int chunk_count)
{
    Bytes file = {0};
    bytes_append(&file, BUNDLE_MAGIC "\2\0\0", strlen(BUNDLE_MAGIC) + 4);
    for (int i = 0; i <= chunk_count; i++) {
        Span frame = i < chunk_count ? chunk : episode;
        bytes_append_text(&file, i < chunk_count ? "\005chunk" : "\011episode_1");
        bytes_append(&file, &(uint32_t){(uint32_t)frame.size}, sizeof(uint32_t));
        bytes_append(&file, frame.data, frame.size);
    }
    bytes_append(&file, "\0\1\0\0", 5);
    return file;
}

static Span compress(const RecordTables *tables, uint8_t frame[4096])
{
    Bytes plain = {0};
    assert_true(record_encode(&plain, tables, &(Error){0}));
    Span packed = {frame, ZSTD_compress(frame, 4096, plain.items, plain.count, 1)};
    array_free(&plain);
    return packed;
}

// The bundle has two chunks, and each holds frames 0 and 1.
static void assert_index_fails(int32_t frame_count, ChunkIndex index, const char *cause)
{
    Episode episode = scrambled_episode(1, 0);
    episode.row.frame_count = frame_count;
    FrameRow frames[] = {{0}, {1}};
    uint8_t header[4096], chunk[4096];
    Bytes file = bundle_around(compress(&(RecordTables){&episode.row, .index = index}, header),
                               compress(&(RecordTables){.rows.frames = {frames, 2}}, chunk), 2);
    assert_does_not_read(&file, cause);
    episode_free(&episode);
}

TEST(an_index_that_does_not_fit_its_chunks_is_refused)
{
    ChunkRow first[] = {{0, 0}}, second[] = {{0, 1}}, absent[] = {{0, 2}},
             twice[] = {{0, 0}, {256, 0}}, both[] = {{0, 0}, {256, 1}};
    assert_index_fails(INT32_MAX, (ChunkIndex){{first, 1}}, "2147483647 frames, and 1 chunks");
    assert_index_fails(INT32_MAX, (ChunkIndex){0}, "no chunks");
    assert_index_fails(2, (ChunkIndex){{absent, 1}}, "missing");
    assert_index_fails(2, (ChunkIndex){{first, 1}, .keyframes = {absent, 1}}, "missing");
    assert_index_fails(300, (ChunkIndex){{twice, 2}}, "repeated");
    assert_index_fails(300, (ChunkIndex){{both, 2}}, "not in order of frame");
    assert_index_fails(2, (ChunkIndex){{first, 1}, {second, 1}}, "does not belong");
}

// A record of one table with one column, which may disagree with each other in any way.
static Bytes made_up_record(const char *table, int64_t rows, const char *column, const char *value)
{
    Bytes record = {0};
    bytes_append(&record, "\0\0\0", 4);
    wire_put_array(&record, 2);
    wire_put_int(&record, 0);
    wire_put_array(&record, 1);
    wire_put_array(&record, 3);
    wire_put_text(&record, table);
    wire_put_int(&record, rows);
    wire_put_array(&record, 2);
    wire_put_text(&record, column);
    wire_put_int(&record, (int64_t)strlen(value) + 1);
    record.items[0] = (uint8_t)(record.count - 4);
    bytes_append(&record, value, strlen(value) + 1);
    return record;
}

static void assert_record_fails(Bytes record, const char *cause)
{
    uint8_t frame[512];
    size_t size = ZSTD_compress(frame, sizeof frame, record.items, record.count, 1);
    Bytes file = bundle_around((Span){frame, size}, (Span){0}, 0);
    assert_does_not_read(&file, cause);
    array_free(&record);
}

TEST(sizes_and_values_are_checked_before_they_are_used)
{
    static const uint8_t CLAIMS_A_TERABYTE[] = {0x28, 0xb5, 0x2f, 0xfd, 0xe0, 0, 0, 0,
                                                0,    0,    1,    0,    0,    1, 0, 0};
    Bytes file = bundle_around((Span){CLAIMS_A_TERABYTE, sizeof CLAIMS_A_TERABYTE}, (Span){0}, 0);
    assert_does_not_read(&file, "at most 128 MiB");

    assert_record_fails(made_up_record("episode", 1, "tag", "\033[2J"), "'tag'");
    assert_record_fails(made_up_record("events", 1, "data", "\xff"), "'data'");
    // As many as version 1 let through are not refused for their number.
    assert_record_fails(made_up_record("frames", RECORD_MAX_BYTES / 192, "reward", ""), "'reward'");
    assert_record_fails(made_up_record("events", INT32_MAX, "x", ""), "more than 128 MiB");
    assert_record_fails(made_up_record("frames", 2, "filled", "\002"), "'filled'");
    assert_record_fails(made_up_record("frames", 2, "reward", "short"), "'reward'");
    assert_record_fails(made_up_record("episode", 1, "mode", "ghost"), "'mode'");
    assert_record_fails(made_up_record("episode", 1, "episode_id", "episode_2"), "'episode_2'");
}

TEST(an_unknown_column_or_table_is_refused_by_name)
{
    assert_record_fails(
        made_up_record("events", 2, "added_later", "anything"),
        "newer SimTrace: this program cannot keep the column 'added_later' of its table 'events'");
    assert_record_fails(made_up_record("sounds", 2, "sim_frame", "anything"),
                        "newer SimTrace: this program cannot keep its table 'sounds'");
}

TEST(absent_columns_are_zero)
{
    Error error;
    RecordTables tables = {0};
    Bytes record = made_up_record("events", 1, "event", "anything");
    require(record_decode(bytes_span(&record), 0, &tables, &error), "%s", error.message);
    require(tables.rows.events.count == 1, "the row is missing");
    assert_int_equal(tables.rows.events.items[0].sim_frame, 0);
    assert_string_equal(tables.rows.events.items[0].data, "");
    record_tables_free(&tables);
    array_free(&record);
}

// The checksum would hide the decoder from these, so they go to it directly.
TEST(a_mutated_record_is_refused_or_is_one_that_could_be_written)
{
    Random random = {20260731};
    Episode episode = scrambled_episode(1, 0);
    RecordTables tables = {&episode.row, .rows = scrambled_rows(&random, 3)};
    Bytes record = {0}, again = {0};
    Error error;
    assert_true(record_encode(&record, &tables, &error));
    record_tables_free(&tables);

    int accepted = 0, rounds = 5000;
    for (int round = 0; round < rounds; round++) {
        size_t size = round % 16 ? record.count : 1 + random_next(&random) % record.count;
        uint8_t *mutant = memory_copy(record.items, size);
        for (int i = 0; i <= round % 3; i++)
            mutant[random_next(&random) % size] = (uint8_t)random_next(&random);
        if (record_decode((Span){mutant, size}, 0, &tables, &error)) {
            again.count = 0;
            require(record_encode(&again, &tables, &error), "%s", error.message);
            accepted++;
        }
        record_tables_free(&tables);
        free(mutant);
    }
    assert_in_range(accepted, rounds / 10, rounds - rounds / 10);
    episode_free(&episode);
    array_free(&record);
    array_free(&again);
}

// Comparing, and replacing images

static bool are_same(const Episode *a, const Episode *b)
{
    bool is_same = false, reversed = false;
    Sha256Text first, second;
    Error error;
    assert_true(episode_is_same(a, b, &is_same, &error) &&
                episode_is_same(b, a, &reversed, &error));
    assert_true(episode_digest(a, &first, &error) && episode_digest(b, &second, &error));
    assert_true(is_same == reversed && is_same == text_equal(first.text, second.text));
    return is_same;
}

TEST(a_change_to_any_table_but_the_captures_makes_another_episode)
{
    Episode original = scrambled_episode(1, 300);
    for (int change = 0; change < 7; change++) {
        RowBatch rows = scrambled_rows(&(Random){1}, 300);
        rows.captures.items[299].pixel_hash += change == 0;
        rows.frames.items[299].health ^= change == 1;
        rows.events.items[299].victim ^= change == 2;
        rows.actors.items[299].change.body.rgb ^= change == 3;
        rows.actions.items[0].seen_world_frame ^= change == 4;
        rows.actors.count -= change == 5;
        if (change == 6)
            array_push(&rows.influences, (InfluenceRow){.pawn = 1});
        Episode changed = episode_with(1, rows);
        assert_int_equal(are_same(&original, &changed), change == 0);
        episode_free(&changed);
    }
    episode_free(&original);
}

TEST(replaced_captures_are_read_back_from_memory_and_from_their_file)
{
    Episode episode = episode_of_match(1, 20000, 0);
    CaptureLog log = {0};
    Error error;
    for (int32_t frame = 0; frame < 20000; frame += 2)
        assert_true(capture_log_add(&log, &(CaptureRow){frame, frame == 4, 7, 10}, &error));
    assert_non_null(log.file);
    episode_replace_images(&episode, &log, (CaptureSettings){8, 8, 2});
    assert_true(episode.row.capture_frames == 9999 && episode.row.capture_dropped == 1 &&
                episode.row.image_bytes == 100000);
    RowBatch rows = {0};
    assert_true(read_all(&episode, &rows, &error));
    assert_true(rows.frames.count == 20000 && rows.captures.count == 10000);
    for (size_t i = 0; i < rows.captures.count; i++)
        assert_int_equal(rows.captures.items[i].sim_frame, 2 * i);
    row_batch_free(&rows);
    episode_free(&episode);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bit_of_every_row_survives),
        cmocka_unit_test(a_cut_at_any_byte_is_found_on_opening),
        cmocka_unit_test(a_changed_bit_is_found_or_changes_nothing),
        cmocka_unit_test(a_malformed_list_is_refused_with_its_cause),
        cmocka_unit_test(what_would_not_read_back_is_not_written),
        cmocka_unit_test(the_episodes_of_a_match_share_its_chunks_in_any_order),
        cmocka_unit_test(a_keyframe_and_a_few_rows_give_any_frame),
        cmocka_unit_test(an_episode_that_outgrows_its_draft_gives_the_same_bytes),
        cmocka_unit_test(an_index_that_does_not_fit_its_chunks_is_refused),
        cmocka_unit_test(sizes_and_values_are_checked_before_they_are_used),
        cmocka_unit_test(an_unknown_column_or_table_is_refused_by_name),
        cmocka_unit_test(absent_columns_are_zero),
        cmocka_unit_test(a_mutated_record_is_refused_or_is_one_that_could_be_written),
        cmocka_unit_test(a_change_to_any_table_but_the_captures_makes_another_episode),
        cmocka_unit_test(replaced_captures_are_read_back_from_memory_and_from_their_file),
    };
    close(mkstemp(scratch_path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(scratch_path);
    return failures;
}
