#include "client/dataset/export/samples.h"

#include "client/dataset/export/sample_steps.h"
#include "client/dataset/export/sample_text.h"

SampleProgress sample_progress_start(const ExportPlan *plan, const SampleFormat *format,
                                     const char *unit)
{
    int64_t samples = 0;
    array_for_each (entry, &plan->used)
        if (export_plan_writes(plan, *entry))
            samples += (int64_t)sample_steps_count(*entry, format->images.every);
    return (SampleProgress){PTHREAD_MUTEX_INITIALIZER, progress_start(samples, unit)};
}

static void advance(SampleProgress *progress, int64_t done, int64_t skipped)
{
    pthread_mutex_lock(&progress->mutex);
    progress->done += done;
    progress->skipped += skipped;
    progress_update(&progress->bar, progress->done, progress->skipped);
    pthread_mutex_unlock(&progress->mutex);
}

void sample_progress_skip(SampleProgress *progress, int64_t samples)
{
    advance(progress, samples, samples);
}

typedef struct EpisodeRun {
    SampleWriter *writer;
    SampleText text;
    Sample sample;
    const int32_t *next_outcome;
    int32_t last_outcome;
    bool was_drawn; // any picture of the sample so far
} EpisodeRun;

static bool take_picture(void *context, const FrameImage *picture, Error *error)
{
    EpisodeRun *run = context;
    SampleWriter *writer = run->writer;
    Sample *sample = &run->sample;
    sample->observed_frame = picture->sim_frame;
    sample->after_gap = sample->index > 0 && picture->sim_frame != run->last_outcome;
    if (!writer->add_picture(writer->context, sample, picture, &run->text.members, error))
        return false;
    sample_text_add_camera(&run->text, picture);
    run->was_drawn |= picture->was_drawn;
    if (picture->camera_index + 1 < writer->format->rig.count)
        return true;

    writer->samples_drawn += run->was_drawn;
    run->was_drawn = false;
    run->last_outcome = *run->next_outcome++;
    advance(writer->progress, 1, 0);
    bool ok = sample_text_format(&run->text, picture, run->last_outcome, error) &&
              writer->add_text(writer->context, sample, bytes_span(&run->text.text), error);
    sample->index++;
    return ok;
}

bool samples_write(SampleWriter *writer, const PlanEntry *entry, Error *error)
{
    const SampleFormat *format = writer->format;
    LoadedEpisode loaded = {0};
    EpisodeRun run = {writer, .sample.row = &loaded.episode.row};
    ImageRequest request = {
        .loaded = &loaded,
        .settings = format->images,
        .sensors = format->sensors,
        .rig = &format->rig,
        .omit_files = writer->omit_files,
        .context = &run,
        .take = take_picture,
    };
    SampleSteps steps = sample_steps_start(entry, format->images.every);
    bool ok = export_plan_read_again(writer->plan, entry, &loaded, error) &&
              sample_text_start(&run.text, &loaded.episode, entry->placement.split, format, error);
    while (ok && sample_steps_next_batch(&steps)) {
        request.frames = steps.observed.items;
        request.frame_count = steps.observed.count;
        run.next_outcome = request.next_frames = steps.outcomes.items;
        ok = frame_images_run(&request, error);
    }
    sample_steps_free(&steps);
    sample_text_free(&run.text);
    loaded_episode_free(&loaded);
    return ok;
}
