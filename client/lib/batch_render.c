// Draws seats' views straight into the caller's memory.
#include <pthread.h>
#include <stdatomic.h>

#include "client/lib/client.h"
#include "common/render/rig_renderer.h"

#define THREADS_MAX 64
// Starting a thread costs about as much as drawing a tenth of this.
#define PIXELS_PER_THREAD_MIN 200000

// A view is what one camera of one seat sees. They are numbered camera by camera.
typedef struct RenderJob {
    SimtraceSeat *const *seats;
    size_t seat_count, view_count;
    const SimtraceSensorImages *images;
    CameraRig rig;
    Bytes *texts; // SENSOR_COUNT for each view, if any text is wanted
    atomic_size_t next;
} RenderJob;

typedef struct RenderThread {
    RigRenderer *renderer; // NULL until it is needed
    RenderJob *job;
    pthread_t thread;
} RenderThread;

struct SimtracePainter {
    size_t render_thread_count;
    RenderThread render_threads[THREADS_MAX];
    Array(Bytes) texts;
};

SimtracePainter *simtrace_painter_create(int threads)
{
    SimtracePainter *painter = memory_new(1, sizeof *painter);
    painter->render_thread_count = (size_t)MAX(MIN(threads, THREADS_MAX), 1);
    return painter;
}

void simtrace_painter_destroy(SimtracePainter *painter)
{
    if (!painter)
        return;
    for (size_t i = 0; i < painter->render_thread_count; i++)
        rig_renderer_destroy(painter->render_threads[i].renderer);
    array_for_each (text, &painter->texts)
        array_free(text);
    array_free(&painter->texts);
    free(painter);
}

static size_t element_bytes(Sensor sensor)
{
    return SENSORS[sensor].shape == SENSOR_TEXT ? sizeof(const char *)
                                                : pixel_format_size(SENSORS[sensor].format);
}

static void render_view(RigRenderer *renderer, const RenderJob *job, size_t view)
{
    size_t camera = view / job->seat_count, n = view % job->seat_count;
    const SimtraceSensorImages *images = job->images;
    void *const *buffers = images->buffers + camera * (size_t)images->buffer_count;
    Sensor end = (Sensor)MIN(images->buffer_count, SENSOR_COUNT);
    Image image = {images->width, images->height};
    for (Sensor sensor = 0; sensor < end; sensor++)
        if (buffers[sensor] && SENSORS[sensor].shape == SENSOR_TEXT)
            image.pixels[sensor] = &job->texts[view * SENSOR_COUNT + sensor];
        else if (buffers[sensor])
            image.pixels[sensor] =
                (uint8_t *)buffers[sensor] + n * image_sensor_bytes(&image, sensor);

    const SimtraceSeat *seat = job->seats[n];
    PawnMoment moment = {&seat->scene, seat->pawn, seat->joined.pawn, client_actor_velocity, seat};
    rig_renderer_set_episode(renderer, seat->joined.render_version, seat->joined.camera);
    if (n + 1 < job->seat_count)
        rig_renderer_expect_scene(renderer, &job->seats[n + 1]->scene);
    rig_renderer_draw(renderer, &job->rig.mounts[camera], &moment, NULL, &image);

    for (Sensor sensor = 0; sensor < end; sensor++)
        if (buffers[sensor] && SENSORS[sensor].shape == SENSOR_TEXT) {
            Bytes *text = image.pixels[sensor];
            array_push(text, '\0');
            ((const char **)buffers[sensor])[n] = (const char *)text->items;
        }
}

static void *render_views(void *object)
{
    RenderThread *render_thread = object;
    RenderJob *job = render_thread->job;
    if (!render_thread->renderer)
        render_thread->renderer = rig_renderer_create(render_best_path());
    for (size_t view; (view = atomic_fetch_add(&job->next, 1)) < job->view_count;)
        render_view(render_thread->renderer, job, view);
    return NULL;
}

static bool read_rig(const char *text, int width, int height, CameraRig *rig, Error *error)
{
    if (MIN(width, height) < IMAGE_SIDE_MIN || MAX(width, height) > IMAGE_SIDE_MAX)
        return error_input(error, "an image's sides must be from %d to %d", IMAGE_SIDE_MIN,
                           IMAGE_SIDE_MAX);
    return camera_rig_parse(text, rig, error) && camera_rig_check_size(rig, width, height, error);
}

// Gives the sensors that any camera wants.
static bool check(const RenderJob *job, SensorSet *wanted, Error *error)
{
    for (size_t i = 0; i < job->seat_count; i++)
        if (!job->seats[i]->has_state)
            return error_input(error, "the seat has no state yet. Wait for its first event");
    *wanted = 0;
    void *const *buffer = job->images->buffers;
    for (int camera = 0; camera < job->rig.count; camera++)
        for (int sensor = 0; sensor < job->images->buffer_count; sensor++) {
            if (!*buffer++)
                continue;
            if (sensor >= SENSOR_COUNT)
                return error_input(error, "this version of the library has no sensor %d", sensor);
            if (SENSORS[sensor].needs_later_moment)
                return error_input(error, "%s needs the next image, so only a recording has it",
                                   SENSORS[sensor].name);
            *wanted |= SENSOR_BIT(sensor);
        }
    return true;
}

bool simtrace_sensor(int index, SimtraceSensor *sensor)
{
    if (index < 0 || index >= SENSOR_COUNT)
        return false;
    const SensorDef *def = &SENSORS[index];
    bool is_text = def->shape == SENSOR_TEXT, is_bounded = def->min < def->max;
    *sensor = (SimtraceSensor){
        .name = def->name,
        .sample_type = is_text ? "text" : SAMPLE_TYPES[def->format.type].name,
        .channels = def->format.channels,
        .element_bytes = (int)element_bytes(index),
        .length = is_text ? 1 : def->length,
        .is_live = !def->needs_later_moment,
        .min = is_bounded ? def->min : -INFINITY,
        .max = is_bounded ? def->max : INFINITY,
    };
    return true;
}

int simtrace_rig_check(const char *rig, int width, int height, SimtraceError *error)
{
    CameraRig parsed;
    Error problem;
    return read_rig(rig, width, height, &parsed, &problem)
               ? parsed.count
               : client_error_to_public(&problem, error);
}

static Bytes *reserve_texts(SimtracePainter *painter, SensorSet wanted, size_t view_count)
{
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        while (wanted & SENSOR_BIT(sensor) && SENSORS[sensor].shape == SENSOR_TEXT &&
               painter->texts.count < view_count * SENSOR_COUNT)
            array_push(&painter->texts, (Bytes){0});
    return painter->texts.items;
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
    RenderJob job = {seats, (size_t)MAX(count, 0), .images = images};
    SensorSet sensors;
    Error problem;
    if (!read_rig(images->rig, images->width, images->height, &job.rig, &problem) ||
        !check(&job, &sensors, &problem))
        return client_error_to_public(&problem, error);
    if (!sensors)
        return true;
    job.view_count = job.seat_count * (size_t)job.rig.count;
    job.texts = reserve_texts(painter, sensors, job.view_count);

    size_t pixels = job.view_count * (size_t)images->width * (size_t)images->height;
    size_t wanted =
        MIN(MIN(painter->render_thread_count, job.view_count), pixels / PIXELS_PER_THREAD_MIN);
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
