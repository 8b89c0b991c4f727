#include <png.h>

#include "client/dataset/draw/sensor_file.h"
#include "tests/unit/support/check.h"

static Bytes encode(PixelFormat format, const void *pixels)
{
    PngEncoder *encoder = png_encoder_create(png_best_path());
    Bytes file = {0};
    assert_true(sensor_file_encode_pixels(encoder, 3, 2, format, pixels, &file, &(Error){0}));
    png_encoder_destroy(encoder);
    return file;
}

TEST(one_channel_of_bytes_is_a_grey_png)
{
    const uint8_t pixels[6] = {0, 1, 127, 128, 254, 255};
    Bytes file = encode((PixelFormat){SAMPLE_UINT8, 1}, pixels);
    png_image png = {.version = PNG_IMAGE_VERSION};
    uint8_t read[6];
    assert_true(png_image_begin_read_from_memory(&png, file.items, file.count));
    assert_true(png.format == PNG_FORMAT_GRAY && png.width == 3 && png.height == 2);
    assert_true(png_image_finish_read(&png, NULL, read, 0, NULL));
    assert_memory_equal(read, pixels, sizeof pixels);
    array_free(&file);
}

static void check_npy(PixelFormat format, const void *pixels, size_t size, const char *header)
{
    Bytes file = encode(format, pixels);
    assert_int_equal(file.count, 128 + size);
    assert_memory_equal(file.items, "\x93NUMPY\x01\x00\x76\x00", 10);
    assert_memory_equal(file.items + 10, header, strlen(header));
    assert_int_equal(file.items[127], '\n');
    assert_memory_equal(file.items + 128, pixels, size);
    array_free(&file);
}

TEST(what_no_png_holds_is_an_npy_file)
{
    const float flow[12] = {1.5F, -2, [11] = 1e9F};
    const bool mask[6] = {true, [5] = true};
    check_npy((PixelFormat){SAMPLE_FLOAT32, 2}, flow, sizeof flow,
              "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3, 2)} ");
    check_npy((PixelFormat){SAMPLE_BOOL}, mask, sizeof mask,
              "{'descr': '<b1', 'fortran_order': False, 'shape': (2, 3,)} ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_channel_of_bytes_is_a_grey_png),
        cmocka_unit_test(what_no_png_holds_is_an_npy_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
