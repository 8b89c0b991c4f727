#include "common/asset/obj_faces.h"

#include "common/asset/triangulate.h"

const char *const ATTRIBUTE_NAMES[] = {"vertex", "UV", "normal"};

typedef struct Scratch {
    Vec3 points[POLYGON_CORNERS_MAX];
    Triangle triangles[POLYGON_CORNERS_MAX];
} Scratch;

static Vec3 to_world_axes(Vec3 v, int32_t options)
{
    if (options & MESH_Y_UP)
        v = (Vec3){v.x, -v.z, v.y};
    if (!(options & MESH_LEFT_HANDED))
        v.y = -v.y;
    return vec3_without_negative_zero(v);
}

static bool check_indices(const ObjFaces *obj, const char *path, Error *error)
{
    const FaceCorner *corner = obj->corners.items;
    array_for_each (face, &obj->faces)
        for (const FaceCorner *end = corner + face->corner_count; corner < end; corner++)
            for (Attribute kind = 0; kind < ATTRIBUTE_COUNT; kind++)
                if (corner->indices[kind] > obj->tables[kind].count)
                    return error_input(error, "%s:%d: face uses %s %u, but the file has only %zu",
                                       path, face->line, ATTRIBUTE_NAMES[kind],
                                       corner->indices[kind], obj->tables[kind].count);
    return true;
}

// Returns NULL if the corner has none.
static const Vec3 *look_up(const ObjFaces *obj, const FaceCorner *corner, Attribute kind)
{
    return corner->indices[kind] ? &obj->tables[kind].items[corner->indices[kind] - 1] : NULL;
}

// A triangle has UVs, or normals, only if all its corners do.
static void add_triangle(const ObjFaces *obj, const FaceCorner *corners, Triangle which,
                         uint16_t material, Model *model)
{
    Triangle triangle;
    Surface surface = {.material = material, .has_uvs = true};
    bool has_normals = true;
    for (int i = 0; i < 3; i++) {
        const FaceCorner *corner = &corners[which.corners[i]];
        const Vec3 *uv = look_up(obj, corner, ATTRIBUTE_UV);
        const Vec3 *normal = look_up(obj, corner, ATTRIBUTE_NORMAL);
        triangle.corners[i] = corner->indices[ATTRIBUTE_VERTEX] - 1;
        surface.has_uvs &= uv != NULL;
        has_normals &= normal && vec3_dot(*normal, *normal) > 0;
        if (surface.has_uvs)
            surface.uvs[i] = (Uv){(float)uv->x, (float)uv->y};
        if (has_normals)
            surface.normals[i] = (Normal){(float)normal->x, (float)normal->y, (float)normal->z};
    }
    if (!has_normals)
        memset(surface.normals, 0, sizeof surface.normals);
    array_push(&model->triangles, triangle);
    array_push(&model->surfaces, surface);
}

static void add_face(const ObjFaces *obj, const Face *face, const FaceCorner *corners,
                     bool is_mirrored, Scratch *scratch, Model *model)
{
    for (uint32_t i = 0; i < face->corner_count; i++)
        scratch->points[i] = model->vertices.items[corners[i].indices[ATTRIBUTE_VERTEX] - 1];
    polygon_triangulate(scratch->points, face->corner_count, scratch->triangles);
    for (uint32_t i = 0; i + 2 < face->corner_count; i++) {
        const uint32_t *of = scratch->triangles[i].corners;
        Triangle which = is_mirrored ? (Triangle){{of[0], of[2], of[1]}} : scratch->triangles[i];
        add_triangle(obj, corners, which, face->material, model);
    }
}

// By way of its largest part, because the square of a tiny length loses its digits.
static Vec3 to_unit_length(Vec3 v)
{
    double largest = greater(fabs(v.x), greater(fabs(v.y), fabs(v.z)));
    return largest > 0 ? vec3_unit(vec3_div(v, (Vec3){largest, largest, largest})) : v;
}

bool obj_faces_convert(ObjFaces *obj, const AssetRequest *request, Model *model, Error *error)
{
    if (!check_indices(obj, request->path, error))
        return false;
    int32_t options = request->mesh_options;
    array_for_each (vertex, &obj->tables[ATTRIBUTE_VERTEX])
        array_push(&model->vertices, to_world_axes(*vertex, options));
    array_for_each (normal, &obj->tables[ATTRIBUTE_NORMAL])
        *normal = to_unit_length(to_world_axes(*normal, options));

    Scratch *scratch = memory_new(1, sizeof *scratch);
    const FaceCorner *corners = obj->corners.items;
    array_for_each (face, &obj->faces) {
        add_face(obj, face, corners, !(options & MESH_LEFT_HANDED), scratch, model);
        corners += face->corner_count;
    }
    free(scratch);
    return true;
}

void obj_faces_free(ObjFaces *obj)
{
    for (Attribute kind = 0; kind < ATTRIBUTE_COUNT; kind++)
        array_free(&obj->tables[kind]);
    array_free(&obj->corners);
    array_free(&obj->faces);
}
