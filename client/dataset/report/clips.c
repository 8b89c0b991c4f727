#include "client/dataset/report/clips.h"

#include "client/dataset/check/check.h"
#include "client/dataset/report/anonymise.h"
#include "client/dataset/report/clip_pictures.h"
#include "client/dataset/report/viewer.h"
#include "client/util/interrupt.h"
#include "client/util/json_safe.h"
#include "client/util/parallel.h"

#define FRAMES_MAX (120 * FRAMES_PER_SECOND)
#define EVENTS_MAX 900
#define PICTURE_BUDGET_BYTES 12000000 // as they are in the page

typedef struct Clip {
    const char *name;
    json_t *json; // NULL if the episode was deleted since the first pass
    int32_t frame_count;
    size_t estimated_bytes, sample_index;
} Clip;

typedef struct ClipSet {
    const Source *source;
    bool anonymous;
    Array(Clip) clips;
} ClipSet;

static bool read_rows(void *context, void *worker, size_t index, Error *error)
{
    const ClipSet *set = context;
    Clip *clip = &set->clips.items[index];
    LoadedEpisode *loaded = worker;
    if (source_read(set->source, clip->name, loaded)) {
        if (set->anonymous)
            anonymise_episode(&loaded->episode.row);
        clip->json = viewer_data_json(
            loaded, (ClipRequest){{0, FRAMES_MAX}, EVENTS_MAX, set->anonymous}, &(Error){0});
    }
    if (clip->json) {
        json_t *column = json_object_get(json_object_get(clip->json, "columns"), "x_cm");
        clip->frame_count = (int32_t)json_array_size(column);
        clip->estimated_bytes = clip_pictures_estimate_bytes(loaded, clip->frame_count);
    }
    return interrupt_check(error);
}

static void add_pictures(const ClipSet *set, Clip *clip, size_t *budget_bytes)
{
    LoadedEpisode loaded = {0};
    Error why = {.message = "it changed while the report was made"};
    json_t *pictures = NULL;
    if (source_read(set->source, clip->name, &loaded) &&
        check_frames(&loaded, (FrameRange){0, clip->frame_count}))
        pictures = clip_pictures_json(&loaded, clip->frame_count, budget_bytes, &why);
    loaded_episode_free(&loaded);
    const char *reason = set->anonymous ? "its images could not be shown" : why.message;
    json_object_set_new(clip->json, "no_pictures", pictures ? json_null() : value_text(reason));
    json_object_set_new(clip->json, "pictures", pictures ? pictures : json_array());
}

static int compare_estimates(const void *left, const void *right)
{
    const Clip *a = left, *b = right;
    if (a->estimated_bytes != b->estimated_bytes)
        return a->estimated_bytes < b->estimated_bytes ? -1 : 1;
    return a->sample_index < b->sample_index ? -1 : 1;
}

// Max-min fair shares: the smallest clip goes first, and what one leaves is split among the rest.
static bool share_budget(ClipSet *set, Error *error)
{
    size_t count = set->clips.count, left_bytes = PICTURE_BUDGET_BYTES;
    qsort(set->clips.items, count, sizeof(Clip), compare_estimates);
    Progress progress = progress_start((int64_t)count, "episodes for the viewer");
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        size_t share_bytes = left_bytes / (count - i);
        left_bytes -= share_bytes;
        if (set->clips.items[i].json)
            add_pictures(set, &set->clips.items[i], &share_bytes);
        left_bytes += share_bytes;
        progress_update(&progress, (int64_t)i + 1, 0);
        ok = interrupt_check(error);
    }
    progress_erase(&progress);
    return ok;
}

bool clips_make(const Source *source, const Sampler *sampler, bool anonymous, json_t *clips,
                Error *error)
{
    ClipSet set = {source, anonymous};
    array_for_each (chosen, &sampler->candidates) {
        Clip clip = {chosen->name, .sample_index = set.clips.count};
        array_push(&set.clips, clip);
    }
    if (set.clips.count == 0)
        return true;
    Parallel job = {set.clips.count, &set, sizeof(LoadedEpisode), read_rows,
                    .cleanup = loaded_episode_cleanup};
    bool ok = parallel_run(&job, error);
    array_for_each (clip, &set.clips)
        if (clip->json)
            json_array_append_new(clips, clip->json);
    ok = ok && share_budget(&set, error);
    array_free(&set.clips);
    return ok;
}
