// Who may use the store browser (docs/reference/reports.md). It does no I/O.
#pragma once

#include "client/web/gateway/origin_check.h"
#include "common/store/local_access.h"

#define BROWSE_KEY_BYTES 16

// The secret in the address that `simtrace web` prints. Each run has its own.
typedef struct BrowseKey {
    char text[2 * BROWSE_KEY_BYTES + 1];
} BrowseKey;

BrowseKey browse_key_generate(void);

// Applies to every request. Returns NULL, or why it is refused.
const char *owner_check_caller(const RequestHeaders *headers, LocalAccessResult user);

// Applies to every request for data. A proxy need not show itself, and then the kernel names the
// proxy's user, so the check above is not enough. `authorization` is that header's value.
bool owner_check_key(const BrowseKey *key, const char *authorization);
