#include "client/bot/bot_settings.h"

#include <inttypes.h>

#include "client/lib/client.h"

// Adds a member to a JSON object that has some.
static void add_setting(char settings[BOT_SETTINGS_SIZE], const char *name, int64_t value)
{
    size_t end = strlen(settings) - 1;
    text_format(settings + end, BOT_SETTINGS_SIZE - end, ",\"%s\":%" PRId64 "}", name, value);
}

void bot_settings_write(const BotChoice *choice, BotKind kind, char settings[BOT_SETTINGS_SIZE])
{
    char skill[40] = "";
    if (kind == BOT_FIGHTER)
        TEXT_FORMAT(skill, ",\"skill\":%.15g", without_negative_zero(choice->skill));
    text_format(settings, BOT_SETTINGS_SIZE, "{\"bot\":\"%s\",\"noise\":%.15g%s}", BOT_NAMES[kind],
                without_negative_zero(choice->noise), skill);
    if (choice->match_size)
        add_setting(settings, "match_size", choice->match_size);
    if (choice->has_seed)
        add_setting(settings, "seed", choice->seed);
}

void bot_settings_correct(const BotChoice *choice, Bot *bot, SimtraceSeat *seat)
{
    if (!simtrace_is_connected(seat->client) || !bot_take_change(bot))
        return;
    char settings[BOT_SETTINGS_SIZE];
    bot_settings_write(choice, bot_kind(bot), settings);
    if (bot_has_had_objective(bot))
        add_setting(settings, "objectives", 1);
    if (!text_equal(settings, seat->join.setup.settings))
        client_seat_set_settings(seat, settings);
}
