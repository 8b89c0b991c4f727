#include "client/dataset/binding/image_times.h"

#include <stdbool.h>

// The first reads take each way in turn. They also pay for setting up, so only the latest counts.
#define FIRST_READS 4
#define READS_BETWEEN_TRIALS 64

ImageWay image_times_choose(const ImageTimes *times)
{
    if (times->read_count < FIRST_READS)
        return times->read_count % 2 ? IMAGE_DRAWN : IMAGE_DECODED;
    bool drawing_is_quicker = times->mean_ns[IMAGE_DRAWN] < times->mean_ns[IMAGE_DECODED];
    bool is_trial = times->read_count % READS_BETWEEN_TRIALS == 0;
    return drawing_is_quicker != is_trial ? IMAGE_DRAWN : IMAGE_DECODED;
}

void image_times_add(ImageTimes *times, ImageWay way, int64_t image_ns)
{
    int64_t *mean_ns = &times->mean_ns[way];
    *mean_ns = times->read_count++ < FIRST_READS ? image_ns : (3 * *mean_ns + image_ns) / 4;
}
