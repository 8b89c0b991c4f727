#include "client/dataset/report/section.h"

typedef struct Branches {
    json_int_t episodes, copied_frames, own_frames;
} Branches;

static void add_branch(void *state, const SectionContext *subject)
{
    Branches *branches = state;
    const EpisodeRow *row = &subject->episode->row;
    if (!episode_is_branch(row))
        return;
    int32_t copied = MIN(row->branch_frame, row->frame_count);
    branches->episodes++;
    branches->copied_frames += copied;
    branches->own_frames += row->frame_count - copied;
}

static json_t *branches_json(const void *state)
{
    const Branches *branches = state;
    return json_pack("{sI sI sI}", "episodes", branches->episodes, "copied_frames",
                     branches->copied_frames, "own_frames", branches->own_frames);
}

const Section SECTION_BRANCHES = {"branches", sizeof(Branches), add_branch, branches_json};
