#include "common/importer/geometry.h"

#include "common/asset/cooked.h"
#include "common/importer/parent.h"

static uint32_t count_triangles(const struct aiMesh *mesh)
{
    uint32_t count = 0;
    for (unsigned i = 0; i < mesh->mNumFaces; i++)
        count += mesh->mFaces[i].mNumIndices == 3;
    if (count < mesh->mNumFaces)
        parent_warn("its lines and points are not drawn");
    return count;
}

// `triangle_counts` has one for each mesh. Returns how many triangles were placed.
static uint64_t place_node(const SourceScene *source, const struct aiNode *node,
                           const NodeTransform *parent, const uint32_t *triangle_counts,
                           MeshPlacements *placements)
{
    NodeTransform own = file_axes_transform(&source->axes, &node->mTransformation),
                  transform = node_transform_compose(parent, &own);
    uint64_t total = 0;
    for (unsigned i = 0; i < node->mNumMeshes; i++) {
        total += triangle_counts[node->mMeshes[i]];
        if (triangle_counts[node->mMeshes[i]] > 0)
            array_push(placements, (MeshPlacement){node, node->mMeshes[i], transform});
    }
    for (unsigned i = 0; i < node->mNumChildren; i++)
        total += place_node(source, node->mChildren[i], &transform, triangle_counts, placements);
    return total;
}

bool geometry_find_placements(const SourceScene *source, MeshPlacements *placements, Error *error)
{
    const struct aiScene *scene = source->scene;
    uint32_t *triangle_counts = memory_new(scene->mNumMeshes, sizeof *triangle_counts);
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        triangle_counts[i] = count_triangles(scene->mMeshes[i]);
    uint64_t total = scene->mRootNode
                         ? place_node(source, scene->mRootNode, &NODE_TRANSFORM_IDENTITY,
                                      triangle_counts, placements)
                         : 0;
    free(triangle_counts);
    if (total == 0)
        return error_input(error, "has no triangles in its scene");
    return total <= COOKED_TRIANGLES_MAX ||
           error_input(error, "has %llu triangles, and the limit is %d. Decimate it, or split it",
                       (unsigned long long)total, COOKED_TRIANGLES_MAX);
}

static Surface surface_of(const SourceScene *source, const struct aiMesh *mesh, Triangle corners)
{
    Surface surface = {.material = (uint16_t)mesh->mMaterialIndex};
    for (int i = 0; mesh->mNormals && i < 3; i++) {
        Vec3 normal = file_axes_direction(&source->axes, mesh->mNormals[corners.corners[i]]);
        surface.normals[i] = (Normal){(float)normal.x, (float)normal.y, (float)normal.z};
    }
    return surface;
}

void geometry_append_mesh(const SourceScene *source, uint32_t index, Model *model)
{
    const struct aiMesh *mesh = source->scene->mMeshes[index];
    uint32_t first = (uint32_t)model->vertices.count;
    for (unsigned i = 0; i < mesh->mNumVertices; i++)
        array_push(&model->vertices, file_axes_point(&source->axes, mesh->mVertices[i]));
    int second = file_axes_are_mirrored(&source->axes) ? 2 : 1;
    for (unsigned i = 0; i < mesh->mNumFaces; i++) {
        if (mesh->mFaces[i].mNumIndices != 3)
            continue;
        const unsigned *indices = mesh->mFaces[i].mIndices;
        Triangle triangle = {{indices[0], indices[second], indices[3 - second]}};
        array_push(&model->surfaces, surface_of(source, mesh, triangle));
        for (int corner = 0; corner < 3; corner++)
            triangle.corners[corner] += first;
        array_push(&model->triangles, triangle);
    }
}

void geometry_append_static(const SourceScene *source, const MeshPlacements *placements,
                            Model *model)
{
    ModelInstance *runs = memory_new(source->scene->mNumMeshes, sizeof *runs);
    array_for_each (placement, placements) {
        ModelInstance *run = &runs[placement->mesh];
        if (run->triangle_count == 0) {
            run->first_triangle = (uint32_t)model->triangles.count;
            geometry_append_mesh(source, placement->mesh, model);
            run->triangle_count = (uint32_t)model->triangles.count - run->first_triangle;
        }
        run->axes = placement->transform.axes;
        run->origin = placement->transform.origin;
        array_push(&model->instances, *run);
    }
    free(runs);
}
