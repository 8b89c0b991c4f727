#include "common/store/episode.h"

#include <jansson.h>

#include "common/asset/asset_cache.h"
#include "common/base/hash.h"
#include "common/base/text.h"

bool episode_is_shared(const Episode *episode)
{
    array_for_each (influence, &episode->rows.influences)
        if (influence->kind == INFLUENCE_JOIN)
            return true;
    return false;
}

void episode_free(Episode *episode)
{
    if (episode->source)
        episode->source->ops->close(episode->source);
    row_batch_free(&episode->rows);
    array_free(&episode->scene);
    asset_set_free(&episode->assets);
    *episode = (Episode){0};
}

static int compare_capture(const void *sim_frame, const void *capture)
{
    int32_t a = *(const int32_t *)sim_frame, b = ((const CaptureRow *)capture)->sim_frame;
    return (a > b) - (a < b);
}

const CaptureRow *episode_find_capture(const Episode *episode, int32_t sim_frame)
{
    const RowBatch *rows = &episode->rows;
    if (rows->captures.count == 0)
        return NULL;
    return bsearch(&sim_frame, rows->captures.items, rows->captures.count, sizeof(CaptureRow),
                   compare_capture);
}

void episode_forget_images(Episode *episode)
{
    array_free(&episode->rows.captures);
    episode_set_images(episode, (CaptureSettings){0});
}

void episode_set_images(Episode *episode, CaptureSettings settings)
{
    EpisodeRow *row = &episode->row;
    row->setup.capture = settings;
    row->intrinsics = camera_intrinsics(row->spec.camera, settings.width, settings.height);
    row->capture_frames = row->capture_dropped = 0;
    row->image_bytes = 0;
    array_for_each (capture, &episode->rows.captures) {
        ++*(capture->dropped ? &row->capture_dropped : &row->capture_frames);
        row->image_bytes += capture->image_bytes;
    }
}

// A field that is zero, empty or its default is skipped, so that a column added later changes no
// digest.
static void add_row(Sha256 *digest, Bytes *scratch, const Field *fields, const void *row)
{
    static const uint64_t ZERO = 0;
    scratch->count = 0;
    for (const Field *field = fields; field->name; field++) {
        const char *value = &FIELD_VALUE(char, row, field);
        if (field->type == FIELD_STRING)
            value = FIELD_VALUE(const char *, row, field);
        FieldNumber part;
        if (field->accessor) {
            part = field_get(field, row);
            value = (const char *)&part;
        }
        FieldText formatted;
        if (field->type == FIELD_CODEC) {
            formatted = field->codec->format(value);
            value = strcmp(formatted.text, field->codec->default_text) == 0 ? "" : formatted.text;
        }
        bool is_text =
            field->type == FIELD_TEXT || field->type == FIELD_STRING || field->type == FIELD_CODEC;
        if (is_text ? value[0] == '\0' : memcmp(value, &ZERO, field->size) == 0)
            continue;
        // SQLite reads -0.0 back as 0.0.
        if (field->type == FIELD_DOUBLE && field_get(field, row).as_double == 0)
            continue;
        bytes_append(scratch, field->name, strlen(field->name) + 1);
        bytes_append(scratch, value, is_text ? strlen(value) + 1 : field->size);
    }
    array_push(scratch, '\n');
    sha256_add(digest, bytes_span(scratch));
}

Sha256Text episode_digest(const Episode *episode)
{
    Episode played = {.row = episode->row};
    episode_forget_images(&played);
    played.row.episode_key = played.row.spec.render_version = 0;
    // These are derived, and a copy in format 1 lacks them.
    played.row.layout_hash[0] = '\0';
    played.row.layout_seed = 0;

    Sha256 digest = sha256_start();
    Bytes scratch = {0};
    add_row(&digest, &scratch, EPISODE_FIELDS, &played.row);
    array_for_each (frame, &episode->rows.frames) {
        FrameRow recorded = *frame;
        if (!episode->row.cuts_recorded)
            frame_clear_cut_and_steering(&recorded);
        add_row(&digest, &scratch, FRAME_FIELDS, &recorded);
    }
    array_for_each (event, &episode->rows.events)
        add_row(&digest, &scratch, EVENT_FIELDS, event);
    array_for_each (actor, &episode->rows.actors)
        add_row(&digest, &scratch, ACTOR_FIELDS, actor);
    array_for_each (influence, &episode->rows.influences)
        add_row(&digest, &scratch, INFLUENCE_FIELDS, influence);
    array_for_each (action, &episode->rows.actions)
        add_row(&digest, &scratch, ACTION_FIELDS, action);
    sha256_add(&digest, bytes_span(&episode->scene));
    array_free(&scratch);
    return sha256_finish(&digest);
}

bool episode_is_same(const Episode *a, const Episode *b)
{
    Sha256Text first = episode_digest(a), second = episode_digest(b);
    return strcmp(first.text, second.text) == 0;
}

uint64_t episode_images_hash(const Episode *episode)
{
    CaptureSettings settings = episode->row.setup.capture;
    const int32_t numbers[] = {settings.width, settings.height, settings.every,
                               episode->row.spec.render_version};
    Hasher hasher = {.seed = hash_bytes(numbers, sizeof numbers, 0)};
    array_for_each (capture, &episode->rows.captures)
        hasher_add(&hasher, capture->dropped ? 0 : capture->pixel_hash);
    return hasher_finish(&hasher);
}

// Any client may write settings, so a value that is no possible stride means no skip.
#define FRAME_SKIP_MAX 1800

int32_t episode_frame_skip(const EpisodeRow *row)
{
    json_t *settings = json_loads(row->setup.settings, 0, NULL);
    double skip = json_number_value(json_object_get(settings, "frame_skip"));
    json_decref(settings);
    return skip >= 1 && skip <= FRAME_SKIP_MAX && skip == trunc(skip) ? (int32_t)skip : 1;
}

bool episode_is_uncounted(const EpisodeRow *row)
{
    if (row->round.study[0])
        return !row->round.counted;
    json_t *settings = json_loads(row->setup.settings, 0, NULL);
    bool is_uncounted = json_is_true(json_object_get(settings, "uncounted"));
    json_decref(settings);
    return is_uncounted;
}

void episode_settings_for_copy(const EpisodeRow *original, char settings[SETTINGS_SIZE])
{
    int32_t skip = episode_frame_skip(original);
    json_t *object = json_pack("{so* so*}", "frame_skip", skip > 1 ? json_integer(skip) : NULL,
                               "uncounted", episode_is_uncounted(original) ? json_true() : NULL);
    char *text = json_dumps(object, JSON_COMPACT);
    text_copy(settings, SETTINGS_SIZE, text);
    free(text);
    json_decref(object);
}
