#include "common/importer/materials.h"

#include "common/asset/cooked.h"
#include "common/base/text.h"
#include "common/importer/colors.h"
#include "common/importer/material_textures.h"
#include "common/importer/parent.h"

// Assimp's keys for glTF, which its headers have moved between releases.
#define KEY_ALPHA_MODE "$mat.gltf.alphaMode", 0, 0
#define KEY_ALPHA_CUTOFF "$mat.gltf.alphaCutoff", 0, 0
#define KEY_MAGNIFY_FILTER "$tex.mappingfiltermag", aiTextureType_DIFFUSE, 0
#define FILTER_NEAREST 9728

static const struct aiColor4D WHITE = {1, 1, 1, 1}, BLACK = {0, 0, 0, 1};

static const struct {
    enum aiTextureType type;
    const char *name;
} UNDRAWN_MAPS[] = {
    {aiTextureType_NORMALS, "normal and bump"},
    {aiTextureType_NORMAL_CAMERA, "normal and bump"},
    {aiTextureType_HEIGHT, "normal and bump"},
    {aiTextureType_DISPLACEMENT, "displacement"},
    {aiTextureType_LIGHTMAP, "occlusion"},
    {aiTextureType_AMBIENT_OCCLUSION, "occlusion"},
    {aiTextureType_AMBIENT, "occlusion"},
    {aiTextureType_METALNESS, "metal, roughness and specular"},
    {aiTextureType_DIFFUSE_ROUGHNESS, "metal, roughness and specular"},
    {aiTextureType_SPECULAR, "metal, roughness and specular"},
    {aiTextureType_SHININESS, "metal, roughness and specular"},
    {aiTextureType_UNKNOWN, "metal, roughness and specular"},
    {aiTextureType_REFLECTION, "reflection"},
};

static void warn_of_undrawn_maps(const struct aiMaterial *material)
{
    for (size_t i = 0; i < COUNT_OF(UNDRAWN_MAPS); i++)
        if (aiGetMaterialTextureCount(material, UNDRAWN_MAPS[i].type) > 0)
            parent_warn("its %s maps are not drawn", UNDRAWN_MAPS[i].name);
    if (aiGetMaterialTextureCount(material, aiTextureType_DIFFUSE) > 1)
        parent_warn("only the first layer of a layered texture is drawn");
    int filter = 0;
    aiGetMaterialIntegerArray(material, KEY_MAGNIFY_FILTER, &filter, NULL);
    if (filter == FILTER_NEAREST)
        parent_warn("its textures are filtered, though it asks for the nearest texel");
}

// FBX has two slots for each: one of its classic materials, and one of Maya's and Max's own.
static MaterialTexture find_either(const SourceScene *source, const struct aiMaterial *material,
                                   enum aiTextureType first, enum aiTextureType second)
{
    return material_texture_find(source, material,
                                 aiGetMaterialTextureCount(material, first) ? first : second);
}

static bool is_same_mapping(const UvMapping *a, const UvMapping *b)
{
    return a->set == b->set && vec3_distance(a->u, b->u) + vec3_distance(a->v, b->v) < 1e-6;
}

static bool read_clamping(const MaterialTexture *texture)
{
    if (texture->wrap[0] == aiTextureMapMode_Mirror || texture->wrap[0] != texture->wrap[1])
        parent_warn("textures that are mirrored, or clamped one way only, simply repeat");
    return texture->wrap[0] == aiTextureMapMode_Clamp && texture->wrap[1] == aiTextureMapMode_Clamp;
}

static void warn_of_blending(void)
{
    parent_warn("blending is not drawn: its transparent materials are opaque, with holes where a "
                "colour texture's alpha is below a half");
}

// For a material that asks for blending. Glass stays visible, as it stays solid.
static uint8_t cutoff_in_place_of_blending(const ImportedImage *image)
{
    for (size_t i = 0; image && image->has_alpha && i < imported_image_area(image); i++)
        if (image->pixels[4 * i + 3] >= ALPHA_CUTOFF_DEFAULT)
            return ALPHA_CUTOFF_DEFAULT;
    return 0;
}

static bool has_alpha_mode(const struct aiMaterial *material, const char *name)
{
    struct aiString mode = {0};
    aiGetMaterialString(material, KEY_ALPHA_MODE, &mode);
    return text_equal(mode.data, name);
}

// `image` is the material's colour texture, or NULL.
static uint8_t gltf_alpha_cutoff(const struct aiMaterial *material, float alpha,
                                 const ImportedImage *image)
{
    float cutoff = 0.5F;
    aiGetMaterialFloatArray(material, KEY_ALPHA_CUTOFF, &cutoff, NULL);
    if (has_alpha_mode(material, "BLEND")) {
        warn_of_blending();
        return cutoff_in_place_of_blending(image);
    }
    if (!has_alpha_mode(material, "MASK") || !(cutoff > 0))
        return 0;
    if (alpha < cutoff)
        parent_warn("a material that its alpha cutoff hides entirely is drawn");
    if (!image || !image->has_alpha)
        return 0;
    return (uint8_t)clamp(ceil(255.0 * cutoff / greater(alpha, cutoff)), 1, 255);
}

