#include "client/dataset/draw/pose_files.h"

#include <math.h>

#include "client/util/json_text.h"

void pose_files_put_transforms_opening(Bytes *out, CameraDef lens, int width, int height)
{
    Intrinsics pinhole = camera_intrinsics(lens, width, height);
    json_t *opening = json_pack("{ss si si sf sf sf sf s[]}", "camera_model", "OPENCV", "w", width,
                                "h", height, "fl_x", pinhole.fx, "fl_y", pinhole.fy, "cx",
                                pinhole.cx, "cy", pinhole.cy, "frames");
    json_text_document(out, opening);
    out->count -= strlen("]\n}\n");
    json_decref(opening);
}

void pose_files_put_transform(Bytes *out, const char *image_path, Camera camera)
{
    double matrix[4][4];
    camera_to_world_matrix(camera, matrix);
    bytes_format(out, "{\"file_path\":\"%s\",\"transform_matrix\":[", image_path);
    for (int i = 0; i < 4; i++) {
        // OpenGL's camera has y up and z back. Subtracting from zero avoids a negative zero.
        const double *row = matrix[i];
        bytes_append_text(out, i > 0 ? ",[" : "[");
        json_text_numbers(out, (const double[]){row[0], 0 - row[1], 0 - row[2], row[3]}, 4);
        array_push(out, ']');
    }
    bytes_append_text(out, "]}");
}

// As x, y, z, w. Row i of `products` is 4 q[i] q, and the one with the largest q[i] is the most
// accurate.
static void rotation_quaternion(double m[4][4], double q[4])
{
    double xy = m[0][1] + m[1][0], xz = m[0][2] + m[2][0], yz = m[1][2] + m[2][1];
    double xw = m[2][1] - m[1][2], yw = m[0][2] - m[2][0], zw = m[1][0] - m[0][1];
    const double products[4][4] = {{1 + m[0][0] - m[1][1] - m[2][2], xy, xz, xw},
                                   {xy, 1 - m[0][0] + m[1][1] - m[2][2], yz, yw},
                                   {xz, yz, 1 - m[0][0] - m[1][1] + m[2][2], zw},
                                   {xw, yw, zw, 1 + m[0][0] + m[1][1] + m[2][2]}};
    int best = 0;
    for (int i = 1; i < 4; i++)
        best = products[i][i] > products[best][best] ? i : best;
    double scale = (products[best][3] < 0 ? -2 : 2) * sqrt(products[best][best]);
    for (int i = 0; i < 4; i++)
        q[i] = products[best][i] / scale;
}

void pose_files_put_tum_line(Bytes *out, double time_s, Camera camera)
{
    double matrix[4][4], q[4];
    camera_to_world_matrix(camera, matrix);
    rotation_quaternion(matrix, q);
    bytes_format(out, "%.6f %.6f %.6f %.6f %.9f %.9f %.9f %.9f\n", time_s, matrix[0][3],
                 matrix[1][3], matrix[2][3], q[0], q[1], q[2], q[3]);
}
