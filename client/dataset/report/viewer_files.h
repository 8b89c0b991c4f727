// The style sheet and scripts of viewer/, which the report and the store browser share.
#pragma once

#include "common/base/array.h"

// The page appends its own after them.
void viewer_files_append(Bytes *style, Bytes *script);
