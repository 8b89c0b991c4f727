// The rig's section of a cooked mesh that has six vertices and one instance. It is posed and drawn.
#include "common/asset/cooked_rig.h"

#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/handling.h"

bool fuzz_one(Span input)
{
    static const Vec3 VERTICES[] = {{0, -1, 0}, {0, 1, 0}, {0, 0, 1},
                                    {1, -1, 0}, {1, 1, 1}, {1, 0, 2}};
    static const Triangle TRIANGLES[] = {{{0, 1, 2}}, {{3, 4, 5}}};
    static const Surface SURFACES[] = {{.normals = {{1}, {1}, {1, 1}}}, {.has_uvs = true}};
    static const VertexSource SOURCES[] = {{0}, {1}, {2}, {3}, {4}, {5, INSTANCE_NONE}};
    MeshParts parts = {VERTICES, TRIANGLES,          SURFACES,
                       NULL,     COUNT_OF(VERTICES), COUNT_OF(TRIANGLES)};
    Asset asset = {"rigged", ASSET_MESH, .mesh = mesh_create_from_parts("rigged", &parts)};
    Error error = {0};
    bool ok = cooked_rig_read(input, COUNT_OF(VERTICES), 1, SOURCES, asset.mesh, &error);
    if (ok)
        fuzz_handle_asset(&asset);
    mesh_destroy(asset.mesh);
    return fuzz_verdict(ok, &error);
}
