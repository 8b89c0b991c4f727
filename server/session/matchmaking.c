#include "server/session/matchmaking.h"

#include "common/base/text.h"
#include "proto/messages/params.h"

#define NAMED_WORLDS_MAX 256

// A pawn's id is never used again, so a match that many have passed through takes no more.
static bool has_ids_left(const Match *match)
{
    return match->world->pawns.count < WORLD_PAWNS_MAX;
}

static bool has_room(const Match *match)
{
    return match->seats.count < (size_t)match->size;
}

static bool is_same_world(const EpisodeSetup *a, const EpisodeSetup *b)
{
    return text_equal(a->scenario, b->scenario) && text_equal(a->params, b->params);
}

static Match *find_named(const MatchSet *matches, const char *name)
{
    list_for_each (match, &matches->shared, Match, shared_link)
        if (text_equal(match->setup.match_name, name) && has_ids_left(match))
            return match;
    return NULL;
}

// A lockstep match that has started takes no unnamed joins, so that a run of bots can be repeated.
static Match *find_gathering(const MatchSet *matches, const Join *join)
{
    list_for_each (match, &matches->shared, Match, shared_link)
        if (!match->setup.match_name[0] && match->pace == join->setup.pace &&
            is_same_world(&match->setup, &join->setup) &&
            match->size == (join->match_size ? join->match_size : match->world->match_size) &&
            has_room(match) && has_ids_left(match) &&
            (match->pace == PACE_REALTIME || match->world->frame < 0))
            return match;
    return NULL;
}

static bool has_params(const EpisodeSetup *setup)
{
    Params params = params_read(setup->params);
    bool has_any = params.count > 0;
    params_free(&params);
    return has_any;
}

static NamedWorld *find_named_world(const MatchSet *matches, const char *match_name)
{
    array_for_each (world, &matches->named_worlds)
        if (text_equal(world->match_name, match_name))
            return world;
    return NULL;
}

static void remember_world(MatchSet *matches, const Match *match)
{
    NamedWorld *gone = find_named_world(matches, match->setup.match_name);
    if (!gone && matches->named_worlds.count == NAMED_WORLDS_MAX)
        gone = matches->named_worlds.items;
    if (gone) {
        const NamedWorld *last = matches->named_worlds.items + --matches->named_worlds.count;
        memmove(gone, gone + 1, (size_t)(last - gone) * sizeof *gone);
    }
    NamedWorld world = {.match_size = match->size};
    TEXT_COPY(world.match_name, match->setup.match_name);
    TEXT_COPY(world.scenario, match->setup.scenario);
    TEXT_COPY(world.params, match->setup.params);
    array_push(&matches->named_worlds, world);
}

void matchmaking_recall_world(const MatchSet *matches, Join *join)
{
    EpisodeSetup *setup = &join->setup;
    const NamedWorld *world =
        setup->mode == MODE_HUMAN ? find_named_world(matches, setup->match_name) : NULL;
    if (!world || (!join->world_is_default && (setup->scenario[0] || has_params(setup))))
        return;
    TEXT_COPY(setup->scenario, world->scenario);
    TEXT_COPY(setup->params, world->params);
    if (!join->match_size)
        join->match_size = world->match_size;
}

// `asked` is the setup as the client gave it, and `resolved` is with the server's defaults.
static bool check_may_join(const Match *match, const EpisodeSetup *asked,
                           const EpisodeSetup *resolved, Refusal *refusal)
{
    const EpisodeSetup *own = &match->setup;
    if (asked->pace != own->pace ||
        (asked->scenario[0] && !text_equal(asked->scenario, own->scenario)) ||
        (has_params(asked) && !text_equal(resolved->params, own->params)))
        return error_input(
            &refusal->error,
            "the match '%s' plays %s with %s in %s. Ask for the same, or use another name",
            own->match_name, own->scenario, own->params, PACE_NAMES[own->pace]);
    refusal->code = "full";
    return has_room(match) ||
           error_failed(&refusal->error,
                        "the match '%s' is full, with %d seat%s. Wait, or use another name",
                        own->match_name, match->size, text_plural(match->size));
}

static Match *open_match(MatchSet *matches, const Join *join, const Scenario *scenario,
                         Error *error)
{
    const EpisodeSetup *setup = &join->setup;
    WorldDef world_def = {scenario, NULL, setup->seed, setup->params,
                          .is_savable =
                              matches->config->unrecorded && setup->pace == PACE_LOCKSTEP};
    Match *match = match_create(matches, &world_def, setup->pace, error);
    if (!match)
        return NULL;
    match->size = join->match_size ? join->match_size : match->world->match_size;
    if (match->size == 1 && !join->match_size && setup->match_name[0])
        match->size = MATCH_SEATS_MAX;
    if (match->size > 1 || setup->match_name[0]) {
        match->setup = *setup;
        list_append(&matches->shared, &match->shared_link);
    }
    if (setup->match_name[0])
        remember_world(matches, match);
    return match;
}

static Match *find_match(const Admission *admission, Join *join, Refusal *refusal)
{
    EpisodeSetup asked = join->setup;
    if (join->match_size < 0 || join->match_size > MATCH_SEATS_MAX) {
        error_set(&refusal->error, ERROR_INPUT, "match_size must be from 1 to %d", MATCH_SEATS_MAX);
        return NULL;
    }
    Match *named = asked.match_name[0] ? find_named(admission->matches, asked.match_name) : NULL;
    if (named && !asked.scenario[0])
        TEXT_COPY(join->setup.scenario, named->setup.scenario);
    const Scenario *scenario = admission_resolve_scenario(admission, &join->setup, &refusal->error);
    if (!scenario)
        return NULL;
    Match *match = asked.match_name[0] ? named : find_gathering(admission->matches, join);
    if (!match)
        return open_match(admission->matches, join, scenario, &refusal->error);
    return check_may_join(match, &asked, &join->setup, refusal) ? match : NULL;
}

Seat *matchmaking_seat(const Admission *admission, Join *join, const char *client_name,
                       Refusal *refusal)
{
    Match *match = find_match(admission, join, refusal);
    if (!match)
        return NULL;
    SeatRequest request = {join->setup, client_name,          join->repeats.episode_id,
                           join->lead,  join->repeats.frames, .camera = join->camera};
    if (!match->shared_link.list)
        return seat_create(match, world_spawn_pawn(match->world), &request);
    TEXT_COPY(request.setup.scenario, match->setup.scenario);
    TEXT_COPY(request.setup.params, match->setup.params);
    request.setup.seed = match->setup.seed;
    match->joined_ns = server_io_now_ns(admission->io);
    return seat_create(match, world_runner_join(&match->world_runner), &request);
}
