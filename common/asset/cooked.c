#include "common/asset/cooked.h"

bool cooked_decode(Asset *asset, Error *error)
{
    (void)error;
    asset->kind = ASSET_SCRIPT;
    return true;
}

void cooked_free(Asset *asset)
{
    (void)asset;
}
