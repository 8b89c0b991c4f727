// JPEG files, through stb_image_write, for pictures that are only looked at.
#pragma once

#include "common/image/image.h"

// Replaces the contents of `file` with the image's RGB.
void jpeg_encode_rgb(const Image *image, Bytes *file);
