#include "client/cli/telemetry.h"

#include "client/dataset/export/json_text.h"
#include "client/telemetry/aggregate_file.h"

bool destination_open(Destination *destination, Error *error)
{
    return !destination->path ||
           output_open_file(&destination->output, destination->path, aggregate_file_is_one, error);
}

bool destination_finish(Destination *destination, Call *call, json_t *aggregate, Error *error)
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
        fwrite(text.items, 1, text.count, stdout);
        call->has_printed = true;
    }
    array_free(&text);
    json_decref(aggregate);
    return ok;
}
