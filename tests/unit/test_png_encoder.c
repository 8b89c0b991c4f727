#include <png.h>

#include "common/base/random.h"
#include "common/render/png_encoder.h"
#include "common/render/renderer.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/shipped.h"

static void on_read(png_structp png, png_bytep data, size_t size)
{
    Span *rest = png_get_io_ptr(png);
    require(size <= rest->size, "the file is cut short");
    memcpy(data, rest->data, size);
    *rest = (Span){rest->data + size, rest->size - size};
}

// Warnings count too: libpng only warns of some wrong checksums.
static void on_complaint(png_structp png, png_const_charp message)
{
    (void)png;
    require(false, "libpng: %s", message);
}

static void check_file(const Bytes *file, const Image *image, bool is_depth)
{
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_complaint, on_complaint);
    png_infop info = png_create_info_struct(png);
    Span rest = bytes_span(file);
    png_set_read_fn(png, &rest, on_read);
    png_read_png(png, info, PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    assert_int_equal(rest.size, 0);
    assert_int_equal(png_get_image_width(png, info), image->width);
    assert_int_equal(png_get_image_height(png, info), image->height);
    assert_int_equal(png_get_bit_depth(png, info), is_depth ? 16 : 8);
    assert_int_equal(png_get_color_type(png, info),
                     is_depth ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB);

    const uint8_t *row = is_depth ? (const uint8_t *)image->depth : image->rgb;
    size_t row_size = (size_t)image->width * (is_depth ? 2 : 3);
    for (int y = 0; y < image->height; y++, row += row_size)
        assert_memory_equal(png_get_rows(png, info)[y], row, row_size);
    png_destroy_read_struct(&png, &info, NULL);
}

// Each path's encoder and output serve every test, as they serve every image of a worker.
static PngEncoder *encoders[2];
static Bytes file;

// Returns the size of the larger pair of files.
static size_t check_round_trips(const Image *image)
{
    size_t largest = 0;
    for (size_t i = 0; i < COUNT_OF(encoders); i++) {
        Error error;
        require(png_encode_rgb(encoders[i], image, &file, &error), "%s", error.message);
        check_file(&file, image, false);
        size_t rgb_size = file.count;
        require(png_encode_depth(encoders[i], image, &file, &error), "%s", error.message);
        check_file(&file, image, true);
        largest = MAX(largest, rgb_size + file.count);
    }
    return largest;
}

// Each sample is random with the given probability, and otherwise `fill`.
static void check_speckled(Random *random, int width, int height, double probability, uint16_t fill)
{
    Image image = image_create(width, height);
    for (int i = 0; i < width * height * 3; i++) {
        uint16_t sample = random_chance(random, probability) ? (uint16_t)random_next(random) : fill;
        image.rgb[i] = (uint8_t)sample;
        image.depth[i / 3] = sample;
    }
    check_round_trips(&image);
    image_free(&image);
}

TEST(a_view_of_the_range_comes_back_exactly_from_small_files)
{
    Scene scene;
    scene_init(&scene);
    build_shipped("range", &scene, 1);
    Renderer *renderer = renderer_create(render_best_path());
    Image image = image_create(320, 180);
    renderer_draw(renderer, &scene, (Camera){{100, 0, 162}, -3, 10}, &image);
    assert_in_range(check_round_trips(&image), 1, 40000);
    image_free(&image);
    renderer_destroy(renderer);
    scene_free(&scene);
}

TEST(noise_that_cannot_be_compressed_comes_back_exactly)
{
    Random random = random_seeded(1, 0);
    check_speckled(&random, 400, 300, 1, 0);
}

// ISA-L has a special case for input that starts with a long run of 0 or 255.
TEST(blank_and_nearly_blank_images_come_back_exactly)
{
    Random random = random_seeded(2, 0);
    check_speckled(&random, 320, 180, 0, 0);
    check_speckled(&random, 320, 180, 0, 0xffff);
    check_speckled(&random, 320, 180, 0.0001, 0);
}

TEST(every_shape_of_image_comes_back_exactly)
{
    Random random = random_seeded(3, 0);
    for (int width = 1; width <= 40; width++)
        check_speckled(&random, width, 1 + width % 4, width % 2 ? 1 : 0.3, 0x1234);
    check_speckled(&random, 1, 1, 1, 0);
    check_speckled(&random, IMAGE_SIDE_MAX, 2, 0.5, 0);
    check_speckled(&random, 1, IMAGE_SIDE_MAX, 0.5, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_of_the_range_comes_back_exactly_from_small_files),
        cmocka_unit_test(noise_that_cannot_be_compressed_comes_back_exactly),
        cmocka_unit_test(blank_and_nearly_blank_images_come_back_exactly),
        cmocka_unit_test(every_shape_of_image_comes_back_exactly),
    };
    encoders[0] = png_encoder_create(PNG_PATH_LIBPNG);
    encoders[1] = png_encoder_create(png_best_path());
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    png_encoder_destroy(encoders[0]);
    png_encoder_destroy(encoders[1]);
    array_free(&file);
    return failures;
}
