#include "server/session/server.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "server/session/spectator.h"

#define HOUSEKEEPING_INTERVAL_NS (100 * NS_PER_MS)
// Waiting joins, and then lockstep worlds, each get this long before the network is read again.
#define TURNS_BUDGET_NS (2 * NS_PER_MS)
Server *server_create(const ServerConfig *config, const ServerIo *io)
{
    Server *server = memory_new(1, sizeof *server);
    server->config = *config;
    server->io = *io;
    server->recording_context.io = &server->io;
    server->matches = (MatchSet){&server->config, &server->io, &server->recording_context};
    server->scheduler = (Scheduler){&server->matches, SEAT_SESSION_HOT_BYTES};
    server->admission = (Admission){&server->config, &server->io, &server->matches};
    server->connections = (ConnectionSet){&server->config, &server->io};
    server->sessions = (SessionTable){&server->config, &server->io, &server->matches};
    server->branches = (BranchQueue){&server->admission, &server->sessions};
    server->join_queue = (JoinQueue){&server->connections, &server->admission, &server->sessions,
                                     &server->branches, &server->scheduler.tick_clock};
    server->saved_states =
        (SavedStates){&server->matches, &server->sessions, SAVED_STATES_MAX_BYTES};
    return server;
}

void server_destroy(Server *server)
{
    assert(server_has_stopped(server));
    session_table_forget_ended(&server->sessions, 0);
    map_free(&server->sessions.by_token);
    array_free(&server->matches.named_worlds);
    recording_context_free(&server->recording_context);
    snapshot_free(&server->connections.snapshot);
    snapshot_free(&server->connections.dense);
    array_free(&server->connections.entry);
    array_free(&server->connections.task);
    free(server);
}

// Connections

void server_disconnect(Connection *connection)
{
    if (connection->participant)
        connection->server->participant_hooks.leave(connection);
    list_for_each (session, &connection->sessions, SeatSession, link)
        seat_session_mark_absent(session);
    spectator_free_all(connection);
    branch_abandon_all(connection);
    join_queue_clear(&connection->server->join_queue, connection);
    saved_states_forget_all(connection);
    connection_destroy(connection);
}

void server_kick(Connection *connection, const char *code, const char *message)
{
    list_for_each (session, &connection->sessions, SeatSession, link)
        seat_session_abandon(session);
    log_debug("kicked the client '%s': %s", connection->client_name, message);
    Goodbye goodbye;
    TEXT_COPY(goodbye.code, code);
    TEXT_COPY(goodbye.message, message);
    send_buffer_send(&connection->send_buffer, &MESSAGE_GOODBYE, &goodbye);
    const ServerIo *io = &connection->server->io;
    io->disconnect(io->context, connection->peer);
    server_disconnect(connection);
}

// Returns whether it did: the server is stopping, and has saved everything.
static bool kick_if_stopped(Connection *connection)
{
    bool stopped =
        connection->server->matches.stopping && connection->server->matches.seats.count == 0;
    if (stopped)
        server_kick(connection, "stopping", "the server was stopped");
    return stopped;
}

// Returns whether it did.
static bool kick_if_outdated(Connection *connection)
{
    if (!connection->is_outdated)
        return false;
    server_kick(
        connection, "version",
        "this world has a round solid, an indoor texture or more than 16384 actors, which "
        "this client cannot follow. Upgrade it, or have it send sparse_actors in its hello");
    return true;
}

static void kick_if_hello_is_late(Connection *connection, int64_t now_ns)
{
    if (!connection->greeted && now_ns - connection->opened_ns > HELLO_TIMEOUT_S * NS_PER_S)
        server_kick(connection, "out_of_order", "no hello arrived in time");
}

Connection *server_connect(Server *server, void *peer)
{
    Connection *connection = connection_create(&server->connections, peer);
    connection->server = server;
    if (server->connections.all.count > CONNECTIONS_MAX)
        server_kick(connection, "full",
                    "the server is full: it has too many connections. Try again later");
    else if (!kick_if_stopped(connection))
        return connection;
    return NULL;
}

