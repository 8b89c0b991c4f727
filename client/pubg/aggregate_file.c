#include "client/pubg/aggregate_file.h"

#include <errno.h>
#include <fcntl.h>

#include "client/pubg/aggregate.h"
#include "client/pubg/redact.h"
#include "common/base/line_reader.h"
#include "common/base/text.h"

#define AGGREGATE_MAX_BYTES (1024 * 1024)

static const char *const COUNT_KEYS[] = {"attacks",
                                         "damage_events",
                                         "knock_events",
                                         "kill_events",
                                         "attacks_with_damage",
                                         "attacks_with_knock",
                                         "attacks_with_kill",
                                         NULL};
static const char *const DISTANCE_KEYS[] = {"count", "mean", "p50", "p95", NULL};

// NULL unless the file is JSON of a size that an aggregate can have. Takes over the descriptor.
static json_t *load(int descriptor)
{
    LineReader file = line_reader_from(descriptor);
    Bytes text = {0};
    Error error = {0};
    for (Span line;
         text.count < AGGREGATE_MAX_BYTES && line_reader_next_line(&file, &line, &error);) {
        bytes_append(&text, line.data, line.size);
        array_push(&text, '\n');
    }
    json_t *document = error.kind == ERROR_NONE && text.count < AGGREGATE_MAX_BYTES
                           ? json_loadb((const char *)text.items, text.count, 0, NULL)
                           : NULL;
    array_free(&text);
    line_reader_close(&file);
    return document;
}

static json_t *read_aggregate(const char *path, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    json_t *document = load(descriptor);
    const char *dataset = json_string_value(json_object_get(document, "dataset"));
    if (dataset && text_equal(dataset, AGGREGATE_DATASET))
        return document;
    json_decref(document);
    error_set(error, ERROR_INPUT,
              "%s is not a whole aggregate. Make one from raw telemetry with: simtrace telemetry "
              "summarize FILE --match-id ID --output aggregate.json",
              path);
    return NULL;
}

bool aggregate_file_is_one(const char *path)
{
    json_t *document = read_aggregate(path, &(Error){0});
    bool is_one = document != NULL;
    json_decref(document);
    return is_one;
}

static bool copy_numbers(const json_t *from, const char *const *keys, json_t *to, Error *error)
{
    for (; *keys; keys++) {
        json_t *value = json_object_get(from, *keys);
        if (!json_is_number(value) || json_number_value(value) < 0)
            return error_input(error, "%s must be a number, and not negative", *keys);
        json_object_set(to, *keys, value);
    }
    return true;
}

static json_t *word_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && redactor_is_word(text) ? json_string(text) : json_null();
}

json_t *aggregate_file_figures(const char *path, Error *error)
{
    json_t *aggregate = read_aggregate(path, error);
    if (!aggregate)
        return NULL;
    const json_t *match = json_object_get(aggregate, "match");
    const json_t *combat = json_object_get(aggregate, "combat");
    json_t *figures =
        json_pack("{so so so}", "platform", word_at(match, "platform"), "map_name",
                  word_at(match, "map_name"), "match_id_sha256", word_at(match, "match_id_sha256"));
    json_t *distances = json_object();
    double version = json_number_value(json_object_get(aggregate, "schema_version"));
    bool ok = (version == AGGREGATE_SCHEMA_VERSION ||
               error_input(error, "schema_version must be %d", AGGREGATE_SCHEMA_VERSION)) &&
              copy_numbers(combat, COUNT_KEYS, figures, error) &&
              copy_numbers(json_object_get(combat, "engagement_distance_raw"), DISTANCE_KEYS,
                           distances, error);
    json_object_set_new(figures, "engagement_distance_raw", distances);
    json_decref(aggregate);
    if (ok)
        return figures;
    json_decref(figures);
    error_set(error, ERROR_INPUT, "%s: %s. Summarize the telemetry again", path, error->message);
    return NULL;
}
