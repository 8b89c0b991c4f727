#include "client/lib/client.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/shipped.h"

#define SEATS 8
#define WIDTH 400
#define HEIGHT 256
#define PIXELS ((size_t)SEATS * WIDTH * HEIGHT)

static uint8_t *draw(SimtraceSeat *const *seats, int threads)
{
    SimtracePainter *painter = simtrace_painter_create(threads);
    SimtraceImages images = {WIDTH, HEIGHT, memory_new(PIXELS, 3)};
    assert_true(simtrace_draw(painter, seats, SEATS, &images, NULL));
    simtrace_painter_destroy(painter);
    return images.rgb;
}

TEST(several_threads_draw_what_one_does)
{
    SimtraceSeat *seats[SEATS];
    for (int i = 0; i < SEATS; i++) {
        seats[i] = memory_new(1, sizeof *seats[i]);
        build_shipped("arena", &seats[i]->scene, i);
        seats[i]->pawn =
            (PawnState){seats[i]->scene.starts.items[0].position_cm, .yaw_deg = 40 * i};
        seats[i]->has_state = true;
        seats[i]->joined.camera.fov_deg = CAMERA_FOV_DEFAULT_DEG;
    }
    // The threads go first, so that they also share whatever is prepared on first use.
    uint8_t *together = draw(seats, 4), *alone = draw(seats, 1);
    assert_memory_equal(together, alone, 3 * PIXELS);
    assert_memory_not_equal(alone, alone + 3 * PIXELS / SEATS, 3 * PIXELS / SEATS);
    free(together);
    free(alone);
    for (int i = 0; i < SEATS; i++) {
        scene_free(&seats[i]->scene);
        free(seats[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(several_threads_draw_what_one_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
