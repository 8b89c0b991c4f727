// A sensor's samples as a file: a PNG where one can hold them, and otherwise NumPy's .npy. Text
// stays as it is.
#pragma once

#include "common/image/png_encoder.h"

// Replaces the contents of `file`. The image has that sensor.
bool sensor_file_encode(PngEncoder *encoder, const Image *image, Sensor sensor, Bytes *file,
                        Error *error);

// The same for any pixels.
bool sensor_file_encode_pixels(PngEncoder *encoder, int width, int height, PixelFormat format,
                               const void *pixels, Bytes *file, Error *error);
