#include "common/importer/gltf.h"

#include "common/base/text.h"
#include "common/importer/assimp_load.h"
#include "common/importer/gltf_accessors.h"
#include "common/importer/gltf_animation.h"
#include "common/importer/parent.h"

static json_t *extension_of(const json_t *object, const char *name)
{
    return json_object_get(json_object_get(object, "extensions"), name);
}

// Assimp ignores a transform's own choice of UV set.
static void apply_uv_set(json_t *texture)
{
    json_t *set = json_object_get(extension_of(texture, "KHR_texture_transform"), "texCoord");
    if (set)
        json_object_set(texture, "texCoord", set);
}

// Emission ends at full brightness, so a stronger one keeps only its hue.
static void apply_emissive_strength(json_t *material)
{
    const json_t *strength = json_object_get(
        extension_of(material, "KHR_materials_emissive_strength"), "emissiveStrength");
    json_t *factor = json_object_get(material, "emissiveFactor");
    if (!json_is_number(strength) || json_array_size(factor) != 3)
        return;
    double scale = json_number_value(strength);
    for (size_t i = 0; i < 3; i++)
        if (json_number_value(json_array_get(factor, i)) * scale > 1)
            scale = 1 / json_number_value(json_array_get(factor, i));
    for (size_t i = 0; i < 3; i++)
        json_array_set_new(factor, i,
                           json_real(json_number_value(json_array_get(factor, i)) * scale));
}

static void unescape_image_uri(json_t *uri)
{
    const char *text = json_string_value(uri);
    if (!text || strncmp(text, "data:", 5) == 0)
        return;
    char *name = text_duplicate(text);
    gltf_uri_unescape(name);
    json_string_set(uri, name); // unless that is not UTF-8
    free(name);
}

// Restates in plain glTF what assimp would miss.
static void simplify(const json_t *root)
{
    size_t index;
    json_t *item;
    json_array_foreach(json_object_get(root, "materials"), index, item)
    {
        apply_uv_set(
            json_object_get(json_object_get(item, "pbrMetallicRoughness"), "baseColorTexture"));
        apply_uv_set(json_object_get(extension_of(item, "KHR_materials_pbrSpecularGlossiness"),
                                     "diffuseTexture"));
        apply_uv_set(json_object_get(item, "emissiveTexture"));
        apply_emissive_strength(item);
    }
    json_array_foreach(json_object_get(root, "images"), index, item)
        unescape_image_uri(json_object_get(item, "uri"));
    if (json_array_size(json_object_get(root, "scenes")) > 1)
        parent_warn("only its default scene is read");
}

static const struct aiScene *load_document(const GltfDocument *document, Error *error)
{
    MemoryFile *files = memory_new(document->buffers.count + 2, sizeof *files);
    for (size_t i = 0; i < document->buffers.count; i++) {
        MemoryFile *file = &files[1 + i];
        file->content = bytes_span(&document->buffers.items[i]);
        TEXT_FORMAT(file->name, "%zu.bin", i);
        json_object_set_new(json_array_get(json_object_get(document->root, "buffers"), i), "uri",
                            json_string(file->name));
    }
    // Sorted, because assimp refuses TEXCOORD_1 before TEXCOORD_0.
    char *json = json_dumps(document->root, JSON_COMPACT | JSON_SORT_KEYS);
    files[0] = (MemoryFile){"model.gltf", {(const uint8_t *)json, strlen(json)}};
    const struct aiScene *scene = assimp_load(files, "glTF2", error);
    free(json);
    free(files);
    return scene;
}

bool gltf_load(Span file, SourceScene *source, Error *error)
{
    GltfDocument document;
    *source = (SourceScene){.axes = FILE_AXES_GLTF, .is_gltf = true};
    if (gltf_document_read(file, &document, error) &&
        (json_array_size(json_object_get(document.root, "scenes")) > 0 ||
         error_input(error, "has no scene, so nothing in it is placed")) &&
        gltf_repack_accessors(&document, error) && gltf_simplify_animation(&document, error)) {
        simplify(document.root);
        source->scene = load_document(&document, error);
    }
    gltf_document_free(&document);
    return source->scene != NULL;
}
