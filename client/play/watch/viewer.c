#include "client/play/watch/viewer.h"

#include "client/play/watch/sensor_picture.h"
#include "common/base/clock.h"
#include "common/render/rig_renderer.h"

#define FLY_CM_S 600.0
#define FAST_FACTOR 4.0
#define FLY_TIME_MAX_S 0.1
#define PITCH_MAX_DEG 89.9

// The free camera starts behind the pawn, from where it sees the pawn's mark.
#define BEHIND_CM 250.0
#define ABOVE_CM 100.0
#define TILT_DEG 15.0

#define MARK_DEPTH_CM 30.0
#define MARK_HEIGHT_CM 160.0
#define MARK_NEAR_CM 10.0
#define MARKER_COLOR ((Rgba8){0, 255, 255, 255})

static const KeyHelp OWN_KEYS[] = {
    {"next sensor; with Shift, previous", {BUTTON_V}},
    {"free camera; the mouse looks", {BUTTON_F}},
    {"fly", {BUTTON_W, BUTTON_A, BUTTON_S, BUTTON_D}},
    {"sink, rise", {BUTTON_Q, BUTTON_E}},
    {"fly faster", {BUTTON_SHIFT}},
    {"hide or show the HUD", {BUTTON_I}},
    {"full screen", {BUTTON_F11}},
    {"close this help", {BUTTON_H}},
    {"quit", {BUTTON_ESCAPE}},
    {0},
};

void viewer_init(Viewer *viewer, InputSettings input_settings, Sensor sensor)
{
    *viewer = (Viewer){input_settings, sensor};
    depth_colormap_init(&viewer->colormap);
}

static void set_camera_free(Viewer *viewer)
{
    Basis facing = basis_from_view(0, viewer->eye.yaw_deg);
    Vec3 offset_cm = basis_to_world(&facing, (Vec3){-BEHIND_CM, 0, ABOVE_CM});
    viewer->free_camera =
        (Camera){vec3_add(viewer->eye.position_cm, offset_cm), -TILT_DEG, viewer->eye.yaw_deg};
}

static void press(Viewer *viewer, Button button)
{
    viewer->is_quitting |= button == BUTTON_ESCAPE;
    if (button == BUTTON_V)
        viewer->sensor =
            (viewer->sensor + (viewer->held[BUTTON_SHIFT] ? SENSOR_COUNT - 1 : 1)) % SENSOR_COUNT;
    viewer->shows_help ^= button == BUTTON_H;
    viewer->hides_hud ^= button == BUTTON_I;
    viewer->is_free ^= button == BUTTON_F;
    if (button == BUTTON_F)
        set_camera_free(viewer);
}

void viewer_handle_input(Viewer *viewer, const InputEvent *input_event)
{
    Camera *camera = &viewer->free_camera;
    if (input_event->kind == INPUT_EVENT_PRESS || input_event->kind == INPUT_EVENT_RELEASE)
        viewer->held[input_event->button] = input_event->kind == INPUT_EVENT_PRESS;
    if (input_event->kind == INPUT_EVENT_PRESS) {
        press(viewer, input_event->button);
    } else if (input_event->kind == INPUT_EVENT_MOTION && viewer->is_free) {
        LookDelta turn = input_settings_mouse_turn(&viewer->input_settings, input_event);
        camera->yaw_deg = wrap_360_deg(camera->yaw_deg + turn.right_deg);
        camera->pitch_deg = clamp(camera->pitch_deg - turn.down_deg, -PITCH_MAX_DEG, PITCH_MAX_DEG);
    } else if (input_event->kind == INPUT_EVENT_FOCUS_LOST) {
        memset(viewer->held, 0, sizeof viewer->held);
    }
    viewer->is_quitting |= input_event->kind == INPUT_EVENT_CLOSE;
}

static void fly(Viewer *viewer, double duration_s)
{
    const bool *held = viewer->held;
    Camera *camera = &viewer->free_camera;
    Basis facing = basis_from_view(camera->pitch_deg, camera->yaw_deg);
    Vec3 way = basis_to_world(
        &facing, (Vec3){held[BUTTON_W] - held[BUTTON_S], held[BUTTON_D] - held[BUTTON_A]});
    way.z += held[BUTTON_E] - held[BUTTON_Q];
    double distance_cm = FLY_CM_S * (held[BUTTON_SHIFT] ? FAST_FACTOR : 1) * duration_s;
    camera->position_cm = vec3_along(camera->position_cm, vec3_limit(way, 1), distance_cm);
}

static void draw_line_in_world(const Image *image, Camera camera, const Vec3 ends_cm[2])
{
    Basis facing = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    Intrinsics lens = camera_intrinsics(CAMERA_DEFAULT, image->width, image->height);
    int scale = MAX(image->width / 640, 1), x[2], y[2];
    for (int i = 0; i < 2; i++) {
        Vec3 seen = basis_to_local(&facing, vec3_sub(ends_cm[i], camera.position_cm));
        if (seen.x < MARK_NEAR_CM)
            return;
        x[i] = (int)clamp(lens.cx + lens.fx * seen.y / seen.x, -1e6, 1e6) / scale;
        y[i] = (int)clamp(lens.cy - lens.fy * seen.z / seen.x, -1e6, 1e6) / scale;
    }
    Overlay overlay = overlay_on(image->rgb, image->width, image->height, scale);
    overlay_line(&overlay, x[0], y[0], x[1], y[1], MARKER_COLOR);
}

