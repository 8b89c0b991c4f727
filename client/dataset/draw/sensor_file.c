#include "client/dataset/draw/sensor_file.h"

#include "common/base/text.h"

// With the 10 bytes before it, a multiple of the 64 to which NumPy aligns the samples.
#define NPY_HEADER_BYTES 118

// `shape` is of the elements, such as "180, 320" or "64".
static void encode_npy(const char *shape, PixelFormat format, Span samples, Bytes *file)
{
    const SampleDef *sample = &SAMPLE_TYPES[format.type];
    char channels[16] = "", header[NPY_HEADER_BYTES];
    if (format.channels)
        TEXT_FORMAT(channels, " %d", format.channels);
    TEXT_FORMAT(header, "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%s,%s)}",
                sample->kind, sample->size, shape, channels);
    file->count = 0;
    bytes_append(file, "\x93NUMPY\x01\x00", 8);
    bytes_append(file, (const uint8_t[]){NPY_HEADER_BYTES, 0}, 2);
    bytes_format(file, "%-*s\n", NPY_HEADER_BYTES - 1, header);
    bytes_append(file, samples.data, samples.size);
}

bool sensor_file_encode_pixels(PngEncoder *encoder, int width, int height, PixelFormat format,
                               const void *pixels, Bytes *file, Error *error)
{
    if (pixel_format_fits_png(format))
        return png_encode_pixels(encoder, width, height, format, pixels, file, error);
    char shape[32];
    TEXT_FORMAT(shape, "%d, %d", height, width);
    Span samples = {pixels, (size_t)width * (size_t)height * pixel_format_size(format)};
    encode_npy(shape, format, samples, file);
    return true;
}

bool sensor_file_encode(PngEncoder *encoder, const Image *image, Sensor sensor, Bytes *file,
                        Error *error)
{
    const SensorDef *def = &SENSORS[sensor];
    Span data = image_sensor_data(image, sensor);
    if (def->shape == SENSOR_TEXT) {
        file->count = 0;
        bytes_append(file, data.data, data.size);
        return true;
    }
    if (def->shape == SENSOR_FIXED_ARRAY) {
        char shape[16];
        TEXT_FORMAT(shape, "%d", def->length);
        encode_npy(shape, def->format, data, file);
        return true;
    }
    // How hard depth is compressed depends on the RGB beside it.
    if (sensor == SENSOR_DEPTH && image->rgb)
        return png_encode_depth(encoder, image, file, error);
    return sensor_file_encode_pixels(encoder, image->width, image->height, def->format, data.data,
                                     file, error);
}
