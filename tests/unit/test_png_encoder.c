#include <png.h>

#include "common/base/hash.h"
#include "common/base/random.h"
#include "common/image/png_encoder.h"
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
static PngEncoder *encoders[PNG_PATH_AVX512 + 1]; // NULL if the path is not supported
static Bytes file;

// Of each path's pair of files, and of its RGB file alone.
typedef struct Sizes {
    size_t of[COUNT_OF(encoders)], rgb_of[COUNT_OF(encoders)];
} Sizes;

static Sizes check_round_trips(const Image *image)
{
    Sizes sizes = {0};
    for (size_t i = 0; i < COUNT_OF(encoders); i++) {
        if (!encoders[i])
            continue;
        Error error;
        require(png_encode_depth(encoders[i], image, &file, &error), "%s", error.message);
        size_t lone_depth_size = file.count;
        require(png_encode_rgb(encoders[i], image, &file, &error), "%s", error.message);
        check_file(&file, image, false);
        sizes.rgb_of[i] = file.count;
        require(png_encode_depth(encoders[i], image, &file, &error), "%s", error.message);
        check_file(&file, image, true);
        require(file.count == lone_depth_size, "a file depends on the one before it");
        sizes.of[i] = sizes.rgb_of[i] + file.count;
    }
    return sizes;
}

// Each sample is random with the given probability, and otherwise `fill`.
static Sizes check_speckled(Random *random, int width, int height, double probability,
                            uint16_t fill)
{
    Image image = image_create(width, height);
    for (int i = 0; i < width * height * 3; i++) {
        uint16_t sample = random_chance(random, probability) ? (uint16_t)random_next(random) : fill;
        image.rgb[i] = (uint8_t)sample;
        image.depth[i / 3] = sample;
    }
    Sizes sizes = check_round_trips(&image);
    image_free(&image);
    return sizes;
}

static void check_view(const char *scenario, double pitch_deg, size_t size_max)
{
    Scene scene;
    scene_init(&scene);
    build_shipped(scenario, &scene, 1);
    Renderer *renderer = renderer_create(render_best_path());
    Image image = image_create(320, 180);
    renderer_draw(renderer, &scene, (Camera){{100, 100, 162}, pitch_deg, 10}, &image);
    Sizes sizes = check_round_trips(&image);
    for (size_t i = 0; i < COUNT_OF(sizes.of); i++)
        assert_in_range(sizes.of[i], 0, size_max);
    for (size_t i = PNG_PATH_AVX2; encoders[PNG_PATH_ISAL] && i < COUNT_OF(sizes.of); i++)
        assert_in_range(sizes.of[i], 0, sizes.of[PNG_PATH_ISAL] * 6 / 5);
    image_free(&image);
    renderer_destroy(renderer);
    scene_free(&scene);
}

TEST(views_of_the_scenarios_come_back_exactly_from_small_files)
{
    for (int pitch_deg = -6; pitch_deg <= 3; pitch_deg += 3) {
        check_view("range", pitch_deg, 40000);
        check_view("maze", pitch_deg, 200000);
    }
}

// The rows between are blank, so each gap is one run of zeros after the filter too. Below them is
// noise of that many levels, which decides the Huffman code.
static Sizes check_gaps_above_noise(unsigned levels)
{
    Random random = random_seeded(6, 0);
    Image image = image_create(320, 1280);
    for (int i = 320 * 640 * 3; i < 320 * 1280 * 3; i++)
        image.rgb[i] = (uint8_t)(random_next(&random) % levels);
    for (int gap = 0; gap < 320; gap++) {
        size_t start = (size_t)gap * 2 * 320;
        image.rgb[3 * start] = image.rgb[3 * (start + gap)] = (uint8_t)gap;
        image.depth[start] = image.depth[start + gap] = (uint16_t)(gap * 201);
    }
    Sizes sizes = check_round_trips(&image);
    image_free(&image);
    return sizes;
}

