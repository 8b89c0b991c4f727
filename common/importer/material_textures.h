// The textures of assimp's materials: their images, and how UVs map onto them.
#pragma once

#include "common/asset/model.h"
#include "common/importer/source_scene.h"

typedef struct MaterialTexture {
    struct aiString name; // a file's, or "*" and the index of an embedded one; empty if none
    UvMapping mapping;
    enum aiTextureMapMode wrap[2]; // for U and V
} MaterialTexture;

MaterialTexture material_texture_find(const SourceScene *source, const struct aiMaterial *material,
                                      enum aiTextureType type);

typedef struct LoadedImage {
    char *name, *mask_name;
    char label[ASSET_PATH_SIZE]; // for people: its path, if it is a file
    bool has_color;              // it is more than a mask
    uint32_t number;             // in the model, or COOKED_NONE if it could not be read
} LoadedImage;

// Decodes each image once. Set the first two members of a zeroed one.
typedef struct ImageLoader {
    const SourceScene *source;
    Model *model;
    Array(LoadedImage) loaded;
} ImageLoader;

// The names are those of textures. The mask gives the image its alpha, unless its name is empty. An
// image that is missing or unreadable is a warning. Only one past a limit is a failure.
bool image_loader_load(ImageLoader *loader, const char *name, const char *mask_name,
                       LoadedImage *image, Error *error);
void image_loader_free(ImageLoader *loader);
