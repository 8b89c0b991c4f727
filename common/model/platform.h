// Sizes of what a study exchanges with a recruiting platform, such as Prolific.
#pragma once

#define PLATFORM_ID_MAX_BYTES 128
#define PLATFORM_ID_SIZE (PLATFORM_ID_MAX_BYTES + 1)
// In a study file.
#define COMPLETION_URL_MAX_BYTES 1024
// With its placeholders filled in.
#define COMPLETION_URL_SIZE (COMPLETION_URL_MAX_BYTES + 3 * PLATFORM_ID_SIZE)
