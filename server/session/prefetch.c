#include "server/session/prefetch.h"

#include "server/session/seat_session.h"

#define ENTRIES_MAX 64

static const Seat *first_seat(const Match *match)
{
    return LIST_ITEM(match->seats.first, Seat, match_link);
}

static void prefetch_match(const Match *match)
{
    PREFETCH_UP_TO(match, setup);
}

static void prefetch_world_and_seat(const Match *match)
{
    memory_prefetch(match->world, sizeof *match->world);
    script_host_prefetch(match->world_runner.host);
    if (first_seat(match))
        PREFETCH_UP_TO(first_seat(match), inputs.inputs);
}

static void prefetch_their_parts(const Match *match)
{
    const World *world = match->world;
    const Seat *seat = first_seat(match);
    if (!seat)
        return;
    PREFETCH_UP_TO(&world->pawns.items[seat->pawn], trail_cm);
    script_host_prefetch_orders(match->world_runner.host);
    __builtin_prefetch(world->on_tick.listeners.entries.items);
    __builtin_prefetch(world->on_pawns_moved.listeners.entries.items);
    __builtin_prefetch(seat->on_event.listeners.entries.items);
    memory_prefetch(&seat->inputs.inputs[seat->inputs.next_frame % ACTION_WINDOW], sizeof(Input));
    if (!seat->recording)
        return;
    const EpisodeRow *episode = &seat->recording->episode;
    PREFETCH_UP_TO(seat->recording, episode);
    __builtin_prefetch(&episode->setup.pace);
    __builtin_prefetch(&episode->setup.capture);
    __builtin_prefetch(&episode->pawn);
    memory_prefetch(&episode->status, sizeof *episode - offsetof(EpisodeRow, status));
}

static void prefetch_surroundings(const Match *match)
{
    const World *world = match->world;
    const Seat *seat = first_seat(match);
    if (!seat)
        return;
    scene_prefetch_near(&world->scene, world->pawns.items[seat->pawn].state.position_cm);
    if (seat->on_event.listeners.entries.count > 0)
        memory_prefetch(seat->on_event.listeners.entries.items->object,
                        offsetof(SeatSession, last_step));
    if (seat->recording && seat->recording->pending.frames.items) {
        const RowBatch *pending = &seat->recording->pending;
        memory_prefetch(pending->frames.items + pending->frames.count, sizeof(FrameRow));
    }
}

void prefetch_next_ticks(const Match *match)
{
    // Each stage reads only what the stage after it asked for, one match ago.
    static void (*const STAGES[])(const Match *) = {prefetch_surroundings, prefetch_their_parts,
                                                    prefetch_world_and_seat, prefetch_match};
    for (size_t i = 0; i < COUNT_OF(STAGES) && match->realtime_link.next; i++) {
        match = CONTAINER_OF(match->realtime_link.next, Match, realtime_link);
        STAGES[i](match);
    }
}

// No pass waits for one seat before it starts on the next.
void prefetch_acting_seats(const Connection *connection, const msgpack_object *entries)
{
    const SeatSession *sessions[ENTRIES_MAX];
    size_t count = 0;
    bool failed = false;
    for (Cursor rest = cursor_over(entries, &failed); rest.remaining > 0 && count < ENTRIES_MAX;) {
        Cursor entry = cursor_array(&rest);
        uint64_t number = (uint64_t)cursor_int(&entry, INT64_MIN, INT64_MAX);
        if ((sessions[count] = map_get(&connection->sessions_by_seat, number)))
            memory_prefetch(sessions[count++], offsetof(SeatSession, last_step));
    }
    for (size_t i = 0; i < count; i++)
        PREFETCH_UP_TO(sessions[i]->seat, inputs.inputs);
    for (size_t i = 0; i < count; i++) {
        const Match *match = sessions[i]->seat->match;
        if (match) {
            __builtin_prefetch(&match->pace);
            __builtin_prefetch(&match->realtime_link.list);
            __builtin_prefetch(&match->world->frame);
        }
    }
}
