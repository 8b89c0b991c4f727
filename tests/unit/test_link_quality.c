// The check before a study's first round, and the figures that an episode keeps, on a fake clock.
#include "client/lib/client.h"
#include "client/play/link_check.h"
#include "client/play/play_stats.h"
#include "tests/unit/support/check.h"

#define PICTURE_MS 10

// Every `stall_every`th answer takes 200 ms more, and holds up those behind it.
static LinkCheck check_link(int ping_ms, int stall_every)
{
    int64_t now_ns = NS_PER_S;
    SimtraceClient client = {.link.fake_clock_ns = &now_ns};
    LinkCheck check = link_check_start(&client);
    for (; link_check_update(&check, &client); now_ns += PICTURE_MS * NS_PER_MS) {
        for (int32_t *next = &client.study_state.probes_answered; *next < check.sent; ++*next) {
            int delay_ms = ping_ms + (*next % stall_every == stall_every - 1 ? 200 : 0);
            if (now_ns + PICTURE_MS * NS_PER_MS < check.sent_ns[*next] + delay_ms * NS_PER_MS)
                break;
        }
    }
    send_buffer_free(&client.link.send_buffer);
    return check;
}

TEST(a_link_is_poor_if_it_is_slow_or_often_stalls)
{
    LinkCheck steady = check_link(150, 1000), rare = check_link(40, 50), often = check_link(40, 10);
    assert_true(steady.ping_ms == 150 && steady.late_percent == 0 && !steady.is_poor);
    assert_true(rare.ping_ms == 40 && rare.late_percent > 0 && !rare.is_poor);
    assert_true(often.ping_ms < 300 && often.is_poor);
    assert_true(check_link(320, 1000).is_poor);
    LinkCheck dead = check_link(10000, 1000);
    assert_true(dead.late_percent == 100 && dead.is_poor);
}

TEST(an_episodes_figures_leave_out_the_time_that_it_was_not_played)
{
    PlayStats stats = {0};
    InputSettings input_settings = {.sensitivity = 2};
    char settings[SETTINGS_SIZE];
    play_stats_describe(&stats, &input_settings, &(Image){.width = 8, .height = 9}, settings);
    assert_contains(settings, "\"view_width\":8,\"view_height\":9}");

    int64_t now_ns = NS_PER_S;
    int reports = 0;
    for (int i = 0; i < 300; i++) {
        bool is_paused = i >= 100 && i < 200;
        now_ns += is_paused ? NS_PER_S : 20 * NS_PER_MS;
        reports += play_stats_add_display_frame(&stats, !is_paused, now_ns,
                                                is_paused ? 900
                                                : i < 100 ? 30
                                                          : 50);
    }
    play_stats_describe(&stats, &input_settings, &(Image){0}, settings);
    assert_contains(settings, "\"frame_rate\":50.0,\"ping_ms\":40.0}");
    assert_in_range(reports, 8, 14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_poor_if_it_is_slow_or_often_stalls),
        cmocka_unit_test(an_episodes_figures_leave_out_the_time_that_it_was_not_played),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
