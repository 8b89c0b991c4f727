// Reads an FBX file, binary or text, with its unit and axes.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"
#include "common/importer/source_scene.h"

bool fbx_has_signature(Span file);
bool fbx_load(Span file, SourceScene *source, Error *error);
