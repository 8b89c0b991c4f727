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

static const struct aiTexture *find_embedded(const SourceScene *source, const char *name)
{
    const struct aiScene *scene = source->scene;
    int64_t index = -1;
    if (name[0] == '*' && !text_to_int(name + 1, &index))
        return NULL;
    // An FBX file may embed an image that it links to no texture but by its name.
    for (unsigned i = 0; i < scene->mNumTextures; i++)
        if (i == index ||
            (!source->is_gltf && text_equal(scene->mTextures[i]->mFilename.data, name)))
            return scene->mTextures[i];
    return NULL;
}

static ImageImportResult decode(const SourceScene *source, const char *name,
                                char label[ASSET_PATH_SIZE], ImportedImage *image, Error *error)
{
    const struct aiTexture *embedded = find_embedded(source, name);
    if (embedded) {
        const char *own_name = embedded->mFilename.data;
        text_format(label, ASSET_PATH_SIZE, "embedded image %.200s",
                    own_name[0] ? own_name : name + 1);
        // Both importers keep the image's file whole, and its size as the width.
        return image_import_decode((Span){(const uint8_t *)embedded->pcData, embedded->mWidth},
                                   label, image, error);
    }
    ReceivedFile file;
    if (!parent_read_file(name, &file, error))
        return IMAGE_IMPORT_UNREADABLE;
    text_copy(label, ASSET_PATH_SIZE, file.path.text);
    ImageImportResult result =
        image_import_decode(bytes_span(&file.content), file.path.text, image, error);
    array_free(&file.content);
    return result;
}

// The image has no pixels if the name is empty, or after a warning.
static bool read_image(const SourceScene *source, const char *name, char label[ASSET_PATH_SIZE],
                       ImportedImage *image, Error *error)
{
    *image = (ImportedImage){0};
    ImageImportResult result =
        name[0] ? decode(source, name, label, image, error) : IMAGE_IMPORT_READ;
    if (result == IMAGE_IMPORT_UNREADABLE)
        parent_warn("%s. A plain material is used", error->message);
    if (image->pixels)
        imported_image_limit_sides(image);
    return result != IMAGE_IMPORT_TOO_LARGE;
}

bool image_loader_load(ImageLoader *loader, const char *name, const char *mask_name,
                       LoadedImage *image, Error *error)
{
    array_for_each (loaded, &loader->loaded) {
        if (text_equal(loaded->name, name) && text_equal(loaded->mask_name, mask_name)) {
            *image = *loaded;
            return true;
        }
    }
    *image = (LoadedImage){.number = COOKED_NONE};
    ImportedImage mask, color;
    if (!read_image(loader->source, mask_name, image->label, &mask, error) ||
        !read_image(loader->source, name, image->label, &color, error)) {
        free(mask.pixels);
        return false;
    }
    image->has_color = color.pixels != NULL;
    if (mask.pixels)
        color = imported_image_apply_mask(color, mask);
    if (color.pixels)
        image->number = model_add_image(loader->model, color);
    image->name = text_duplicate(name);
    image->mask_name = text_duplicate(mask_name);
    array_push(&loader->loaded, *image);
    return true;
}

void image_loader_free(ImageLoader *loader)
{
    array_for_each (loaded, &loader->loaded) {
        free(loaded->name);
        free(loaded->mask_name);
    }
    array_free(&loader->loaded);
}
