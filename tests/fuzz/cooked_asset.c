// A mesh or a texture, as stores, bundles and the network carry it.
#include "common/asset/asset_cache.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/handling.h"

bool fuzz_one(Span input)
{
    Error error = {0};
    Asset *asset = asset_create(input, &error);
    if (asset)
        fuzz_handle_asset(asset);
    asset_release(asset);
    return fuzz_verdict(asset != NULL, &error);
}
