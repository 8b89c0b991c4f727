#include "client/cli/match_options.h"

#include "client/dataset/read/source.h"
#include "common/base/text.h"
#include "common/sim/world.h"

const Option *match_options_table(MatchOptions *options)
{
    *options = (MatchOptions){
        .table =
            {
                {"--match", "NAME", "share a world with everyone who gives this name",
                 .text = &options->name},
                {"--match-size", "N", "pawns in a match (default: the scenario's)",
                 .integer = &options->size, .min = 1, .max = MATCH_SEATS_MAX},
                {"--from", "EPISODE@FRAME", "branch: take over a stored episode from this frame on",
                 .text = &options->from},
                {0},
            },
    };
    return options->table;
}

static const char *flag_against_branch(const MatchOptions *options, const ScenarioOptions *scenario)
{
    if (options->name || options->size)
        return options->name ? "--match" : "--match-size";
    if (scenario->scenario || scenario->sets[0])
        return scenario->scenario ? "--scenario" : "--set";
    return scenario->create_scripts ? "--create-scripts" : NULL;
}

static bool parse_from(MatchOptions *options, int32_t *from_frame, Error *error)
{
    const char *from = options->from, *at = strrchr(from, '@');
    int64_t frame;
    if (!at || at == from || at - from >= ID_SIZE || !text_to_int(at + 1, &frame) || frame < 0 ||
        frame > INT32_MAX)
        return error_input(error,
                           "--from takes an episode's id and the first frame to play, such as "
                           "last@120, not '%s'",
                           from);
    TEXT_FORMAT(options->parent_id, "%.*s", (int)(at - from), from);
    *from_frame = (int32_t)frame;
    return true;
}

static bool find_parent(MatchOptions *options, const char *store, Error *error)
{
    const char *name = options->parent_id;
    if (!store)
        return !text_equal(name, "last") ||
               error_input(error, "only a store has a last episode. Give --from an id, which "
                                  "`simtrace list STORE` shows on the server's machine");
    Source source = {0};
    bool ok = source_open(&source, store, (EpisodeFilter){&name, 1}, error) &&
              (source.names.count == 1 ||
               error_input(error, "%s has %zu episodes. Give one of them: simtrace show %s %s",
                           name, source.names.count, store, name));
    if (ok)
        TEXT_COPY(options->parent_id, source.names.items[0]);
    source_close(&source);
    return ok;
}

bool match_options_apply(MatchOptions *options, const ScenarioOptions *scenario, const char *store,
                         SimtraceJoinOptions *join, Error *error)
{
    if (options->name && !options->name[0])
        return error_input(error, "--match needs a name");
    join->match = options->name;
    join->match_size = (int)options->size;
    if (!options->from)
        return true;
    const char *flag = flag_against_branch(options, scenario);
    if (flag)
        return error_input(
            error, "a branch plays in its parent's world, so --from cannot go with %s", flag);
    join->from_episode_id = options->parent_id;
    return parse_from(options, &join->from_frame, error) && find_parent(options, store, error);
}
