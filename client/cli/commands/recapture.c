#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/cli/selection.h"
#include "client/dataset/transfer/recapturer.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

static const Usage USAGE = {
    "simtrace recapture",
    "STORE [EPISODES]",
    "Draws every missing, dropped or damaged image again, and removes those that no row names.\n"
    "With --size or --capture-every it replaces the images, or gives them to episodes that have\n"
    "none. EPISODES is ids, last or --where, and all by default.",
    "simtrace recapture runs",
    1,
    SIZE_MAX,
};

static json_t *result_json(const RecaptureResult *result, const Error *stop)
{
    json_t *document =
        json_pack("{sI sI sI sI sI so}", "images_drawn", (json_int_t)result->images_drawn,
                  "changed", (json_int_t)result->changed, "unchanged",
                  (json_int_t)result->unchanged, "foreign", (json_int_t)result->foreign, "failed",
                  (json_int_t)result->failures.count, "failures", failures_json(&result->failures));
    if (stop)
        json_object_set_new(document, "error", json_string(stop->message));
    return document;
}

static void print_result(const RecaptureResult *result)
{
    printf("Drew %" PRId64 " image%s. Changed %" PRId64 " episode%s, and %" PRId64
           " needed nothing\n",
           result->images_drawn, text_plural(result->images_drawn), result->changed,
           text_plural(result->changed), result->unchanged);
    if (result->foreign > 0)
        printf("Passed over %" PRId64
               " episode%s from another engine, which cannot be drawn here\n",
               result->foreign, text_plural(result->foreign));
}

static bool recapture(Command *call, EpisodeFilter filter, RecaptureOptions options, Error *error)
{
    RecaptureResult result = {0};
    bool ok = recapturer_run(call->arguments.items[0], filter, options, &result, error);
    int64_t failed = (int64_t)result.failures.count;
    bool has_begun = ok || result.changed + result.unchanged + result.foreign + failed > 0;
    if (has_begun && call->json)
        command_print_json(call, result_json(&result, ok ? NULL : error));
    else if (has_begun)
        print_result(&result);
    failures_free(&result.failures);
    return ok && (failed == 0 || error_failed(error, "%" PRId64 " episode%s could not be repaired",
                                              failed, text_plural(failed)));
}

bool cli_recapture(Command *call, Error *error)
{
    RecaptureOptions options = {0};
    const char *size = NULL;
    int64_t every = 0;
    const Option own[] = {
        {"--size", "WxH", "the new image size", .text = &size},
        {"--capture-every", "N", "the new number of frames from one image to the next",
         .integer = &every, .min = 1, .max = CAPTURE_EVERY_MAX},
        {"--redraw", NULL, "render all images of another render_version with the newest",
         .flag = &options.redraw},
        {0},
    };
    Selection selection;
    EpisodeFilter filter;
    bool ok = command_parse(call, &USAGE, OPTION_TABLES(selection_table(&selection), own), error) &&
              selection_filter(&selection, call, 1, &filter, error) &&
              (!size || capture_size_parse(size, &options.settings, error));
    options.settings.every = (int32_t)every;
    ok = ok && recapture(call, filter, options, error);
    selection_free(&selection);
    return ok;
}
