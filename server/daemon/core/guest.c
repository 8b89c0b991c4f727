#include "server/daemon/core/guest.h"

#include "common/base/text.h"
#include "server/daemon/core/ticket.h"

void guest_take_connection(Guest *guest, Connection *connection)
{
    guest->connections++;
    connection->guest = guest;
    connection->may_watch = guest->may_watch;
    TEXT_COPY(connection->client_name, guest->name);
}

int guest_max_seats(const Server *server, const Guest *guest)
{
    return guest ? MIN(guest->max_seats, server->config.max_seats) : server->config.max_seats;
}

bool guest_has_room(const Guest *guest, Refusal *refusal)
{
    if (!guest || guest->seats < guest->max_seats)
        return true;
    refusal->code = "full";
    return error_failed(&refusal->error,
                        "this invite's seats are full: it has %d. Wait for an episode to end, or "
                        "ask for an invite with more --seats",
                        guest->max_seats);
}

static void end_episodes(const List *tickets, const Guest *guest)
{
    list_for_each (ticket, tickets, Ticket, link)
        if (ticket->guest == guest)
            seat_request_end(ticket->seat, (SeatEnding){END_MANUAL_ABORT, STATUS_COMPLETE});
}

void guest_expel(Server *server, const Guest *guest)
{
    end_episodes(&server->absent_tickets, guest);
    list_for_each (connection, &server->connections, Connection, link) {
        if (connection->guest != guest)
            continue;
        end_episodes(&connection->tickets, guest);
        connection_dismiss(connection, "not_invited",
                           "your invite has been revoked. What you played so far is kept. To play "
                           "again, ask the server's owner for a new invite");
    }
}
