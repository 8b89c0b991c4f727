#include "server/session/user.h"

#include "common/base/text.h"
#include "server/session/seat_session.h"

void user_take_connection(User *user, Connection *connection)
{
    user->connections++;
    connection->user = user;
    connection->may_watch = user->may_watch;
    TEXT_COPY(connection->client_name, user->name);
}

int user_max_seats(const Server *server, const User *user)
{
    return user ? MIN(user->max_seats, server->config.max_seats) : server->config.max_seats;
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

static void end_episodes(const List *sessions, const User *user)
{
    list_for_each (session, sessions, SeatSession, link)
        if (session->user == user)
            seat_request_end(session->seat, (SeatEnding){END_MANUAL_ABORT, STATUS_COMPLETE});
}

void user_kick(Server *server, const User *user)
{
    end_episodes(&server->absent_sessions, user);
    list_for_each (connection, &server->connections, Connection, link) {
        if (connection->user != user)
            continue;
        end_episodes(&connection->sessions, user);
        connection_kick(connection, "not_invited",
                        "your invite has been revoked. What you played so far is kept. To play "
                        "again, ask the server's owner for a new invite");
    }
}
