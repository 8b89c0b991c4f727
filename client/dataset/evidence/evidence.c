#include "client/dataset/evidence/evidence.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "client/dataset/check/check.h"
#include "client/dataset/draw/render_export.h"
#include "client/dataset/draw/video.h"
#include "client/dataset/evidence/evidence_readme.md.h"
#include "client/dataset/export/transitions.h"
#include "client/dataset/export/unreal_writer.h"
#include "client/dataset/report/anonymise.h"
#include "client/dataset/report/report.h"
#include "client/util/interrupt.h"
#include "client/util/json_text.h"
#include "client/util/progress.h"
#include "client/util/template.h"
#include "common/base/array.h"
#include "common/base/text.h"
#include "common/scene/snapshot.h"
#include "proto/messages/recording_options.h"

#define SAMPLE_FOLDER "sample"
#define SAMPLE_IMAGES "sample_images"
#define SAMPLE_VIDEO "sample.mp4"

// The sample
//
// The one episode that the evidence holds in full.

// Keeps the folder small.
#define SHORT_FRAMES_MAX (20 * FRAMES_PER_SECOND)

#define SCORE_BEST 8

static bool choose_frames(const FrameChoice *frames, const EpisodeRow *row, FrameRange *range,
                          Error *error)
{
    return frame_choice_resolve(frames, (FrameRange){0, row->frame_count}, row->episode_id, range,
                                error);
}

// 0 if it cannot be the sample.
static int score_of(const EpisodeRow *row, const FrameChoice *frames)
{
    if (episode_is_foreign(row) || row->status != STATUS_COMPLETE ||
        !choose_frames(frames, row, &(FrameRange){0}, &(Error){0}))
        return 0;
    return 1 + 4 * (row->setup.mode != MODE_INPUT_REPLAY) +
           2 * (row->frame_count <= SHORT_FRAMES_MAX) + ending_is_success(&row->ending);
}

// The first of the best.
static const char *find_best(const Source *source, const FrameChoice *frames,
                             LoadedEpisode *scratch, Error *error)
{
    const char *best = NULL;
    int best_score = 0;
    Progress progress = progress_start((int64_t)source->names.count, "episodes searched");
    for (size_t i = 0; i < source->names.count && best_score < SCORE_BEST; i++) {
        if (!interrupt_check(error))
            return NULL;
        const char *name = source->names.items[i];
        int score =
            source_read(source, name, scratch) ? score_of(&scratch->episode.row, frames) : 0;
        if (score > best_score) {
            best = name;
            best_score = score;
        }
        progress_update(&progress, (int64_t)i + 1, 0);
    }
    progress_erase(&progress);
    if (!best)
        error_set(error, ERROR_INPUT,
                  "the sample must be a complete episode that SimTrace recorded%s, and none of the "
                  "%zu chosen from %s is. Record one with `simtrace collect`, or change --where",
                  frames->text ? " and that has those --frames" : "", source->names.count,
                  source->path);
    return best;
}

static const char *find_among_chosen(const Source *source, const char *id)
{
    array_for_each (name, &source->names)
        if (text_equal(*name, id))
            return *name;
    return NULL;
}

static const char *find_named(const Source *source, const char *name, Error *error)
{
    if (text_equal(name, "last") && source->names.count > 0)
        return source->names.items[source->names.count - 1];
    const char *found = find_among_chosen(source, name);
    if (!found && source_has(source, name))
        error_set(error, ERROR_INPUT,
                  "%s is still recording, or does not meet --where, so the report would not cover "
                  "it. Give another --episode",
                  name);
    else if (!found)
        error_set(error, ERROR_INPUT, "%s has no episode %s. Give an id from `simtrace list %s`",
                  source->path, name, source->path);
    return found;
}

static bool check_can_be_sample(const EpisodeRow *row, Error *error)
{
    if (episode_is_foreign(row))
        return error_input(error,
                           "%s came from another engine, so its files may hold names or paths that "
                           "cannot be found and removed. Give an --episode that SimTrace recorded",
                           row->episode_id);
    return row->status == STATUS_COMPLETE ||
           error_input(error, "%s is incomplete. Give another --episode", row->episode_id);
}

