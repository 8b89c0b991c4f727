#include "client/dataset/export/evidence_sample.h"

#include "client/dataset/check/check.h"
#include "client/dataset/report/anonymise.h"
#include "client/util/interrupt.h"
#include "client/util/progress.h"

// Keeps the folder small.
#define SHORT_FRAMES_MAX (20 * FRAMES_PER_SECOND)

#define MERIT_BEST 8

// 0 if it cannot be the sample.
static int merit_of(const EpisodeRow *row)
{
    if (episode_is_foreign(row) || row->status != STATUS_COMPLETE)
        return 0;
    return 1 + 4 * (row->setup.mode != MODE_INPUT_REPLAY) +
           2 * (row->frame_count <= SHORT_FRAMES_MAX) + (row->end_reason == END_GOAL);
}

// The first of the best.
static const char *find_best(const Source *source, LoadedEpisode *scratch, Error *error)
{
    const char *best = NULL;
    int best_merit = 0;
    Progress progress = progress_start((int64_t)source->names.count, "episodes searched");
    for (size_t i = 0; i < source->names.count && best_merit < MERIT_BEST; i++) {
        if (!interrupt_check(error))
            return NULL;
        const char *name = source->names.items[i];
        int merit = source_read(source, name, scratch) ? merit_of(&scratch->episode.row) : 0;
        if (merit > best_merit) {
            best = name;
            best_merit = merit;
        }
        progress_update(&progress, (int64_t)i + 1, 0);
    }
    progress_erase(&progress);
    if (!best)
        error_set(error, ERROR_INPUT,
                  "the sample must be a complete episode that SimTrace recorded, and none of the "
                  "%zu chosen from %s is. Record one with `simtrace collect`, or change --where",
                  source->names.count, source->path);
    return best;
}

static const char *find_among_chosen(const Source *source, const char *id)
{
    array_for_each (name, &source->names)
        if (text_equal(*name, id))
            return *name;
    return NULL;
}

static const char *find_named(const Source *source, const char *name, Error *error)
{
    if (text_equal(name, "last") && source->names.count > 0)
        return source->names.items[source->names.count - 1];
    const char *found = find_among_chosen(source, name);
    if (!found && source_has(source, name))
        error_set(error, ERROR_INPUT,
                  "%s is still recording, or does not meet --where, so the report would not cover "
                  "it. Give another --episode",
                  name);
    else if (!found)
        error_set(error, ERROR_INPUT, "%s has no episode %s. Give an id from `simtrace list %s`",
                  source->path, name, source->path);
    return found;
}

static bool check_can_be_sample(const EpisodeRow *row, Error *error)
{
    if (episode_is_foreign(row))
        return error_input(error,
                           "%s came from another engine, so its files may hold names or paths that "
                           "cannot be found and removed. Give an --episode that SimTrace recorded",
                           row->episode_id);
    return row->status == STATUS_COMPLETE ||
           error_input(error, "%s is incomplete. Give another --episode", row->episode_id);
}

bool evidence_sample_read(const Source *source, const EvidenceOptions *options,
                          LoadedEpisode *sample, Error *error)
{
    const char *name = options->episode ? find_named(source, options->episode, error)
                                        : find_best(source, sample, error);
    if (!name)
        return false;
    if (source_read(source, name, sample))
        check_rows(sample);
    if (!loaded_episode_is_valid(sample, ERROR_FAILED, error) ||
        !check_can_be_sample(&sample->episode.row, error))
        return false;
    anonymise_episode(&sample->episode.row);
    return true;
}