TEST(every_gap_comes_back_exactly_in_a_code_that_fits_the_image)
{
    Sizes flat = check_gaps_above_noise(1), smooth = check_gaps_above_noise(2),
          textured = check_gaps_above_noise(8);
    double eighth_of_noise = 320 * 640 * 3 / 8.0;
    // The code for flat images would take 2.2 and 5.2 bits for a byte of the noise.
    for (size_t i = PNG_PATH_AVX2; i < COUNT_OF(encoders) && encoders[i]; i++) {
        assert_in_range(smooth.rgb_of[i] - flat.rgb_of[i], 0, 2.1 * eighth_of_noise);
        assert_in_range(textured.rgb_of[i] - flat.rgb_of[i], 0, 4.3 * eighth_of_noise);
    }
}

// The Paeth filter has ties, and sums that overflow a byte. The rest is blank, so that the image
// is not left to another path.
TEST(every_kind_of_neighbourhood_comes_back_exactly)
{
    static const uint8_t LEVELS[] = {0, 1, 2, 3, 4, 6, 85, 127, 128, 170, 171, 252, 253, 254, 255};
    Random random = random_seeded(4, 0);
    Image image = image_create(47, 4000);
    for (int i = 0; i < 47 * 1000 * 3; i++)
        image.rgb[i] = LEVELS[random_next(&random) % COUNT_OF(LEVELS)];
    memcpy(image.depth, image.rgb, sizeof *image.depth * 47 * 60);
    check_round_trips(&image);
    image_free(&image);
}

TEST(noise_that_cannot_be_compressed_comes_back_exactly)
{
    Random random = random_seeded(1, 0);
    Sizes sizes = check_speckled(&random, 400, 300, 1, 0);
    assert_in_range(sizes.of[png_best_path()], 400 * 300 * 5, 400 * 300 * 5 + 2000);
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
    for (int width = 1; width <= 70; width++)
        check_speckled(&random, width, 9, 0.05, 0x1234);
    for (int width = 200; width < 232; width++)
        check_speckled(&random, width, 40, 0.001, 0x0102);
    check_speckled(&random, IMAGE_SIDE_MAX, 3, 0.1, 0xffff);
    check_speckled(&random, 1, 1, 1, 0);
    check_speckled(&random, IMAGE_SIDE_MAX, 2, 0.5, 0);
    check_speckled(&random, 1, IMAGE_SIDE_MAX, 0.5, 0);
}

TEST(the_pixel_hash_is_the_same_with_the_plain_hash)
{
    Random random = random_seeded(5, 0);
    for (int width = 1; width < 400; width += 7) {
        Image image = image_create(width, 5);
        size_t count = (size_t)width * 5;
        for (size_t i = 0; i < count * 3; i++)
            image.depth[i / 3] = image.rgb[i] = (uint8_t)random_next(&random);
        assert_int_equal(image_pixel_hash(&image),
                         hash_bytes(image.depth, count * 2, hash_bytes(image.rgb, count * 3, 0)));
        image_free(&image);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_of_the_scenarios_come_back_exactly_from_small_files),
        cmocka_unit_test(the_pixel_hash_is_the_same_with_the_plain_hash),
        cmocka_unit_test(every_gap_comes_back_exactly_in_a_code_that_fits_the_image),
        cmocka_unit_test(every_kind_of_neighbourhood_comes_back_exactly),
        cmocka_unit_test(noise_that_cannot_be_compressed_comes_back_exactly),
        cmocka_unit_test(blank_and_nearly_blank_images_come_back_exactly),
        cmocka_unit_test(every_shape_of_image_comes_back_exactly),
    };
    for (PngPath path = 0; path < COUNT_OF(encoders); path++)
        encoders[path] = png_path_is_supported(path) ? png_encoder_create(path) : NULL;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(encoders); i++)
        png_encoder_destroy(encoders[i]);
    array_free(&file);
    return failures;
}
