// Draws seats' views straight into the caller's memory.
#include <pthread.h>
#include <stdatomic.h>

#include "client/lib/client.h"
#include "common/render/renderer.h"

#define THREADS_MAX 64
// Starting a thread costs about as much as drawing a tenth of this.
#define PIXELS_PER_THREAD_MIN 200000

typedef struct RenderJob {
    SimtraceSeat *const *seats;
    size_t count;
    Image images; // the first seat's, which the others' follow in memory
    atomic_size_t next;
} RenderJob;

// One thread's renderer and scratch memory.
typedef struct RenderThread {
    Renderer *renderer;
    Image spare; // takes the colour or depth that the caller does not want
    RenderJob *job;
    pthread_t thread;
} RenderThread;

struct SimtracePainter {
    size_t render_thread_count;
    RenderThread render_threads[THREADS_MAX];
};

SimtracePainter *simtrace_painter_create(int threads)
{
    SimtracePainter *painter = memory_new(1, sizeof *painter);
    painter->render_thread_count = (size_t)MAX(MIN(threads, THREADS_MAX), 1);
    return painter;
}

void simtrace_painter_destroy(SimtracePainter *painter)
{
    for (size_t i = 0; painter && i < painter->render_thread_count; i++) {
        if (painter->render_threads[i].renderer)
            renderer_destroy(painter->render_threads[i].renderer);
        image_free(&painter->render_threads[i].spare);
    }
    free(painter);
}

static void prepare(RenderThread *render_thread, const Image *images)
{
    if (!render_thread->renderer)
        render_thread->renderer = renderer_create(render_best_path());
    bool fits = render_thread->spare.width == images->width &&
                render_thread->spare.height == images->height;
    if (!fits && !(images->rgb && images->depth)) {
        image_free(&render_thread->spare);
        render_thread->spare = image_create(images->width, images->height);
    }
}

static void *render_views(void *object)
{
    RenderThread *render_thread = object;
    RenderJob *job = render_thread->job;
    const Image *images = &job->images;
    prepare(render_thread, images);
    for (size_t i; (i = atomic_fetch_add(&job->next, 1)) < job->count;) {
        Image image = render_thread->spare;
        image.width = images->width;
        image.height = images->height;
        for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
            if (images->pixels[sensor])
                image.pixels[sensor] =
                    (uint8_t *)images->pixels[sensor] + i * image_sensor_bytes(images, sensor);
        const SimtraceSeat *seat = job->seats[i];
        renderer_set_version(render_thread->renderer, seat->joined.render_version);
        renderer_set_lens(render_thread->renderer, seat->joined.camera);
        renderer_draw(render_thread->renderer, &seat->scene, pawn_camera(&seat->pawn), &image);
    }
    return NULL;
}

static bool check(const RenderJob *job, Error *error)
{
    const Image *images = &job->images;
    if (MIN(images->width, images->height) < IMAGE_SIDE_MIN ||
        MAX(images->width, images->height) > IMAGE_SIDE_MAX)
        return error_input(error, "an image's sides must be from %d to %d", IMAGE_SIDE_MIN,
                           IMAGE_SIDE_MAX);
    for (size_t i = 0; i < job->count; i++)
        if (!job->seats[i]->has_state)
            return error_input(error, "the seat has no state yet. Wait for its first event");
    return true;
}

bool simtrace_sensor(int index, SimtraceSensor *sensor)
{
    if (index < 0 || index >= SENSOR_COUNT)
        return false;
    PixelFormat format = SENSORS[index].format;
    *sensor = (SimtraceSensor){SENSORS[index].name, SAMPLE_TYPES[format.type].name, format.channels,
                               (int)pixel_format_size(format)};
    return true;
}

bool simtrace_draw(SimtracePainter *painter, SimtraceSeat *const *seats, int count,
                   const SimtraceImages *images, SimtraceError *error)
{
    void *buffers[] = {[SENSOR_RGB] = images->rgb,
                       [SENSOR_DEPTH] = images->depth,
                       [SENSOR_SEGMENTATION] = images->segmentation};
    SimtraceSensorImages by_number = {images->width, images->height, COUNT_OF(buffers), buffers};
    return simtrace_draw_sensors(painter, seats, count, &by_number, error);
}

bool simtrace_draw_sensors(SimtracePainter *painter, SimtraceSeat *const *seats, int count,
                           const SimtraceSensorImages *images, SimtraceError *error)
{
    RenderJob job = {seats, (size_t)MAX(count, 0), {images->width, images->height}};
    Error problem;
    if (!check(&job, &problem))
        return client_error_to_public(&problem, error);
    bool wants_any = false;
    for (int sensor = 0; sensor < images->buffer_count; sensor++) {
        if (!images->buffers[sensor])
            continue;
        if (sensor >= SENSOR_COUNT) {
            error_set(&problem, ERROR_INPUT, "this version of the library has no sensor %d",
                      sensor);
            return client_error_to_public(&problem, error);
        }
        job.images.pixels[sensor] = images->buffers[sensor];
        wants_any = true;
    }
    if (!wants_any)
        return true;

    size_t pixels = job.count * (size_t)images->width * (size_t)images->height;
    size_t wanted =
        MIN(MIN(painter->render_thread_count, job.count), pixels / PIXELS_PER_THREAD_MIN);
    RenderThread *render_threads = painter->render_threads;
    for (size_t i = 0; i < painter->render_thread_count; i++)
        render_threads[i].job = &job;
    // If a thread cannot start, the others do its share.
    size_t busy = 1;
    while (busy < wanted && pthread_create(&render_threads[busy].thread, NULL, render_views,
                                           &render_threads[busy]) == 0)
        busy++;
    render_views(&render_threads[0]);
    while (--busy > 0)
        pthread_join(render_threads[busy].thread, NULL);
    return true;
}
