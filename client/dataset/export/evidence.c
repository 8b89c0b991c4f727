#include "client/dataset/export/evidence.h"

#include <inttypes.h>

#include "client/dataset/draw/video.h"
#include "client/dataset/export/evidence_readme.h"
#include "client/dataset/export/evidence_sample.h"
#include "client/dataset/export/evidence_sums.h"
#include "client/dataset/export/json_text.h"
#include "client/dataset/export/transitions.h"
#include "client/dataset/report/report.h"
#include "common/base/text.h"

#define SAMPLE_FOLDER "sample"
#define SAMPLE_VIDEO "sample.mp4"

typedef struct Evidence {
    const Source *source;
    const EvidenceOptions *options;
    const Output *output;
    const char *video; // the file's name, or NULL
    LoadedEpisode sample;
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
    ReportOptions options = {evidence->options->where, REPORT_SAMPLE_DEFAULT, .anonymous = true};
    Report *report = &evidence->report;
    return report_write(evidence->source, &options, evidence->output, report, error) &&
           (report->errors == 0 ||
            error_failed(error,
                         "evidence must be true, and `simtrace validate` finds %" PRId64
                         " error%s. Mend the episodes, or leave them out with --where. The first "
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
    return video_write(&evidence->sample, (CaptureSettings){0}, path.text, error);
}

static bool write_sample(Evidence *evidence, Error *error)
{
    Path parent = path_join(evidence->output->draft.text, SAMPLE_FOLDER);
    if (!folder_create(parent.text))
        return output_failed(evidence->output, error);
    FolderTotals totals = {0};
    return folder_write_episode(&evidence->sample, parent.text, FOLDER_IMAGES_ALWAYS, &totals,
                                error);
}

static bool write_readme(const Evidence *evidence, Error *error)
{
    Bytes text = {0};
    evidence_readme_put(&text, evidence->report.summary, evidence->sample.name, evidence->video);
    bool ok = output_write(evidence->output, "README.md", bytes_span(&text), error);
    array_free(&text);
    return ok;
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
              evidence_sample_read(source, options, &evidence.sample, error) &&
              write_report(&evidence, error) && write_dataset_summary(&evidence, error) &&
              write_video(&evidence, error) && write_sample(&evidence, error) &&
              write_readme(&evidence, error) && evidence_sums_write(output, &totals, error);
    json_t *result = ok ? result_json(&evidence, totals) : NULL;
    loaded_episode_free(&evidence.sample);
    json_decref(evidence.report.summary);
    return result;
}
