// Reads what MTL files say of a model's materials. mtl.h decides what that comes to.
#pragma once

#include "common/asset/model.h"

typedef enum MtlColorKind {
    MTL_KD,
    MTL_KA,
    MTL_KE,
    MTL_COLOR_COUNT,
} MtlColorKind;

typedef enum MtlMapKind {
    MTL_MAP_KD,
    MTL_MAP_KA,
    MTL_MAP_KE,
    MTL_MAP_D,
    MTL_MAP_COUNT,
} MtlMapKind;

typedef struct MtlColor {
    bool exists;
    Color color; // in sRGB
} MtlColor;

typedef struct MtlMap {
    char *name;       // as it is written, or NULL if there is no such map
    const char *file; // the MTL file that names it
    int32_t line;
    double scale[2], offset[2];
    bool clamps;
} MtlMap;

typedef struct MtlDefinition {
    bool exists;
    bool is_from_blender;
    MtlColor colors[MTL_COLOR_COUNT];
    MtlMap maps[MTL_MAP_COUNT];
} MtlDefinition;

typedef struct MtlDefinitions {
    Array(MtlDefinition) materials; // one for each of the model's names
    Array(char *) files;            // under the folder
} MtlDefinitions;

// What is missing or unreadable, and what is not drawn, gets a warning.
MtlDefinitions mtl_parse(ConfinedDir *folder, const char *obj_path, const Model *model);
void mtl_definitions_free(MtlDefinitions *definitions);
