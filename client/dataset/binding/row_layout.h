// A frame as the row that Python reads with NumPy. binding_row_type describes it.
#pragma once

#include "common/store/episode_rows.h"

// Offsets and sizes in bytes.
typedef struct RowLayout {
    size_t action_count;
    size_t action, applied_action, columns;
    size_t size;
} RowLayout;

RowLayout row_layout(int32_t button_count);
void row_layout_write(const RowLayout *layout, const FrameCursor *cursor, const FrameView *view,
                      char *row);
