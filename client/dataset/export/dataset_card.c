#include "client/dataset/export/dataset_card.h"

#include "client/dataset/export/dataset_card.md.h"
#include "client/dataset/split/split.h"
#include "client/util/template.h"

static double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void put_size_category(Bytes *out, double rows)
{
    static const char *const BOUNDS[] = {"1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B"};
    size_t index = 0;
    for (int64_t bound = 1000; rows >= (double)bound && index + 1 < COUNT_OF(BOUNDS); bound *= 10)
        index++;
    bytes_format(out, "%s%sn<%s", index ? BOUNDS[index - 1] : "", index ? "<" : "", BOUNDS[index]);
}

static void put_splits(Bytes *data_files, Bytes *table, const json_t *dataset)
{
    const json_t *counts = json_object_get(dataset, "split");
    double fps = number_of(json_object_get(dataset, "video"), "fps");
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        const char *name = SPLIT_NAMES[split];
        double episodes = number_of(json_object_get(counts, "episode_counts"), name);
        double frames = number_of(json_object_get(counts, "sample_counts"), name);
        if (episodes == 0)
            continue;
        bytes_format(data_files, "  - split: %s\n    path: %s/*.jsonl\n", name, name);
        bytes_format(table, "| %s | %.0f | %.0f | %.2f |\n", name, episodes, frames,
                     frames / fps / 3600);
    }
}

static void put_videos(Bytes *out, const json_t *video)
{
    json_t *suffixes = json_object_get(video, "suffixes");
    for (void *at = json_object_iter(suffixes); at; at = json_object_iter_next(suffixes, at)) {
        const char *suffix = json_string_value(json_object_iter_value(at));
        bytes_format(out, "| `<split>/<episode_id>%s` | `%s`, as ", suffix,
                     json_object_iter_key(at));
        if (strcmp(strrchr(suffix, '.'), ".mp4") == 0)
            bytes_format(out, "H.264 in yuv420p, at CRF %.0f |\n", number_of(video, "crf"));
        else
            bytes_append_text(out, "lossless FFV1 with one channel |\n");
    }
}

// They are identifiers, so they need no escapes.
static void put_names(Bytes *out, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        bytes_format(out, "%s`%s`", i ? ", " : "", json_string_value(json_array_get(names, i)));
}

static json_t *fields_of(json_t *object);

// A value's type, as a card declares it. Only another engine's rewards are null.
static json_t *type_of(json_t *value)
{
    if (json_is_object(value))
        return json_pack("{so}", "struct", fields_of(value));
    if (json_is_array(value))
        return json_pack("{so}", "list", type_of(json_array_get(value, 0)));
    return json_pack("{ss}", "dtype",
                     json_is_string(value)    ? "string"
                     : json_is_boolean(value) ? "bool"
                     : json_is_integer(value) ? "int64"
                                              : "float64");
}

static json_t *fields_of(json_t *object)
{
    json_t *fields = json_array();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *field = json_pack("{ss}", "name", json_object_iter_key(at));
        json_object_update_new(field, type_of(json_object_iter_value(at)));
        json_array_append_new(fields, field);
    }
    return fields;
}

// All lines have the types of the first. JSON is YAML too.
static bool put_features(Bytes *out, const char *labels_path)
{
    json_t *line = json_load_file(labels_path, JSON_DISABLE_EOF_CHECK, NULL);
    if (!line)
        return false;
    json_t *fields = fields_of(line);
    for (size_t i = 0; i < json_array_size(fields); i++) {
        char *field = json_dumps(json_array_get(fields, i), 0);
        bytes_format(out, "  - %s\n", field);
        free(field);
    }
    json_decref(fields);
    json_decref(line);
    return true;
}

bool dataset_card_write(const json_t *dataset, const char *labels_path, const Output *output,
                        Error *error)
{
    Bytes features = {0};
    if (!put_features(&features, labels_path))
        return error_failed(error, "cannot read %s again", labels_path);
    const json_t *images = json_object_get(dataset, "images");
    const json_t *video = json_object_get(dataset, "video");
    Bytes size_category = {0}, data_files = {0}, splits = {0}, format = {0}, videos = {0};
    Bytes actions = {0}, states = {0}, gaps = {0}, split_unit = {0}, kept_apart = {0}, card = {0};
    put_size_category(&size_category, number_of(dataset, "sample_count"));
    put_splits(&data_files, &splits, dataset);
    const char *unit =
        json_string_value(json_object_get(json_object_get(dataset, "split"), "unit"));
    bytes_append_text(&split_unit, unit);
    bytes_append_text(&kept_apart,
                      strcmp(unit, SPLIT_UNIT_NAMES[SPLIT_BY_SEED]) == 0 ? "course" : "person");
    bytes_format(&format, "%.0fx%.0f at %.4g frames a second", number_of(images, "width"),
                 number_of(images, "height"), number_of(video, "fps"));
    put_videos(&videos, video);
    put_names(&actions, json_object_get(dataset, "action_features"));
    put_names(&states, json_object_get(dataset, "state_features"));
    bytes_format(&gaps, "%.0f", number_of(dataset, "gap_count"));

    const Slot slots[] = {
        {"size_category", &size_category},
        {"data_files", &data_files},
        {"features", &features},
        {"splits", &splits},
        {"split_unit", &split_unit},
        {"kept_apart", &kept_apart},
        {"format", &format},
        {"videos", &videos},
        {"actions", &actions},
        {"states", &states},
        {"gaps", &gaps},
        {0},
    };
    template_fill(&card, EMBEDDED_DATASET_CARD_MD, slots);
    bool ok = output_write(output, "README.md", bytes_span(&card), error);
    for (const Slot *slot = slots; slot->name; slot++)
        free(slot->content->items);
    array_free(&card);
    return ok;
}
