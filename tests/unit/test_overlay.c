#include <limits.h>

#include "common/base/memory.h"
#include "common/base/random.h"
#include "common/image/overlay.h"
#include "tests/unit/support/check.h"

#define SIDE 48

static const Rgba8 WHITE = {255, 255, 255, 255}, HALF = {200, 100, 0, 128};

typedef struct Sheet {
    uint8_t pixels[SIDE][SIDE][3];
} Sheet;

static Overlay blank(Sheet *sheet, int scale)
{
    *sheet = (Sheet){0};
    return overlay_on((uint8_t *)sheet, SIDE, SIDE, scale);
}

static int count_red(const Sheet *sheet, uint8_t red)
{
    int count = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            count += sheet->pixels[y][x][0] == red;
    return count;
}

TEST(ink_mixes_with_what_is_beneath_by_its_alpha)
{
    Sheet sheet;
    Overlay overlay = blank(&sheet, 1);
    overlay_fill(&overlay, (Rect){1, 2, 3, 4}, WHITE);
    overlay_fill(&overlay, (Rect){0, 0, SIDE, SIDE}, rgba8_with_alpha(WHITE, 0));
    assert_int_equal(count_red(&sheet, 255), 12);
    overlay_fill(&overlay, (Rect){3, 4, 2, 2}, HALF);
    assert_memory_equal(sheet.pixels[5][3], ((uint8_t[]){227, 177, 127}), 3);
    assert_memory_equal(sheet.pixels[5][4], ((uint8_t[]){100, 50, 0}), 3);
}

TEST(an_outline_covers_each_dot_of_the_border_once)
{
    for (int width = -1; width < 6; width++) {
        for (int height = -1; height < 6; height++) {
            Sheet sheet;
            Overlay overlay = blank(&sheet, 1);
            overlay_outline(&overlay, (Rect){5, 5, width, height}, HALF);
            int border = MAX(width, 0) * MAX(height, 0) - MAX(width - 2, 0) * MAX(height - 2, 0);
            assert_int_equal(count_red(&sheet, 100), border);
            assert_int_equal(count_red(&sheet, 0), SIDE * SIDE - border);
        }
    }
}

TEST(a_line_has_both_ends_and_one_dot_for_each_step)
{
    for (int x = 10; x <= 30; x++) {
        for (int y = 10; y <= 30; y++) {
            Sheet sheet;
            Overlay overlay = blank(&sheet, 1);
            overlay_line(&overlay, 20, 20, x, y, HALF);
            assert_true(sheet.pixels[20][20][0] && sheet.pixels[y][x][0]);
            assert_int_equal(count_red(&sheet, 100), MAX(abs(x - 20), abs(y - 20)) + 1);
        }
    }
}

// Takes its Random by value, so that it draws the same again.
static void scribble(const Overlay *overlay, Random random)
{
    int n[14];
    for (size_t i = 0; i < COUNT_OF(n); i++)
        n[i] = (int)random_between(&random, -20, 40);
    overlay_fill(overlay, (Rect){n[0], n[1], n[2], n[3]}, (Rgba8){9, 99, 199, 255});
    overlay_outline(overlay, (Rect){n[4], n[5], n[6], n[7]}, HALF);
    overlay_line(overlay, n[8], n[9], n[10], n[11], HALF);
    overlay_text(overlay, n[12], n[13], "Wg@#", WHITE);
}

