#include "common/script/api/parent.h"

#include "common/script/api/actor.h"
#include "common/script/runtime/budget.h"

#define ATTACHMENTS_PER_INSTRUCTION 16
#define FOLLOW_COST_PER_PARENT 2
#define SET_PARENT_COST 100
#define SET_PARENT_COST_PER_ATTACHMENT 4

Parent parent_read(lua_State *lua, int index, const char *what, ActorId child)
{
    World *world = host_of(lua)->world;
    EntityId entity = *(EntityId *)class_check(lua, index, &ACTOR_CLASS, what);
    const Pawn *pawn = entity_pawn(world, entity);
    Parent parent = pawn ? (Parent){ACTOR_NONE, pawn->id} : (Parent){entity, PAWN_NONE};
    attachment_follow(world, parent.actor); // which destroys it, if its own parent is gone
    const char *refusal = attachment_check(world, child, parent);
    if (refusal)
        script_raise(lua, "%s", refusal);
    return parent;
}

void parent_follow(lua_State *lua, ActorId child)
{
    World *world = host_of(lua)->world;
    int64_t parents = 0;
    const Attachment *link = attachment_find(world, child);
    for (; link; link = attachment_find(world, link->parent.actor))
        parents++;
    if (parents == 0)
        return;
    sandbox_charge(lua, parents * FOLLOW_COST_PER_PARENT);
    attachment_follow(world, child);
}

void parent_charge_for_children(lua_State *lua, ActorId parent)
{
    const World *world = host_of(lua)->world;
    if (world->attachments.count == 0)
        return;
    budget_charge(lua, WORK_LOOKUPS,
                  (int64_t)world->attachments.count / ATTACHMENTS_PER_INSTRUCTION);
    array_for_each (link, &world->attachments) {
        if (link->parent.actor != parent || entity_is_gone(world, link->child))
            continue;
        const Actor *child = scene_actor(&world->scene, link->child);
        if (child->flags & ACTOR_BLOCKS_PAWNS)
            budget_charge_for_pushes(lua, child->bounds);
        parent_charge_for_children(lua, link->child);
    }
}

int parent_set(lua_State *lua)
{
    World *world = host_of(lua)->world;
    EntityId child = entity_self(lua);
    if (entity_pawn(world, child))
        return luaL_error(lua, "a pawn cannot have a parent");
    budget_charge(lua, WORK_LOOKUPS,
                  SET_PARENT_COST +
                      (int64_t)world->attachments.count * SET_PARENT_COST_PER_ATTACHMENT);
    attachment_follow(world, child);
    if (entity_is_gone(world, child))
        return 0;
    if (lua_isnoneornil(lua, 2))
        attachment_remove(world, child);
    else
        attachment_add(world, child, parent_read(lua, 2, "the parent", child));
    return 0;
}

int parent_get(lua_State *lua)
{
    World *world = host_of(lua)->world;
    EntityId child = entity_self(lua);
    parent_follow(lua, child);
    const Attachment *link = attachment_find(world, child);
    if (!link || entity_is_gone(world, child)) {
        lua_pushnil(lua);
        return 1;
    }
    Parent parent = link->parent;
    return entity_push(lua,
                       parent.actor == ACTOR_NONE ? entity_of_pawn(parent.pawn) : parent.actor);
}
