#include "server/core/prefetch.h"

#include "server/core/seat.h"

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
    PREFETCH_UP_TO(&world->pawns.items[seat->pawn], position_history_cm);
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

static void prefetch_surroundings(const Match *match, size_t listener_bytes)
{
    const World *world = match->world;
    const Seat *seat = first_seat(match);
    if (!seat)
        return;
    scene_prefetch_near(&world->scene, world->pawns.items[seat->pawn].state.position_cm);
    if (seat->on_event.listeners.entries.count > 0)
        memory_prefetch(seat->on_event.listeners.entries.items->object, listener_bytes);
    if (seat->recording && seat->recording->pending.frames.items) {
        const RowBatch *pending = &seat->recording->pending;
        memory_prefetch(pending->frames.items + pending->frames.count, sizeof(FrameRow));
    }
}

static const Match *next_realtime(const Match *match)
{
    return LIST_ITEM(match->realtime_link.next, Match, realtime_link);
}

// A software pipeline: each stage reads only what the stage after it asked for, one match ago.
void prefetch_next_ticks(const Match *match, size_t listener_bytes)
{
    static void (*const STAGES[])(const Match *) = {prefetch_their_parts, prefetch_world_and_seat,
                                                    prefetch_match};
    if (!(match = next_realtime(match)))
        return;
    prefetch_surroundings(match, listener_bytes);
    for (size_t i = 0; i < COUNT_OF(STAGES) && (match = next_realtime(match)); i++)
        STAGES[i](match);
}