static void end_episodes(const List *sessions, const User *user)
{
    list_for_each (session, sessions, SeatSession, link)
        if (session->user == user)
            seat_request_end(session->seat, (SeatEnding){END_MANUAL_ABORT, STATUS_COMPLETE});
}

void server_kick_user(Server *server, const User *user)
{
    end_episodes(&server->sessions.absent, user);
    list_for_each (connection, &server->connections.all, Connection, link) {
        if (connection->user != user)
            continue;
        end_episodes(&connection->sessions, user);
        server_kick(connection, "not_invited",
                    "your invite has been revoked. What you played so far is kept. To play "
                    "again, ask the server's owner for a new invite");
    }
}

// The update loop

static void run_housekeeping(Server *server, int64_t now_ns)
{
    server->housekeeping_due_ns = now_ns + HOUSEKEEPING_INTERVAL_NS;
    list_for_each (connection, &server->connections.all, Connection, link) {
        if (connection->participant)
            server->participant_hooks.check_time(connection);
        kick_if_hello_is_late(connection, now_ns);
    }
    session_table_expire_absent(&server->sessions, now_ns);
    // They may be waiting only for time to pass.
    list_for_each (match, &server->matches.shared, Match, shared_link)
        if (match->pace == PACE_LOCKSTEP)
            match_wake(match);
    list_for_each (seat, &server->matches.seats, Seat, set_link)
        if (seat->recording)
            recording_flush_if_due(seat->recording, now_ns);
    if (!server->matches.stopping)
        recording_context_retry_abandons(&server->recording_context);
}

static int64_t end_of_turn_ns(const Server *server)
{
    return MIN(server_io_now_ns(&server->io) + TURNS_BUDGET_NS,
               tick_clock_due_ns(&server->scheduler.tick_clock));
}

int64_t server_update(Server *server)
{
    int64_t now_ns = server_io_now_ns(&server->io);
    if (now_ns >= tick_clock_due_ns(&server->scheduler.tick_clock))
        scheduler_tick(&server->scheduler, now_ns);
    if (now_ns >= server->housekeeping_due_ns)
        run_housekeeping(server, now_ns);
    int64_t join_queue_due_ns = join_queue_update(&server->join_queue, end_of_turn_ns(server));
    scheduler_run_turns(&server->scheduler, end_of_turn_ns(server));
    branch_queue_update(&server->branches);
    session_table_confirm_ends(&server->sessions);
    tick_clock_set_running(&server->scheduler.tick_clock, server->matches.realtime.count > 0,
                           now_ns);

    list_for_each (connection, &server->connections.all, Connection, link)
        if (!kick_if_outdated(connection) && !kick_if_stopped(connection))
            send_buffer_flush(&connection->send_buffer);
    if (server->matches.awake.count > 0)
        return now_ns;
    return MIN(MIN(server->housekeeping_due_ns, join_queue_due_ns),
               tick_clock_due_ns(&server->scheduler.tick_clock));
}

void server_stop(Server *server, Status status)
{
    if (server->matches.stopping)
        return;
    server->matches.stopping = true;
    session_table_expire_absent(&server->sessions, INT64_MAX);
    list_for_each (seat, &server->matches.seats, Seat, set_link)
        seat_request_end(seat, (SeatEnding){END_MANUAL_ABORT, status});
    list_for_each (match, &server->matches.all, Match, set_link)
        match_wake(match);
    recording_context_retry_abandons(&server->recording_context);
}

bool server_has_stopped(const Server *server)
{
    return server->matches.stopping && server->matches.seats.count == 0 &&
           server->connections.all.count == 0 && server->matches.all.count == 0 &&
           server->branches.catching_up == 0 && server->recording_context.abandons_out == 0;
}