// Reads the episode that the options name, or else the best of the source, and anonymises it. It is
// one of the chosen episodes, is complete and has passed check_rows. It is never foreign: such a
// folder is published as it is, and nothing here can tell what its files give away.
static bool evidence_sample_read(const Source *source, const EvidenceOptions *options,
                                 LoadedEpisode *sample, FrameRange *range, Error *error)
{
    const char *name = options->episode ? find_named(source, options->episode, error)
                                        : find_best(source, &options->frames, sample, error);
    if (!name)
        return false;
    if (source_read(source, name, sample))
        check_rows(sample);
    if (!loaded_episode_is_valid(sample, ERROR_FAILED, error) ||
        !check_can_be_sample(&sample->episode.row, error) ||
        !choose_frames(&options->frames, &sample->episode.row, range, error))
        return false;
    anonymise_episode(&sample->episode.row);
    return true;
}

// README.md
//
// The evidence's README.md, from the figures of its report.

// Follows a NULL-terminated list of keys.
static json_t *find(json_t *value, const char *const *keys)
{
    for (; *keys; keys++)
        value = json_object_get(value, *keys);
    return value;
}

#define AT(object, ...) find(object, (const char *const[]){__VA_ARGS__, NULL})
#define FIGURE(object, ...) json_number_value(AT(object, __VA_ARGS__)) // 0 if it is absent

// A scenario's name is the user's text, so nothing in it may be read as Markdown.
static void put_escaped(Bytes *out, const char *text)
{
    for (; *text; text++)
        bytes_format(out, "%s%c", strchr("\\`*_[]<>|&~$", *text) ? "\\" : "", *text);
}

static void put_scenario(Bytes *out, json_t *group)
{
    const char *scenario = json_string_value(AT(group, "scenario"));
    const char *player = json_string_value(AT(group, "player"));
    bytes_append_text(out, "| ");
    put_escaped(out, !player ? "all others" : scenario ? scenario : "");
    bytes_append_text(out, json_is_true(AT(group, "foreign")) ? " (another engine) | " : " | ");
    put_escaped(out, player ? player : "");
    bytes_format(out, " | %.0f |", FIGURE(group, "episodes"));
    const char *reason, *separator = "";
    json_t *count;
    json_object_foreach(AT(group, "outcomes"), reason, count)
    {
        bytes_format(out, "%s %.0f %s", separator, json_number_value(count), reason);
        separator = ",";
    }
    if (json_is_null(AT(group, "success_rate")))
        bytes_append_text(out, " | |");
    else
        bytes_format(out, " | %.0f of %.0f |", FIGURE(group, "succeeded"),
                     FIGURE(group, "finished"));
    if (json_is_null(AT(group, "shots", "hit_rate")))
        bytes_append_text(out, " |\n");
    else
        bytes_format(out, " %.0f of %.0f |\n", FIGURE(group, "shots", "hit"),
                     FIGURE(group, "shots", "fired"));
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
    json_t *replays = AT(summary, "replays");
    if (FIGURE(replays, "episodes") > 0)
        bytes_format(out,
                     "| Replays | %.0f, of which %.0f compared, %.0f within target, %.0f exact |\n",
                     FIGURE(replays, "episodes"), FIGURE(replays, "compared"),
                     FIGURE(replays, "within_target"), FIGURE(replays, "exact"));
}

static void put_sample_files(Bytes *out, const char *sample_id, const FrameRange *range,
                             const char *video)
{
    char frames[64] = "";
    if (range)
        TEXT_FORMAT(frames, " in frames %d to %d", range->first, range->end - 1);
    bytes_format(out,
                 "| [sample](sample/%s) | One whole episode, `%s`, as an episode folder.%s |\n",
                 sample_id, sample_id,
                 range ? " It has every frame's row, so that it replays, but no images." : "");
    if (range)
        bytes_format(
            out, "| [%s](%s) | Its RGB and depth images%s, as `simtrace render` draws them. |\n",
            SAMPLE_IMAGES, SAMPLE_IMAGES, frames);
    if (video)
        bytes_format(out, "| [%s](%s) | Its RGB, depth, inputs and events%s. |\n", video, video,
                     frames);
}

