#include "common/render/labels.h"

#include "common/render/flow.h"
#include "common/render/object_table.h"
#include "common/scene/actor_class.h"

#define NORMAL_CACHE_SLOTS 1024
#define PIXEL_BYTES_MAX 16

typedef struct ActorLabels {
    bool is_set;
    uint16_t class_number;
    Basis normal_axes; // take a normal of its mesh into the view's axes
} ActorLabels;

typedef struct FaceNormal {
    uint32_t face;
    float normal[3];
} FaceNormal;

struct Labels {
    const LabelKernels *kernels;
    Array(ActorLabels) actors;              // by owner
    FaceNormal normals[NORMAL_CACHE_SLOTS]; // a direct-mapped cache
    Flow flow;
    ObjectTable objects;
    int face_run_ends[IMAGE_SIDE_MAX + ROW_PADDING];
    ActorRun actor_runs[IMAGE_SIDE_MAX];
    _Alignas(float) uint8_t padded_row[(IMAGE_SIDE_MAX + ROW_PADDING) * PIXEL_BYTES_MAX];
};

Labels *labels_create(const LabelKernels *kernels)
{
    Labels *labels = memory_new(1, sizeof *labels);
    labels->kernels = kernels;
    return labels;
}

void labels_destroy(Labels *labels)
{
    if (!labels)
        return;
    array_free(&labels->actors);
    array_free(&labels->objects);
    flow_free(&labels->flow);
    free(labels);
}

size_t labels_bytes(const Labels *labels)
{
    return sizeof *labels + ARRAY_BYTES(&labels->actors) + ARRAY_BYTES(&labels->objects) +
           flow_bytes(&labels->flow);
}

static ActorLabels label_actor(const View *view, const Actor *actor)
{
    const Basis *axes = &actor->axes;
    Vec3 stretch = actor->stretch;
    return (ActorLabels){true,
                         class_number(actor_class_name(actor)),
                         {vec3_scale(basis_to_local(&view->axes, axes->forward), 1 / stretch.x),
                          vec3_scale(basis_to_local(&view->axes, axes->right), 1 / stretch.y),
                          vec3_scale(basis_to_local(&view->axes, axes->up), 1 / stretch.z)}};
}

static const ActorLabels *find_actor(Labels *labels, const VisibilityBuffer *vis_buffer,
                                     uint16_t owner)
{
    ActorLabels *found = &labels->actors.items[owner];
    if (!found->is_set)
        *found = label_actor(&vis_buffer->view, drawn_actor(vis_buffer, owner));
    return found;
}

// The geometric normal of the side that is seen, in OpenCV's axes.
static FaceNormal normal_of_face(Labels *labels, const VisibilityBuffer *vis_buffer,
                                 uint32_t face_index)
{
    const Face *face = &vis_buffer->faces.items[face_index];
    if (face->owner == 0)
        return (FaceNormal){face_index};
    Plane plane = plane_of(drawn_actor(vis_buffer, face->owner)->mesh, face->triangle);
    Vec3 normal =
        basis_to_world(&find_actor(labels, vis_buffer, face->owner)->normal_axes, plane.normal);
    double length = vec3_length(normal);
    if (!(length > 0))
        return (FaceNormal){face_index, {0, 0, -1}};
    normal = vec3_scale(normal, (face->is_back ? -1 : 1) / length);
    return (FaceNormal){face_index, {(float)normal.y, (float)-normal.z, (float)normal.x}};
}

// Each of these fills one row of one sensor, and may spill ROW_PADDING pixels over its end.
typedef void RowPainter(Labels *labels, const LabelRow *row, void *pixels);

static void paint_segmentation(Labels *labels, const LabelRow *row, void *pixels)
{
    for (int i = 0; i < row->actor_run_count; i++) {
        uint16_t owner = row->actor_runs[i].owner;
        labels->kernels->paint_id(pixels, row->actor_runs[i].run,
                                  owner ? actor_segment(drawn_actor(row->vis_buffer, owner)->id)
                                        : SEGMENT_SKY);
    }
}

static void paint_semantic(Labels *labels, const LabelRow *row, void *pixels)
{
    for (int i = 0; i < row->actor_run_count; i++)
        labels->kernels->paint_id(
            pixels, row->actor_runs[i].run,
            find_actor(labels, row->vis_buffer, row->actor_runs[i].owner)->class_number);
}

static void paint_depth_m(Labels *labels, const LabelRow *row, void *pixels)
{
    labels->kernels->paint_depth_m(pixels, row->row.inverse_depths, row->width);
}

static void paint_depth8(Labels *labels, const LabelRow *row, void *pixels)
{
    labels->kernels->paint_depth8(pixels, row->row.inverse_depths, row->width);
}

