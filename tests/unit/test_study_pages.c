// A platform's id in a link, the completion address, and what a participant is told after a round.
#include "client/play/platform_id.h"
#include "client/play/round_result.h"
#include "common/base/text.h"
#include "proto/control/completion_url.h"
#include "tests/unit/support/check.h"

TEST(an_id_is_found_wherever_it_was_appended)
{
    static const char *const CASES[][2] = {
        {"https://h/?PID=a1&STUDY_ID=b#invite=x", "a1"},
        {"https://h/?study#invite=x?PID=a1\r\n", "a1"},
        {"https://h/#invite=x&other=1&pid=a%40b%2", "a@b%2"},
        {"?PID={{%PID%}}&PID=&PID=real", "real"},
        {"?PID=%7B%7B%25PID%25%7D%7D", ""},
        {"?MY_PID=a&PIDS=b&x=PID=c&PID", ""},
        {"?PID=a%00b", ""},
        {"?PID=a%1b[0m", ""},
        {"?PID=%ff", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(platform_id_find(CASES[i][0], "PID").id, CASES[i][1]);

    char link[2 * PLATFORM_ID_SIZE];
    TEXT_FORMAT(link, "?PID=%0*d", PLATFORM_ID_MAX_BYTES, 0);
    assert_int_equal(strlen(platform_id_find(link, "PID").id), PLATFORM_ID_MAX_BYTES);
    TEXT_FORMAT(link, "?PID=%0*d", PLATFORM_ID_MAX_BYTES + 1, 0);
    assert_string_equal(platform_id_find(link, "PID").id, "");
}

TEST(an_id_cannot_change_the_rest_of_the_completion_address)
{
    char url[COMPLETION_URL_SIZE];
    completion_url_fill("https://h/{platform_id}?c={code}#z", "C4", "a/b?c&d#\"é", url);
    assert_string_equal(url, "https://h/a%2Fb%3Fc%26d%23%22%C3%A9?c=C4#z");
}

static RoundResult result_of(StudyPlace before, StudyPlace after)
{
    return round_result_of(&before, &after, 2);
}

TEST(a_result_follows_the_servers_place)
{
    StudyPlace first = {.round = 1}, practice = {.practice = true, .round = 1};
    StudyPlace retry = {.round = 1, .attempt = 2, .retries_used = 1};
    assert_string_equal(result_of(retry, (StudyPlace){.round = 2}).text,
                        "It is saved, and counts.");
    assert_int_equal(result_of(first, (StudyPlace){.round = 1, .attempt = 2}).verdict,
                     ROUND_INTERRUPTED);
    assert_string_equal(result_of(first, retry).text, "You play it again: that is retry 1 of 2.");
    assert_string_equal(result_of(practice, first).text, "It was practice, and does not count.");
    retry.out_of_time = true;
    assert_string_equal(result_of(first, retry).text, "It does not count.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_is_found_wherever_it_was_appended),
        cmocka_unit_test(an_id_cannot_change_the_rest_of_the_completion_address),
        cmocka_unit_test(a_result_follows_the_servers_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
