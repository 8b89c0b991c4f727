// Times the two ways to get a recorded image, so that a reader can take the quicker. Drawing is
// several times quicker than decoding PNGs in most worlds, but not with a large mesh or a long
// seek.
#pragma once

#include <stdint.h>

typedef enum ImageWay {
    IMAGE_DECODED,
    IMAGE_DRAWN,
    IMAGE_WAY_COUNT
} ImageWay;

// Starts as zeros.
typedef struct ImageTimes {
    int64_t mean_ns[IMAGE_WAY_COUNT]; // for an image, weighted toward the latest reads
    uint64_t read_count;
} ImageTimes;

// The quicker way, or now and then the other, to time it again.
ImageWay image_times_choose(const ImageTimes *times);
void image_times_add(ImageTimes *times, ImageWay way, int64_t image_ns);
