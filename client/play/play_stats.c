#include "client/play/play_stats.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#define REPORT_EVERY_NS (500 * NS_PER_MS)

// Reports come closer together at first, so that a short episode has its figures too.
bool play_stats_add_display_frame(PlayStats *stats, bool is_playing, int64_t now_ns, int ping_ms)
{
    int64_t previous_ns = stats->display_frame_ns;
    stats->display_frame_ns = is_playing ? now_ns : 0;
    if (!is_playing || !previous_ns)
        return false;
    stats->played_ns += now_ns - previous_ns;
    stats->display_frames++;
    stats->pings += ping_ms >= 0;
    stats->ping_sum_ms += MAX(ping_ms, 0);
    if (stats->played_ns <= stats->reported_ns + MIN(stats->reported_ns, REPORT_EVERY_NS))
        return false;
    stats->reported_ns = stats->played_ns;
    return true;
}

void play_stats_describe(const PlayStats *stats, const InputSettings *input_settings,
                         const Image *view, char settings[SETTINGS_SIZE])
{
    static const char *const MOUSE[] = {
        "", [MOUSE_RAW] = ",\"raw_mouse\":true", [MOUSE_ADJUSTED] = ",\"raw_mouse\":false"};
    char rate[48] = "", ping[48] = "";
    if (stats->played_ns > 0)
        TEXT_FORMAT(rate, ",\"frame_rate\":%.1f",
                    (double)stats->display_frames * NS_PER_S / (double)stats->played_ns);
    if (stats->pings > 0)
        TEXT_FORMAT(ping, ",\"ping_ms\":%.1f", (double)stats->ping_sum_ms / (double)stats->pings);
    text_format(settings, SETTINGS_SIZE,
                "{\"sensitivity\":%g,\"stick_sensitivity\":%g,\"dead_zone\":%g,\"invert\":%s,"
                "\"view_width\":%d,\"view_height\":%d%s%s%s}",
                input_settings->sensitivity, input_settings->stick_sensitivity,
                input_settings->dead_zone, input_settings->invert ? "true" : "false", view->width,
                view->height, rate, ping, MOUSE[stats->mouse_mode]);
}
