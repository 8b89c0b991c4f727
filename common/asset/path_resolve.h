// Finds the files that OBJ and MTL files name. Those names were written on someone else's machine,
// often on Windows.
#pragma once

#include "common/asset/confined_dir.h"

// Looks beside the file `from`, and then beside the OBJ file, in any case of letters. Failing that,
// it leaves out more and more of the name's folders, so that C:\art\maps\Oak.PNG finds maps/oak.png
// or oak.png. Last it tries such folders as `textures`. All paths but the name are under the
// folder.
bool path_resolve_find(ConfinedDir *folder, const char *name, const char *from, const char *obj,
                       Path *found, Error *error);
