// Instances: runs of a mesh's triangles that are stored once and placed many times.
#pragma once

#include "common/base/array.h"
#include "common/scene/mesh.h"

// One placement of a run of triangles: point p lies at origin + basis_to_world(axes, p).
typedef struct ModelInstance {
    uint32_t first_triangle, triangle_count;
    Basis axes; // of any length, and perhaps mirrored
    Vec3 origin;
} ModelInstance;

// Triangles, with a surface for each, and colours for each or for none.
typedef struct Geometry {
    Array(Vec3) vertices;
    Array(Triangle) triangles;
    Array(Surface) surfaces;
    Array(CornerColors) colors;
} Geometry;

#define INSTANCE_NONE UINT32_MAX

// Which stored vertex a placed one is a copy of, and which instance placed it.
typedef struct VertexSource {
    uint32_t vertex, instance;
} VertexSource;

typedef Array(VertexSource) VertexSources;

// How many triangles there are once the instances, whose runs must be in range, are expanded. It
// takes no longer for long runs.
uint64_t instances_count_triangles(const ModelInstance *instances, size_t count,
                                   size_t triangle_count);
// Replaces the geometry by the triangles that no instance places, followed by a copy for each
// instance. Unless `sources` is NULL, it gets one for each vertex.
void instances_expand(const ModelInstance *instances, size_t count, Geometry *geometry,
                      VertexSources *sources);

void geometry_free(Geometry *geometry);
