#include "client/dataset/report/json_safe.h"
#include "client/dataset/report/section.h"

typedef struct ModeFilling {
    int64_t frames, filled_frames, episodes_with_any;
    int32_t longest_run_frames;
    char longest_run_episode_id[ID_SIZE];
} ModeFilling;

static int32_t longest_run_frames(const Episode *episode)
{
    int32_t run = 0, longest = 0;
    array_for_each (frame, &episode->rows.frames) {
        run = frame->filled ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    return longest;
}

static void add_filling(void *state, const SectionContext *subject)
{
    const EpisodeRow *row = &subject->episode->row;
    ModeFilling *mode = (ModeFilling *)state + row->setup.mode;
    mode->frames += row->frame_count;
    mode->filled_frames += row->filled_frames;
    mode->episodes_with_any += row->filled_frames > 0;
    int32_t run_frames = longest_run_frames(subject->episode);
    if (run_frames > mode->longest_run_frames) {
        mode->longest_run_frames = run_frames;
        TEXT_COPY(mode->longest_run_episode_id, row->episode_id);
    }
}

static json_t *mode_json(const ModeFilling *mode)
{
    return json_pack("{sI sI so sI si so}", "frames", (json_int_t)mode->frames, "filled_frames",
                     (json_int_t)mode->filled_frames, "share",
                     value_share(mode->filled_frames, mode->frames), "episodes_with_any",
                     (json_int_t)mode->episodes_with_any, "longest_run_frames",
                     mode->longest_run_frames, "longest_run_episode_id",
                     value_text(mode->longest_run_episode_id));
}

static json_t *filling_json(const void *state)
{
    const ModeFilling *modes = state;
    json_t *object = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (modes[mode].frames > 0)
            json_object_set_new(object, MODE_NAMES[mode], mode_json(&modes[mode]));
    return object;
}

const Section SECTION_FILLED = {"filled_inputs", sizeof(ModeFilling[MODE_COUNT]), add_filling,
                                filling_json};
