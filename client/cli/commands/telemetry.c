#include "client/cli/commands/telemetry.h"

#include "client/pubg/aggregate_file.h"
#include "client/util/json_text.h"
#include "common/base/log.h"
#include "common/base/text.h"

static void warn_of_unreadable_fields(const json_t *aggregate)
{
    const json_t *provenance = json_object_get(aggregate, "provenance");
    json_int_t count =
        json_integer_value(json_object_get(provenance, "events_with_unreadable_fields"));
    if (count > 0)
        log_line("warning: in %lld event%s, a time or a number is not written as one, and was read "
                 "as missing",
                 count, text_plural(count));
}

bool destination_open(Destination *destination, Error *error)
{
    return !destination->path ||
           output_open_file(&destination->output, destination->path, aggregate_file_is_one, error);
}

bool destination_finish(Destination *destination, Command *call, json_t *aggregate, Error *error)
{
    Bytes text = {0};
    bool ok = aggregate != NULL;
    if (ok)
        json_text_document(&text, aggregate);
    if (destination->path) {
        Output *output = &destination->output;
        ok = ok &&
             (file_write(output->draft.text, bytes_span(&text)) || output_failed(output, error));
        ok = output_finish(output, ok, error);
    }
    if (ok) {
        warn_of_unreadable_fields(aggregate);
        fwrite(text.items, 1, text.count, stdout);
        call->has_printed = true;
    }
    array_free(&text);
    json_decref(aggregate);
    return ok;
}
