// The geometry of an OBJ file as it is written, and how that becomes triangles in the world's axes.
#pragma once

#include "common/asset/model.h"

// In the order in which a face gives them.
typedef enum Attribute {
    ATTRIBUTE_VERTEX,
    ATTRIBUTE_UV,
    ATTRIBUTE_NORMAL,
    ATTRIBUTE_COUNT,
} Attribute;

extern const char *const ATTRIBUTE_NAMES[];

// Indices count from 1, and 0 is for one that is left out. They may lie beyond their tables.
typedef struct FaceCorner {
    uint32_t indices[ATTRIBUTE_COUNT];
} FaceCorner;

typedef struct Face {
    int32_t line;
    uint16_t corner_count, material;
} Face;

typedef struct ObjFaces {
    Array(Vec3) tables[ATTRIBUTE_COUNT];
    Array(FaceCorner) corners; // of one face after another
    Array(Face) faces;
} ObjFaces;

// Gives the model its vertices, triangles and surfaces, and leaves the tables converted. Fails if
// an index is out of range.
bool obj_faces_convert(ObjFaces *obj, const AssetRequest *request, Model *model, Error *error);
void obj_faces_free(ObjFaces *obj);
