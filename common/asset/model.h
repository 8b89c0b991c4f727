// The intermediate form of an imported mesh, between the parsers and cooked.h. obj.h reads its
// shape, and mtl.h its materials.
#pragma once

#include "common/asset/image_import.h"

// A name that the OBJ file has, and the first line that has it.
typedef struct NameRef {
    char *name;
    int32_t line;
} NameRef;

typedef Array(NameRef) NameRefs;

typedef struct ModelMaterial {
    Color color;
    uint32_t image; // from 1, in order of first use; or COOKED_NONE
    double uv_scale[2], uv_offset[2];
    Color emissive;
    uint32_t emissive_image; // like `image`
    uint8_t alpha_cutoff;    // see MeshMaterial
    bool clamps;
} ModelMaterial;

// One placement of a run of the model's triangles: point p lies at origin + basis_to_world(axes,
// p).
typedef struct ModelInstance {
    uint32_t first_triangle, triangle_count;
    Basis axes; // of any length, and perhaps mirrored
    Vec3 origin;
} ModelInstance;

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
} Model;

void model_free(Model *model);

// These write the forms of cooked.h. Equal vertices, UVs and normals are stored once.
void model_cook(const Model *model, Bytes *cooked);
void image_cook(const ImportedImage *image, Bytes *cooked);
