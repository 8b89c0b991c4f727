#include "server/session/join_queue.h"

#include "common/base/clock.h"
#include "server/session/layout_query.h"
#include "server/session/user.h"

// Late ticks win back half of the time that they get, so a long Build is followed by twice as long
// a rest.
#define LONG_BUILD_NS (2 * NS_PER_MS)
#define REST_PER_BUILD 2

typedef enum JoinState {
    STAGE_NEW,
    STAGE_REHEARSING,
    STAGE_REHEARSED,
} JoinState;

typedef struct PendingJoin {
    Link link; // in its connection's list, until that has no more use for it
    Join join;
    JoinState stage;
    TestBuild test_build;
} PendingJoin;

static void hold(Connection *connection, const Join *join, const TestBuild *test_build)
{
    Server *server = connection->server;
    if (connection->waiters.count >= (size_t)user_max_seats(server, connection->user)) {
        connection_refuse_seat(connection, join->seat, "full",
                               "this client already waits for as many seats as it may hold");
    } else if (server->joins_waiting >= JOINS_WAITING_MAX) {
        connection_refuse_seat(connection, join->seat, "full",
                               "too many joins are waiting already. Try again later");
    } else {
        PendingJoin *pending_join = memory_copy(
            &(PendingJoin){.join = *join, .test_build = *test_build}, sizeof *pending_join);
        list_append(&connection->waiters, &pending_join->link);
        map_put(&connection->waiters_by_seat, (uint64_t)join->seat, pending_join);
        server->joins_waiting++;
    }
}

static bool has_company(const Connection *connection)
{
    return connection->server->connections.count > 1;
}

void join_queue_receive(Connection *connection, Join *join)
{
    Server *server = connection->server;
    EpisodeSetup setup = join->setup;
    TestBuild test_build = {server_settle_scenario(server, &setup, &(Error){0}), setup.seed};
    memcpy(test_build.params, setup.params, sizeof setup.params);
    const PendingJoin *last = LIST_ITEM(connection->waiters.last, PendingJoin, link);
    bool is_in_crowd = (last && !last->test_build.scenario->is_from_folder) ||
                       (server->joining_ns > LONG_BUILD_NS && has_company(connection));
    if (test_build.scenario &&
        (join->find_layout ||
         (!join->from_episode_id[0] && (test_build.scenario->is_from_folder || is_in_crowd)))) {
        hold(connection, join, &test_build);
        return;
    }
    int64_t started_ns = server_io_now_ns(&server->io);
    connection_answer_join(connection, join);
    server->joining_ns += server_io_now_ns(&server->io) - started_ns;
}

static PendingJoin *find(const Connection *connection, SeatNumber seat)
{
    return map_get(&connection->waiters_by_seat, (uint64_t)seat);
}

bool join_queue_has(const Connection *connection, SeatNumber seat)
{
    return find(connection, seat) != NULL;
}

static void forget(Connection *connection, PendingJoin *pending_join)
{
    map_remove(&connection->waiters_by_seat, (uint64_t)pending_join->join.seat);
    connection->server->joins_waiting--;
    list_unlink(&pending_join->link);
    if (pending_join->stage != STAGE_REHEARSING)
        free(pending_join);
}

static void on_rehearsed(void *object, TestBuild *test_build)
{
    (void)test_build;
    PendingJoin *pending_join = object;
    pending_join->stage = STAGE_REHEARSED;
    if (!pending_join->link.list)
        free(pending_join);
}

static void let_in(Connection *connection, PendingJoin *pending_join)
{
    if (pending_join->stage == STAGE_REHEARSED && !pending_join->test_build.was_built)
        connection_refuse_seat(connection, pending_join->join.seat, "invalid",
                               pending_join->test_build.error.message);
    else
        connection_answer_join(connection, &pending_join->join);
    forget(connection, pending_join);
}

bool join_queue_hurry(Connection *connection, SeatNumber seat, Refusal *fault)
{
    PendingJoin *pending_join = connection->waiters.count > 0 ? find(connection, seat) : NULL;
    if (!pending_join)
        return true;
    if (connection->server->tick_clock.running && has_company(connection) &&
        !rate_limit_take(connection, REQUEST_KIND_HURRY, fault))
        return false;
    let_in(connection, pending_join);
    return true;
}

void join_queue_cancel(Connection *connection, SeatNumber seat)
{
    PendingJoin *pending_join = find(connection, seat);
    if (!pending_join)
        return;
    connection_refuse_seat(connection, seat, "empty", "the episode ended before its first frame");
    forget(connection, pending_join);
}

void join_queue_clear(Connection *connection)
{
    list_for_each (pending_join, &connection->waiters, PendingJoin, link)
        forget(connection, pending_join);
    map_free(&connection->waiters_by_seat);
}

// A connection has one rehearsal at a time, so that its failures do not keep others waiting.
static PendingJoin *next_ready(Connection *connection)
{
    Server *server = connection->server;
    PendingJoin *pending_join = LIST_ITEM(connection->waiters.first, PendingJoin, link);
    if (pending_join && pending_join->join.find_layout &&
        (server->stopping || !layout_query_is_ready(server, pending_join->test_build.scenario,
                                                    pending_join->test_build.params)))
        return NULL;
    if (pending_join && pending_join->stage == STAGE_NEW &&
        pending_join->test_build.scenario->is_from_folder && server->tick_clock.running &&
        !server->stopping) {
        pending_join->stage = STAGE_REHEARSING;
        test_build_delegate_bind(&pending_join->test_build.on_done, on_rehearsed, pending_join);
        server->io.test_build(server->io.context, &pending_join->test_build);
    }
    return pending_join && pending_join->stage != STAGE_REHEARSING ? pending_join : NULL;
}

int64_t join_queue_update(Server *server, int64_t until_ns)
{
    server->joining_ns = 0;
    list_for_each (connection, &server->connections, Connection, link) {
        for (PendingJoin *pending_join; (pending_join = next_ready(connection));) {
            int64_t started_ns = server_io_now_ns(&server->io);
            if (started_ns < server->join_queue_rest_until_ns)
                return server->join_queue_rest_until_ns;
            let_in(connection, pending_join);
            int64_t now_ns = server_io_now_ns(&server->io);
            if (server->tick_clock.running && now_ns - started_ns > LONG_BUILD_NS)
                server->join_queue_rest_until_ns = now_ns + (now_ns - started_ns) * REST_PER_BUILD;
            if (now_ns >= until_ns) {
                // The others go first next time.
                list_unlink(&connection->link);
                list_append(&server->connections, &connection->link);
                return now_ns;
            }
        }
    }
    return INT64_MAX;
}
