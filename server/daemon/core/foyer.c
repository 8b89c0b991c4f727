#include "server/daemon/core/foyer.h"

#include "common/base/clock.h"
#include "server/daemon/core/guest.h"
#include "server/daemon/core/layout_query.h"

// Late ticks win back half of the time that they get, so a long Build is followed by twice as long
// a rest.
#define LONG_BUILD_NS (2 * NS_PER_MS)
#define REST_PER_BUILD 2

typedef enum Stage {
    STAGE_NEW,
    STAGE_REHEARSING,
    STAGE_REHEARSED,
} Stage;

typedef struct Waiter {
    Link link; // in its connection's list, until that has no more use for it
    Join join;
    Stage stage;
    Rehearsal rehearsal;
} Waiter;

static void hold(Connection *connection, const Join *join, const Rehearsal *rehearsal)
{
    Server *server = connection->server;
    if (connection->waiters.count >= (size_t)guest_max_seats(server, connection->guest)) {
        connection_refuse_seat(connection, join->seat, "full",
                               "this client already waits for as many seats as it may hold");
    } else if (server->joins_waiting >= JOINS_WAITING_MAX) {
        connection_refuse_seat(connection, join->seat, "full",
                               "too many joins are waiting already. Try again later");
    } else {
        Waiter *waiter =
            memory_copy(&(Waiter){.join = *join, .rehearsal = *rehearsal}, sizeof *waiter);
        list_append(&connection->waiters, &waiter->link);
        map_put(&connection->waiters_by_seat, (uint64_t)join->seat, waiter);
        server->joins_waiting++;
    }
}

static bool has_company(const Connection *connection)
{
    return connection->server->connections.count > 1;
}

void foyer_receive(Connection *connection, Join *join)
{
    Server *server = connection->server;
    EpisodeSetup setup = join->setup;
    Rehearsal rehearsal = {server_settle_scenario(server, &setup, &(Error){0}), setup.seed};
    memcpy(rehearsal.params, setup.params, sizeof setup.params);
    const Waiter *last = LIST_ITEM(connection->waiters.last, Waiter, link);
    bool is_in_crowd = (last && !last->rehearsal.scenario->is_from_folder) ||
                       (server->joining_ns > LONG_BUILD_NS && has_company(connection));
    if (rehearsal.scenario &&
        (join->find_layout ||
         (!join->from_episode_id[0] && (rehearsal.scenario->is_from_folder || is_in_crowd)))) {
        hold(connection, join, &rehearsal);
        return;
    }
    int64_t started_ns = ports_now_ns(&server->ports);
    connection_answer_join(connection, join);
    server->joining_ns += ports_now_ns(&server->ports) - started_ns;
}

static Waiter *find(const Connection *connection, SeatNumber seat)
{
    return map_get(&connection->waiters_by_seat, (uint64_t)seat);
}

bool foyer_has(const Connection *connection, SeatNumber seat)
{
    return find(connection, seat) != NULL;
}

static void forget(Connection *connection, Waiter *waiter)
{
    map_remove(&connection->waiters_by_seat, (uint64_t)waiter->join.seat);
    connection->server->joins_waiting--;
    list_unlink(&waiter->link);
    if (waiter->stage != STAGE_REHEARSING)
        free(waiter);
}

static void on_rehearsed(void *object, Rehearsal *rehearsal)
{
    (void)rehearsal;
    Waiter *waiter = object;
    waiter->stage = STAGE_REHEARSED;
    if (!waiter->link.list)
        free(waiter);
}

static void let_in(Connection *connection, Waiter *waiter)
{
    if (waiter->stage == STAGE_REHEARSED && !waiter->rehearsal.was_built)
        connection_refuse_seat(connection, waiter->join.seat, "invalid",
                               waiter->rehearsal.error.message);
    else
        connection_answer_join(connection, &waiter->join);
    forget(connection, waiter);
}

bool foyer_hurry(Connection *connection, SeatNumber seat, Refusal *fault)
{
    Waiter *waiter = connection->waiters.count > 0 ? find(connection, seat) : NULL;
    if (!waiter)
        return true;
    if (connection->server->ticker.running && has_company(connection) &&
        !ration_take(connection, DEMAND_HURRY, fault))
        return false;
    let_in(connection, waiter);
    return true;
}

void foyer_cancel(Connection *connection, SeatNumber seat)
{
    Waiter *waiter = find(connection, seat);
    if (!waiter)
        return;
    connection_refuse_seat(connection, seat, "empty", "the episode ended before its first frame");
    forget(connection, waiter);
}

void foyer_clear(Connection *connection)
{
    list_for_each (waiter, &connection->waiters, Waiter, link)
        forget(connection, waiter);
    map_free(&connection->waiters_by_seat);
}

// A connection has one rehearsal at a time, so that its failures do not keep others waiting.
static Waiter *next_ready(Connection *connection)
{
    Server *server = connection->server;
    Waiter *waiter = LIST_ITEM(connection->waiters.first, Waiter, link);
    if (waiter && waiter->join.find_layout &&
        (server->stopping ||
         !layout_query_is_ready(server, waiter->rehearsal.scenario, waiter->rehearsal.params)))
        return NULL;
    if (waiter && waiter->stage == STAGE_NEW && waiter->rehearsal.scenario->is_from_folder &&
        server->ticker.running && !server->stopping) {
        waiter->stage = STAGE_REHEARSING;
        rehearsal_delegate_bind(&waiter->rehearsal.on_done, on_rehearsed, waiter);
        server->ports.rehearse(server->ports.context, &waiter->rehearsal);
    }
    return waiter && waiter->stage != STAGE_REHEARSING ? waiter : NULL;
}

int64_t foyer_update(Server *server, int64_t until_ns)
{
    server->joining_ns = 0;
    list_for_each (connection, &server->connections, Connection, link) {
        for (Waiter *waiter; (waiter = next_ready(connection));) {
            int64_t started_ns = ports_now_ns(&server->ports);
            if (started_ns < server->foyer_rest_until_ns)
                return server->foyer_rest_until_ns;
            let_in(connection, waiter);
            int64_t now_ns = ports_now_ns(&server->ports);
            if (server->ticker.running && now_ns - started_ns > LONG_BUILD_NS)
                server->foyer_rest_until_ns = now_ns + (now_ns - started_ns) * REST_PER_BUILD;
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
