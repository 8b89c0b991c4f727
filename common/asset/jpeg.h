// JPEG files, through stb_image.
#pragma once

#include "common/asset/image_import.h"

// Sets the image's sides. Returns false if the file is no JPEG that can be decoded.
bool jpeg_measure(Span file, ImportedImage *image);
// Of a file that has been measured. Returns NULL if it is damaged. Release with free().
uint8_t *jpeg_decode(Span file);
