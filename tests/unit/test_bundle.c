#include <unistd.h>
#include <zstd.h>

#include "common/archive/bundle.h"
#include "common/archive/episode_codec.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/codec/msgpack_io.h"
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

#define ADD_SCRAMBLED(random, fields, rows)             \
    (array_push(rows, (__typeof__(*(rows)->items)){0}), \
     scramble(random, fields, &(rows)->items[(rows)->count - 1]))

static Episode scrambled_episode(uint64_t seed, int row_count)
{
    Random random = {seed};
    Episode episode = {0};
    scramble(&random, EPISODE_FIELDS, &episode.row);
    episode.row.episode_key = 0;
    TEXT_FORMAT(episode.row.episode_id, "episode_%d", (int)seed);
    for (int i = 0; i < row_count; i++) {
        ADD_SCRAMBLED(&random, FRAME_FIELDS, &episode.rows.frames);
        ADD_SCRAMBLED(&random, EVENT_FIELDS, &episode.rows.events);
        ADD_SCRAMBLED(&random, CAPTURE_FIELDS, &episode.rows.captures);
        ADD_SCRAMBLED(&random, ACTOR_FIELDS, &episode.rows.actors);
        array_push(&episode.scene, (uint8_t)i);
    }
    return episode;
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
    ASSERT_SAME_ROWS(FRAME_FIELDS, a->rows.frames, b->rows.frames);
    ASSERT_SAME_ROWS(EVENT_FIELDS, a->rows.events, b->rows.events);
    ASSERT_SAME_ROWS(CAPTURE_FIELDS, a->rows.captures, b->rows.captures);
    ASSERT_SAME_ROWS(ACTOR_FIELDS, a->rows.actors, b->rows.actors);
    assert_int_equal(a->scene.count, b->scene.count);
    assert_memory_equal(a->scene.items, b->scene.items, a->scene.count);
}

static Bytes bundle_of(const Episode *episodes, size_t count)
{
    Bytes file = {0};
    bundle_put_start(&file);
    for (size_t i = 0; i < count; i++)
        bundle_put_episode(&file, &episodes[i]);
    bundle_put_end(&file, count);
    return file;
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
    assert_false(bundle_read(bundle, 0, &episode, &error));
    assert_contains(error.message, cause);
    episode_free(&episode);
    bundle_close(bundle);
    array_free(file);
}

TEST(every_bit_of_every_row_survives)
{
    Episode episodes[] = {scrambled_episode(3, 700), scrambled_episode(1, 0),
                          scrambled_episode(2, 1)};
    episodes[2].rows.frames.items[0] = (FrameRow){.reward = -0.0};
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
        if (bundle && bundle_read(bundle, 0, &read, &error))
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

    TEXT_COPY(twins[0].row.episode_id, "episode_/../../elsewhere");
    file = bundle_of(twins, 1);
    assert_does_not_open(&file, "no episode's id");
}

TEST(texts_that_are_not_printable_are_refused_both_ways)
{
    Error error;
    Episode episode = scrambled_episode(1, 1);
    TEXT_COPY(episode.row.setup.tag, "\033[2J");
    assert_false(bundle_can_hold(&episode, &error));
    Bytes file = bundle_of(&episode, 1);
    assert_does_not_read(&file, "'tag'");

    episode.row.setup.tag[0] = '\0';
    *(char *)episode.rows.events.items[0].data = '\xff';
    assert_false(bundle_can_hold(&episode, &error));
    file = bundle_of(&episode, 1);
    assert_does_not_read(&file, "'data'");
    episode_free(&episode);
}

// A bundle of one record, with these bytes as its zstd frame.
static Bytes bundle_around(const void *frame, uint32_t size)
{
    Bytes file = {0};
    bundle_put_start(&file);
    bytes_append_text(&file, "\011episode_1");
    bytes_append(&file, &size, sizeof size);
    bytes_append(&file, frame, size);
    bundle_put_end(&file, 1);
    return file;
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
    Bytes file = bundle_around(frame, (uint32_t)size);
    assert_does_not_read(&file, cause);
    array_free(&record);
}

TEST(sizes_and_values_are_checked_before_they_are_used)
{
    static const uint8_t CLAIMS_A_TERABYTE[] = {0x28, 0xb5, 0x2f, 0xfd, 0xe0, 0, 0, 0,
                                                0,    0,    1,    0,    0,    1, 0, 0};
    Bytes file = bundle_around(CLAIMS_A_TERABYTE, sizeof CLAIMS_A_TERABYTE);
    assert_does_not_read(&file, "at most 128 MiB");

    assert_record_fails(made_up_record("frames", EPISODE_FRAMES_MAX + 1, "x", ""), "the most is");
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
    Episode episode;
    Bytes record = made_up_record("events", 1, "event", "anything");
    require(episode_decode(bytes_span(&record), &episode, &error), "%s", error.message);
    require(episode.rows.events.count == 1, "the row is missing");
    assert_int_equal(episode.rows.events.items[0].sim_frame, 0);
    assert_string_equal(episode.rows.events.items[0].data, "");
    episode_free(&episode);
    array_free(&record);
}

// The checksum would hide the decoder from these, so they go to it directly.
TEST(a_mutated_record_is_refused_or_is_one_that_could_be_written)
{
    Episode episode = scrambled_episode(1, 3);
    Bytes record = {0};
    episode_encode(&record, &episode);
    episode_free(&episode);

    Random random = {20260731};
    int accepted = 0, rounds = 10000;
    for (int round = 0; round < rounds; round++) {
        size_t size = round % 16 ? record.count : 1 + random_next(&random) % record.count;
        uint8_t *mutant = memory_copy(record.items, size);
        for (int i = 0; i <= round % 3; i++)
            mutant[random_next(&random) % size] = (uint8_t)random_next(&random);
        Error error;
        if (episode_decode((Span){mutant, size}, &episode, &error)) {
            require(episode_can_encode(&episode, &error), "%s", error.message);
            accepted++;
        }
        episode_free(&episode);
        free(mutant);
    }
    assert_in_range(accepted, rounds / 10, rounds - rounds / 10);
    array_free(&record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bit_of_every_row_survives),
        cmocka_unit_test(a_cut_at_any_byte_is_found_on_opening),
        cmocka_unit_test(a_changed_bit_is_found_or_changes_nothing),
        cmocka_unit_test(a_malformed_list_is_refused_with_its_cause),
        cmocka_unit_test(texts_that_are_not_printable_are_refused_both_ways),
        cmocka_unit_test(sizes_and_values_are_checked_before_they_are_used),
        cmocka_unit_test(an_unknown_column_or_table_is_refused_by_name),
        cmocka_unit_test(absent_columns_are_zero),
        cmocka_unit_test(a_mutated_record_is_refused_or_is_one_that_could_be_written),
    };
    close(mkstemp(scratch_path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(scratch_path);
    return failures;
}
