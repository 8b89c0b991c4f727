#include "common/asset/instances.h"

typedef struct Expansion {
    const Geometry *stored;
    Geometry placed;
    uint32_t *copy_ends; // for each stored vertex, 1 + its latest copy
    size_t first_vertex; // of the present instance
    VertexSources *sources;
    uint32_t instance;
} Expansion;

// For each triangle, how many instances place it. Release with free().
static uint32_t *count_placements(const ModelInstance *instances, size_t count,
                                  size_t triangle_count)
{
    uint32_t *placements = memory_new(triangle_count + 1, sizeof *placements);
    for (size_t i = 0; i < count; i++) {
        placements[instances[i].first_triangle]++;
        placements[instances[i].first_triangle + instances[i].triangle_count]--;
    }
    for (size_t i = 1; i < triangle_count; i++)
        placements[i] += placements[i - 1];
    return placements;
}

uint64_t instances_count_triangles(const ModelInstance *instances, size_t count,
                                   size_t triangle_count)
{
    uint32_t *placements = count_placements(instances, count, triangle_count);
    uint64_t total = 0;
    for (size_t i = 0; i < triangle_count; i++)
        total += MAX(placements[i], 1);
    free(placements);
    return total;
}

static uint32_t place_vertex(Expansion *expansion, const ModelInstance *instance, uint32_t index)
{
    if (expansion->copy_ends[index] <= expansion->first_vertex) {
        Vec3 vertex = expansion->stored->vertices.items[index];
        vertex = vec3_add(instance->origin, basis_to_world(&instance->axes, vertex));
        array_push(&expansion->placed.vertices, vec3_without_negative_zero(vertex));
        if (expansion->sources)
            array_push(expansion->sources, (VertexSource){index, expansion->instance});
        expansion->copy_ends[index] = (uint32_t)expansion->placed.vertices.count;
    }
    return expansion->copy_ends[index] - 1;
}

// By the cofactor matrix, which keeps it at right angles to a stretched surface.
static Normal place_normal(const Basis *axes, bool is_mirrored, Normal normal)
{
    Basis cofactors = {vec3_cross(axes->right, axes->up), vec3_cross(axes->up, axes->forward),
                       vec3_cross(axes->forward, axes->right)};
    Vec3 placed = basis_to_world(&cofactors, (Vec3){normal.x, normal.y, normal.z});
    double length = vec3_length(placed);
    if (!(length > 0 && isfinite(length)))
        return (Normal){0};
    placed = vec3_scale(placed, (is_mirrored ? -1 : 1) / length);
    return (Normal){(float)placed.x, (float)placed.y, (float)placed.z};
}

static void place_triangle(Expansion *expansion, const ModelInstance *instance, size_t index)
{
    const Geometry *stored = expansion->stored;
    const Basis *axes = &instance->axes;
    bool is_mirrored = vec3_dot(axes->forward, vec3_cross(axes->right, axes->up)) < 0;
    const Surface *original = &stored->surfaces.items[index];
    Triangle triangle;
    Surface surface = *original;
    CornerColors colors;
    for (int to = 0; to < 3; to++) {
        int from = is_mirrored ? (3 - to) % 3 : to;
        triangle.corners[to] =
            place_vertex(expansion, instance, stored->triangles.items[index].corners[from]);
        surface.uvs[to] = original->uvs[from];
        surface.normals[to] = place_normal(axes, is_mirrored, original->normals[from]);
        if (stored->colors.count)
            colors.corners[to] = stored->colors.items[index].corners[from];
    }
    array_push(&expansion->placed.triangles, triangle);
    array_push(&expansion->placed.surfaces, surface);
    if (stored->colors.count)
        array_push(&expansion->placed.colors, colors);
}

void instances_expand(const ModelInstance *instances, size_t count, Geometry *geometry,
                      VertexSources *sources)
{
    static const ModelInstance IN_PLACE = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    Expansion expansion = {geometry,
                           .copy_ends = memory_new(geometry->vertices.count, sizeof(uint32_t)),
                           .sources = sources, .instance = INSTANCE_NONE};
    uint32_t *placements = count_placements(instances, count, geometry->triangles.count);
    for (size_t i = 0; i < geometry->triangles.count; i++)
        if (placements[i] == 0)
            place_triangle(&expansion, &IN_PLACE, i);
    for (const ModelInstance *instance = instances; instance < instances + count; instance++) {
        expansion.instance = (uint32_t)(instance - instances);
        expansion.first_vertex = expansion.placed.vertices.count;
        for (size_t i = 0; i < instance->triangle_count; i++)
            place_triangle(&expansion, instance, instance->first_triangle + i);
    }
    free(placements);
    free(expansion.copy_ends);
    geometry_free(geometry);
    *geometry = expansion.placed;
}

void geometry_free(Geometry *geometry)
{
    array_free(&geometry->vertices);
    array_free(&geometry->triangles);
    array_free(&geometry->surfaces);
    array_free(&geometry->colors);
}
