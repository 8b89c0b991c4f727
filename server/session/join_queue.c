#include "server/session/join_queue.h"

#include "common/base/clock.h"
#include "common/store/layout.h"
#include "server/session/layout_query.h"
#include "server/session/matchmaking.h"

// Late ticks win back half of the time that they get, so a long Build is followed by twice as long
// a rest.
#define LONG_BUILD_NS (2 * NS_PER_MS)
#define REST_PER_BUILD 2

typedef enum JoinState {
    JOIN_NEW,
    JOIN_TEST_BUILDING,
    JOIN_TEST_BUILT,
} JoinState;

typedef struct PendingJoin {
    Link link; // in its connection's list, until that has no more use for it
    Join join;
    JoinState state;
    TestBuild test_build;
} PendingJoin;

static bool admit(JoinQueue *queue, Connection *connection, Join *join, Refusal *refusal)
{
    if (join->lead < 0 || join->lead > ACTION_WINDOW)
        return error_input(&refusal->error, "lead must be from 1 to %d", ACTION_WINDOW);
    if (!camera_check(join->camera, &refusal->error))
        return false;
    if (join->repeats.episode_id[0]
            ? !layout_is_episode_id(join->repeats.episode_id) || join->repeats.frames < 1
            : join->repeats.frames != 0)
        return error_input(&refusal->error,
                           "repeats_episode_id is an episode's id, with repeats_frames above 0");
    if (join->from_episode_id[0] && queue->admission->config->unrecorded)
        return error_input(&refusal->error, "a branch starts from a stored episode, so it needs a "
                                            "store or a server that records");
    if (join->from_episode_id[0] && (join->setup.match_name[0] || join->match_size > 1))
        return error_input(&refusal->error,
                           "a branch has a world of its own, and cannot be in a match");
    if (connection->branches.count >= BRANCHES_ASKED_MAX) {
        refusal->code = "full";
        return error_failed(&refusal->error, "a connection may wait for %d branches",
                            BRANCHES_ASKED_MAX);
    }
    if (join->from_episode_id[0] && queue->branches->waiting.count >= BRANCHES_WAITING_MAX) {
        refusal->code = "full";
        return error_failed(&refusal->error, "%d branches are waiting already. Try again later",
                            BRANCHES_WAITING_MAX);
    }
    return user_has_room(connection->user, refusal) &&
           admission_check_space(queue->admission, refusal) &&
           admission_check(queue->admission, &join->setup, join->capture, refusal);
}

static bool take_seat(JoinQueue *queue, Connection *connection, Join *join, Refusal *refusal)
{
    if (join->from_episode_id[0]) {
        branch_queue_add(queue->branches, connection, join);
        return true;
    }
    Seat *seat = matchmaking_seat(queue->admission, join, connection->client_name, refusal);
    if (seat)
        seat_session_create(queue->sessions, seat, connection, join, (Span){0});
    return seat != NULL;
}

// Starts the episode, or refuses it.
static void answer_join(JoinQueue *queue, Connection *connection, Join *join)
{
    Refusal refusal = {.code = "invalid"};
    if (join->find_layout)
        layout_query_answer(queue->admission, connection, join);
    else if (!admit(queue, connection, join, &refusal) ||
             !take_seat(queue, connection, join, &refusal))
        connection_refuse_seat(connection, join->seat, refusal.code, refusal.error.message);
}

static void enqueue(JoinQueue *queue, Connection *connection, const Join *join,
                    const TestBuild *test_build)
{
    if (connection->pending_joins.count >=
        (size_t)user_max_seats(queue->admission->config, connection->user)) {
        connection_refuse_seat(connection, join->seat, "full",
                               "this client already waits for as many seats as it may hold");
    } else if (queue->count >= JOINS_WAITING_MAX) {
        connection_refuse_seat(connection, join->seat, "full",
                               "too many joins are waiting already. Try again later");
    } else {
        PendingJoin *pending_join = memory_copy(
            &(PendingJoin){.join = *join, .test_build = *test_build}, sizeof *pending_join);
        list_append(&connection->pending_joins, &pending_join->link);
        map_put(&connection->pending_joins_by_seat, (uint64_t)join->seat, pending_join);
        queue->count++;
    }
}

static bool has_other_clients(const JoinQueue *queue)
{
    return queue->connections->all.count > 1;
}

void join_queue_receive(JoinQueue *queue, Connection *connection, Join *join)
{
    matchmaking_recall_world(queue->admission->matches, join);
    EpisodeSetup setup = join->setup;
    TestBuild test_build = {admission_resolve_scenario(queue->admission, &setup, &(Error){0}),
                            setup.seed};
    memcpy(test_build.params, setup.params, sizeof setup.params);
    const PendingJoin *last = LIST_ITEM(connection->pending_joins.last, PendingJoin, link);
    bool is_in_burst = (last && !last->test_build.scenario->is_from_folder) ||
                       (queue->joining_ns > LONG_BUILD_NS && has_other_clients(queue));
    if (test_build.scenario &&
        (join->find_layout ||
         (!join->from_episode_id[0] && (test_build.scenario->is_from_folder || is_in_burst)))) {
        enqueue(queue, connection, join, &test_build);
        return;
    }
    int64_t started_ns = server_io_now_ns(queue->admission->io);
    answer_join(queue, connection, join);
    queue->joining_ns += server_io_now_ns(queue->admission->io) - started_ns;
}

