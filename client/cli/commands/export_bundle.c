#include <inttypes.h>

#include "client/cli/selection.h"
#include "client/dataset/transfer/bundler.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace export bundle",
    "SOURCE FILE [EPISODES]",
    "Writes episodes as one small file without images, for `simtrace import`. EPISODES is ids,\n"
    "last or --where, and all by default.",
    "simtrace export bundle runs goals.bundle --where \"end_reason = 'goal'\"",
    2,
    SIZE_MAX,
};

static void print_result(Command *call, const BundleResult *result)
{
    const char *path = call->arguments.items[1];
    if (command_print_json(
            call,
            json_pack("{sI sI sI sI so}", "episodes", (json_int_t)result->episodes, "frames",
                      (json_int_t)result->frames, "bytes", (json_int_t)result->bytes, "images_lost",
                      (json_int_t)result->images_lost, "skipped", failures_json(&result->skipped))))
        return;
    printf("Wrote %" PRId64 " episode%s and %" PRId64 " frames to %s (%.2f MB)\n", result->episodes,
           text_plural(result->episodes), result->frames, path, (double)result->bytes / 1e6);
    if (result->skipped.count > 0)
        printf("Left out as invalid: %zu\n", result->skipped.count);
    if (result->images_lost > 0)
        printf("%" PRId64 " episode%s from another engine went without images, which cannot be "
               "drawn again.\nTo move those too, import the store or the folders themselves.\n",
               result->images_lost, text_plural(result->images_lost));
}

static bool export_chosen(Command *call, EpisodeFilter choice, BundleOptions options, Error *error)
{
    Source source;
    BundleResult result = {0};
    bool ok = source_open(&source, call->arguments.items[0], choice, error) &&
              bundler_run(&source, call->arguments.items[1], options, &result, error);
    if (ok)
        print_result(call, &result);
    failures_free(&result.skipped);
    source_close(&source);
    return ok;
}

bool cli_export_bundle(Command *call, Error *error)
{
    BundleOptions options = {0};
    const Option own[] = {
        {"--skip-invalid", NULL, "leave out invalid episodes", .flag = &options.skip_invalid},
        {"--drop-foreign-images", NULL, "bundle another engine's episodes without their images",
         .flag = &options.drop_foreign_images},
        {0},
    };
    Selection selection;
    EpisodeFilter choice;
    bool ok = command_parse(call, &USAGE, OPTION_TABLES(selection_table(&selection), own), error) &&
              selection_choice(&selection, call, 2, &choice, error) &&
              export_chosen(call, choice, options, error);
    selection_free(&selection);
    return ok;
}
