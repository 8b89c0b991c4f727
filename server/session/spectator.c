#include "server/session/spectator.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/session/seat_updates.h"

// A lockstep world may step far faster than anyone can watch.
#define STEP_SPACING_MIN_NS (15 * NS_PER_MS)

struct Spectator {
    Link link;
    Subscriber subscriber;
    Seat *seat;
    DelegateHandle listening;
    int64_t sent_ns;
};

static void destroy(Spectator *spectator)
{
    seat_delegate_remove(&spectator->seat->on_event, spectator->listening);
    list_unlink(&spectator->link);
    free(spectator);
}

void spectator_close(Spectator *spectator)
{
    const Seat *seat = spectator->seat;
    Closed closed = {spectator->subscriber.number, "watched",
                     .frame_count = seat->frame.sim_frame + 1};
    TEXT_COPY(closed.episode_id, seat->recording->episode.episode_id);
    TEXT_COPY(closed.end_reason, ending_name(&seat->result));
    closed.success = ending_is_success(&seat->result);
    send_buffer_send(&spectator->subscriber.connection->send_buffer, &MESSAGE_CLOSED, &closed);
    destroy(spectator);
}

static void on_seat_event(void *object, const SeatEvent *event)
{
    Spectator *spectator = object;
    int64_t now_ns = server_io_now_ns(event->seat->set->io);
    if (event->kind == SEAT_SCRIPT_EVENT || event->kind == SEAT_PAUSED ||
        event->kind == SEAT_LEAVING)
        return;
    if (event->kind != SEAT_STEPPED) {
        spectator_close(spectator);
    } else if (seat_updates_make_step(event->seat).last) {
        seat_updates_latest_step(&spectator->subscriber, event->seat, CHANNEL_RELIABLE);
    } else if (now_ns - spectator->sent_ns >= STEP_SPACING_MIN_NS) {
        spectator->sent_ns = now_ns;
        seat_updates_latest_step(&spectator->subscriber, event->seat, CHANNEL_UNRELIABLE);
    }
}

typedef Array(Seat *) Seats;

// Oldest first. Realtime episodes last long enough to be watched, so they hide the others.
static Seats watchable_seats(const MatchSet *matches)
{
    Seats seats[2] = {0};
    list_for_each (seat, &matches->seats, Seat, set_link)
        if (seat->match && seat->recording)
            array_push(&seats[seat->match->pace == PACE_REALTIME], seat);
    bool has_realtime = seats[1].count > 0;
    array_free(&seats[!has_realtime]);
    return seats[has_realtime];
}

static Seat *find_running(const MatchSet *matches, const char *episode_id)
{
    list_for_each (seat, &matches->seats, Seat, set_link)
        if (seat->match && seat->recording &&
            text_equal(seat->recording->episode.episode_id, episode_id))
            return seat;
    return NULL;
}

static Seat *choose(const MatchSet *matches, const Follow *follow)
{
    Seat *named = find_running(matches, follow->episode_id);
    if (follow->episode_id[0] && follow->offset == 0)
        return named;
    Seats seats = watchable_seats(matches);
    int64_t count = (int64_t)seats.count, index = count - 1;
    for (int64_t i = 0; i < count; i++)
        if (seats.items[i] == named)
            index = ((i + follow->offset) % count + count) % count;
    Seat *chosen = count > 0 ? seats.items[index] : NULL;
    array_free(&seats);
    return chosen;
}

bool spectator_admit(const MatchSet *matches, Connection *connection, const Follow *follow,
                     Refusal *refusal)
{
    refusal->code = "forbidden";
    if (!connection->may_watch)
        return error_failed(
            &refusal->error,
            "this invite is for playing only. Ask for one made with: simtrace invite --watch");
    refusal->code = "full";
    if (connection->spectators.count >= FOLLOWS_MAX)
        return error_failed(&refusal->error, "a connection may follow %d episodes", FOLLOWS_MAX);
    refusal->code = "not_running";
    Seat *seat = choose(matches, follow);
    if (!seat)
        return error_failed(&refusal->error, "%s running on the server",
                            follow->episode_id[0] && !follow->offset ? "that episode is not"
                                                                     : "no episode is");
    Spectator *spectator = memory_new(1, sizeof *spectator);
    spectator->subscriber = (Subscriber){connection, follow->seat, .seen_world_frame = -1};
    spectator->seat = seat;
    spectator->listening = seat_delegate_add(&seat->on_event, on_seat_event, spectator);
    list_append(&connection->spectators, &spectator->link);
    seat_updates_joined(&spectator->subscriber, seat, "", (Span){0});
    return true;
}

Spectator *spectator_find(const Connection *connection, SeatNumber number)
{
    list_for_each (spectator, &connection->spectators, Spectator, link)
        if (spectator->subscriber.number == number)
            return spectator;
    return NULL;
}

void spectator_free_all(Connection *connection)
{
    list_for_each (spectator, &connection->spectators, Spectator, link)
        destroy(spectator);
}