// `range` is NULL unless frames were chosen. `video` is the name of the video's file, or NULL.
static void evidence_readme_put(Bytes *out, json_t *summary, const char *sample_id,
                                const FrameRange *range, const char *video)
{
    Bytes figures = {0}, scenarios = {0}, sample_files = {0}, hash = {0}, made_by = {0};
    put_figures(&figures, summary);
    for (size_t i = 0; i < json_array_size(AT(summary, "scenarios")); i++)
        put_scenario(&scenarios, json_array_get(AT(summary, "scenarios"), i));
    put_sample_files(&sample_files, sample_id, range, video);
    bytes_append_text(&hash, json_string_value(AT(summary, "hashes", "sha256")));
    bytes_append_text(&made_by, json_string_value(AT(summary, "made_by")));

    const Slot slots[] = {
        {"figures", &figures}, {"scenarios", &scenarios}, {"sample_files", &sample_files},
        {"hash", &hash},       {"made_by", &made_by},     {0},
    };
    template_fill(out, EMBEDDED_EVIDENCE_README_MD, slots);
    for (const Slot *slot = slots; slot->name; slot++)
        free(slot->content->items);
}

// SHA256SUMS
//
// The SHA256SUMS of a folder, as `sha256sum -c` reads it.

static bool is_sample_image(const char *name)
{
    if (strncmp(name, SAMPLE_IMAGES "/", strlen(SAMPLE_IMAGES "/")) == 0)
        return layout_is_image_name(name + strlen(SAMPLE_IMAGES "/"));
    if (strncmp(name, SAMPLE_FOLDER "/", strlen(SAMPLE_FOLDER "/")) != 0)
        return false;
    const char *after_id = strchr(name + strlen(SAMPLE_FOLDER "/"), '/');
    return after_id && layout_is_image_name(after_id + 1);
}

static bool add_name(void *names, const char *name, const struct stat *status)
{
    (void)status;
    if (!is_sample_image(name))
        array_push((StringList *)names, text_duplicate(name));
    return true;
}

static bool add_sum(FILE *sums, const Output *output, const char *name, FolderTotals *totals)
{
    FILE *file = fopen(path_join(output->draft.text, name).text, "re");
    if (!file)
        return false;
    Sha256 digest = sha256_start();
    uint8_t block[64 * 1024];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        sha256_add(&digest, (Span){block, size});
        totals->bytes += (int64_t)size;
    }
    bool ok = !ferror(file);
    fclose(file);
    totals->files++;
    return ok && fprintf(sums, "%s  %s\n", sha256_finish(&digest).text, name) > 0;
}

// Covers every file in the draft, and gives their count and size. The images, which are of `frames`
// and in `image_folder`, may be too many to sort by name. They come last, by frame.
static bool evidence_sums_write(const Output *output, const char *image_folder, FrameRange frames,
                                FolderTotals *totals, Error *error)
{
    StringList names = {0};
    *totals = (FolderTotals){0};
    FILE *sums = folder_walk(output->draft.text, add_name, &names)
                     ? fopen(path_join(output->draft.text, "SHA256SUMS").text, "we")
                     : NULL;
    bool ok = sums != NULL;
    string_list_sort(&names);
    array_for_each (name, &names)
        ok = ok && add_sum(sums, output, *name, totals);
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        for (int32_t frame = frames.first; ok && frame < frames.end; frame++) {
            Path name = path_join(image_folder, layout_image_name(sensor, frame).text);
            ok = add_sum(sums, output, name.text, totals) || errno == ENOENT;
        }
    }
    if (sums && fclose(sums) != 0)
        ok = false;
    ok = ok || output_failed(output, error);
    string_list_free(&names);
    return ok;
}

// The folder

typedef struct Evidence {
    const Source *source;
    const EvidenceOptions *options;
    const Output *output;
    const char *video; // the file's name, or NULL
    LoadedEpisode sample;
    FrameRange range; // of the sample
    Report report;
} Evidence;

static bool check_video_can_be_made(const Evidence *evidence, Error *error)
{
    if (!evidence->video || video_check_ffmpeg(error))
        return true;
    error_set(error, error->kind, "%s. Or leave the video out, with --no-video", error->message);
    return false;
}

static bool write_report(Evidence *evidence, Error *error)
{
    ReportOptions options = {evidence->options->where, SAMPLE_BY_SCENARIOS, .anonymous = true};
    Report *report = &evidence->report;
    return report_write(evidence->source, &options, evidence->output, report, error) &&
           (report->errors == 0 ||
            error_failed(error,
                         "evidence must be true, and `simtrace validate` finds %" PRId64
                         " error%s. Repair the episodes, or leave them out with --where. The first "
                         "is %s",
                         report->errors, text_plural(report->errors), report->first_error));
}

