#include "common/importer/material_textures.h"

#include "common/asset/cooked.h"
#include "common/base/text.h"
#include "common/importer/parent.h"

// As KHR_texture_transform has it, the UVs are scaled, turned about the image's top left corner and
// moved. Assimp restates the offset for a turn about the centre, which this undoes.
static void map_as_gltf(const struct aiUVTransform *transform, UvMapping *mapping)
{
    SinCos turn = sin_cos_deg(-transform->mRotation * 180 / M_PI);
    double scale_u = transform->mScaling.x, scale_v = transform->mScaling.y;
    double offset_u = transform->mTranslation.x - scale_u * (turn.sin - turn.cos + 1) / 2,
           offset_v =
               scale_v * (turn.sin + turn.cos - 1) / 2 + 1 - scale_v - transform->mTranslation.y;
    // Both ends have V rising from the bottom, where glTF's falls from the top.
    mapping->u = (Vec3){scale_u * turn.cos, -scale_v * turn.sin, scale_v * turn.sin + offset_u};
    mapping->v = (Vec3){scale_u * turn.sin, scale_v * turn.cos, 1 - scale_v * turn.cos - offset_v};
}

static void map_as_fbx(const struct aiUVTransform *transform, UvMapping *mapping)
{
    mapping->u = (Vec3){transform->mScaling.x, 0, transform->mTranslation.x};
    mapping->v = (Vec3){0, transform->mScaling.y, transform->mTranslation.y};
    if (transform->mRotation != 0)
        parent_warn("its textures' rotations are ignored");
}

MaterialTexture material_texture_find(const SourceScene *source, const struct aiMaterial *material,
                                      enum aiTextureType type)
{
    MaterialTexture texture = {.mapping = {0, {1, 0, 0}, {0, 1, 0}}};
    if (aiGetMaterialTexture(material, type, 0, &texture.name, NULL, &texture.mapping.set, NULL,
                             NULL, texture.wrap, NULL) != aiReturn_SUCCESS)
        return texture;
    struct aiUVTransform transform;
    if (aiGetMaterialUVTransform(material, AI_MATKEY_UVTRANSFORM(type, 0), &transform) ==
        aiReturn_SUCCESS)
        (source->is_gltf ? map_as_gltf : map_as_fbx)(&transform, &texture.mapping);
    return texture;
}

static const struct aiTexture *find_embedded(const struct aiScene *scene, const char *name)
{
    int64_t index;
    return name[0] == '*' && text_to_int(name + 1, &index) && index >= 0 &&
                   index < scene->mNumTextures
               ? scene->mTextures[index]
               : NULL;
}

static ImageImportResult decode(const struct aiScene *scene, LoadedImage *loaded,
                                ImportedImage *image, Error *error)
{
    const struct aiTexture *embedded = find_embedded(scene, loaded->name);
    if (embedded) {
        const char *name = embedded->mFilename.data;
        TEXT_FORMAT(loaded->label, "embedded image %.200s", name[0] ? name : loaded->name + 1);
        // Both importers keep the image's file whole, and its size as the width.
        return image_import_decode((Span){(const uint8_t *)embedded->pcData, embedded->mWidth},
                                   loaded->label, image, error);
    }
    ReceivedFile file;
    if (!parent_read_file(loaded->name, &file, error))
        return IMAGE_IMPORT_UNREADABLE;
    TEXT_COPY(loaded->label, file.path.text);
    ImageImportResult result =
        image_import_decode(bytes_span(&file.content), file.path.text, image, error);
    array_free(&file.content);
    return result;
}

bool image_loader_load(ImageLoader *loader, const MaterialTexture *texture, LoadedImage *image,
                       Error *error)
{
    *image = (LoadedImage){.number = COOKED_NONE};
    if (texture->name.length == 0)
        return true;
    array_for_each (loaded, &loader->loaded) {
        if (text_equal(loaded->name, texture->name.data)) {
            *image = *loaded;
            return true;
        }
    }
    image->name = text_duplicate(texture->name.data);
    ImportedImage pixels;
    ImageImportResult result = decode(loader->scene, image, &pixels, error);
    if (result == IMAGE_IMPORT_READ)
        image->number = model_add_image(loader->model, pixels);
    if (result == IMAGE_IMPORT_UNREADABLE)
        parent_warn("%s. A plain material is used", error->message);
    array_push(&loader->loaded, *image);
    return result != IMAGE_IMPORT_TOO_LARGE;
}

void image_loader_free(ImageLoader *loader)
{
    array_for_each (loaded, &loader->loaded)
        free(loaded->name);
    array_free(&loader->loaded);
}
