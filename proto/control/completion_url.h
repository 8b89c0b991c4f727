// The address to which a study sends those who have finished. It may hold {code} and {platform_id}.
#pragma once

#include "common/base/error.h"
#include "common/model/platform.h"

#define COMPLETION_URL_CODE "{code}"
#define COMPLETION_URL_PLATFORM_ID "{platform_id}"

// Accepts only what is safe to link to and to print: https, or http on this machine, with no user
// name, and in printable ASCII. A placeholder can only come after the host.
bool completion_url_check(const char *pattern, Error *error);

// Fills in the placeholders, percent-encoded.
void completion_url_fill(const char *pattern, const char *code, const char *platform_id,
                         char url[COMPLETION_URL_SIZE]);
