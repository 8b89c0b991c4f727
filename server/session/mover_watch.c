#include "server/session/mover_watch.h"

#include "common/sim/moving_platforms.h"

void mover_watch_free(MoverWatch *watch)
{
    movers_free(&watch->movers);
    array_free(&watch->watched);
    map_free(&watch->is_watched);
}

static void watch_new_solids(MoverWatch *watch, const World *world)
{
    array_for_each (moved, &world->moved_actors) {
        const Actor *actor = scene_actor(&world->scene, moved->id);
        if ((actor->flags & (ACTOR_BLOCKS_PAWNS | ACTOR_DYNAMIC)) == ACTOR_BLOCKS_PAWNS &&
            !map_get(&watch->is_watched, (uint64_t)actor->id)) {
            map_put(&watch->is_watched, (uint64_t)actor->id, watch);
            array_push(&watch->watched, (WatchedActor){actor->id, actor->pose.location_cm});
        }
    }
}

void mover_watch_update(MoverWatch *watch, const World *world, int32_t frame)
{
    watch_new_solids(watch, world);
    Array(ChangedActor) changed = {0};
    array_for_each (watched, &watch->watched) {
        const Actor *actor = scene_actor(&world->scene, watched->id);
        if (!actor) {
            map_remove(&watch->is_watched, (uint64_t)watched->id);
            continue;
        }
        Vec3 step_cm = vec3_sub(actor->pose.location_cm, watched->location_cm);
        bool is_teleport = vec3_length(step_cm) > PLATFORM_STEP_MAX_CM;
        watch->watched.items[changed.count] = (WatchedActor){actor->id, actor->pose.location_cm};
        array_push(&changed, (ChangedActor){actor, is_teleport ? (Vec3){0} : step_cm});
    }
    watch->watched.count = changed.count;
    movers_update(&watch->movers, frame, changed.items, changed.count);
    array_free(&changed);
}
