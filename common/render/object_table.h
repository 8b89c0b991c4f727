// The sensor `objects`: a JSON row for each actor that has a pixel in the image.
#pragma once

#include "common/render/label_row.h"
#include "common/render/moment.h"

typedef struct ObjectPixels {
    Patch box;
    int count;
} ObjectPixels;

// Scratch memory, by owner. A zeroed one is empty.
typedef Array(ObjectPixels) ObjectTable;

void object_table_start(ObjectTable *table, const Scene *scene);
// Rows come from the top down.
void object_table_add_row(ObjectTable *table, const LabelRow *row);
// Replaces the text.
void object_table_write(const ObjectTable *table, const VisibilityBuffer *vis_buffer,
                        const WorldMoment *moment, Bytes *text);
