#include "common/importer/rigging.h"

#include "common/asset/cooked_rig.h"
#include "common/base/hash.h"
#include "common/importer/clips.h"
#include "common/importer/parent.h"
#include "common/scene/scene.h"

// Transforms that differ by less than this share are the same but for an exporter's rounding.
#define TRANSFORM_TOLERANCE 1e-3
// In a mesh's list of bones, it stands for the node that holds the mesh.
#define OWN_NODE UINT32_MAX

// A vertex's heaviest bones, heaviest first.
typedef struct Weights {
    uint32_t bones[INFLUENCE_BONES];
    float weights[INFLUENCE_BONES];
} Weights;

// Which of a mesh's bones its influences count, in their order.
typedef Array(uint32_t) UsedBones;

typedef struct Rigging {
    const SourceScene *source;
    Skeleton skeleton;
    Rig rig;
    StoredSkin skin;
    UsedBones *used_bones; // by mesh; empty until it has been read
    uint32_t *rigid_bones; // by 1 + joint: 1 + the bone of the rigid parts that follow it, or 0
} Rigging;

static double determinant(const Basis *axes)
{
    return vec3_dot(axes->forward, vec3_cross(axes->right, axes->up));
}

static Affine invert(const Affine *affine)
{
    const Basis *axes = &affine->axes;
    double scale = 1 / determinant(axes);
    if (!isfinite(scale)) {
        parent_warn("parts whose scale is 0 at rest stay flat in its clips");
        return (Affine){0};
    }
    Basis rows = {vec3_scale(vec3_cross(axes->right, axes->up), scale),
                  vec3_scale(vec3_cross(axes->up, axes->forward), scale),
                  vec3_scale(vec3_cross(axes->forward, axes->right), scale)};
    return (Affine){{basis_to_local(&rows, (Vec3){1, 0, 0}), basis_to_local(&rows, (Vec3){0, 1, 0}),
                     basis_to_local(&rows, (Vec3){0, 0, 1})},
                    basis_to_local(&rows, vec3_scale(affine->origin, -1))};
}

// Weights

static void add_weight(Weights *vertex, uint32_t bone, float weight)
{
    if (!(weight > 0 && isfinite(weight)))
        return;
    if (vertex->weights[INFLUENCE_BONES - 1] > 0)
        parent_warn("some vertices have more than %d weights. The heaviest are kept",
                    INFLUENCE_BONES);
    for (int i = 0; i < INFLUENCE_BONES; i++) {
        if (weight <= vertex->weights[i])
            continue;
        uint32_t lighter_bone = vertex->bones[i];
        float lighter_weight = vertex->weights[i];
        vertex->bones[i] = bone;
        vertex->weights[i] = weight;
        bone = lighter_bone;
        weight = lighter_weight;
    }
}

static uint16_t use_bone(UsedBones *used, uint32_t bone)
{
    for (size_t i = 0; i < used->count; i++)
        if (used->items[i] == bone)
            return (uint16_t)i;
    array_push(used, bone);
    return (uint16_t)(used->count - 1);
}

// A vertex with no weights follows the node that holds its mesh.
static Influence influence_of(const Weights *vertex, UsedBones *used)
{
    double total = 0;
    for (int i = 0; i < INFLUENCE_BONES; i++)
        total += vertex->weights[i];
    Influence influence = {{use_bone(used, total > 0 ? vertex->bones[0] : OWN_NODE)}, {WEIGHT_ONE}};
    for (int i = 1; i < INFLUENCE_BONES && vertex->weights[i] > 0; i++) {
        influence.bones[i] = use_bone(used, vertex->bones[i]);
        influence.weights[i] = (uint16_t)(vertex->weights[i] / total * WEIGHT_ONE + 0.5);
        influence.weights[0] -= influence.weights[i];
    }
    return influence;
}

static void append_influences(Rigging *rigging, const struct aiMesh *mesh, UsedBones *used)
{
    Weights *vertices = memory_new(mesh->mNumVertices, sizeof *vertices);
    for (uint32_t i = 0; i < mesh->mNumBones; i++) {
        const struct aiBone *bone = mesh->mBones[i];
        if (!skeleton_find(&rigging->skeleton, &bone->mName)) {
            parent_warn("some joints of its skin are not in its scene, and move nothing");
            continue;
        }
        for (unsigned j = 0; j < bone->mNumWeights; j++)
            if (bone->mWeights[j].mVertexId < mesh->mNumVertices)
                add_weight(&vertices[bone->mWeights[j].mVertexId], i, bone->mWeights[j].mWeight);
    }
    for (unsigned i = 0; i < mesh->mNumVertices; i++) {
        Influence influence = influence_of(&vertices[i], used);
        array_push(&rigging->skin.influences, influence);
    }
    free(vertices);
}

