#include "client/dataset/report/aggregate.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/dataset/check/check.h"
#include "client/dataset/read/kept_chunks.h"
#include "client/dataset/read/source.h"
#include "client/dataset/report/anonymise.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/store/episode_digest.h"
#include "common/store/episode_rows.h"

// hashes.tsv
//
// The hashes of what a report read, as a file with a line for each episode. The SHA-256 of that
// file stands for the whole source (docs/reference/reports.md).

typedef struct HashLine {
    char text[NAME_MAX + 4 * sizeof(Sha256Text) + 2];
} HashLine;

typedef struct HashList {
    const Output *output;
    FILE *file;
    Sha256 digest;
} HashList;

static const HashLine HEADING = {"episode_id\trows\tpixels\tmanifest\ttrajectory\n"};

static Span span_of(const char *text)
{
    return (Span){(const uint8_t *)text, strlen(text)};
}

// Empty if the episode has no pixel hash, or cannot be read.
static Sha256Text pixel_digest(const Episode *episode)
{
    Sha256 digest = sha256_start();
    RowBatch chunk = {0};
    bool ok = true, any = false;
    for (int32_t i = 0; ok && i < episode_chunk_count(episode); i++) {
        ok = episode_read_chunk(episode, i, &chunk, &(Error){0});
        array_for_each (capture, &chunk.captures) {
            if (capture->dropped || capture->pixel_hash == 0)
                continue;
            char line[32];
            TEXT_FORMAT(line, "%d %016" PRIx64 "\n", capture->sim_frame, capture->pixel_hash);
            sha256_add(&digest, span_of(line));
            any = true;
        }
    }
    row_batch_free(&chunk);
    return ok && any ? sha256_finish(&digest) : (Sha256Text){0};
}

static const char *or_dash(const Sha256Text *hash)
{
    return hash->text[0] ? hash->text : "-";
}

// Any thread may call it, also for an episode that could not be read.
static HashLine hash_line_of(const LoadedEpisode *loaded)
{
    Sha256Text rows = {0}, pixels = {0};
    if (loaded->was_read) {
        episode_digest(&loaded->episode, &rows, &(Error){0});
        if (loaded->episode.row.capture_frames > 0 || loaded->findings.errors > 0)
            pixels = pixel_digest(&loaded->episode);
    }
    // A folder's name may hold a tab or a line break.
    char name[sizeof loaded->name];
    TEXT_COPY(name, loaded->name);
    text_make_printable(name);

    HashLine line;
    TEXT_FORMAT(line.text, "%s\t%s\t%s\t%s\t%s\n", name, or_dash(&rows), or_dash(&pixels),
                or_dash(&loaded->manifest_sha256), or_dash(&loaded->trajectory_sha256));
    return line;
}

static bool hash_list_add(HashList *list, const HashLine *line, Error *error)
{
    sha256_add(&list->digest, span_of(line->text));
    return fputs(line->text, list->file) >= 0 || output_failed(list->output, error);
}

// Unless `ok`, it only closes the file, leaves `error` alone, and is false.
static bool hash_list_close(HashList *list, bool ok, Sha256Text *combined, Error *error)
{
    bool closed = fclose(list->file) == 0;
    if (!ok)
        return false;
    *combined = sha256_finish(&list->digest);
    return closed || output_failed(list->output, error);
}

// If it succeeds, end with hash_list_close.
static bool hash_list_open(HashList *list, const Output *output, Error *error)
{
    Path path = path_join(output->draft.text, HASH_LIST_FILE);
    *list = (HashList){output, fopen(path.text, "we"), sha256_start()};
    if (!list->file)
        return output_failed(output, error);
    return hash_list_add(list, &HEADING, error) || hash_list_close(list, false, NULL, error);
}

// The pass

typedef struct Pass {
    ReportTotals *totals;
    const Source *source;
    bool anonymous;
    HashList hashes;
    void *states[COUNT_OF(SECTIONS)];
} Pass;

typedef struct ReportWorker {
    LoadedEpisode loaded, parent;
    bool has_valid_rows;
    SectionContext input;
    HashLine hash_line;
    RowBatch chunk;
} ReportWorker;

static SectionContext compare_with_parent(const Source *source, const Episode *episode,
                                          LoadedEpisode *parent)
{
    const char *parent_id = episode->row.parent_episode_id;
    if (episode->row.setup.mode != MODE_INPUT_REPLAY)
        return (SectionContext){episode, PARENT_NOT_NEEDED};
    if (!parent_id[0] || !source_has(source, parent_id))
        return (SectionContext){episode, PARENT_ABSENT};
    Comparison comparison;
    if (!source_read(source, parent_id, parent) || !check_rows(parent) ||
        !compare_episodes(&parent->episode, episode, &comparison, &(Error){0}))
        return (SectionContext){episode, PARENT_INVALID};
    return (SectionContext){episode, PARENT_COMPARED, comparison};
}

