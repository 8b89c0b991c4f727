#include <png.h>

#include "common/base/random.h"
#include "common/image/png_decoder.h"
#include "common/image/png_encoder.h"
#include "tests/unit/support/check.h"

#define WIDTH 13
#define HEIGHT 9
#define PIXELS ((size_t)WIDTH * HEIGHT)

static Image original, decoded;
static Bytes rgb_file, depth_file;

static void assert_refused(bool is_depth, Span file, const char *cause)
{
    Error error = {0};
    assert_false((is_depth ? png_decode_depth : png_decode_rgb)(file, &decoded, &error));
    assert_int_equal(error.kind, ERROR_FAILED);
    assert_contains(error.message, cause);
}

static void assert_decodes(bool is_depth, const Bytes *file)
{
    Error error;
    memset(decoded.rgb, 0, 3 * PIXELS);
    memset(decoded.depth, 0, 2 * PIXELS);
    require((is_depth ? png_decode_depth : png_decode_rgb)(bytes_span(file), &decoded, &error),
            "%s", error.message);
    if (is_depth)
        assert_memory_equal(decoded.depth, original.depth, 2 * PIXELS);
    else
        assert_memory_equal(decoded.rgb, original.rgb, 3 * PIXELS);
}

static void on_write(png_structp png, png_bytep data, size_t size)
{
    bytes_append(png_get_io_ptr(png), data, size);
}

// The original as another program might save it: interlaced, with a gamma, and perhaps with alpha.
static Bytes saved_elsewhere(int color_type, int bits)
{
    Bytes file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, on_write, NULL);
    png_set_IHDR(png, info, WIDTH, HEIGHT, bits, color_type, PNG_INTERLACE_ADAM7, 0, 0);
    png_set_gAMA(png, info, 0.3);
    uint8_t samples[HEIGHT][WIDTH * 8] = {0}, *rows[HEIGHT];
    for (size_t i = 0; i < PIXELS; i++) {
        uint8_t *row = rows[i / WIDTH] = samples[i / WIDTH];
        if (color_type == PNG_COLOR_TYPE_GRAY)
            png_save_uint_16(row + i % WIDTH * 2, original.depth[i]);
        else
            memcpy(row + i % WIDTH * 4, original.rgb + 3 * i, 3);
    }
    png_set_rows(png, info, rows);
    png_write_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);
    png_destroy_write_struct(&png, &info);
    return file;
}

TEST(our_own_files_give_their_pixels)
{
    assert_decodes(false, &rgb_file);
    assert_decodes(true, &depth_file);
    assert_false(png_has_alpha(bytes_span(&rgb_file)));
}

TEST(alpha_gamma_and_interlacing_change_no_pixel)
{
    Bytes rgba = saved_elsewhere(PNG_COLOR_TYPE_RGB_ALPHA, 8);
    Bytes grey = saved_elsewhere(PNG_COLOR_TYPE_GRAY, 16);
    assert_decodes(false, &rgba);
    assert_decodes(true, &grey);
    assert_true(png_has_alpha(bytes_span(&rgba)));
    array_free(&rgba);
    array_free(&grey);
}

TEST(a_file_cut_at_any_byte_is_refused)
{
    assert_refused(false, (Span){0}, "is empty");
    for (size_t size = 1; size < rgb_file.count; size++)
        assert_refused(false, (Span){rgb_file.items, size}, "cut short");
    for (size_t size = 1; size < depth_file.count; size++)
        assert_refused(true, (Span){depth_file.items, size}, "cut short");
}

TEST(a_file_with_any_one_bit_flipped_is_refused)
{
    Bytes file = saved_elsewhere(PNG_COLOR_TYPE_GRAY, 16);
    for (size_t bit = 0; bit < 8 * file.count; bit++) {
        file.items[bit / 8] ^= 1U << bit % 8;
        assert_refused(true, bytes_span(&file), bit < 64 ? "is not a PNG file" : "is damaged");
        file.items[bit / 8] ^= 1U << bit % 8;
    }
    assert_decodes(true, &file);
    array_free(&file);
}

static uint32_t chunk_checksum(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * size; bit++)
        crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    return ~crc;
}

// As when memory fails before the file is written.
TEST(damaged_pixels_under_a_right_chunk_checksum_are_refused)
{
    Bytes file = {memory_copy(rgb_file.items, rgb_file.count), rgb_file.count};
    uint8_t *type = memmem(file.items, file.count, "IDAT", 4);
    size_t size = 4 + png_get_uint_32(type - 4);
    assert_int_equal(chunk_checksum(type, size), png_get_uint_32(type + size));
    // The middle of the pixels, and their own checksum.
    const size_t places[] = {size / 2, size - 1};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        type[places[i]] ^= 0x10;
        png_save_uint_32(type + size, chunk_checksum(type, size));
        assert_refused(false, bytes_span(&file), "is damaged");
        type[places[i]] ^= 0x10;
    }
    array_free(&file);
}

TEST(bytes_after_the_end_are_refused)
{
    array_push(&rgb_file, 0);
    assert_refused(false, bytes_span(&rgb_file), "goes on after");
    rgb_file.count--;
}

TEST(the_wrong_size_or_kind_is_named)
{
    assert_refused(true, bytes_span(&rgb_file), "is 8-bit RGB, not 16-bit grey");
    assert_refused(false, bytes_span(&depth_file), "is 16-bit grey, not 8-bit RGB");
    Bytes shallow = saved_elsewhere(PNG_COLOR_TYPE_GRAY, 8);
    Bytes deep = saved_elsewhere(PNG_COLOR_TYPE_RGB_ALPHA, 16);
    assert_refused(true, bytes_span(&shallow), "is 8-bit grey, not 16-bit grey");
    assert_refused(false, bytes_span(&deep), "is 16-bit RGBA, not 8-bit RGB");
    array_free(&shallow);
    array_free(&deep);

    Image small = image_create(4, 4);
    Error error;
    assert_false(png_decode_rgb(bytes_span(&rgb_file), &small, &error));
    assert_string_equal(error.message, "is 13x9, not 4x4");
    image_free(&small);
}

static bool make_files(void)
{
    Random random = random_seeded(1, 0);
    for (size_t i = 0; i < 3 * PIXELS; i++) {
        original.rgb[i] = (uint8_t)random_next(&random);
        original.depth[i / 3] = (uint16_t)random_next(&random);
    }
    Error error;
    PngEncoder *encoder = png_encoder_create(png_best_path());
    bool ok = png_encode_rgb(encoder, &original, &rgb_file, &error) &&
              png_encode_depth(encoder, &original, &depth_file, &error);
    png_encoder_destroy(encoder);
    return ok;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_own_files_give_their_pixels),
        cmocka_unit_test(alpha_gamma_and_interlacing_change_no_pixel),
        cmocka_unit_test(a_file_cut_at_any_byte_is_refused),
        cmocka_unit_test(a_file_with_any_one_bit_flipped_is_refused),
        cmocka_unit_test(damaged_pixels_under_a_right_chunk_checksum_are_refused),
        cmocka_unit_test(bytes_after_the_end_are_refused),
        cmocka_unit_test(the_wrong_size_or_kind_is_named),
    };
    original = image_create(WIDTH, HEIGHT);
    decoded = image_create(WIDTH, HEIGHT);
    int failures = make_files() ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    image_free(&original);
    image_free(&decoded);
    array_free(&rgb_file);
    array_free(&depth_file);
    return failures;
}
