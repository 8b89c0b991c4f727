#include "server/daemon/core/match.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "proto/scene_codec.h"
#include "server/daemon/core/seat.h"

static void on_note(void *object, const Note *note)
{
    Match *match = object;
    list_for_each (seat, &match->seats, Seat, match_link)
        seat_hear_note(seat, note);
    if (match->director.scenario)
        recorder_log_note(&match->server->recorder, match->director.scenario->name, note);
}

Match *match_create(Server *server, const Blueprint *blueprint, Pace pace, Error *error)
{
    Match *match = memory_new(1, sizeof *match);
    if (!director_build(&match->director, blueprint, error)) {
        text_make_printable(error->message);
        director_free(&match->director);
        free(match);
        return NULL;
    }
    match->server = server;
    match->world = match->director.world;
    match->pace = pace;
    recorder_make_id(&server->recorder, "match", NULL, blueprint->seed, match->match_id);
    scene_put(&match->scene, &match->world->scene);
    note_delegate_add(&match->world->on_note, on_note, match);
    list_append(&server->matches, &match->server_link);
    return match;
}

// Returns whether it did.
static bool destroy_if_empty(Match *match)
{
    if (match->seats.count > 0)
        return false;
    list_unlink(&match->queue_link);
    list_unlink(&match->realtime_link);
    list_unlink(&match->server_link);
    director_free(&match->director);
    array_free(&match->scene);
    free(match);
    return true;
}

void match_wake(Match *match)
{
    if (match->queue_link.list != &match->server->awake_matches) {
        list_unlink(&match->queue_link);
        list_append(&match->server->awake_matches, &match->queue_link);
    }
}

static void step(Match *match)
{
    const Ports *ports = &match->server->ports;
    int64_t started_ns = ports_now_ns(ports);
    Action actions[WORLD_PAWNS_MAX];
    list_for_each (seat, &match->seats, Seat, match_link)
        actions[seat->pawn] = seat_take_action(seat);
    director_before_step(&match->director);
    world_step(match->world, actions);
    list_for_each (seat, &match->seats, Seat, match_link)
        seat_record_frame(seat);

    int64_t finished_ns = ports_now_ns(ports);
    list_for_each (seat, &match->seats, Seat, match_link)
        seat_finish_frame(seat, (double)(finished_ns - started_ns) / NS_PER_MS, finished_ns);
}

static bool all_seats_are_ready(const Match *match)
{
    list_for_each (seat, &match->seats, Seat, match_link)
        if (!seat_is_ready(seat))
            return false;
    return true;
}

// Returns false if that left the match empty, and so destroyed it.
static bool release_ended_seats(Match *match)
{
    list_for_each (seat, &match->seats, Seat, match_link)
        seat_leave_if_ended(seat);
    return !destroy_if_empty(match);
}

void match_take_turn(Match *match)
{
    Server *server = match->server;
    if (!release_ended_seats(match) || match->realtime_link.list || !all_seats_are_ready(match))
        return;
    if (match->pace == PACE_REALTIME) {
        list_append(&server->realtime_matches, &match->realtime_link);
    } else if (recorder_is_congested(&server->recorder)) {
        list_unlink(&match->queue_link);
        list_append(&server->held_matches, &match->queue_link);
    } else {
        step(match);
        if (release_ended_seats(match) && all_seats_are_ready(match))
            match_wake(match);
    }
}

void match_tick(Match *match)
{
    if (!release_ended_seats(match))
        return;
    step(match);
    release_ended_seats(match);
}
