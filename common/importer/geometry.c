#include "common/importer/geometry.h"

#include "common/asset/cooked.h"
#include "common/importer/colors.h"
#include "common/importer/parent.h"

static uint32_t count_triangles(const struct aiMesh *mesh)
{
    uint32_t count = 0;
    for (unsigned i = 0; i < mesh->mNumFaces; i++)
        count += mesh->mFaces[i].mNumIndices == 3;
    if (count < mesh->mNumFaces)
        parent_warn("its lines and points are not drawn");
    if (mesh->mNumAnimMeshes > 0)
        parent_warn("its morph targets are not drawn");
    return count;
}

// `triangle_counts` has one for each mesh. Returns how many triangles were placed.
static uint64_t place_node(const SourceScene *source, const struct aiNode *node,
                           const Affine *parent, const uint32_t *triangle_counts,
                           MeshPlacements *placements)
{
    Affine own = file_axes_transform(&source->axes, &node->mTransformation),
           transform = affine_compose(parent, &own);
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

static bool check_range(const SourceScene *source, const MeshPlacement *placement, Error *error)
{
    const struct aiMesh *mesh = source->scene->mMeshes[placement->mesh];
    for (unsigned i = 0; i < mesh->mNumFaces; i++) {
        for (unsigned corner = 0; corner < mesh->mFaces[i].mNumIndices; corner++) {
            Vec3 point = file_axes_point(&source->axes,
                                         mesh->mVertices[mesh->mFaces[i].mIndices[corner]]),
                 placed = vec3_abs(affine_apply(&placement->transform, point));
            if (!isfinite(placed.x + placed.y + placed.z))
                return error_input(error,
                                   "is damaged: a position in \"%.100s\" is not a finite number",
                                   placement->node->mName.data);
            if (greater(placed.x, greater(placed.y, placed.z)) > COOKED_COORDINATE_MAX)
                return error_input(error,
                                   "\"%.100s\" lies more than %g km from the origin. Check the "
                                   "unit that it was exported in",
                                   placement->node->mName.data, COOKED_COORDINATE_MAX / 1e5);
        }
    }
    return true;
}

bool geometry_find_placements(const SourceScene *source, MeshPlacements *placements, Error *error)
{
    const struct aiScene *scene = source->scene;
    uint32_t *triangle_counts = memory_new(scene->mNumMeshes, sizeof *triangle_counts);
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        triangle_counts[i] = count_triangles(scene->mMeshes[i]);
    uint64_t total = scene->mRootNode ? place_node(source, scene->mRootNode, &AFFINE_IDENTITY,
                                                   triangle_counts, placements)
                                      : 0;
    free(triangle_counts);
    if (total == 0)
        return error_input(error, "has no triangles in its scene");
    if (total > COOKED_TRIANGLES_MAX)
        return error_input(error,
                           "has %llu triangles, counting each copy of a part, and the limit is %d. "
                           "Decimate it, or spawn the copies from the script",
                           (unsigned long long)total, COOKED_TRIANGLES_MAX);
    array_for_each (placement, placements)
        if (!check_range(source, placement, error))
            return false;
    return true;
}

static void read_normals(const SourceScene *source, const struct aiMesh *mesh, Triangle triangle,
                         Surface *surface)
{
    Vec3 normals[3];
    for (int i = 0; i < 3; i++) {
        normals[i] = file_axes_direction(&source->axes, mesh->mNormals[triangle.corners[i]]);
        double length = vec3_length(normals[i]);
        if (!isfinite(length))
            parent_warn("some normals are not finite numbers, so their triangles are shaded flat");
        if (!isfinite(length) || length == 0)
            return;
    }
    for (int i = 0; i < 3; i++) {
        Vec3 normal = vec3_unit(normals[i]);
        surface->normals[i] = (Normal){(float)normal.x, (float)normal.y, (float)normal.z};
    }
}

static void read_uvs(const MaterialUse *use, const struct aiMesh *mesh, Triangle triangle,
                     Surface *surface)
{
    const UvMapping *mapping = &use->mapping;
    const struct aiVector3D *uvs =
        mapping->set < AI_MAX_NUMBER_OF_TEXTURECOORDS ? mesh->mTextureCoords[mapping->set] : NULL;
    if (!uvs && use->has_texture)
        parent_warn("some triangles lack the UVs that their texture needs");
    surface->has_uvs = uvs != NULL;
    for (int i = 0; uvs && i < 3; i++) {
        Vec3 uv = {uvs[triangle.corners[i]].x, uvs[triangle.corners[i]].y, 1};
        if (!isfinite(uv.x + uv.y)) {
            parent_warn("some UVs are not finite numbers, and are taken as 0");
            uv.x = uv.y = 0;
        }
        surface->uvs[i] =
            (Uv){(float)clamp(vec3_dot(mapping->u, uv), -COOKED_UV_MAX, COOKED_UV_MAX),
                 (float)clamp(vec3_dot(mapping->v, uv), -COOKED_UV_MAX, COOKED_UV_MAX)};
    }
}

static Surface surface_of(const SourceScene *source, const struct aiMesh *mesh, Triangle triangle)
{
    const MaterialUse *use = &source->material_uses[mesh->mMaterialIndex];
    Surface surface = {.material = use->index};
    if (mesh->mNormals)
        read_normals(source, mesh, triangle, &surface);
    read_uvs(use, mesh, triangle, &surface);
    return surface;
}

// For the triangle that was appended last. Once one triangle has colours, all need them.
static void append_colors(const SourceScene *source, const struct aiMesh *mesh, Triangle triangle,
                          Model *model)
{
    static const CornerColors WHITE = {{{255, 255, 255}, {255, 255, 255}, {255, 255, 255}}};
    CornerColors colors = WHITE;
    for (int i = 0; mesh->mColors[0] && i < 3; i++) {
        struct aiColor4D color = mesh->mColors[0][triangle.corners[i]];
        colors.corners[i] = source_color(source, color);
        // Not a comparison with 1: assimp gives an alpha of 0 to colours that have none.
        if (color.a != mesh->mColors[0][0].a &&
            source->material_uses[mesh->mMaterialIndex].is_masked)
            parent_warn("the alpha of its vertex colours makes no holes");
    }
    if (model->colors.count == 0 && memcmp(&colors, &WHITE, sizeof colors) == 0)
        return;
    while (model->colors.count + 1 < model->surfaces.count)
        array_push(&model->colors, WHITE);
    array_push(&model->colors, colors);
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
        append_colors(source, mesh, triangle, model);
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
