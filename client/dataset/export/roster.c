#include "client/dataset/export/roster.h"

#include <inttypes.h>

#include "client/dataset/check/check.h"
#include "client/dataset/export/episode_splits.h"
#include "client/work/interrupt.h"
#include "client/work/parallel.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/scene/versions.h"

typedef struct Survey {
    Roster *roster;
    ImageCheck image_check;
    Sha256 source_hash;
} Survey;

typedef struct Desk {
    Reading reading;
    Sha256Text identity;
} Desk;

// The digest leaves out the images, which an export depends on too.
static uint64_t fingerprint(const Episode *episode, const Sha256Text *digest)
{
    return hash_bytes(digest, sizeof *digest, episode_images_hash(episode));
}

int64_t roster_transition_count(const RosterEntry *entry)
{
    int64_t count = 0;
    array_for_each (span, &entry->spans)
        count += span->last - MAX(span->first, 1) + 1;
    return count;
}

// An episode that would be left out anyway is not checked, and so cannot fail the export.
static Verdict judge(const Survey *survey, Reading *reading, RosterEntry *entry)
{
    const TrainingFilter *filter = &survey->roster->options.filter;
    if (!reading->was_read)
        return VERDICT_INVALID;
    Verdict verdict =
        training_filter_episode(filter, reading->source, &reading->episode.row, &entry->spans);
    // A row with no frames of its own may be damaged.
    if (verdict != VERDICT_USED && verdict != VERDICT_ONE_FRAME)
        return verdict;
    if (!(survey->image_check == CHECK_ALL_IMAGES ? check_rows(reading) && check_images(reading)
                                                  : check_before_drawing(reading)))
        return VERDICT_INVALID;
    if (roster_transition_count(entry) == 0)
        return VERDICT_ONE_FRAME;
    entry->filled_left_out = training_filter_frames(filter, &reading->episode, &entry->spans);
    return roster_transition_count(entry) == 0 ? VERDICT_FILLED : VERDICT_USED;
}

static char *describe_script_error(const char *name)
{
    char detail[ERROR_MESSAGE_MAX];
    TEXT_FORMAT(detail, "%s is left out: a script failed in it. --include-script-errors keeps it",
                name);
    text_make_printable(detail);
    return text_duplicate(detail);
}

static bool examine(void *context, void *own, size_t index, Error *error)
{
    const Survey *survey = context;
    const Source *source = survey->roster->source;
    RosterEntry *entry = &survey->roster->entries.items[index];
    Desk *desk = own;
    Reading *reading = &desk->reading;

    source_read(source, entry->name, reading);
    Sha256Text digest = episode_digest(&reading->episode);
    desk->identity = source->kind == SOURCE_FOLDERS ? reading->manifest_sha256 : digest;

    const EpisodeRow *row = &reading->episode.row;
    entry->fingerprint = fingerprint(&reading->episode, &digest);
    entry->frame_count = row->frame_count;
    entry->capture = row->setup.capture;
    entry->render_version = render_version_to_draw(row->render_version);
    entry->is_foreign = episode_is_foreign(row);
    entry->verdict = judge(survey, reading, entry);
    // A check that was cut short says nothing about the episode.
    if (!interrupt_check(error))
        return false;

    Error fault;
    if (entry->verdict == VERDICT_INVALID && !reading_is_valid(reading, ERROR_FAILED, &fault))
        entry->detail = text_duplicate(fault.message);
    if (entry->verdict == VERDICT_SCRIPT_ERROR)
        entry->detail = describe_script_error(entry->name);
    return true;
}

static bool enrol(void *context, void *own, size_t index, Error *error)
{
    (void)error;
    Survey *survey = context;
    Roster *roster = survey->roster;
    const RosterEntry *entry = &roster->entries.items[index];
    const Desk *desk = own;
    roster->counts[entry->verdict]++;

    // These bytes are the ones that Unreal SimTrace's checker hashes.
    Bytes line = {0};
    bytes_format(&line, "%s%c%s\n", entry->name, '\0', desk->identity.text);
    sha256_add(&survey->source_hash, bytes_span(&line));
    array_free(&line);

    if (desk->reading.was_read) {
        const EpisodeRow *row = &desk->reading.episode.row;
        json_object_set_new(roster->engine_versions, row->engine_version, json_null());
        json_object_set_new(roster->git_revisions, row->git_revision, json_null());
    }
    return true;
}

static void clear_desk(void *desk)
{
    reading_free(&((Desk *)desk)->reading);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const RosterEntry *)a)->name, ((const RosterEntry *)b)->name);
}

