#include "common/importer/fbx.h"

#include <assimp/cimport.h>

#include "common/base/text.h"
#include "common/base/text_encoding.h"
#include "common/importer/assimp_load.h"

#define BINARY_SIGNATURE "Kaydara FBX Binary"
#define TEXT_SIGNATURE "FBXHeaderExtension"
#define HELPER_MARK "_$AssimpFbx$_"

static bool is_binary(Span file)
{
    size_t length = strlen(BINARY_SIGNATURE);
    return file.size >= length && memcmp(file.data, BINARY_SIGNATURE, length) == 0;
}

bool fbx_has_signature(Span file)
{
    return is_binary(file);
}

static double setting(const struct aiScene *scene, const char *name, double usual)
{
    const struct aiMetadata *settings = scene->mMetaData;
    for (unsigned i = 0; settings && i < settings->mNumProperties; i++) {
        const struct aiMetadataEntry *entry = &settings->mValues[i];
        if (!text_equal(settings->mKeys[i].data, name))
            continue;
        if (entry->mType == AI_INT32)
            return *(const int32_t *)entry->mData;
        if (entry->mType == AI_FLOAT)
            return *(const float *)entry->mData;
        if (entry->mType == AI_DOUBLE)
            return *(const double *)entry->mData;
    }
    return usual;
}

static Vec3 axis_setting(const struct aiScene *scene, const char *name, const char *sign_name,
                         int usual)
{
    double axis = setting(scene, name, usual), sign = setting(scene, sign_name, 1) < 0 ? -1 : 1;
    return vec3_scale((Vec3){axis == 0, axis == 1, axis == 2}, sign);
}

static bool read_axes(const struct aiScene *scene, FileAxes *axes, Error *error)
{
    Basis world = {axis_setting(scene, "FrontAxis", "FrontAxisSign", 2),
                   vec3_scale(axis_setting(scene, "CoordAxis", "CoordAxisSign", 0), -1),
                   axis_setting(scene, "UpAxis", "UpAxisSign", 1)};
    *axes = (FileAxes){world, setting(scene, "UnitScaleFactor", 1)};
    return (vec3_dot(vec3_cross(world.forward, world.right), world.up) != 0 &&
            axes->cm_per_unit > 0) ||
           error_input(error, "is damaged: its unit or axes are impossible. Export it again");
}

static bool has_channel(const struct aiScene *scene, const struct aiNode *node)
{
    for (unsigned i = 0; i < scene->mNumAnimations; i++)
        for (unsigned j = 0; j < scene->mAnimations[i]->mNumChannels; j++)
            if (text_equal(scene->mAnimations[i]->mChannels[j]->mNodeName.data, node->mName.data))
                return true;
    return false;
}

static bool is_helper_of(const struct aiNode *helper, const struct aiNode *node)
{
    size_t length = node->mName.length;
    return helper && strncmp(helper->mName.data, node->mName.data, length) == 0 &&
           strncmp(helper->mName.data + length, HELPER_MARK, strlen(HELPER_MARK)) == 0;
}

// Assimp splits a node's transform among helper nodes above it. Where a clip names the node itself,
// as for a joint with only a pre-rotation, its keys hold all of that transform again.
static void merge_helper_nodes(const struct aiScene *scene, struct aiNode *node)
{
    if (is_helper_of(node->mParent, node) && has_channel(scene, node)) {
        for (struct aiNode *above = node->mParent; is_helper_of(above, node);
             above = above->mParent) {
            aiMultiplyMatrix4(&above->mTransformation, &node->mTransformation);
            node->mTransformation = above->mTransformation;
            aiIdentityMatrix4(&above->mTransformation);
        }
    }
    for (unsigned i = 0; i < node->mNumChildren; i++)
        merge_helper_nodes(scene, node->mChildren[i]);
}

static bool load_text(Span file, struct aiScene **scene, Error *error)
{
    Bytes text = {0};
    bool ok = text_decode(&(TextEncoding){0}, &file, true, &text, error);
    if (ok && text.count >= 3 && memcmp(text.items, UTF8_BYTE_ORDER_MARK, 3) == 0)
        bytes_consume(&text, 3);
    ok = ok && (memmem(text.items, text.count, TEXT_SIGNATURE, strlen(TEXT_SIGNATURE)) ||
                error_input(error, "is not an FBX file"));
    if (ok)
        *scene = assimp_load((MemoryFile[]){{"model.fbx", bytes_span(&text)}, {""}}, "FBX", error);
    array_free(&text);
    return ok;
}

bool fbx_load(Span file, SourceScene *source, Error *error)
{
    struct aiScene *scene = NULL;
    if (is_binary(file))
        scene = assimp_load((MemoryFile[]){{"model.fbx", file}, {""}}, "FBX", error);
    else if (!load_text(file, &scene, error))
        return false;
    if (!scene)
        return false;
    // An FBX file's root has no transform. Newer releases of assimp put the unit and axes there.
    scene->mRootNode->mTransformation = (struct aiMatrix4x4){.a1 = 1, .b2 = 1, .c3 = 1, .d4 = 1};
    merge_helper_nodes(scene, scene->mRootNode);
    *source = (SourceScene){scene};
    return read_axes(scene, &source->axes, error);
}