TEST(clipping_removes_what_is_outside_and_changes_nothing_inside)
{
    Random random = random_seeded(1, 0);
    int inked = 0;
    for (int i = 0; i < 300; i++) {
        int scale = 1 + i % 3, n[4];
        for (size_t j = 0; j < COUNT_OF(n); j++)
            n[j] = (int)random_between(&random, -8, 30);
        Rect window = {n[0], n[1], n[2], n[3]};

        Sheet whole, clipped;
        Overlay open = blank(&whole, 1), full = blank(&clipped, scale);
        open.origin_x = (int64_t)window.x * scale;
        open.origin_y = (int64_t)window.y * scale;
        open.scale = scale;
        Overlay part = overlay_within(&full, window);
        scribble(&open, random);
        scribble(&part, random);
        for (int y = 0; y < SIDE; y++) {
            for (int x = 0; x < SIDE; x++) {
                bool is_inside = x / scale >= window.x && x / scale < window.x + window.width &&
                                 y / scale >= window.y && y / scale < window.y + window.height;
                assert_memory_equal(clipped.pixels[y][x],
                                    is_inside ? whole.pixels[y][x] : (uint8_t[3]){0}, 3);
            }
        }
        inked += SIDE * SIDE - count_red(&clipped, 0);
    }
    assert_true(inked > 3000);
}

TEST(the_largest_coordinates_are_safe)
{
    Sheet sheet;
    Overlay overlay = blank(&sheet, 2);
    overlay_fill(&overlay, (Rect){INT_MAX, INT_MAX, INT_MAX, INT_MAX}, WHITE);
    overlay_fill(&overlay, (Rect){INT_MIN, INT_MIN, INT_MAX, INT_MAX}, WHITE);
    overlay_outline(&overlay, (Rect){-1, -1, INT_MAX, INT_MAX}, WHITE);
    overlay_outline(&overlay, (Rect){INT_MAX, 0, INT_MIN, INT_MAX}, WHITE);
    overlay_text(&overlay, INT_MAX, INT_MIN, "far away", WHITE);
    assert_int_equal(count_red(&sheet, 255), 0);

    overlay_line(&overlay, INT_MIN, INT_MIN, INT_MAX, INT_MAX, WHITE);
    assert_int_equal(count_red(&sheet, 255), 2 * SIDE);
    for (int i = 0; i < SIDE; i++)
        assert_int_equal(sheet.pixels[i][i][0], 255);
}

static Sheet lettered(const char *text, int scale)
{
    Sheet sheet;
    Overlay overlay = blank(&sheet, scale);
    overlay_text(&overlay, 0, 0, text, WHITE);
    return sheet;
}

TEST(every_printable_character_has_a_glyph_of_its_own)
{
    for (int a = ' '; a <= '~'; a++) {
        Sheet first = lettered((char[]){(char)a, 0}, 1);
        // The last is the box.
        for (int b = a + 1; b <= '~' + 1; b++) {
            Sheet second = lettered((char[]){(char)b, 0}, 1);
            require(memcmp(&first, &second, sizeof first) != 0, "%c looks like %c", a, b);
        }
    }
}

TEST(text_scales_by_whole_pixels_and_is_as_wide_as_it_says)
{
    Sheet small = lettered("gH", 1), large = lettered("gH", 3);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            assert_int_equal(large.pixels[y][x][0], small.pixels[y / 3][x / 3][0]);
    int width = overlay_text_width("gH");
    assert_true(small.pixels[0][width - 1][0] && !small.pixels[0][width][0]);
    assert_int_equal(overlay_text_width(""), 0);
}

TEST(a_character_that_the_font_lacks_is_one_box)
{
    Sheet foreign = lettered("é한a", 1), control = lettered("\n\x7f"
                                                            "a",
                                                            1);
    assert_memory_equal(&foreign, &control, sizeof foreign);
    assert_int_equal(overlay_text_width("é한a"), overlay_text_width("abc"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ink_mixes_with_what_is_beneath_by_its_alpha),
        cmocka_unit_test(an_outline_covers_each_dot_of_the_border_once),
        cmocka_unit_test(a_line_has_both_ends_and_one_dot_for_each_step),
        cmocka_unit_test(clipping_removes_what_is_outside_and_changes_nothing_inside),
        cmocka_unit_test(the_largest_coordinates_are_safe),
        cmocka_unit_test(every_printable_character_has_a_glyph_of_its_own),
        cmocka_unit_test(text_scales_by_whole_pixels_and_is_as_wide_as_it_says),
        cmocka_unit_test(a_character_that_the_font_lacks_is_one_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
