#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/cli/selection.h"
#include "client/dataset/check/check.h"
#include "client/dataset/export/unreal_writer.h"
#include "client/util/interrupt.h"
#include "client/util/output_path_check.h"
#include "client/util/parallel.h"
#include "common/base/log.h"
#include "common/base/text.h"

#define FAILURES_LISTED_MAX 100

static const Usage USAGE = {
    "simtrace export episodes",
    "SOURCE OUT [EPISODES]",
    "Writes a folder for each episode into OUT, in the format of Unreal SimTrace. Images that are\n"
    "missing, or are not 320x180 on every third frame, are drawn from the stored states.\n"
    "EPISODES is ids, last, --all (the default) or --where.",
    "simtrace export episodes runs folders --where success",
    2,
    SIZE_MAX,
};

typedef struct Export {
    Source source;
    const char *out;
    FolderImages images;
    bool by_name;
    Progress progress;

    int64_t written, incomplete, failed;
    FolderTotals totals;
    json_t *failures;
} Export;

typedef struct ExportWorker {
    LoadedEpisode loaded;
    bool is_passed_over;
    FolderTotals totals;
    Error failure;
} ExportWorker;

static bool write_one(const Export *export, ExportWorker *worker, Error *error)
{
    LoadedEpisode *loaded = &worker->loaded;
    const EpisodeRow *row = &loaded->episode.row;
    worker->is_passed_over =
        loaded->was_read && row->status == STATUS_INCOMPLETE && !export->by_name;
    if (worker->is_passed_over)
        return true;
    check_before_drawing(loaded);
    if (!loaded_episode_is_valid(loaded, ERROR_FAILED, error))
        return false;
    if (row->status != STATUS_COMPLETE)
        return error_failed(error,
                            "%s is incomplete, and a folder needs an end. A bundle can hold it",
                            loaded->name);
    return unreal_write_episode(loaded, export->out, export->images, &worker->totals, error) ||
           error_failed(error, "%s: %s", loaded->name, error->message);
}

static bool work(void *context, void *memory, size_t index, Error *error)
{
    const Export *export = context;
    ExportWorker *worker = memory;
    source_read(&export->source, export->source.names.items[index], &worker->loaded);
    if (write_one(export, worker, &worker->failure))
        worker->failure.kind = ERROR_NONE;
    else if (strstr(worker->failure.message, strerror(ENOSPC))) // and so will all the others
        return error_failed(error, "%s", worker->failure.message);
    return interrupt_check(error);
}

static bool take(void *context, void *memory, size_t index, Error *error)
{
    (void)index, (void)error;
    Export *export = context;
    ExportWorker *worker = memory;
    if (worker->is_passed_over) {
        export->incomplete++;
    } else if (worker->failure.kind == ERROR_NONE) {
        export->written++;
        export->totals.files += worker->totals.files;
        export->totals.bytes += worker->totals.bytes;
        export->totals.images_drawn += worker->totals.images_drawn;
    } else if (export->failed++ < FAILURES_LISTED_MAX) {
        text_make_printable(worker->failure.message);
        text_make_printable(worker->loaded.name);
        progress_erase(&export->progress);
        log_line("%s", worker->failure.message);
        json_array_append_new(export->failures,
                              json_pack("{ss ss}", "episode_id", worker->loaded.name, "error",
                                        worker->failure.message));
    }
    return true;
}

static void print_summary(Command *call, const Export *export)
{
    FolderTotals totals = export->totals;
    if (command_print_json(
            call, json_pack("{sI sI sI sI sI sI sO}", "episodes", (json_int_t) export->written,
                            "files", (json_int_t)totals.files, "bytes", (json_int_t)totals.bytes,
                            "images_drawn", (json_int_t)totals.images_drawn, "incomplete",
                            (json_int_t) export->incomplete, "failed", (json_int_t) export->failed,
                            "failures", export->failures)))
        return;
    printf("Wrote %lld episode folder%s to %s (%.1f MB)\n", (long long)export->written,
           text_plural(export->written), export->out, (double)totals.bytes / 1e6);
    if (totals.images_drawn > 0)
        printf("Drew %lld image pair%s from the stored states\n", (long long)totals.images_drawn,
               text_plural(totals.images_drawn));
    if (export->incomplete > 0)
        printf("Left out %lld incomplete episode%s\n", (long long)export->incomplete,
               text_plural(export->incomplete));
}

static bool is_read_from(const Source *source, const char *folder)
{
    Path real, root;
    if (!realpath(folder, real.text))
        return false;
    const char *checked = NULL;
    array_for_each (name, &source->names) {
        const char *own = source_holding(source, *name)->root.text;
        if (own != checked && realpath(own, root.text) && text_equal(real.text, root.text))
            return true;
        checked = own;
    }
    return false;
}

// Returns its descriptor, locked against a second export, or -1.
static int open_out(const Export *export, Error *error)
{
    int folder = folder_create(export->out) && access(export->out, W_OK) == 0
                     ? open(export->out, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                     : -1;
    if (folder < 0)
        error_set(error, ERROR_INPUT, "cannot write to %s: %s. Choose another folder", export->out,
                  strerror(errno));
    else if (is_read_from(&export->source, export->out))
        error_set(error, ERROR_INPUT,
                  "%s is where the episodes are read from. Choose another folder", export->out);
    else if (flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        error_set(error, ERROR_FAILED, "another command is writing %s", export->out);
    else
        return folder;
    if (folder >= 0)
        close(folder);
    return -1;
}

static bool export_chosen(Command *call, Export *export, Error *error)
{
    size_t count = export->source.names.count;
    Path place;
    if (!source_check_not_empty(&export->source, error) ||
        !output_path_resolve_shared(export->out, &place, error))
        return false;
    Path anchor = output_path_existing_ancestor(place);
    int folder = open_out(export, error);
    if (folder < 0)
        return false;
    interrupt_catch();
    export->progress = progress_start((int64_t)count, "episodes");
    export->failures = json_array();
    // The worker begins with its LoadedEpisode.
    bool ok = parallel_run(&(Parallel){count, export, sizeof(ExportWorker), work, take,
                                       loaded_episode_cleanup, &export->progress},
                           error) &&
              (syncfs(folder) == 0 ||
               error_failed(error, "cannot write %s: %s", export->out, strerror(errno)));
    if (export->written == 0)
        output_path_remove_empty_parents(place, &anchor);
    close(folder);
    if (ok)
        print_summary(call, export);
    json_decref(export->failures);
    return ok && (export->failed == 0 || error_failed(error, "%lld of %zu could not be exported",
                                                      (long long)export->failed, count));
}

bool cli_export_episodes(Command *call, Error *error)
{
    static const char *const IMAGES[] = {"recorded", "always", "never", NULL};
    int images = FOLDER_IMAGES_AS_RECORDED;
    const Option own[] = {
        {"--images", "WHEN", "recorded (the default: if the episode has any), always or never",
         .choice = &images, .choices = IMAGES},
        {0},
    };
    Selection selection;
    EpisodeFilter filter;
    if (!command_parse(call, &USAGE, OPTION_TABLES(selection_table(&selection), own), error) ||
        !selection_filter(&selection, call, 2, &filter, error))
        return false;
    Export export = {.out = call->arguments.items[1], (FolderImages)images, filter.name_count > 0};
    bool ok = source_open(&export.source, call->arguments.items[0], filter, error) &&
              export_chosen(call, &export, error);
    source_close(&export.source);
    return ok;
}