static bool write_dataset_summary(const Evidence *evidence, Error *error)
{
    TrainingOptions training = {SPLIT_RULE_STABLE, SPLIT_SEED_DEFAULT, .allow_empty = true};
    json_t *dataset = transitions_export(evidence->source, &training, NULL, error);
    if (!dataset)
        return false;
    // These cover players' names, so a guess at one could be tested against them.
    json_object_del(dataset, "source_manifest_set_sha256");
    json_object_del(dataset, "generation_sha256");
    Bytes text = {0};
    json_text_document(&text, dataset);
    bool ok = output_write(evidence->output, "dataset.json", bytes_span(&text), error);
    array_free(&text);
    json_decref(dataset);
    return ok;
}

static bool write_video(const Evidence *evidence, Error *error)
{
    if (!evidence->video)
        return true;
    Path path = path_join(evidence->output->draft.text, evidence->video);
    return video_write(&evidence->sample, evidence->range, (CaptureSettings){0}, path.text, error);
}

// An episode folder has the images of all its frames or of none, so a range's are beside it.
static bool write_range_images(const Evidence *evidence, Error *error)
{
    if (!evidence->options->frames.text)
        return true;
    FrameRange range = evidence->range;
    CaptureSettings settings = CAPTURE_DEFAULTS;
    if (range.end - range.first < settings.every)
        settings.every = 1;
    ImageRequest request = {&evidence->sample, settings, SENSORS_STORED, &CAMERA_RIG_DEFAULT,
                            .range = range};
    return render_export_write(&request, evidence->output, SAMPLE_IMAGES, &(RenderExportTotals){0},
                               error);
}

static bool write_sample(Evidence *evidence, Error *error)
{
    Path parent = path_join(evidence->output->draft.text, SAMPLE_FOLDER);
    if (!folder_create(parent.text))
        return output_failed(evidence->output, error);
    FolderTotals totals = {0};
    FolderImages images =
        evidence->options->frames.text ? FOLDER_IMAGES_NEVER : FOLDER_IMAGES_ALWAYS;
    return unreal_write_episode(&evidence->sample, parent.text, images, &totals, error);
}

static bool write_readme(const Evidence *evidence, Error *error)
{
    Bytes text = {0};
    evidence_readme_put(&text, evidence->report.summary, evidence->sample.name,
                        evidence->options->frames.text ? &evidence->range : NULL, evidence->video);
    bool ok = output_write(evidence->output, "README.md", bytes_span(&text), error);
    array_free(&text);
    return ok;
}

static bool write_sums(const Evidence *evidence, FolderTotals *totals, Error *error)
{
    Path sample = path_join(SAMPLE_FOLDER, evidence->sample.episode.row.episode_id);
    return evidence_sums_write(evidence->output,
                               evidence->options->frames.text ? SAMPLE_IMAGES : sample.text,
                               evidence->range, totals, error);
}

static json_t *result_json(const Evidence *evidence, FolderTotals totals)
{
    json_t *hashes = json_object_get(evidence->report.summary, "hashes");
    return json_pack("{sI ss sb sI sI sO}", "episodes", (json_int_t)evidence->report.episodes,
                     "sample_episode_id", evidence->sample.name, "video", evidence->video != NULL,
                     "files", (json_int_t)totals.files, "bytes", (json_int_t)totals.bytes,
                     "source_sha256", json_object_get(hashes, "sha256"));
}

json_t *evidence_export(const Source *source, const EvidenceOptions *options, const Output *output,
                        Error *error)
{
    Evidence evidence = {source, options, output, options->no_video ? NULL : SAMPLE_VIDEO};
    FolderTotals totals;
    // What can be refused at once comes before the long passes. The video comes before the folder,
    // which leaves the sample with other image settings than its stored files have.
    bool ok = check_video_can_be_made(&evidence, error) &&
              evidence_sample_read(source, options, &evidence.sample, &evidence.range, error) &&
              write_report(&evidence, error) && write_dataset_summary(&evidence, error) &&
              write_video(&evidence, error) && write_range_images(&evidence, error) &&
              write_sample(&evidence, error) && write_readme(&evidence, error) &&
              write_sums(&evidence, &totals, error);
    json_t *result = ok ? result_json(&evidence, totals) : NULL;
    loaded_episode_free(&evidence.sample);
    json_decref(evidence.report.summary);
    return result;
}