bool roster_survey(Roster *roster, const Source *source, const TrainingOptions *options,
                   ImageCheck image_check, Error *error)
{
    *roster = (Roster){source, *options, .engine_versions = json_object(),
                       .git_revisions = json_object()};
    array_for_each (name, &source->names)
        array_push(&roster->entries, (RosterEntry){*name});
    size_t count = roster->entries.count;
    if (!source_check_not_empty(source, error))
        return false;
    qsort(roster->entries.items, count, sizeof(RosterEntry), compare_names);

    Survey survey = {roster, image_check, sha256_start()};
    Progress progress = progress_start((int64_t)count, "episodes checked");
    bool ok = parallel_run(
        &(Parallel){count, &survey, sizeof(Desk), examine, enrol, clear_desk, &progress}, error);
    roster->source_sha256 = sha256_finish(&survey.source_hash);
    return ok;
}

void roster_free(Roster *roster)
{
    array_for_each (entry, &roster->entries) {
        free(entry->detail);
        array_free(&entry->spans);
    }
    array_free(&roster->entries);
    array_free(&roster->used);
    json_decref(roster->engine_versions);
    json_decref(roster->git_revisions);
}

void roster_leave_out(Roster *roster, RosterEntry *entry, Verdict verdict, const char *detail)
{
    roster->counts[entry->verdict]--;
    roster->counts[verdict]++;
    entry->verdict = verdict;
    entry->detail = detail ? text_duplicate(detail) : NULL;
}

static bool refuse(const Roster *roster, Verdict verdict, const char *fault, const char *way_out,
                   Error *error)
{
    int64_t count = roster->counts[verdict];
    if (count == 0)
        return true;
    const RosterEntry *first = roster->entries.items;
    while (first->verdict != verdict)
        first++;
    error_set(error, ERROR_FAILED,
              "nothing was written, because %" PRId64 " %s %s%s %s. %s, or add --skip-invalid",
              count, count == 1 ? "episode is" : "episodes are", fault,
              count == 1 ? ":" : ", starting with", first->name, way_out);
    text_make_printable(error->message);
    return false;
}

static bool place_in_splits(Roster *roster, Error *error)
{
    Array(const char *) names = {0};
    array_for_each (entry, &roster->entries)
        if (entry->verdict == VERDICT_USED)
            array_push(&names, entry->name);
    Placement *placements = memory_new(names.count + 1, sizeof *placements), *next = placements;
    bool ok = episode_splits_find(roster->source, roster->options.rule, roster->options.split_seed,
                                  names.items, names.count, placements, error);
    array_for_each (entry, &roster->entries)
        if (entry->verdict == VERDICT_USED)
            entry->placement = *next++;
    free(placements);
    array_free(&names);
    return ok;
}

static void leave_out_shared_course(Roster *roster, RosterEntry *entry)
{
    const Placement *own = &entry->placement;
    char detail[ERROR_MESSAGE_MAX];
    TEXT_FORMAT(detail,
                "%s is left out: seed %" PRId64 " falls in %s, but seed %" PRId64
                " has the same course in %s",
                entry->name, own->seed, SPLIT_NAMES[own->split], own->layout_seed,
                SPLIT_NAMES[own->layout_split]);
    roster_leave_out(roster, entry, VERDICT_SHARED_COURSE, detail);
}

bool roster_settle(Roster *roster, Error *error)
{
    if (!roster->options.skip_invalid &&
        !(refuse(roster, VERDICT_INVALID, "invalid", "See what `simtrace validate` finds", error) &&
          refuse(roster, VERDICT_CANNOT_BE_DRAWN, "without such images",
                 "Ask for the images as recorded", error)))
        return false;
    if (!place_in_splits(roster, error))
        return false;
    array_for_each (entry, &roster->entries) {
        if (entry->verdict != VERDICT_USED)
            continue;
        if (split_would_leak(&entry->placement)) {
            leave_out_shared_course(roster, entry);
        } else {
            array_push(&roster->used, entry);
            roster->split_counts[entry->placement.split]++;
        }
    }
    return roster->used.count > 0 || roster->options.allow_empty ||
           error_failed(error, "no episode of %s can be used for training (%s)",
                        roster->source->path, roster_tally(roster).text);
}

Tally roster_tally(const Roster *roster)
{
    Tally tally = {0};
    for (Verdict verdict = VERDICT_USED + 1; verdict < VERDICT_COUNT; verdict++) {
        size_t length = strlen(tally.text);
        if (roster->counts[verdict] > 0)
            text_format(tally.text + length, sizeof tally.text - length, "%s%" PRId64 " %s",
                        length ? ", " : "", roster->counts[verdict], VERDICT_NAMES[verdict]);
    }
    return tally;
}

bool roster_read_again(const Roster *roster, const RosterEntry *entry, Reading *reading,
                       Error *error)
{
    if (source_read(roster->source, entry->name, reading) && reading->findings.errors == 0) {
        Sha256Text digest = episode_digest(&reading->episode);
        if (fingerprint(&reading->episode, &digest) == entry->fingerprint)
            return true;
    }
    return error_failed(error, "%s was changed or deleted during the export. Run it again",
                        entry->name);
}
