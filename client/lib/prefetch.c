// Cache prefetching of seats. It changes no result.
#include "client/lib/client.h"

#define CACHED_SEATS_MAX 256 // so few stay in the cache
#define ENTRIES_MAX 32

static void prefetch_seat(const SimtraceSeat *seat)
{
    PREFETCH_UP_TO(seat, pacer.given_ns);
    __builtin_prefetch(&seat->join.seat);
    __builtin_prefetch(&seat->join.setup.pace);
    __builtin_prefetch(&seat->joined.pawn);
}

static void prefetch_prediction(const SimtraceSeat *seat, int32_t frame)
{
    memory_prefetch(&seat->predictions[prediction_index(frame)], sizeof(Prediction));
}

void client_prefetch_steps(const SimtraceClient *client, const msgpack_object *entries)
{
    if (client->seats.count <= CACHED_SEATS_MAX)
        return;
    const SimtraceSeat *seats[ENTRIES_MAX];
    size_t count = 0;
    bool failed = false;
    for (Cursor rest = cursor_over(entries, &failed); rest.remaining > 0 && count < ENTRIES_MAX;) {
        Cursor entry = cursor_array(&rest);
        uint64_t number = (uint64_t)cursor_int(&entry, INT64_MIN, INT64_MAX);
        if ((seats[count] = map_get(&client->open_seats, number)))
            prefetch_seat(seats[count++]);
    }
    for (size_t i = 0; i < count; i++) {
        const SimtraceSeat *seat = seats[i];
        __builtin_prefetch(seat->latest_snapshot.pawns.items);
        __builtin_prefetch(&seat->pacer.given_ns[seat->next_action_frame % ACTION_WINDOW]);
        prefetch_prediction(seat, seat->state.frame + 1);
    }
}

// The caller is likely to predict and act.
void client_prefetch_events(const SimtraceClient *client)
{
    if (client->seats.count <= CACHED_SEATS_MAX ||
        client->events_delivered + 2 >= client->events.count)
        return;
    const PendingEvent *event = &client->events.items[client->events_delivered];
    prefetch_seat(event[2].seat);
    const SimtraceSeat *seat = event[1].seat;
    __builtin_prefetch(seat->user_data);
    __builtin_prefetch(&seat->inputs[seat->next_action_frame % ACTION_WINDOW]);
    prefetch_prediction(seat, seat->predicted_frame);
    scene_prefetch_near(&seat->scene, seat->pawn.position_cm);
}
