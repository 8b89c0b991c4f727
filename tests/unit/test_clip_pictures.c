// The report's pictures of one episode, under budgets that they do not fit.
#include "client/dataset/check/check.h"
#include "client/dataset/report/clip_pictures.h"
#include "tests/unit/support/check.h"

#define BUNDLE "tests/compatibility/fixtures/store1-bundle1-protocol1-sim1/episodes.bundle"

TEST(pictures_fill_the_budget_and_are_spread_evenly)
{
    const char *root = getenv("SOURCE_ROOT");
    Path bundle = path_join(root ? root : ".", BUNDLE);
    Source source;
    Error error;
    LoadedEpisode loaded = {0};
    assert_true(source_open(&source, bundle.text, (EpisodeFilter){.where = "mode = 'input-replay'"},
                            &error));
    assert_true(source_read(&source, source.names.items[0], &loaded) && check_rows(&loaded));
    int32_t frame_count = loaded.episode.row.frame_count;
    size_t left_bytes = SIZE_MAX;
    json_t *all = clip_pictures_json(&loaded, frame_count, &left_bytes, &error);
    size_t whole_bytes = SIZE_MAX - left_bytes;

    for (size_t part = 10; part <= 20; part += 5) {
        size_t budget_bytes = whole_bytes / part, used_bytes = 0;
        left_bytes = budget_bytes;
        json_t *pictures = clip_pictures_json(&loaded, frame_count, &left_bytes, &error);
        size_t count = json_array_size(pictures);
        require(count >= 2 && count < json_array_size(all), "it has %zu pictures", count);
        json_int_t next_frame = frame_count;
        for (size_t i = count; i-- > 0;) {
            json_t *picture = json_array_get(pictures, i);
            json_int_t frame = json_integer_value(json_object_get(picture, "frame"));
            assert_in_range(next_frame - frame, 1, 2 * (size_t)frame_count / count);
            next_frame = frame;
            used_bytes += json_string_length(json_object_get(picture, "rgb")) +
                          json_string_length(json_object_get(picture, "depth"));
        }
        assert_int_equal(next_frame, 0);
        assert_in_range(used_bytes, budget_bytes - 2 * budget_bytes / count, budget_bytes);
        json_decref(pictures);
    }

    left_bytes = 10;
    assert_null(clip_pictures_json(&loaded, frame_count, &left_bytes, &error));
    assert_contains(error.message, "too large");
    assert_int_equal(left_bytes, 10);
    json_decref(all);
    loaded_episode_free(&loaded);
    source_close(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_fill_the_budget_and_are_spread_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
