#include "client/dataset/export/evidence_readme.h"

#include "client/dataset/export/evidence_readme.md.h"
#include "client/dataset/report/template.h"
#include "common/scene/snapshot.h"

// Follows a NULL-terminated list of keys.
static json_t *find(json_t *value, const char *const *keys)
{
    for (; *keys; keys++)
        value = json_object_get(value, *keys);
    return value;
}

#define AT(object, ...) find(object, (const char *const[]){__VA_ARGS__, NULL})
#define FIGURE(object, ...) json_number_value(AT(object, __VA_ARGS__)) // 0 if it is absent

static void put_outcomes(Bytes *out, json_t *outcomes)
{
    const char *mode, *reason;
    json_t *reasons, *count;
    json_object_foreach(outcomes, mode, reasons)
    {
        bytes_format(out, "| Outcomes, %s |", mode);
        const char *separator = "";
        json_object_foreach(reasons, reason, count)
        {
            bytes_format(out, "%s %.0f %s", separator, json_number_value(count), reason);
            separator = ",";
        }
        bytes_append_text(out, " |\n");
    }
}

static double capture_total(json_t *summary, const char *key)
{
    return FIGURE(summary, "capture", "own", key) + FIGURE(summary, "capture", "foreign", key);
}

static void put_figures(Bytes *out, json_t *summary)
{
    double frames = FIGURE(summary, "sizes", "frames", "sum");
    bytes_format(out, "| Episodes | %.0f |\n", FIGURE(summary, "validity", "episodes"));
    bytes_format(out, "| Warnings | %.0f |\n", FIGURE(summary, "validity", "warnings"));
    bytes_format(out, "| Frames | %.0f, which is %.1f minutes of play |\n", frames,
                 frames / FRAMES_PER_SECOND / 60);
    bytes_format(out, "| RGB and depth pairs | %.0f, and %.0f dropped |\n",
                 capture_total(summary, "images"), capture_total(summary, "dropped"));
    put_outcomes(out, AT(summary, "outcomes"));
    bytes_format(out, "| Shots | %.0f fired, %.0f hit |\n", FIGURE(summary, "shots", "fired"),
                 FIGURE(summary, "shots", "hit"));
    json_t *replays = AT(summary, "replays");
    if (FIGURE(replays, "episodes") > 0)
        bytes_format(out,
                     "| Replays | %.0f, of which %.0f compared, %.0f within target, %.0f exact |\n",
                     FIGURE(replays, "episodes"), FIGURE(replays, "compared"),
                     FIGURE(replays, "within_target"), FIGURE(replays, "exact"));
}

void evidence_readme_put(Bytes *out, json_t *summary, const char *sample_id, const char *video)
{
    Bytes figures = {0}, sample_files = {0}, hash = {0}, made_by = {0};
    put_figures(&figures, summary);
    bytes_format(&sample_files,
                 "| [sample](sample/%s) | One whole episode, `%s`, as an episode folder. |\n",
                 sample_id, sample_id);
    if (video)
        bytes_format(&sample_files, "| [%s](%s) | Its RGB, depth, inputs and events. |\n", video,
                     video);
    bytes_append_text(&hash, json_string_value(AT(summary, "hashes", "sha256")));
    bytes_append_text(&made_by, json_string_value(AT(summary, "made_by")));

    const Slot slots[] = {
        {"figures", &figures},
        {"sample_files", &sample_files},
        {"hash", &hash},
        {"made_by", &made_by},
        {0},
    };
    template_fill(out, EMBEDDED_EVIDENCE_README_MD, slots);
    for (const Slot *slot = slots; slot->name; slot++)
        free(slot->content->items);
}
