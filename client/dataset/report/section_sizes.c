#include "client/dataset/report/section.h"
#include "client/dataset/report/statistics.h"

typedef struct Sizes {
    Distribution frames;
    Distribution image_bytes; // of the episodes that have images
} Sizes;

static void add_size(void *state, const SectionContext *subject)
{
    Sizes *sizes = state;
    const EpisodeRow *row = &subject->episode->row;
    distribution_add(&sizes->frames, row->frame_count);
    if (row->capture_frames > 0)
        distribution_add(&sizes->image_bytes, (double)row->image_bytes);
}

static json_t *sizes_json(const void *state)
{
    const Sizes *sizes = state;
    return json_pack("{so so}", "frames", distribution_json(&sizes->frames), "image_bytes",
                     distribution_json(&sizes->image_bytes));
}

const Section SECTION_SIZES = {"sizes", sizeof(Sizes), add_size, sizes_json};