static PendingJoin *find(const Connection *connection, SeatNumber seat)
{
    return map_get(&connection->pending_joins_by_seat, (uint64_t)seat);
}

bool join_queue_has(const Connection *connection, SeatNumber seat)
{
    return find(connection, seat) != NULL;
}

static void dequeue(JoinQueue *queue, Connection *connection, PendingJoin *pending_join)
{
    map_remove(&connection->pending_joins_by_seat, (uint64_t)pending_join->join.seat);
    queue->count--;
    list_unlink(&pending_join->link);
    if (pending_join->state != JOIN_TEST_BUILDING)
        free(pending_join);
}

static void on_test_built(void *object, TestBuild *test_build)
{
    (void)test_build;
    PendingJoin *pending_join = object;
    pending_join->state = JOIN_TEST_BUILT;
    if (!pending_join->link.list)
        free(pending_join);
}

static void process(JoinQueue *queue, Connection *connection, PendingJoin *pending_join)
{
    if (pending_join->state == JOIN_TEST_BUILT && !pending_join->test_build.was_built)
        connection_refuse_seat(connection, pending_join->join.seat, "invalid",
                               pending_join->test_build.error.message);
    else
        answer_join(queue, connection, &pending_join->join);
    dequeue(queue, connection, pending_join);
}

bool join_queue_expedite(JoinQueue *queue, Connection *connection, SeatNumber seat, Refusal *fault)
{
    PendingJoin *pending_join = connection->pending_joins.count > 0 ? find(connection, seat) : NULL;
    if (!pending_join)
        return true;
    if (queue->tick_clock->running && has_other_clients(queue) &&
        !connection_charge(connection, REQUEST_KIND_EXPEDITE, 1, fault))
        return false;
    process(queue, connection, pending_join);
    return true;
}

void join_queue_cancel(JoinQueue *queue, Connection *connection, SeatNumber seat)
{
    PendingJoin *pending_join = find(connection, seat);
    if (!pending_join)
        return;
    connection_refuse_seat(connection, seat, "empty", "the episode ended before its first frame");
    dequeue(queue, connection, pending_join);
}

void join_queue_clear(JoinQueue *queue, Connection *connection)
{
    list_for_each (pending_join, &connection->pending_joins, PendingJoin, link)
        dequeue(queue, connection, pending_join);
    map_free(&connection->pending_joins_by_seat);
}

// A connection has one test build at a time, so that its failures do not keep others waiting.
static PendingJoin *next_ready(JoinQueue *queue, Connection *connection)
{
    PendingJoin *pending_join = LIST_ITEM(connection->pending_joins.first, PendingJoin, link);
    if (pending_join && pending_join->join.find_layout &&
        (queue->admission->matches->stopping ||
         !layout_query_is_ready(queue->admission->io, pending_join->test_build.scenario,
                                pending_join->test_build.params)))
        return NULL;
    if (pending_join && pending_join->state == JOIN_NEW &&
        pending_join->test_build.scenario->is_from_folder && queue->tick_clock->running &&
        !queue->admission->matches->stopping) {
        pending_join->state = JOIN_TEST_BUILDING;
        test_build_delegate_bind(&pending_join->test_build.on_done, on_test_built, pending_join);
        queue->admission->io->test_build(queue->admission->io->context, &pending_join->test_build);
    }
    return pending_join && pending_join->state != JOIN_TEST_BUILDING ? pending_join : NULL;
}

int64_t join_queue_update(JoinQueue *queue, int64_t until_ns)
{
    queue->joining_ns = 0;
    list_for_each (connection, &queue->connections->all, Connection, link) {
        for (PendingJoin *pending_join; (pending_join = next_ready(queue, connection));) {
            int64_t started_ns = server_io_now_ns(queue->admission->io);
            if (started_ns < queue->rest_until_ns)
                return queue->rest_until_ns;
            process(queue, connection, pending_join);
            int64_t now_ns = server_io_now_ns(queue->admission->io);
            if (queue->tick_clock->running && now_ns - started_ns > LONG_BUILD_NS)
                queue->rest_until_ns = now_ns + (now_ns - started_ns) * REST_PER_BUILD;
            if (now_ns >= until_ns) {
                // The others go first next time.
                list_unlink(&connection->link);
                list_append(&queue->connections->all, &connection->link);
                return now_ns;
            }
        }
    }
    return INT64_MAX;
}