static void paint_normals(Labels *labels, const LabelRow *row, void *pixels)
{
    for (int i = 0, left = 0; i < row->face_run_count; left = row->face_run_ends[i++]) {
        uint32_t face_index = row->row.tags[left] / 2;
        FaceNormal *cached = &labels->normals[face_index % NORMAL_CACHE_SLOTS];
        if (cached->face != face_index)
            *cached = normal_of_face(labels, row->vis_buffer, face_index);
        labels->kernels->paint_normal(pixels, (Run){left, row->face_run_ends[i]}, cached->normal);
    }
}

static void paint_flow(Labels *labels, const LabelRow *row, void *pixels)
{
    flow_paint_row(&labels->flow, row, pixels);
}

static void paint_flow_valid(Labels *labels, const LabelRow *row, void *pixels)
{
    flow_paint_valid_row(&labels->flow, row, pixels);
}

static const struct {
    RowPainter *paint;
    bool needs_runs; // otherwise its row has none
} PAINTERS[SENSOR_COUNT] = {
    [SENSOR_SEGMENTATION] = {paint_segmentation, true},
    [SENSOR_DEPTH_M] = {paint_depth_m},
    [SENSOR_DEPTH8] = {paint_depth8},
    [SENSOR_NORMALS] = {paint_normals, true},
    [SENSOR_FLOW] = {paint_flow, true},
    [SENSOR_FLOW_VALID] = {paint_flow_valid, true},
    [SENSOR_SEMANTIC] = {paint_semantic, true},
};

SensorSet labels_sensors(void)
{
    SensorSet sensors = SENSOR_BIT(SENSOR_OBJECTS);
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        sensors |= PAINTERS[sensor].paint ? SENSOR_BIT(sensor) : 0;
    return sensors;
}

static void find_runs(Labels *labels, LabelRow *row)
{
    const VisibilityBuffer *vis_buffer = row->vis_buffer;
    const int *ends = row->face_run_ends = labels->face_run_ends;
    row->face_run_count =
        vis_buffer->kernels->find_runs(row->row.tags, row->width, labels->face_run_ends);
    ActorRun *runs = labels->actor_runs;
    int count = 0;
    for (int i = 0, left = 0; i < row->face_run_count; left = ends[i++]) {
        uint16_t owner = vis_buffer->faces.items[row->row.tags[left] / 2].owner;
        if (count > 0 && runs[count - 1].owner == owner)
            runs[count - 1].run.right = ends[i];
        else
            runs[count++] = (ActorRun){{left, ends[i]}, owner};
    }
    row->actor_runs = runs;
    row->actor_run_count = count;
}

// A painter spills into the rows below, which are painted later. The last rows have no such room.
static void paint_row(Labels *labels, const LabelRow *row, Sensor sensor, Image *image)
{
    size_t row_bytes = (size_t)row->width * pixel_format_size(SENSORS[sensor].format);
    uint8_t *pixels = (uint8_t *)image->pixels[sensor] + (size_t)row->y * row_bytes;
    bool has_room = (image->height - 1 - row->y) * row->width >= ROW_PADDING;
    PAINTERS[sensor].paint(labels, row, has_room ? pixels : labels->padded_row);
    if (!has_room)
        memcpy(pixels, labels->padded_row, row_bytes);
}

static void start_image(Labels *labels, const Scene *scene, const VisibilityBuffer *vis_buffer)
{
    array_reserve(&labels->actors, scene->actors.count + 1);
    labels->actors.items[0] = (ActorLabels){true, CLASS_SKY};
    array_for_each (item, &vis_buffer->draw_order)
        labels->actors.items[item->slot + 1].is_set = false;
    // Each slot then holds the sky's face, with its normal of zero.
    memset(labels->normals, 0, sizeof labels->normals);
}

void labels_resolve(Labels *labels, const WorldMoment *moment, const VisibilityBuffer *vis_buffer,
                    VisibilityBuffer *later, Image *image)
{
    start_image(labels, moment->scene, vis_buffer);
    if (later)
        flow_start(&labels->flow, labels->kernels, vis_buffer, later);
    if (image->objects)
        object_table_start(&labels->objects, moment->scene);

    Sensor painted[SENSOR_COUNT];
    int painted_count = 0;
    bool needs_runs = image->objects;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!image->pixels[sensor] || !PAINTERS[sensor].paint)
            continue;
        painted[painted_count++] = sensor;
        needs_runs |= PAINTERS[sensor].needs_runs;
    }

    for (int y = 0; y < image->height; y++) {
        LabelRow row = {vis_buffer, y, image->width, visibility_row(&vis_buffer->buffer, y)};
        if (needs_runs)
            find_runs(labels, &row);
        for (int i = 0; i < painted_count; i++)
            paint_row(labels, &row, painted[i], image);
        if (image->objects)
            object_table_add_row(&labels->objects, &row);
    }
    if (image->objects)
        object_table_write(&labels->objects, vis_buffer, moment, image->objects);
}
