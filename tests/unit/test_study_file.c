// Files of KEY = VALUE, and study files.
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/config/config_parser.h"
#include "proto/control/study_file.h"
#include "tests/unit/support/check.h"

#define ENOUGH "seeds = 1\nconsent = May we?\n"

static Span span_of(const char *text)
{
    return (Span){(const uint8_t *)text, strlen(text)};
}

static void assert_value(Span text, const char *expected)
{
    static const ConfigRule RULES[] = {{"some_key"}, {0}};
    ConfigParser file;
    Error error;
    require(config_parser_parse(&file, "f", text, RULES, &error), "%s", error.message);
    assert_string_equal(config_parser_find(&file, "some_key")->value, expected);
    config_parser_free(&file);
}

TEST(a_value_is_the_same_however_it_was_typed_and_saved)
{
    static const char *const TEXTS[] = {
        "some_key=a b",
        "\xef\xbb\xbf# Note\r\n\r\n  Some Key\t=\ta b  \r\n",
        "#\rSOME-KEY\xc2\xa0= a b # note\r",
        "some_key = \"a b\" # \"note\"",
        "some_key = “a b”",
        "some_key = \"\"\"a b\"\"\"",
        "some_key = \"\"\"\r\n\r\na b \r\n\r\n  \"\"\"\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++)
        assert_value(span_of(TEXTS[i]), "a b");
    static const uint8_t UTF16[] = "\xff\xfes\0o\0m\0e\0_\0k\0e\0y\0=\0\xe9\0";
    assert_value((Span){UTF16, sizeof UTF16 - 1}, "é");
}

TEST(a_text_keeps_its_signs_and_lines)
{
    assert_value(span_of("some_key = \"a # b\""), "a # b");
    assert_value(span_of("some_key = \"a\" or a#b=c"), "\"a\" or a#b=c");
    assert_value(span_of("some_key = \"\"\"\n# a\n\n  b = \"c\"\n\"\"\""), "# a\n\n  b = \"c\"");
}

TEST(a_study_has_what_its_file_says_and_defaults_for_the_rest)
{
    StudyDraft draft;
    Error error;
    const char *text = "seeds = 9, 0; 2 - 3\npractice_rounds = 2\norder = Shuffled\nretries = 3\n"
                       "set = vary = 1\nset = name=x\nsize = 64x36\nconsent = May we?\n"
                       "Time limit = 1.5 Hours\ncompletion_url = https://h?cc=1&a={code}#b # note";
    require(study_file_parse("a/pilot.study", span_of(text), &draft, &error), "%s", error.message);
    const Study *study = &draft.study;
    assert_string_equal(study->name, "pilot");
    assert_true(study->seeds.count == 4 && study->practice_seeds.count == 2);
    assert_memory_equal(study->seeds.items, ((int64_t[]){9, 0, 2, 3}), 4 * sizeof(int64_t));
    assert_memory_equal(study->practice_seeds.items, ((int64_t[]){1, 4}), 2 * sizeof(int64_t));
    assert_int_equal(study->time_limit_s, 5400);
    assert_string_equal(study->completion_url, "https://h?cc=1&a={code}#b");
    assert_true(!study->platform_id_key[0] && !study->decline_text[0]);
    assert_true(study->shuffled && study->retries == 3);
    assert_string_equal(study->setup.params, "{\"name\":\"x\",\"vary\":1}");
    assert_true(study->setup.capture.width == 64 && study->setup.capture.every == 3);
    study_free(&draft.study);
}

TEST(each_mistake_names_its_line_and_its_cause)
{
    static const char *const CASES[][2] = {
        {ENOUGH "retrys = 1", "s:3: there is no setting 'retrys'"},
        {ENOUGH "\nseeds = 2", "s:4: seeds is already set on line 1"},
        {ENOUGH "and more consent", "s:3: this line is not KEY = VALUE"},
        {ENOUGH "tag = caf\xe9", "s:3: this line is not UTF-8"},
        {ENOUGH "instructions = \"\"\"\nRun.\n", "s:3: the text of instructions is never closed"},
        {"instructions = \"\"\"\nRun.\nconsent = \"\"\"\nMay we?\n\"\"\"", "s:1: the text of"},
        {ENOUGH "instructions = Press the # key", "s:3: a # would cut this text short"},
        {ENOUGH "order = any", "s:3: order takes fixed or shuffled, not 'any'"},
        {ENOUGH "retries = -1", "s:3: retries takes a whole number from 0 to 100"},
        {ENOUGH "retries =", "s:3: retries has no value"},
        {ENOUGH "size = 4", "s:3: size takes WxH"},
        {ENOUGH "size = 64x36\ncapture = no", "s:4: capture = no cannot go with size"},
        {ENOUGH "set = a=1, b=2", "s:3: set takes one KEY=VALUE"},
        {ENOUGH "name = a b", "s:3: a name has"},
        {ENOUGH "practice_seeds = 0-1", "s:3: seed 1 is also a real round's"},
        {ENOUGH "practice_rounds = 2\npractice_seeds = 5", "s:4: practice_seeds has 1, but"},
        {ENOUGH "time_limit = 30", "s:3: time_limit is for the whole study"},
        {ENOUGH "time_limit = 1,5 h", "s:3: time_limit is for the whole study"},
        {ENOUGH "time_limit = 1 h 30 min", "s:3: time_limit is for the whole study"},
        {ENOUGH "time_limit = 0 min", "s:3: time_limit must be from 1 s"},
        {ENOUGH "time_limit = 366 days", "s:3: time_limit must be from 1 s"},
        {ENOUGH "platform_id = no", "s:3: platform_id takes the key"},
        {ENOUGH "platform_id = {{%PROLIFIC_PID%}}", "s:3: platform_id takes the key"},
        {ENOUGH "completion_url = javascript:alert(1)//https://h", "s:3: completion_url must"},
        {ENOUGH "completion_url = example.org/done", "s:3: completion_url must begin"},
        {ENOUGH "completion_url = http://example.org/", "s:3: completion_url must begin"},
        {ENOUGH "completion_url = https://a.org@b.org/", "s:3: completion_url must begin"},
        {ENOUGH "completion_url = https://{platform_id}/", "s:3: completion_url must begin"},
        {ENOUGH "completion_url = https://h/\"><b>", "s:3: character 11 of completion_url"},
        {ENOUGH "completion_url = https://h/{id}", "s:3: the only placeholders"},
        {ENOUGH "completion_url = https://h/{code}{code}", "s:3: completion_url may have each"},
        {ENOUGH "completion_url = https://h/{platform_id}", "s:3: {platform_id} needs a line"},
        {"seeds = 1,000", "s:1: seeds takes whole numbers"},
        {"seeds = 1.5", "s:1: seeds takes whole numbers"},
        {"seeds = -4", "s:1: seeds takes whole numbers"},
        {"seeds = 9223372036854775808", "s:1: seeds takes whole numbers"},
        {"seeds = 0-9223372036854775807", "s:1: a study has at most 1000 seeds"},
        {"seeds = 5-1", "s:1: the range 5-1 runs backwards"},
        {"seeds = 1-5, 3", "s:1: seed 3 is there twice"},
        {"consent = May we?", "s has no seeds"},
        {"seeds = 1", "s has no consent text"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        StudyDraft draft;
        Error error;
        require(!study_file_parse("s", span_of(CASES[i][0]), &draft, &error), "%s", CASES[i][0]);
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, CASES[i][1]);
        study_free(&draft.study);
    }
}

TEST(a_damaged_file_gives_a_study_or_a_printable_error)
{
    static const char SIGNS[] = "\"\"\"#=\n\r -,0\xc2\xff";
    Random random = random_seeded(1, 0);
    int accepted = 0;
    for (int i = 0; i < 5000; i++) {
        char text[] = "seeds = 1-3, 7\nset = a=\"b\" # c\nconsent = \"\"\"\nMay é?\n\"\"\"\n";
        for (int damage = 0; damage < 2; damage++) {
            size_t at = random_next(&random) % (sizeof text - 1);
            text[at] = SIGNS[random_next(&random) % sizeof SIGNS];
        }
        StudyDraft draft;
        Error error;
        bool ok = study_file_parse("s", (Span){(uint8_t *)text, sizeof text - 1}, &draft, &error);
        assert_true(ok ? draft.study.seeds.count > 0 && draft.study.consent[0]
                       : text_is_printable(error.message, strlen(error.message)));
        accepted += ok;
        study_free(&draft.study);
    }
    assert_in_range(accepted, 1, 4999);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_the_same_however_it_was_typed_and_saved),
        cmocka_unit_test(a_text_keeps_its_signs_and_lines),
        cmocka_unit_test(a_study_has_what_its_file_says_and_defaults_for_the_rest),
        cmocka_unit_test(each_mistake_names_its_line_and_its_cause),
        cmocka_unit_test(a_damaged_file_gives_a_study_or_a_printable_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