// Bones

// Where the bone takes the mesh while every node is at rest.
static Affine bone_at_rest(const Rigging *rigging, const struct aiBone *bone)
{
    Affine offset = file_axes_transform(&rigging->source->axes, &bone->mOffsetMatrix);
    return affine_compose(&skeleton_find(&rigging->skeleton, &bone->mName)->at_rest, &offset);
}

static bool are_alike(const Affine *a, const Affine *b, Bounds bounds)
{
    Affine difference = {{vec3_sub(a->axes.forward, b->axes.forward),
                          vec3_sub(a->axes.right, b->axes.right), vec3_sub(a->axes.up, b->axes.up)},
                         vec3_sub(a->origin, b->origin)};
    Bounds moves = affine_bounds(&difference, bounds);
    return vec3_length(vec3_max(vec3_abs(moves.min), vec3_abs(moves.max))) <=
           TRANSFORM_TOLERANCE * vec3_length(bounds_half_size(affine_bounds(a, bounds)));
}

// A skin is placed by its joints, and its node's transform may be anything: for a character from
// Mixamo, Blender writes one that is 100 times too small and lies on its back. So the node's is
// kept only if the joints agree with it, or if they are posed and it is of about their size.
static Affine place_skin(const Rigging *rigging, const MeshPlacement *placement)
{
    const struct aiMesh *mesh = rigging->source->scene->mMeshes[placement->mesh];
    const UsedBones *used = &rigging->used_bones[placement->mesh];
    const struct aiBone *top = NULL;
    array_for_each (index, used)
        if (*index != OWN_NODE &&
            (!top || skeleton_find(&rigging->skeleton, &mesh->mBones[*index]->mName) <
                         skeleton_find(&rigging->skeleton, &top->mName)))
            top = mesh->mBones[*index];
    if (!top)
        return placement->transform;
    Bounds bounds = BOUNDS_EMPTY;
    for (unsigned i = 0; i < mesh->mNumVertices; i++)
        bounds =
            bounds_include(bounds, file_axes_point(&rigging->source->axes, mesh->mVertices[i]));
    Affine by_joints = bone_at_rest(rigging, top);
    bool is_posed = false;
    array_for_each (index, used) {
        Affine other = *index == OWN_NODE ? by_joints : bone_at_rest(rigging, mesh->mBones[*index]);
        is_posed |= !are_alike(&by_joints, &other, bounds);
    }
    double volumes = fabs(determinant(&by_joints.axes) / determinant(&placement->transform.axes));
    Bounds placed = affine_bounds(&by_joints, bounds);
    bool keeps_node = are_alike(&by_joints, &placement->transform, bounds) ||
                      (is_posed && volumes > 0.125 && volumes < 8) || !(volumes > 0) ||
                      !lengths_are_valid(placed.min) || !lengths_are_valid(placed.max);
    return keeps_node ? placement->transform : by_joints;
}

// Takes what lies in the mesh's space at rest along with the node.
static Bone rigid_bone(const Rigging *rigging, const SkeletonNode *node)
{
    while (!node->is_joint && node->parent >= 0)
        node = &rigging->skeleton.nodes.items[node->parent];
    return (Bone){node->joint, node->is_joint ? invert(&node->at_rest) : AFFINE_IDENTITY};
}

// Returns the first of the placement's bones. Rigid parts that follow one joint share theirs.
static uint32_t add_bones(Rigging *rigging, const MeshPlacement *placement, const Affine *placed)
{
    const SkeletonNode *node = skeleton_node_of(&rigging->skeleton, placement->node);
    const UsedBones *used = &rigging->used_bones[placement->mesh];
    uint32_t first = (uint32_t)rigging->rig.bones.count;
    if (used->count == 1 && used->items[0] == OWN_NODE) {
        uint32_t *shared = &rigging->rigid_bones[1 + node->joint];
        if (*shared)
            return *shared - 1;
        *shared = first + 1;
    }
    array_for_each (index, used) {
        if (*index == OWN_NODE) {
            array_push(&rigging->rig.bones, rigid_bone(rigging, node));
            continue;
        }
        const struct aiBone *bone =
            rigging->source->scene->mMeshes[placement->mesh]->mBones[*index];
        Affine offset = file_axes_transform(&rigging->source->axes, &bone->mOffsetMatrix);
        Affine unplaced = invert(placed);
        array_push(&rigging->rig.bones,
                   (Bone){skeleton_find(&rigging->skeleton, &bone->mName)->joint,
                          affine_compose(&offset, &unplaced)});
    }
    return first;
}

