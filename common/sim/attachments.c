#include "common/sim/attachments.h"

#include "common/sim/world_physics.h"

static int compare_child(const void *child, const void *attachment)
{
    return *(const ActorId *)child - ((const Attachment *)attachment)->child;
}

Attachment *attachment_find(const World *world, ActorId child)
{
    const Attachments *all = &world->attachments;
    return all->count ? bsearch(&child, all->items, all->count, sizeof(Attachment), compare_child)
                      : NULL;
}

static bool is_destroyed(const World *world, ActorId id)
{
    const Actor *actor = scene_actor(&world->scene, id);
    return !actor || (actor->flags & ACTOR_DESTROYED);
}

// A pawn keeps its children through its last frame, whose image shows them.
static bool is_gone(const World *world, Parent parent)
{
    if (parent.actor != ACTOR_NONE)
        return is_destroyed(world, parent.actor);
    const Pawn *pawn = &world->pawns.items[parent.pawn];
    return pawn->end_reason != END_NONE && !pawn->present;
}

// How many links lead up from the actor to the ancestor, or -1. ACTOR_NONE stands for the top.
static int count_links(const World *world, ActorId id, ActorId ancestor)
{
    int links = 0;
    for (const Attachment *link; id != ancestor && (link = attachment_find(world, id)); links++)
        id = link->parent.actor;
    return id == ancestor || ancestor == ACTOR_NONE ? links : -1;
}

const char *attachment_check(const World *world, ActorId child, Parent parent)
{
    _Static_assert(ATTACHMENTS_MAX == 1024 && ATTACHMENT_DEPTH_MAX == 16, "as the messages say");
    if (is_gone(world, parent))
        return "the parent has been destroyed, or its episode has ended";
    if (world->attachments.count >= ATTACHMENTS_MAX && !attachment_find(world, child))
        return "at most 1024 actors of a world may have a parent";
    if (world_has_body(world, child))
        return "an actor with a Mass moves by itself, and cannot have a parent";
    if (character_find(world, child))
        return "a character moves by itself, and cannot have a parent";
    int links_below = 0;
    if (child != ACTOR_NONE) {
        if (count_links(world, parent.actor, child) >= 0)
            return "an actor cannot follow itself, or one that follows it";
        array_for_each (other, &world->attachments) {
            int links = count_links(world, other->child, child);
            links_below = MAX(links_below, links);
        }
    }
    return count_links(world, parent.actor, ACTOR_NONE) + 1 + links_below > ATTACHMENT_DEPTH_MAX
               ? "a chain may have at most 16 parents"
               : NULL;
}

static Pose pose_of_parent(const World *world, Parent parent)
{
    if (parent.actor != ACTOR_NONE)
        return scene_actor(&world->scene, parent.actor)->pose;
    Camera eye = pawn_camera(&world->pawns.items[parent.pawn].state);
    return (Pose){eye.position_cm,
                  quat_from_euler_deg(0, -wrap_180_deg(eye.pitch_deg), wrap_180_deg(eye.yaw_deg))};
}

static Pose pose_from_offset(const Pose *parent, Pose offset)
{
    Basis axes = basis_from_quat(parent->rotation);
    return (Pose){vec3_add(parent->location_cm, basis_to_world(&axes, offset.location_cm)),
                  quat_compose(parent->rotation, offset.rotation), offset.scale};
}

Pose attachment_place(World *world, Parent parent, Pose offset)
{
    attachment_follow(world, parent.actor);
    Pose parent_pose = pose_of_parent(world, parent);
    return pose_from_offset(&parent_pose, offset);
}

void attachment_keep_pose(World *world, ActorId child)
{
    Attachment *link = attachment_find(world, child);
    if (!link)
        return;
    Pose pose = scene_actor(&world->scene, child)->pose;
    Quat turn = link->parent_pose.rotation;
    Basis axes = basis_from_quat(turn);
    link->offset =
        (Pose){basis_to_local(&axes, vec3_sub(pose.location_cm, link->parent_pose.location_cm)),
               quat_compose((Quat){-turn.x, -turn.y, -turn.z, turn.w}, pose.rotation), pose.scale};
}

static void set_blocking(World *world, Attachment *link, uint32_t withheld)
{
    const Actor *actor = scene_actor(&world->scene, link->child);
    uint32_t flags = actor->flags | link->withheld_flags;
    link->withheld_flags = flags & withheld;
    flags &= ~link->withheld_flags;
    if (flags != actor->flags)
        world_restyle_actor(world, link->child, actor->material, flags);
}

static bool was_teleported(const World *world, Parent parent)
{
    int32_t frame = world_frame_of_change(world);
    if (parent.actor == ACTOR_NONE)
        return world->pawns.items[parent.pawn].cut_frame == frame;
    const MovedActor *moved = world_find_moved(world, parent.actor);
    return moved && moved->frame == frame && moved->was_teleported;
}

// The flags that would make a child obstruct the top of its own chain.
static uint32_t flags_withheld_by(const World *world, Parent top)
{
    if (top.actor == ACTOR_NONE)
        return ACTOR_BLOCKS_PAWNS | ACTOR_BLOCKS_SHOTS;
    return world_has_body(world, top.actor) ? ACTOR_BLOCKS_PAWNS : 0;
}

// Returns the flags that are withheld from the chain.
static uint32_t follow(World *world, Attachment *link)
{
    Attachment *above = attachment_find(world, link->parent.actor);
    uint32_t withheld = above ? follow(world, above) : flags_withheld_by(world, link->parent);
    if (is_destroyed(world, link->child))
        return 0;
    if (is_gone(world, link->parent)) {
        world_restyle_actor(world, link->child, scene_actor(&world->scene, link->child)->material,
                            ACTOR_DESTROYED);
        return 0;
    }
    set_blocking(world, link, withheld);
    Pose parent_pose = pose_of_parent(world, link->parent);
    if (pose_is_same(&parent_pose, &link->parent_pose))
        return withheld;
    Pose pose = pose_from_offset(&parent_pose, link->offset);
    if (pose_is_valid(&pose)) {
        link->parent_pose = parent_pose;
        world_move_actor(world, link->child, pose);
        if (was_teleported(world, link->parent))
            world_mark_teleport(world, link->child);
    }
    return withheld;
}

void attachment_follow(World *world, ActorId child)
{
    Attachment *link = attachment_find(world, child);
    if (link)
        follow(world, link);
}

void attachment_add(World *world, ActorId child, Parent parent)
{
    attachment_follow(world, parent.actor);
    Attachment *link = attachment_find(world, child);
    if (!link) {
        Attachments *all = &world->attachments;
        array_push(all, (Attachment){0});
        for (link = &all->items[all->count - 1]; link > all->items && link[-1].child > child;
             link--)
            *link = link[-1];
        *link = (Attachment){child};
    }
    link->parent = parent;
    link->parent_pose = pose_of_parent(world, parent);
    attachment_keep_pose(world, child);
    follow(world, link);
}

void attachment_remove(World *world, ActorId child)
{
    Attachment *link = attachment_find(world, child);
    if (!link)
        return;
    if (!is_destroyed(world, child))
        set_blocking(world, link, 0);
    Attachments *all = &world->attachments;
    all->count--;
    memmove(link, link + 1, (size_t)(all->items + all->count - link) * sizeof *link);
}

void attachments_follow(World *world)
{
    array_for_each (link, &world->attachments)
        follow(world, link);
    size_t kept = 0;
    array_for_each (link, &world->attachments)
        if (!is_destroyed(world, link->child))
            world->attachments.items[kept++] = *link;
    world->attachments.count = kept;
}
