// The rig's section of a cooked mesh. docs/reference/meshes.md has its layout.
#pragma once

#include "common/asset/instances.h"
#include "common/base/error.h"
#include "common/scene/rig.h"

// How a mesh's stored vertices follow its rig. An influence counts its bones from the first bone of
// the instance that places the vertex, so copies of a part can follow different joints.
typedef struct StoredSkin {
    Array(Influence) influences; // one for each stored vertex
    Array(uint32_t) first_bones; // one for each instance
} StoredSkin;

void stored_skin_free(StoredSkin *skin);

void cooked_rig_write(const Rig *rig, const StoredSkin *skin, Bytes *section);

// Gives the mesh its rig from the section, which may come from anyone. `sources` has one for each
// of the mesh's vertices.
bool cooked_rig_read(Span section, uint32_t stored_vertex_count, uint32_t instance_count,
                     const VertexSource *sources, Mesh *mesh, Error *error);
