// Finds and reads the images that MTL files name, and adds each to a model once.
#pragma once

#include "common/asset/mtl_parser.h"

// A name in an MTL file, and where it leads.
typedef struct MapFile {
    const MtlMap *first_use;
    char *path; // under the folder, or NULL if it was not found
    bool is_unreadable;
} MapFile;

// An image of the model, by what it was made from.
typedef struct MapImage {
    const char *color_path, *mask_path; // either may be NULL
    bool may_have_holes;
    uint32_t number; // or COOKED_NONE
} MapImage;

typedef struct MtlImages {
    ConfinedDir *folder;
    const char *obj_path;
    Model *model;
    Error *error; // set if an image exceeds the limit; no more are read then
    Array(MapFile) files;
    Array(MapImage) images;
    bool has_warned_of_blending;
} MtlImages;

// Returns the map's path under the folder, which lasts until mtl_images_free, or NULL. A file that
// is missing gets one warning.
const char *mtl_images_find(MtlImages *images, const MtlMap *map);

// These return the image's number in the model, or COOKED_NONE. The first has holes where the mask
// says, or without one where its own alpha plainly does.
uint32_t mtl_images_add_color(MtlImages *images, const char *color_path, const char *mask_path);
uint32_t mtl_images_add_opaque(MtlImages *images, const char *path);

void mtl_images_free(MtlImages *images);
