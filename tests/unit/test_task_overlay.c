// The caption of an instruction.
#include "client/play/task_overlay.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/image/unifont.h"
#include "tests/unit/support/check.h"

#define WIDTH 640
#define HEIGHT 360

static uint8_t pixels[HEIGHT][WIDTH][3];

static uint64_t draw(const char *repeated, int times, const char *last)
{
    TaskValues values = {""};
    for (int i = 0; i <= times; i++) {
        size_t length = strlen(values.instruction);
        assert_true(text_copy(values.instruction + length, INSTRUCTION_SIZE - length,
                              i < times ? repeated : last));
    }
    memset(pixels, 0, sizeof pixels);
    Overlay overlay = overlay_on(**pixels, WIDTH, HEIGHT, 1);
    task_overlay_draw(&(TaskOverlay){&(ObservationSet){0}, &values}, &overlay, WIDTH, HEIGHT);
    return hash_bytes(pixels, sizeof pixels, 0);
}

TEST(the_longest_instruction_shows_its_last_letter_and_leaves_the_crosshair_free)
{
    require(unifont_is_installed(), "install the package unifont");
    static const struct {
        const char *repeated;
        int times;
        const char *last, *other;
    } CASES[] = {{"word ", 102, "a", "b"},
                 {"x", 511, "a", "b"},
                 {"開", 169, "赤", "青"},
                 {"да ", 102, "ж", "ш"}};
    static const uint8_t BLACK[HEIGHT / 2 + 10][WIDTH][3];
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_true(draw(CASES[i].repeated, CASES[i].times, CASES[i].last) !=
                    draw(CASES[i].repeated, CASES[i].times, CASES[i].other));
        assert_memory_equal(pixels, BLACK, sizeof BLACK);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            the_longest_instruction_shows_its_last_letter_and_leaves_the_crosshair_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
