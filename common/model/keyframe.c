#include "common/model/keyframe.h"

void keyframe_add(Keyframe *keyframe, const ActorRow *row, int32_t built_actors)
{
    ActorRows *actors = &keyframe->actors;
    const ActorSnapshot *change = &row->change;
    size_t at = array_lower_bound(actors, change.id, change->id), after = actors->count - at;
    bool is_known = after > 0 && actors->items[at].change.id == change->id;
    bool has_body = change->body.mesh[0];
    keyframe->world_frame = row->world_frame;

    if (has_body && change->body.flags & ACTOR_DESTROYED && change->id >= built_actors) {
        if (is_known) {
            memmove(&actors->items[at], &actors->items[at + 1], (after - 1) * sizeof *row);
            actors->count--;
        }
    } else if (!is_known) {
        array_reserve(actors, 1);
        memmove(&actors->items[at + 1], &actors->items[at], after * sizeof *row);
        actors->items[at] = *row;
        actors->count++;
    } else if (has_body) {
        actors->items[at] = *row;
    } else {
        actors->items[at].world_frame = row->world_frame;
        actors->items[at].change.pose = change->pose;
        actors->items[at].change.posture = change->posture;
        actors->items[at].velocity = row->velocity;
    }
}

void keyframe_free(Keyframe *keyframe)
{
    array_free(&keyframe->actors);
    *keyframe = KEYFRAME_AS_BUILT;
}
