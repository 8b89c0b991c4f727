// Draws seats' views straight into the caller's memory.
#include <pthread.h>
#include <stdatomic.h>

#include "client/lib/client.h"
#include "common/render/renderer.h"

#define THREADS_MAX 64
// Starting a thread costs about as much as drawing a tenth of this.
#define PIXELS_PER_THREAD_MIN 200000

typedef struct Commission {
    SimtraceSeat *const *seats;
    size_t count;
    const SimtraceImages *images;
    atomic_size_t next;
} Commission;

// One thread's share of a painter.
typedef struct Easel {
    Renderer *renderer;
    Image spare; // takes the colour or depth that the caller does not want
    Commission *commission;
    pthread_t thread;
} Easel;

struct SimtracePainter {
    size_t easel_count;
    Easel easels[THREADS_MAX];
};

SimtracePainter *simtrace_painter_create(int threads)
{
    SimtracePainter *painter = memory_new(1, sizeof *painter);
    painter->easel_count = (size_t)MAX(MIN(threads, THREADS_MAX), 1);
    return painter;
}

void simtrace_painter_destroy(SimtracePainter *painter)
{
    for (size_t i = 0; painter && i < painter->easel_count; i++) {
        if (painter->easels[i].renderer)
            renderer_destroy(painter->easels[i].renderer);
        image_free(&painter->easels[i].spare);
    }
    free(painter);
}

static void prepare(Easel *easel, const SimtraceImages *images)
{
    if (!easel->renderer)
        easel->renderer = renderer_create(render_best_path());
    bool fits = easel->spare.width == images->width && easel->spare.height == images->height;
    if (!fits && !(images->rgb && images->depth)) {
        image_free(&easel->spare);
        easel->spare = image_create(images->width, images->height);
    }
}

static void *paint(void *object)
{
    Easel *easel = object;
    Commission *commission = easel->commission;
    const SimtraceImages *images = commission->images;
    prepare(easel, images);
    for (size_t i; (i = atomic_fetch_add(&commission->next, 1)) < commission->count;) {
        size_t pixel = i * (size_t)images->width * (size_t)images->height;
        Image image = {images->width, images->height,
                       images->rgb ? images->rgb + 3 * pixel : easel->spare.rgb,
                       images->depth ? images->depth + pixel : easel->spare.depth,
                       images->segmentation ? images->segmentation + pixel : NULL};
        const SimtraceSeat *seat = commission->seats[i];
        renderer_set_version(easel->renderer, seat->joined.render_version);
        renderer_draw(easel->renderer, &seat->scene, pawn_camera(&seat->pawn), &image);
    }
    return NULL;
}

static bool check(const Commission *commission, Error *error)
{
    const SimtraceImages *images = commission->images;
    if (MIN(images->width, images->height) < IMAGE_SIDE_MIN ||
        MAX(images->width, images->height) > IMAGE_SIDE_MAX)
        return error_input(error, "an image's sides must be from %d to %d", IMAGE_SIDE_MIN,
                           IMAGE_SIDE_MAX);
    for (size_t i = 0; i < commission->count; i++)
        if (!commission->seats[i]->has_state)
            return error_input(error, "the seat has no state yet. Wait for its first event");
    return true;
}

bool simtrace_draw(SimtracePainter *painter, SimtraceSeat *const *seats, int count,
                   const SimtraceImages *images, SimtraceError *error)
{
    Commission commission = {seats, (size_t)MAX(count, 0), images};
    Error problem;
    if (!check(&commission, &problem))
        return client_report(&problem, error);
    if (!images->rgb && !images->depth && !images->segmentation)
        return true;

    size_t pixels = commission.count * (size_t)images->width * (size_t)images->height;
    size_t wanted =
        MIN(MIN(painter->easel_count, commission.count), pixels / PIXELS_PER_THREAD_MIN);
    Easel *easels = painter->easels;
    for (size_t i = 0; i < painter->easel_count; i++)
        easels[i].commission = &commission;
    // If a thread cannot start, the others do its share.
    size_t busy = 1;
    while (busy < wanted && pthread_create(&easels[busy].thread, NULL, paint, &easels[busy]) == 0)
        busy++;
    paint(&easels[0]);
    while (--busy > 0)
        pthread_join(easels[busy].thread, NULL);
    return true;
}
