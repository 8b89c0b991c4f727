// The browser player links the renderer and has no JSON library, so the text is written here.
#include "common/render/object_table.h"

#include "common/scene/actor_class.h"

#define LENGTH_DECIMALS 4
#define ROTATION_DECIMALS 6
#define NUMBER_MAX 1e12

void object_table_start(ObjectTable *table, const Scene *scene)
{
    table->count = 0;
    array_reserve(table, scene->actors.count + 1);
    table->count = scene->actors.count + 1;
    memset(table->items, 0, table->count * sizeof *table->items);
}

void object_table_add_row(ObjectTable *table, const LabelRow *row)
{
    for (int i = 0; i < row->actor_run_count; i++) {
        Run run = row->actor_runs[i].run;
        ObjectPixels *object = &table->items[row->actor_runs[i].owner];
        Patch *box = &object->box;
        if (object->count == 0)
            *box = (Patch){run, row->y};
        box->columns = (Run){MIN(box->columns.left, run.left), MAX(box->columns.right, run.right)};
        box->bottom = row->y + 1;
        object->count += run.right - run.left;
    }
}

static void append_string(Bytes *text, const char *key, const char *value)
{
    bytes_format(text, ",\"%s\":\"", key);
    for (const uint8_t *byte = (const uint8_t *)value; *byte; byte++)
        if (*byte < ' ' || *byte == '"' || *byte == '\\')
            bytes_format(text, "\\u%04x", *byte);
        else
            array_push(text, *byte);
    array_push(text, '"');
}

// As integers, since %f would follow the locale of the program that loaded the library.
static void append_numbers(Bytes *text, const char *key, const double *values, int count,
                           int decimals)
{
    long long unit = 1;
    for (int i = 0; i < decimals; i++)
        unit *= 10;
    bytes_format(text, ",\"%s\":[", key);
    for (int i = 0; i < count; i++) {
        long long steps = (long long)(lesser(fabs(values[i]), NUMBER_MAX) * (double)unit + 0.5);
        bytes_format(text, "%s%lld.%0*lld%c", values[i] < 0 && steps ? "-" : "", steps / unit,
                     decimals, steps % unit, i + 1 < count ? ',' : ']');
    }
}

static void append_metres(Bytes *text, const char *key, Vec3 cm)
{
    append_numbers(text, key, (double[]){cm.x / 100, cm.y / 100, cm.z / 100}, 3, LENGTH_DECIMALS);
}

static Vec3 right_handed(Vec3 vector)
{
    return (Vec3){vector.x, -vector.y, vector.z};
}

static void append_object(Bytes *text, const Actor *actor, Vec3 velocity_cm_s, ObjectPixels pixels)
{
    const char *class_name = actor_class_name(actor);
    bytes_format(text, "{\"id\":%d", actor->id);
    append_string(text, "name", actor->name);
    append_string(text, "class", class_name);
    bytes_format(text, ",\"segmentation\":%d,\"semantic\":%d", actor_segment(actor->id),
                 class_number(class_name));

    Quat turn = actor->pose.rotation;
    Bounds in_mesh = actor->mesh->nodes[0].bounds;
    append_metres(text, "position_m", right_handed(actor->pose.location_cm));
    append_numbers(text, "rotation_xyzw", (double[]){-turn.x, turn.y, -turn.z, turn.w}, 4,
                   ROTATION_DECIMALS);
    append_metres(text, "center_m",
                  right_handed(actor_point_to_world(actor, bounds_centre(in_mesh))));
    append_metres(text, "size_m",
                  vec3_abs(vec3_mul(vec3_sub(in_mesh.max, in_mesh.min), actor->stretch)));
    append_metres(text, "velocity_m_s", right_handed(velocity_cm_s));
    bytes_format(text, ",\"box_xyxy\":[%d,%d,%d,%d],\"pixels\":%d}", pixels.box.columns.left,
                 pixels.box.top, pixels.box.columns.right, pixels.box.bottom, pixels.count);
}

void object_table_write(const ObjectTable *table, const VisibilityBuffer *vis_buffer,
                        const WorldMoment *moment, Bytes *text)
{
    text->count = 0;
    array_push(text, '[');
    for (size_t owner = 1; owner < table->count; owner++) {
        if (table->items[owner].count == 0)
            continue;
        if (text->count > 1)
            array_push(text, ',');
        const Actor *actor = &moment->scene->actors.items[owner - 1];
        Vec3 velocity_cm_s = moment->velocity_of
                                 ? moment->velocity_of(moment->velocity_context, actor)
                                 : (Vec3){0, 0, 0};
        append_object(text, drawn_actor(vis_buffer, (uint16_t)owner), velocity_cm_s,
                      table->items[owner]);
    }
    array_push(text, ']');
}
