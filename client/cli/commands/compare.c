#include "client/dataset/read/compare.h"
#include "client/cli/commands/commands.h"
#include "client/dataset/check/check.h"
#include "common/base/log.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace compare",
    "STORE A B | FOLDER FOLDER",
    "Measures how far a replay, B, is from its original, A. It fails unless B is within target, "
    "and\n"
    "unless it is exact where SimTrace recorded both. A and B are ids, or last.",
    "simtrace compare runs episode_20260731T130243221Z_bot_s6009_00 last",
    2,
    3,
};

typedef struct Side {
    Source source;
    LoadedEpisode loaded;
} Side;

// `name` is NULL if the source is one episode.
static bool read_side(Side *side, const char *path, const char *name, Error *error)
{
    if (!source_open(&side->source, path, (EpisodeFilter){&name, name != NULL}, error))
        return false;
    if (side->source.names.count != 1)
        return error_input(error,
                           "%s holds %zu episodes. Give two episode folders, or name two episodes: "
                           "simtrace compare %s A B",
                           path, side->source.names.count, path);
    LoadedEpisode *loaded = &side->loaded;
    source_read(&side->source, side->source.names.items[0], loaded);
    check_rows(loaded);
    if (!loaded->was_read || loaded->counts.frames == 0)
        return loaded_episode_is_valid(loaded, ERROR_INPUT, error);
    // Comparing is one way to find out what is wrong with it.
    Error fault;
    if (!loaded_episode_is_valid(loaded, ERROR_FAILED, &fault))
        log_line("warning: %s", fault.message);
    return true;
}

static void print_side(const char *label, const Episode *episode, int64_t frames)
{
    const EpisodeRow *row = &episode->row;
    printf("%-18s%s: %lld frames, %d shot%s\n", label, row->episode_id, (long long)frames,
           row->shots_fired, text_plural(row->shots_fired));
}

static void print_comparison(const Comparison *c, const Episode *original, const Episode *replay)
{
    print_side("original", original, c->original_frames);
    print_side("replay", replay, c->replay_frames);
    const struct {
        const char *label;
        bool agrees;
    } checks[] = {
        {"seed", c->same_seed},          {"parent", c->is_child},
        {"course hash", c->same_course}, {"frame numbers", c->same_frames},
        {"shot ledger", c->same_shots},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        printf("%-18s%s\n", checks[i].label, checks[i].agrees ? "agrees" : "DIFFERS");
    printf("%-18sstart %.6g, mean %.6g, p95 %.6g, maximum %.6g, final %.6g cm\n", "position error",
           c->start_cm, c->mean_cm, c->p95_cm, c->max_cm, c->final_cm);
    if (c->differing_column)
        printf("%-18sframe %d, in %s\n", "first difference", c->first_differing_frame,
               c->differing_column);
    else
        printf("%-18snone\n", "first difference");
    printf("%-18s%s, %s\n", "result", c->exact ? "exact" : "not exact",
           c->within_target ? "within target" : "not within target");
}

static bool report_comparison(Command *call, const Episode *original, const Episode *replay,
                              Error *error)
{
    Comparison comparison;
    if (!compare_episodes(original, replay, &comparison, error))
        return false;
    if (!command_print_json(call, comparison_json(&comparison, original, replay)))
        print_comparison(&comparison, original, replay);
    if (!comparison.is_child)
        return error_failed(error, "%s is not a replay of %s", replay->row.episode_id,
                            original->row.episode_id);
    if (!comparison.within_target)
        return error_failed(error, "the replay is not within target");
    return episode_is_foreign(&original->row) || episode_is_foreign(&replay->row) ||
           !comparison.differing_column ||
           error_failed(error, "SimTrace recorded both, so they must not differ at all");
}

bool cli_compare(Command *call, Error *error)
{
    if (!command_parse(call, &USAGE, NO_OPTIONS, error))
        return false;
    const char **words = call->arguments.items;
    bool by_id = call->arguments.count == 3;
    Side sides[2] = {0};
    bool ok = read_side(&sides[0], words[0], by_id ? words[1] : NULL, error) &&
              read_side(&sides[1], words[by_id ? 0 : 1], by_id ? words[2] : NULL, error) &&
              report_comparison(call, &sides[0].loaded.episode, &sides[1].loaded.episode, error);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        loaded_episode_free(&sides[i].loaded);
        source_close(&sides[i].source);
    }
    return ok;
}
