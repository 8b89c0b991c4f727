#include "client/dataset/export/index_writer.h"

#include "client/dataset/export/hashed_file.h"
#include "client/util/parallel.h"

const char *const INDEX_FILE_NAMES[] = {"transitions.jsonl", "sensor_policy.jsonl"};

typedef struct Writer {
    const ExportPlan *plan;
    HashedFile files[INDEX_FILE_COUNT];
    IndexTotals *totals;
    Progress progress;
} Writer;

// What the cores share out: either short episodes, one each, or the pieces of one long episode.
typedef struct WorkBatch {
    Writer *writer;
    PlanEntry *const *entries;
    const Episode *long_episode;
} WorkBatch;

typedef struct IndexWorker {
    LoadedEpisode loaded;
    TransitionLines lines;
    Split split;
} IndexWorker;

static bool format_short_episode(void *context, void *own, size_t index, Error *error)
{
    const WorkBatch *stretch = context;
    const PlanEntry *entry = stretch->entries[index];
    IndexWorker *worker = own;
    if (!export_plan_read_again(stretch->writer->plan, entry, &worker->loaded, error))
        return false;
    worker->split = entry->placement.split;
    transition_lines_format(&worker->lines, &worker->loaded.episode, entry, 0);
    return true;
}

static bool format_piece(void *context, void *own, size_t piece, Error *error)
{
    (void)error;
    const WorkBatch *stretch = context;
    IndexWorker *worker = own;
    worker->split = stretch->entries[0]->placement.split;
    transition_lines_format(&worker->lines, stretch->long_episode, stretch->entries[0], piece);
    return true;
}

static bool write_lines(void *context, void *own, size_t index, Error *error)
{
    (void)index;
    Writer *writer = ((WorkBatch *)context)->writer;
    const IndexWorker *worker = own;
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        hashed_file_write(&writer->files[file], bytes_span(&worker->lines.text[file]));
        if (!hashed_file_check(&writer->files[file], error))
            return false;
        writer->totals[file].lines += worker->lines.counts[file];
        writer->totals[file].lines_by_split[worker->split] += worker->lines.counts[file];
    }
    progress_update(&writer->progress, writer->totals[INDEX_TRANSITIONS].lines, 0);
    return true;
}

static void clear_worker(void *own)
{
    IndexWorker *worker = own;
    loaded_episode_free(&worker->loaded);
    transition_lines_free(&worker->lines);
}

static bool share_out(WorkBatch stretch, size_t count, ParallelStep *format, Error *error)
{
    return parallel_run(
        &(Parallel){count, &stretch, sizeof(IndexWorker), format, write_lines, clear_worker},
        error);
}

static bool write_long_episode(Writer *writer, PlanEntry *const *entry, Error *error)
{
    LoadedEpisode loaded = {0};
    bool ok = export_plan_read_again(writer->plan, *entry, &loaded, error) &&
              share_out((WorkBatch){writer, entry, &loaded.episode},
                        transition_lines_piece_count(*entry), format_piece, error);
    loaded_episode_free(&loaded);
    return ok;
}

static bool write_episodes(Writer *writer, Error *error)
{
    PlanEntry *const *next = writer->plan->used.items;
    PlanEntry *const *end = next + writer->plan->used.count;
    while (next < end) {
        PlanEntry *const *first = next;
        while (next < end && transition_lines_piece_count(*next) == 1)
            next++;
        if (!share_out((WorkBatch){writer, first}, (size_t)(next - first), format_short_episode,
                       error) ||
            (next < end && !write_long_episode(writer, next++, error)))
            return false;
    }
    return true;
}

bool index_write(const ExportPlan *plan, const Output *output, IndexTotals totals[INDEX_FILE_COUNT],
                 Error *error)
{
    int64_t line_count = 0;
    array_for_each (entry, &plan->used)
        line_count += roster_transition_count(*entry);
    Writer writer = {plan, .totals = totals, .progress = progress_start(line_count, "transitions")};
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++)
        hashed_file_open(&writer.files[file], output, INDEX_FILE_NAMES[file]);

    bool ok = write_episodes(&writer, error);
    progress_erase(&writer.progress);
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        hashed_file_close(&writer.files[file]);
        totals[file].sha256 = writer.files[file].sha256;
        ok = ok && hashed_file_check(&writer.files[file], error);
    }
    return ok;
}
