#include "common/nav/obstacles.h"

#include "common/base/unshare.h"

#define CHANGES_MAX 16

static void add_change(Obstacles *obstacles, Bounds bounds)
{
    size_t count = obstacles->changes.count;
    Bounds *changes = obstacles->changes.items;
    if (count > 0 && (count == CHANGES_MAX || bounds_overlap(&changes[count - 1], &bounds)))
        changes[count - 1] =
            bounds_include(bounds_include(changes[count - 1], bounds.min), bounds.max);
    else
        array_push(&obstacles->changes, bounds);
}

static bool is_equal(Vec3 a, Vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool is_unchanged(const Obstacle *obstacle, const Actor *actor)
{
    Quat a = obstacle->rotation, b = actor->pose.rotation;
    return obstacle->id == actor->id && is_equal(obstacle->bounds.min, actor->bounds.min) &&
           is_equal(obstacle->bounds.max, actor->bounds.max) &&
           is_equal((Vec3){a.x, a.y, a.z}, (Vec3){b.x, b.y, b.z}) && a.w == b.w;
}

void obstacles_update(Obstacles *obstacles, const Scene *scene, ObstacleFilter *accepts,
                      const void *object)
{
    __typeof__(obstacles->list) earlier = obstacles->list;
    obstacles->list = obstacles->earlier;
    obstacles->earlier = earlier;
    obstacles->list.count = obstacles->changes.count = 0;
    size_t next = 0;
    array_for_each (actor, &scene->actors) {
        if (!accepts(object, actor))
            continue;
        while (next < earlier.count && earlier.items[next].id <= actor->id &&
               !is_unchanged(&earlier.items[next], actor))
            add_change(obstacles, earlier.items[next++].bounds);
        if (next < earlier.count && earlier.items[next].id == actor->id)
            next++;
        else
            add_change(obstacles, actor->bounds);
        array_push(&obstacles->list, (Obstacle){actor->id, actor->bounds, actor->pose.rotation});
    }
    while (next < earlier.count)
        add_change(obstacles, earlier.items[next++].bounds);
}

bool obstacles_changed_in(const Obstacles *obstacles, Bounds bounds)
{
    array_for_each (change, &obstacles->changes)
        if (bounds_overlap(change, &bounds))
            return true;
    return false;
}

void obstacles_free(Obstacles *obstacles)
{
    array_free(&obstacles->list);
    array_free(&obstacles->earlier);
    array_free(&obstacles->changes);
}

size_t obstacles_unshare(Obstacles *obstacles)
{
    return array_unshare(&obstacles->list) + array_unshare(&obstacles->earlier) +
           array_unshare(&obstacles->changes);
}
