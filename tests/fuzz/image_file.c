// A PNG, JPEG, TGA or BMP file, which is then scaled down and made a texture.
#include "common/asset/image_import.h"
#include "tests/fuzz/support/fuzz.h"

// A larger one would only slow the search.
#define HANDLED_SIDE_MAX 256

bool fuzz_one(Span input)
{
    Error error = {0};
    ImportedImage image;
    bool ok = image_import_decode(input, "a", &image, &error) == IMAGE_IMPORT_READ;
    if (ok && MAX(image.width, image.height) <= HANDLED_SIDE_MAX) {
        imported_image_halve(&image);
        texture_destroy((image.has_alpha ? texture_create_rgba : texture_create)(
            "a", image.width, image.height, image.pixels));
    }
    free(image.pixels);
    return fuzz_verdict(ok, &error);
}
