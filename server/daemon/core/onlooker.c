#include "server/daemon/core/onlooker.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/daemon/core/bulletin.h"

// A lockstep world may step far faster than anyone can watch.
#define STEP_SPACING_MIN_NS (15 * NS_PER_MS)

struct Onlooker {
    Link link;
    Audience audience;
    Seat *seat;
    DelegateHandle listening;
    int64_t sent_ns;
};

static void destroy(Onlooker *onlooker)
{
    seat_delegate_remove(&onlooker->seat->on_event, onlooker->listening);
    list_unlink(&onlooker->link);
    free(onlooker);
}

void onlooker_close(Onlooker *onlooker)
{
    const Seat *seat = onlooker->seat;
    Closed closed = {onlooker->audience.number, "watched",
                     .frame_count = seat->frame.sim_frame + 1};
    TEXT_COPY(closed.episode_id, seat->recording->episode.episode_id);
    TEXT_COPY(closed.end_reason, END_REASON_NAMES[seat->match ? END_NONE : seat->ending.reason]);
    outbox_send(&onlooker->audience.connection->outbox, &MESSAGE_CLOSED, &closed);
    destroy(onlooker);
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    Onlooker *onlooker = object;
    int64_t now_ns = ports_now_ns(&event->seat->server->ports);
    if (event->kind == SEAT_NOTED || event->kind == SEAT_PAUSED || event->kind == SEAT_LEAVING)
        return;
    if (event->kind != SEAT_STEPPED) {
        onlooker_close(onlooker);
    } else if (bulletin_step_of(event->seat).last) {
        bulletin_latest_step(&onlooker->audience, event->seat, CHANNEL_RELIABLE);
    } else if (now_ns - onlooker->sent_ns >= STEP_SPACING_MIN_NS) {
        onlooker->sent_ns = now_ns;
        bulletin_latest_step(&onlooker->audience, event->seat, CHANNEL_UNRELIABLE);
    }
}

typedef Array(Seat *) Seats;

// Oldest first. Realtime episodes last long enough to be watched, so they hide the others.
static Seats seats_on_show(const Server *server)
{
    Seats seats[2] = {0};
    list_for_each (seat, &server->seats, Seat, server_link)
        if (seat->match && seat->recording)
            array_push(&seats[seat->match->pace == PACE_REALTIME], seat);
    bool has_realtime = seats[1].count > 0;
    array_free(&seats[!has_realtime]);
    return seats[has_realtime];
}

static Seat *find_running(const Server *server, const char *episode_id)
{
    list_for_each (seat, &server->seats, Seat, server_link)
        if (seat->match && seat->recording &&
            text_equal(seat->recording->episode.episode_id, episode_id))
            return seat;
    return NULL;
}

static Seat *choose(const Server *server, const Follow *follow)
{
    Seat *named = find_running(server, follow->episode_id);
    if (follow->episode_id[0] && follow->offset == 0)
        return named;
    Seats seats = seats_on_show(server);
    int64_t count = (int64_t)seats.count, index = count - 1;
    for (int64_t i = 0; i < count; i++)
        if (seats.items[i] == named)
            index = ((i + follow->offset) % count + count) % count;
    Seat *chosen = count > 0 ? seats.items[index] : NULL;
    array_free(&seats);
    return chosen;
}

bool onlooker_admit(Connection *connection, const Follow *follow, Refusal *refusal)
{
    refusal->code = "forbidden";
    if (!connection->may_watch)
        return error_failed(
            &refusal->error,
            "this invite is for playing only. Ask for one made with: simtrace invite --watch");
    refusal->code = "full";
    if (connection->onlookers.count >= FOLLOWS_MAX)
        return error_failed(&refusal->error, "a connection may follow %d episodes", FOLLOWS_MAX);
    refusal->code = "not_running";
    Seat *seat = choose(connection->server, follow);
    if (!seat)
        return error_failed(&refusal->error, "%s running on the server",
                            follow->episode_id[0] && !follow->offset ? "that episode is not"
                                                                     : "no episode is");
    Onlooker *onlooker = memory_new(1, sizeof *onlooker);
    onlooker->audience = (Audience){connection, follow->seat, .seen_world_frame = -1};
    onlooker->seat = seat;
    onlooker->listening = seat_delegate_add(&seat->on_event, on_seat_event, onlooker);
    list_append(&connection->onlookers, &onlooker->link);
    bulletin_joined(&onlooker->audience, seat, "");
    return true;
}

Onlooker *onlooker_find(const Connection *connection, SeatNumber number)
{
    list_for_each (onlooker, &connection->onlookers, Onlooker, link)
        if (onlooker->audience.number == number)
            return onlooker;
    return NULL;
}

void onlookers_free(Connection *connection)
{
    list_for_each (onlooker, &connection->onlookers, Onlooker, link)
        destroy(onlooker);
}
