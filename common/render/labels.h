// Labels: the sensors that are read from the visibility buffer, with no light or texture.
#pragma once

#include "common/render/label_kernels.h"
#include "common/render/moment.h"
#include "common/render/visibility_buffer.h"

// Scratch memory, reused from image to image.
typedef struct Labels Labels;

Labels *labels_create(const LabelKernels *kernels);
void labels_destroy(Labels *labels);
size_t labels_bytes(const Labels *labels);

// The sensors that labels_resolve fills.
SensorSet labels_sensors(void);

// Fills those that the image has, from a buffer whose actors are drawn. `later` is as for
// flow_start, and may be NULL if no sensor needs it.
void labels_resolve(Labels *labels, const WorldMoment *moment, const VisibilityBuffer *vis_buffer,
                    VisibilityBuffer *later, Image *image);
