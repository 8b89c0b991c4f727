// A camera's poses as other tools read them: nerfstudio's transforms.json and TUM's poses.tum.
// Each function appends to the file's text.
#pragma once

#include "common/base/array.h"
#include "common/model/camera.h"

#define TRANSFORMS_FILE "transforms.json"
#define TUM_FILE "poses.tum"

// Everything up to the first item of "frames".
void pose_files_put_transforms_opening(Bytes *out, CameraDef lens, int width, int height);
// One item of "frames". The path needs no escaping.
void pose_files_put_transform(Bytes *out, const char *image_path, Camera camera);

void pose_files_put_tum_line(Bytes *out, double time_s, Camera camera);
