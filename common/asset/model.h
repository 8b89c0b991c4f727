// The intermediate form of an imported mesh, between the parsers and cooked.h. obj.h reads its
// shape, and mtl.h its materials.
#pragma once

#include "common/asset/image_import.h"
#include "common/asset/instances.h"

// A name that the OBJ file has, and the first line that has it.
typedef struct NameRef {
    char *name;
    int32_t line;
} NameRef;

typedef Array(NameRef) NameRefs;

typedef struct ModelMaterial {
    Color color;
    uint32_t image; // from 1, as model_add_image returns it; or COOKED_NONE
    double uv_scale[2], uv_offset[2];
    Color emissive;
    uint32_t emissive_image; // like `image`
    uint8_t alpha_cutoff;    // see MeshMaterial
    bool clamps;
} ModelMaterial;

// In the world's axes, but with V still rising from the image's bottom. A zeroed one is empty.
typedef struct Model {
    Array(Vec3) vertices;
    Array(Triangle) triangles;
    Array(Surface) surfaces;
    Array(CornerColors) colors;     // one for each triangle, or none at all
    Array(ModelInstance) instances; // a triangle that none of them places is drawn as it is

    NameRefs libraries;
    NameRefs material_names;        // "" for faces that name none
    Array(ModelMaterial) materials; // one for each name, or none at all
    Array(ImportedImage) images;

    // The cooked rig section, or nothing. With one there are instances, and the vertices, which
    // must all be in use, are stored as they are.
    Bytes rig;
} Model;

void model_free(Model *model);

// Takes the image, and returns its number. Drop its alpha first unless it is for a cut-out. Images
// are scaled down as they come, so that together they never hold more than ASSET_MAX_BYTES.
uint32_t model_add_image(Model *model, ImportedImage image);

// Cooks the model, with its images scaled down until it fits ASSET_MAX_BYTES, and one warning if
// any has been. Fails if its instances or its shape alone exceed a limit. Messages begin with the
// path.
bool model_cook_within_limits(Model *model, const char *path, ImportNotes *notes, Bytes *cooked,
                              Error *error);

// These write the forms of cooked.h. Equal vertices, UVs and normals are stored once, and images
// that no material uses are left out. A texture has no alpha.
void model_cook(const Model *model, Bytes *cooked);
void image_cook(const ImportedImage *image, Bytes *cooked);
