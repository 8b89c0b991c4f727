// Alpha cut-outs: a material's holes, where its texture's alpha is below a cut-off.
//
// The test reads the full-size texture at any distance, and not a mipmap, whose averaged alpha
// would make thin leaves vanish. So a hole is in the same place in every view and every shadow, as
// if it were geometry. Every path runs this one version.
#pragma once

#include "common/render/shading.h"

// The holes of one triangle.
typedef struct Cutout {
    const MeshMaterial *material;
    const Uv *uvs; // of its three corners
} Cutout;

// Whether any of the actor's triangles may have holes. Its own texture replaces its mesh's.
bool cutout_may_apply(const Actor *actor);
// Of a mesh for which that holds. Returns false if the triangle has no holes.
bool cutout_of(const Mesh *mesh, uint32_t triangle, Cutout *cutout);
// Takes a point's barycentric weights of the second and third corners.
bool cutout_is_hole(const Cutout *cutout, float second, float third);

// Like Kernels.draw_face, but it leaves out the holes.
void cutout_draw_face(const Cutout *cutout, const Barycentrics *shares, const Visibility *buffer,
                      const Coverage *coverage, DepthPlane depth, Tag tag, const Face *faces);
