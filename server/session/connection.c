#include "server/session/connection.h"

#include "common/asset/asset_cache.h"
#include "common/base/text.h"

static void send_packet(void *object, const Packet *packet)
{
    const Connection *connection = object;
    const ServerIo *io = connection->set->io;
    io->send(io->context, connection->peer, packet);
}

Connection *connection_create(ConnectionSet *set, void *peer)
{
    Connection *connection = memory_new(1, sizeof *connection);
    connection->set = set;
    connection->peer = peer;
    connection->may_watch = true;
    connection->opened_ns = server_io_now_ns(set->io);
    connection->send_buffer.batch_type = &MESSAGE_STEPS;
    packet_delegate_bind(&connection->send_buffer.send, send_packet, connection);
    list_append(&set->all, &connection->link);
    return connection;
}

void connection_destroy(Connection *connection)
{
    if (connection->user)
        connection->user->connections--;
    list_unlink(&connection->link);
    map_free(&connection->sessions_by_seat);
    send_buffer_free(&connection->send_buffer);
    asset_set_free(&connection->assets);
    free(connection);
}

void connection_set_user(Connection *connection, User *user)
{
    user->connections++;
    connection->user = user;
    connection->may_watch = user->may_watch;
    TEXT_COPY(connection->client_name, user->name);
}

void connection_refuse_seat(Connection *connection, SeatNumber seat, const char *code,
                            const char *why)
{
    Closed closed = {.seat = seat};
    TEXT_COPY(closed.code, code);
    TEXT_COPY(closed.message, why);
    send_buffer_send(&connection->send_buffer, &MESSAGE_CLOSED, &closed);
}

bool connection_charge(Connection *connection, RequestKind request_kind, size_t amount,
                       Refusal *fault)
{
    const ConnectionSet *set = connection->set;
    return rate_limit_take(&connection->rate_limits, request_kind, amount,
                           user_max_seats(set->config, connection->user), server_io_now_ns(set->io),
                           fault);
}