static bool bind_placements(Rigging *rigging, const MeshPlacements *placements, Model *model,
                            Error *error)
{
    for (size_t i = 0; i < placements->count && rigging->rig.bones.count <= RIG_BONES_MAX; i++) {
        const MeshPlacement *placement = &placements->items[i];
        UsedBones *used = &rigging->used_bones[placement->mesh];
        if (used->count == 0)
            append_influences(rigging, rigging->source->scene->mMeshes[placement->mesh], used);
        Affine placed = place_skin(rigging, placement);
        model->instances.items[i].axes = placed.axes;
        model->instances.items[i].origin = placed.origin;
        uint32_t first_bone = add_bones(rigging, placement, &placed);
        array_push(&rigging->skin.first_bones, first_bone);
    }
    return rigging->rig.bones.count <= RIG_BONES_MAX ||
           error_input(error,
                       "its skins use more than %d joints, counted again for each part. Join its "
                       "parts into fewer meshes",
                       RIG_BONES_MAX);
}

// Files repeat a vertex for each UV and normal that it has, and each copy would be skinned.
static void merge_vertices(Model *model, StoredSkin *skin)
{
    typedef struct {
        Vec3 position;
        Influence influence;
    } Vertex;
    Vertex *merged = memory_new(model->vertices.count, sizeof *merged);
    size_t count = 0;
    Map by_hash = {0};
    array_for_each (triangle, &model->triangles) {
        for (uint32_t *corner = triangle->corners; corner < triangle->corners + 3; corner++) {
            Vertex vertex = {model->vertices.items[*corner], skin->influences.items[*corner]};
            uint64_t hash = hash_bytes(&vertex, sizeof vertex, 0);
            Vertex *found = map_get(&by_hash, hash);
            if (!found || vec3_distance(found->position, vertex.position) != 0 ||
                memcmp(&found->influence, &vertex.influence, sizeof(Influence)) != 0) {
                *(found = &merged[count++]) = vertex;
                map_put(&by_hash, hash, found);
            }
            *corner = (uint32_t)(found - merged);
        }
    }
    for (size_t i = 0; i < count; i++) {
        model->vertices.items[i] = merged[i].position;
        skin->influences.items[i] = merged[i].influence;
    }
    model->vertices.count = skin->influences.count = count;
    map_free(&by_hash);
    free(merged);
}

static bool write_rig(Rigging *rigging, const MeshPlacements *placements, Model *model,
                      Error *error)
{
    size_t mesh_count = rigging->source->scene->mNumMeshes;
    rigging->used_bones = memory_new(mesh_count, sizeof *rigging->used_bones);
    rigging->rigid_bones = memory_new(1 + rigging->rig.joints.count, sizeof *rigging->rigid_bones);
    bool ok = bind_placements(rigging, placements, model, error) &&
              clips_convert(rigging->source, &rigging->skeleton, &rigging->rig, error);
    if (ok) {
        merge_vertices(model, &rigging->skin);
        cooked_rig_write(&rigging->rig, &rigging->skin, &model->rig);
    }
    for (size_t i = 0; i < mesh_count; i++)
        array_free(&rigging->used_bones[i]);
    free(rigging->used_bones);
    free(rigging->rigid_bones);
    return ok;
}

bool rigging_convert(const SourceScene *source, const MeshPlacements *placements, Model *model,
                     Error *error)
{
    Rigging rigging = {source};
    bool ok = skeleton_build(source, placements, &rigging.skeleton, &rigging.rig, error);
    if (ok && rigging.rig.joints.count > 0)
        ok = write_rig(&rigging, placements, model, error);
    else if (ok && source->scene->mNumAnimations > 0)
        parent_warn("its clips move no mesh, and are not imported");
    skeleton_free(&rigging.skeleton);
    stored_skin_free(&rigging.skin);
    rig_free(&rigging.rig);
    return ok;
}
