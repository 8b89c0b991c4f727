#include "client/play/meter.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#define REPORT_EVERY_NS (500 * NS_PER_MS)

// Reports come closer together at first, so that a short episode has its figures too.
bool meter_add_picture(Meter *meter, bool is_playing, int64_t now_ns, int ping_ms)
{
    int64_t previous_ns = meter->picture_ns;
    meter->picture_ns = is_playing ? now_ns : 0;
    if (!is_playing || !previous_ns)
        return false;
    meter->played_ns += now_ns - previous_ns;
    meter->pictures++;
    meter->pings += ping_ms >= 0;
    meter->ping_sum_ms += MAX(ping_ms, 0);
    if (meter->played_ns <= meter->reported_ns + MIN(meter->reported_ns, REPORT_EVERY_NS))
        return false;
    meter->reported_ns = meter->played_ns;
    return true;
}

void meter_describe(const Meter *meter, const Hands *hands, const Image *view,
                    char settings[SETTINGS_SIZE])
{
    char rate[48] = "", ping[48] = "";
    if (meter->played_ns > 0)
        TEXT_FORMAT(rate, ",\"frame_rate\":%.1f",
                    (double)meter->pictures * NS_PER_S / (double)meter->played_ns);
    if (meter->pings > 0)
        TEXT_FORMAT(ping, ",\"ping_ms\":%.1f", (double)meter->ping_sum_ms / (double)meter->pings);
    text_format(settings, SETTINGS_SIZE,
                "{\"sensitivity\":%g,\"stick_sensitivity\":%g,\"dead_zone\":%g,\"invert\":%s,"
                "\"view_width\":%d,\"view_height\":%d%s%s}",
                hands->sensitivity, hands->stick_sensitivity, hands->dead_zone,
                hands->invert ? "true" : "false", view->width, view->height, rate, ping);
}
