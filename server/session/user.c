#include "server/session/user.h"

int user_max_seats(const ServerConfig *config, const User *user)
{
    return user ? MIN(user->max_seats, config->max_seats) : config->max_seats;
}

bool user_has_room(const User *user, Refusal *refusal)
{
    if (!user || user->seats < user->max_seats)
        return true;
    refusal->code = "full";
    return error_failed(&refusal->error,
                        "this invite's seats are full: it has %d. Wait for an episode to end, or "
                        "ask for an invite with more --seats",
                        user->max_seats);
}