static uint8_t fbx_alpha_cutoff(const struct aiMaterial *material, bool has_opacity_map,
                                const ImportedImage *image)
{
    float opacity = 1;
    aiGetMaterialFloatArray(material, AI_MATKEY_OPACITY, &opacity, NULL);
    // Exporters disagree on which end of the scale is opaque, so neither end means anything.
    if (has_opacity_map ? image && image->has_alpha : opacity > 0 && opacity < 1)
        warn_of_blending();
    return has_opacity_map ? cutoff_in_place_of_blending(image) : 0;
}

static void describe_to_parent(const struct aiMaterial *material, const LoadedImage *image)
{
    struct aiString name = {0};
    ImportedMaterial note = {0};
    aiGetMaterialString(material, AI_MATKEY_NAME, &name);
    TEXT_COPY(note.name, name.data);
    TEXT_COPY(note.texture, image->number ? image->label : "");
    parent_send(IMPORTER_MATERIAL, (Span){(const uint8_t *)&note, sizeof note});
}

static bool convert(const SourceScene *source, const struct aiMaterial *material,
                    ImageLoader *images, MaterialUse *use, Error *error)
{
    MaterialTexture base = find_either(source, material, aiTextureType_DIFFUSE,
                                       aiTextureType_BASE_COLOR),
                    glow = find_either(source, material, aiTextureType_EMISSIVE,
                                       aiTextureType_EMISSION_COLOR);
    // An FBX file's opacity map is often its colour texture, for the alpha of that.
    MaterialTexture opacity = material_texture_find(source, material, aiTextureType_OPACITY);
    const char *mask = text_equal(opacity.name.data, base.name.data) ? "" : opacity.name.data;
    LoadedImage image, emissive_image;
    if (!image_loader_load(images, base.name.data, mask, &image, error) ||
        !image_loader_load(images, glow.name.data, "", &emissive_image, error))
        return false;
    if (image.has_color && emissive_image.number && !is_same_mapping(&base.mapping, &glow.mapping))
        parent_warn("its emissive textures are placed as its colour textures are");

    // In FBX a texture replaces the colour, where in glTF the colour tints it.
    struct aiColor4D color = WHITE, emissive = BLACK;
    if (source->is_gltf || !image.has_color)
        aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &color);
    aiGetMaterialColor(material, AI_MATKEY_COLOR_EMISSIVE, &emissive);
    if (glow.name.length > 0 && !emissive_image.number)
        emissive = BLACK; // or all of it would glow
    else if (!source->is_gltf && emissive_image.number)
        emissive = WHITE;

    Model *model = images->model;
    const ImportedImage *pixels = image.number ? &model->images.items[image.number - 1] : NULL;
    const MaterialTexture *placed = image.has_color ? &base : image.number ? &opacity : &glow;
    *use =
        (MaterialUse){true, image.number || emissive_image.number, (uint16_t)model->materials.count,
                      placed->mapping, has_alpha_mode(material, "MASK")};
    array_push(&model->materials,
               (ModelMaterial){
                   .color = source_color(source, color),
                   .image = image.number,
                   .uv_scale = {1, 1},
                   .emissive = source_color(source, emissive),
                   .emissive_image = emissive_image.number,
                   .alpha_cutoff = source->is_gltf ? gltf_alpha_cutoff(material, color.a, pixels)
                                                   : fbx_alpha_cutoff(
                                                         material, opacity.name.length > 0, pixels),
                   .clamps = read_clamping(placed),
               });
    warn_of_undrawn_maps(material);
    describe_to_parent(material, &image);
    return true;
}

bool materials_convert(SourceScene *source, const MeshPlacements *placements, Model *model,
                       Error *error)
{
    const struct aiScene *scene = source->scene;
    source->material_uses = memory_new(scene->mNumMaterials, sizeof *source->material_uses);
    ImageLoader images = {source, model};
    bool ok = true;
    for (size_t i = 0; ok && i < placements->count; i++) {
        unsigned index = scene->mMeshes[placements->items[i].mesh]->mMaterialIndex;
        MaterialUse *use = &source->material_uses[index];
        if (!use->is_used && model->materials.count == COOKED_MATERIALS_MAX)
            ok = error_input(error, "has more materials than the limit of %d. Merge some",
                             COOKED_MATERIALS_MAX);
        else if (!use->is_used)
            ok = convert(source, scene->mMaterials[index], &images, use, error);
    }
    image_loader_free(&images);
    return ok;
}
