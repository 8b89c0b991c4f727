// The parameters that a scenario declares in its global `Params`. docs/reference/lua.md is the
// reference.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"

#define PARAM_NAME_SIZE 65

typedef enum ParamType {
    PARAM_SWITCH,
    PARAM_INTEGER,
    PARAM_NUMBER,
    PARAM_TEXT,
} ParamType;

typedef struct ParamDeclaration {
    char name[PARAM_NAME_SIZE];
    ParamType type;
    char *default_value; // as --set would give it
    double min, max;     // infinite if left out
    char *help;          // may be empty
} ParamDeclaration;

// Sorted by name.
typedef Array(ParamDeclaration) ParamDeclarations;

// Why a global `Params` is no declaration. It may be a table of the script's own.
typedef struct DeclarationFault {
    Error error;                // without a file or line; ERROR_NONE if there is no fault
    char name[PARAM_NAME_SIZE]; // of the entry at fault, if it has one
    bool resembles_declaration; // an entry has a key such as Default or Min
} DeclarationFault;

// Returns NULL if none has the name.
const ParamDeclaration *param_declarations_find(const ParamDeclarations *declarations,
                                                const char *name);
void param_declarations_free(ParamDeclarations *declarations);
