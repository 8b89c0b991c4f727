#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/dataset/transfer/importer.h"
#include "common/base/log.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace import",
    "STORE PATH...",
    "Merges bundles, stores, episode folders and folders of them into a store, which it creates\n"
    "if need be. It is safe to repeat, and to run while the store is recording.",
    "simtrace import runs monday.bundle other/runs unreal/episodes",
    2,
    SIZE_MAX,
};

static json_t *result_json(const ImportResult *result, const Error *stop)
{
    json_t *document =
        json_pack("{sI sI sI sI sI sI so}", "imported", (json_int_t)result->imported,
                  "already_there", (json_int_t)result->already_there, "gained_images",
                  (json_int_t)result->gained_images, "failed", (json_int_t)result->failures.count,
                  "not_replayable", (json_int_t)result->not_replayable, "images_to_draw",
                  (json_int_t)result->images_to_draw, "failures", failures_json(&result->failures));
    if (stop)
        json_object_set_new(document, "error", json_string(stop->message));
    return document;
}

static void print_result(const ImportResult *result, const char *store)
{
    printf("Imported %" PRId64 " episode%s into %s\n", result->imported,
           text_plural(result->imported), store);
    if (result->already_there > 0)
        printf("Already there: %" PRId64 "\n", result->already_there);
    if (result->gained_images > 0)
        printf("Of those, given their images: %" PRId64 "\n", result->gained_images);
    if (result->not_replayable > 0)
        printf("%" PRId64 " episode%s from another engine can be queried and trained on, but not "
               "replayed exactly\n",
               result->not_replayable, text_plural(result->not_replayable));
    if (result->images_to_draw > 0)
        printf("To draw %" PRId64 " missing image%s, run: simtrace recapture %s\n",
               result->images_to_draw, text_plural(result->images_to_draw), store);
}

bool cli_import(Command *call, Error *error)
{
    if (!command_parse(call, &USAGE, NO_OPTIONS, error))
        return false;
    const char *store = call->arguments.items[0];
    ImportResult result = {0};
    bool ok =
        importer_run(store, call->arguments.items + 1, call->arguments.count - 1, &result, error);
    if (result.withdrawn > 0)
        log_line("left out %" PRId64
                 " episode%s, played by or replayed from participants who have withdrawn",
                 result.withdrawn, text_plural(result.withdrawn));
    int64_t failed = (int64_t)result.failures.count;
    bool has_begun = ok || result.imported + result.already_there + failed > 0;
    if (has_begun && call->json)
        command_print_json(call, result_json(&result, ok ? NULL : error));
    else if (has_begun)
        print_result(&result, store);
    failures_free(&result.failures);
    return ok && (failed == 0 || error_failed(error, "%" PRId64 " episode%s could not be imported",
                                              failed, text_plural(failed)));
}