static bool check_and_hash_episode(void *context, void *own_worker, size_t index, Error *error)
{
    (void)error;
    const Pass *pass = context;
    ReportWorker *worker = own_worker;
    LoadedEpisode *loaded = &worker->loaded;
    if (source_read(pass->source, pass->source->names.items[index], loaded))
        kept_chunks_read(&loaded->episode);
    // The two checks are apart, because a damaged image takes nothing from the truth of the rows.
    worker->has_valid_rows = loaded->was_read && check_rows(loaded);
    if (worker->has_valid_rows) {
        check_images(loaded);
        worker->input = compare_with_parent(pass->source, &loaded->episode, &worker->parent);
        worker->input.aims = episode_world_aims(&loaded->episode);
    }
    // Before hashing, or a guess at a name could be tested against the hash.
    if (pass->anonymous)
        anonymise_episode(&loaded->episode.row);
    worker->hash_line = hash_line_of(loaded);
    return true;
}

static bool add_chunk(Pass *pass, ShotClassifier *shots, const RowBatch *chunk, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
        if (SECTIONS[i]->add_chunk)
            SECTIONS[i]->add_chunk(pass->states[i], shots->episode, chunk);
    array_for_each (event, &chunk->events) {
        if (!event_is_shot_outcome(event))
            continue;
        ShotOutcome outcome;
        if (!shot_classify(shots, event, &outcome, error))
            return false;
        for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
            if (SECTIONS[i]->add_shot)
                SECTIONS[i]->add_shot(pass->states[i], shots->episode, event, outcome);
    }
    return true;
}

static bool add_figures(Pass *pass, ReportWorker *worker, const char *name, Error *error)
{
    const Episode *episode = worker->input.episode;
    ShotClassifier shots = {episode, worker->loaded.source};
    bool ok = true, has_collided = false;
    for (int32_t index = 0; ok && index < episode_chunk_count(episode); index++) {
        ok = episode_read_chunk(episode, index, &worker->chunk, error) &&
             add_chunk(pass, &shots, &worker->chunk, error);
        array_for_each (frame, &worker->chunk.frames)
            has_collided |= frame->collision;
    }
    shot_classifier_free(&shots);
    if (!ok)
        return false;
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
        if (SECTIONS[i]->add)
            SECTIONS[i]->add(pass->states[i], &worker->input);
    sampler_offer(&pass->totals->sampler, name, &episode->row, has_collided);
    return path_sample_add(&pass->totals->paths, episode, error);
}

static bool add_episode(void *context, void *own_worker, size_t index, Error *error)
{
    Pass *pass = context;
    ReportTotals *totals = pass->totals;
    ReportWorker *worker = own_worker;
    validity_add_episode(&totals->validity, &worker->loaded, !worker->has_valid_rows);
    if (worker->has_valid_rows &&
        !add_figures(pass, worker, pass->source->names.items[index], error))
        return false;
    return episode_list_add(&totals->episodes, &worker->loaded, error) &&
           hash_list_add(&pass->hashes, &worker->hash_line, error);
}

static void cleanup_worker(void *own_worker)
{
    ReportWorker *worker = own_worker;
    loaded_episode_free(&worker->loaded);
    loaded_episode_free(&worker->parent);
    row_batch_free(&worker->chunk);
}

static bool total_episodes(Pass *pass, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++)
        pass->states[i] = memory_new(1, SECTIONS[i]->state_size);
    size_t count = pass->source->names.count;
    Progress progress = progress_start((int64_t)count, "episodes");
    bool ok = parallel_run(&(Parallel){count, pass, sizeof(ReportWorker), check_and_hash_episode,
                                       add_episode, cleanup_worker, &progress},
                           error);
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        json_object_set_new(pass->totals->sections, SECTIONS[i]->key,
                            SECTIONS[i]->json(pass->states[i]));
        free(pass->states[i]);
    }
    sampler_choose(&pass->totals->sampler);
    return ok;
}

static void total_source_itself(ReportTotals *totals, const Source *source)
{
    Findings findings = {0};
    check_source(source, &findings);
    validity_add_source(&totals->validity, &findings);
    findings_free(&findings);
}

bool report_totals_run(ReportTotals *totals, const Source *source, const ReportOptions *options,
                       const Output *output, Error *error)
{
    *totals = (ReportTotals){.sections = json_object(), .sampler = {options->sample}};
    Pass pass = {totals, source, options->anonymous};
    if (!episode_list_open(&totals->episodes, output, error) ||
        !hash_list_open(&pass.hashes, output, error))
        return false;
    total_source_itself(totals, source);
    bool ok = total_episodes(&pass, error);
    return hash_list_close(&pass.hashes, ok, &totals->combined_hash, error);
}

void report_totals_free(ReportTotals *totals)
{
    validity_free(&totals->validity);
    json_decref(totals->sections);
    episode_list_close(&totals->episodes);
    path_sample_free(&totals->paths);
    array_free(&totals->sampler.candidates);
}
