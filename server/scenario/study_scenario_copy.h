// Gives a new study its own copy of its scenario, so that no later edit or upgrade changes a
// course. It may run on any thread.
#pragma once

#include "proto/control/study_file.h"

// Builds each of the study's worlds, and fails if one cannot be built or has a faulty script. A
// scenario's path is taken from the folder of `file`, the study file's absolute path.
bool study_copy_scenario(StudyDraft *draft, const char *file, Error *error);