// The pawn's field of view, on a pole. It shows through walls, so that the pawn is easy to find.
static void mark_pawn(const Image *image, Camera camera, Camera eye, CameraDef lens)
{
    static const Vec3 CORNERS[] = {{1, -1, 0.56}, {1, 1, 0.56}, {1, 1, -0.56}, {1, -1, -0.56}};
    Basis facing = basis_from_view(eye.pitch_deg, eye.yaw_deg);
    Vec3 at_cm = eye.position_cm, corners_cm[4];
    // The edges keep their length at any angle.
    SinCos half = sin_cos_deg(lens.fov_deg / 2);
    for (int i = 0; i < 4; i++) {
        Vec3 edge = {half.cos, half.sin * CORNERS[i].y, half.sin * CORNERS[i].z};
        corners_cm[i] = vec3_along(at_cm, basis_to_world(&facing, edge), sqrt(2) * MARK_DEPTH_CM);
    }
    for (int i = 0; i < 4; i++) {
        draw_line_in_world(image, camera, (Vec3[]){at_cm, corners_cm[i]});
        draw_line_in_world(image, camera, (Vec3[]){corners_cm[i], corners_cm[(i + 1) % 4]});
    }
    draw_line_in_world(image, camera,
                       (Vec3[]){at_cm, {at_cm.x, at_cm.y, at_cm.z - MARK_HEIGHT_CM}});
}

static void put_pixel(const Viewer *viewer, const Image *from, size_t pixel, uint8_t *rgb)
{
    if (viewer->sensor == SENSOR_DEPTH)
        depth_colormap_put(&viewer->colormap, from->depth[pixel], rgb);
    else
        memcpy(rgb, from->rgb + 3 * pixel, 3);
}

void viewer_draw_world(Viewer *viewer, Screen *screen, const InterpolatedView *view, CameraDef lens,
                       int height, int64_t now_ns)
{
    fly(viewer, lesser((double)(now_ns - viewer->drawn_ns) / NS_PER_S, FLY_TIME_MAX_S));
    viewer->drawn_ns = now_ns;
    viewer->eye = view->camera;
    // Flow from a moment between two frames would shrink as the later one nears.
    WorldMoment now = SENSORS[viewer->sensor].needs_later_moment
                          ? view->from
                          : (WorldMoment){view->scene, view->camera};
    WorldMoment later = view->to;
    CameraDef shown_lens = viewer->is_free ? CAMERA_DEFAULT : lens;
    if (viewer->is_free)
        now.camera = later.camera = viewer->free_camera;
    Image image = screen_draw_sensors(screen, &now, &later, shown_lens,
                                      sensor_picture_inputs(viewer->sensor), height, now_ns);
    image_set_camera(&image, now.camera, shown_lens);
    sensor_picture_paint(&image, viewer->sensor, shown_lens.fov_deg, &viewer->colormap);
    sensor_picture_describe(&image, viewer->sensor, &viewer->legend);
    if (viewer->is_free && !viewer->hides_hud)
        mark_pawn(&image, now.camera, view->camera, lens);
}

bool viewer_draw_image(Viewer *viewer, Screen *screen, const Image *image, int height)
{
    if (!(SENSOR_BIT(viewer->sensor) & SENSORS_STORED))
        return false;
    sensor_picture_describe(image, viewer->sensor, &viewer->legend);
    const Image *to = &screen->image;
    Rect place = {.width = MIN(to->width, height * image->width / image->height),
                  .height = MIN(height, to->width * image->height / image->width)};
    place.x = (to->width - place.width) / 2;
    place.y = (height - place.height) / 2;
    for (int y = 0; y < place.height; y++) {
        size_t row = (size_t)(y * image->height / place.height) * (size_t)image->width;
        uint8_t *rgb = to->rgb + 3 * ((size_t)(place.y + y) * (size_t)to->width + (size_t)place.x);
        for (int x = 0; x < place.width; x++, rgb += 3)
            put_pixel(viewer, image, row + (size_t)(x * image->width / place.width), rgb);
    }
    return true;
}

void viewer_draw_hud(Viewer *viewer, Screen *screen, Hud *hud, const KeyHelp *keys, int height)
{
    screen->holds_mouse = viewer->is_free;
    hud->has_crosshair &= !viewer->is_free;
    if (viewer->is_free)
        hud_add(&hud->right, HUD_WARNING, "free camera");
    for (int i = 0; i < viewer->legend.count; i++)
        hud_add(&hud->bottom_right, viewer->legend.items[i].text_color, "%s",
                viewer->legend.items[i].text);
    viewer->legend.count = 0;
    hud_add(&hud->right, HUD_DIM, "%s: help", screen->key_labels[BUTTON_H]);
    if (viewer->hides_hud)
        *hud = (Hud){.headline = hud->headline, .detail = hud->detail};
    Array(KeyHelp) help = {0};
    if (viewer->shows_help) {
        for (; keys->does; keys++)
            array_push(&help, *keys);
        for (size_t i = 0; i < COUNT_OF(OWN_KEYS); i++)
            array_push(&help, OWN_KEYS[i]);
    }
    hud_draw(help.items ? &(Hud){hud->left, hud->right, .keys = help.items} : hud, screen, height);
    array_free(&help);
}
