#include "server/session/saved_states.h"

#include "server/core/match_state.h"

typedef struct SavedState {
    Link link; // in `by_use`
    Connection *connection;
    int64_t number;
    MatchState *match_state;
} SavedState;

static void destroy(SavedState *saved)
{
    list_unlink(&saved->link);
    match_state_free(saved->match_state);
    free(saved);
}

void saved_states_forget(Connection *connection, int64_t number)
{
    SavedState *saved = map_get(&connection->saved_states, (uint64_t)number);
    if (!saved)
        return;
    map_remove(&connection->saved_states, (uint64_t)number);
    destroy(saved);
}

void saved_states_forget_all(Connection *connection)
{
    for (size_t i = 0; i < connection->saved_states.capacity; i++)
        if (connection->saved_states.slots[i].value)
            destroy(connection->saved_states.slots[i].value);
    map_free(&connection->saved_states);
}

// Copying a large world could delay a tick.
static bool has_time_to_copy(const SavedStates *states)
{
    return states->matches->realtime.count == 0 && !states->matches->stopping;
}

static bool holds_every_seat(const Connection *connection, const Match *match)
{
    if (match->seats.count == 1)
        return true;
    size_t held = 0;
    list_for_each (session, &connection->sessions, SeatSession, link)
        held += session->seat->match == match;
    return held == match->seats.count;
}

void saved_states_save(SavedStates *states, Connection *connection, const SaveState *request)
{
    saved_states_forget(connection, request->state);
    const SeatSession *session = map_get(&connection->sessions_by_seat, (uint64_t)request->seat);
    Match *match = session ? session->seat->match : NULL;
    if (!match)
        return;
    rate_limit_add_credit(&connection->rate_limits);
    if (!has_time_to_copy(states) || !holds_every_seat(connection, match))
        return;
    SavedState own = {{0}, connection, request->state, match_state_save(match)};
    if (!own.match_state)
        return;
    SavedState *saved = memory_copy(&own, sizeof own);
    map_put(&connection->saved_states, (uint64_t)saved->number, saved);
    list_append(&states->by_use, &saved->link);
    while (states->matches->saved_bytes > states->max_bytes) {
        const SavedState *oldest = LIST_ITEM(states->by_use.first, SavedState, link);
        saved_states_forget(oldest->connection, oldest->number);
    }
}

static bool has_room(const SavedStates *states, const Connection *connection, int seat_count)
{
    const ServerConfig *config = states->matches->config;
    const User *user = connection->user;
    return states->matches->seats_playing + (size_t)seat_count <= (size_t)config->max_seats &&
           (!user || (int)user->seats + seat_count <= user_max_seats(config, user));
}

void saved_states_restore(SavedStates *states, Connection *connection, const RestoreState *request)
{
    SavedState *saved = map_get(&connection->saved_states, (uint64_t)request->state);
    const MatchState *state = saved ? saved->match_state : NULL;
    if (!state || state->seats.count != (size_t)request->seat_count || !has_time_to_copy(states) ||
        !match_state_vacate(state) || !has_room(states, connection, request->seat_count)) {
        for (int i = 0; i < request->seat_count; i++)
            connection_refuse_seat(connection, request->first_seat + i, "no_state",
                                   "the server does not have that state, or cannot restore it now");
        return;
    }
    list_unlink(&saved->link);
    list_append(&states->by_use, &saved->link);
    match_state_restore(state);
    Join join = {request->first_seat, .events = request->events};
    array_for_each (seat, &state->seats) {
        seat_session_create_restored(states->sessions, match_state_restore_seat(state, seat),
                                     connection, &join);
        join.seat++;
    }
}
