#include "common/script/contacts.h"

#include "common/base/text.h"
#include "common/script/api/actor.h"
#include "common/script/api/geometry.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/json_text.h"
#include "common/script/runtime/script_events.h"
#include "common/script/runtime/scripts.h"

static void add_name(JsonText *json, const char *key, const World *world, EntityId entity)
{
    char name[ACTOR_NAME_MAX];
    const Pawn *pawn = entity_pawn(world, entity);
    if (pawn)
        TEXT_FORMAT(name, PAWN_NAME_FORMAT, pawn->id);
    else
        TEXT_COPY(name, scene_actor(&world->scene, entity)->name);
    json_text_add(json, key);
    json_text_add_string(json, name, strlen(name));
}

// To three decimals, which are the same on every machine.
static void add_number(JsonText *json, const char *before, double value)
{
    long long thousandths = (long long)floor(fabs(value) * 1000 + 0.5);
    char text[32];
    TEXT_FORMAT(text, "%s%lld.%03lld", value < 0 && thousandths > 0 ? "-" : "", thousandths / 1000,
                thousandths % 1000);
    json_text_add(json, before);
    json_text_add(json, text);
}

static void add_vector(JsonText *json, const char *key, Vec3 vector)
{
    json_text_add(json, key);
    add_number(json, "[", vector.x);
    add_number(json, ",", vector.y);
    add_number(json, ",", vector.z);
    json_text_add(json, "]");
}

static void record_contact(World *world, const ContactEvent *contact)
{
    JsonText json = {0};
    add_name(&json, "{\"actor\":", world, contact->body);
    add_name(&json, ",\"other\":", world, contact->other);
    add_vector(&json, ",\"position_cm\":", contact->point_cm);
    add_vector(&json, ",\"normal\":", contact->normal);
    add_number(&json, ",\"speed_cm_s\":", contact->speed_cm_s);
    add_number(&json, ",\"impulse_kg_cm_s\":", contact->impulse_kg_cm_s);
    json_text_add(&json, "}");
    world_record_event(world, PAWN_ALL, SCRIPT_EVENT_CONTACT, json.text);
}

void contacts_record(ScriptHost *host)
{
    World *world = host->world;
    if (world->physics_failure)
        script_events_add_failure(host, host->files.items[0]->request.path, world->physics_failure);

    const ContactEvent *strongest[CONTACT_EVENTS_PER_FRAME + 1];
    size_t count = 0;
    for (size_t i = 0; i < world->contact_count; i++) {
        const ContactEvent *contact = &world->contacts[i];
        if (contact->speed_cm_s < CONTACT_EVENT_SPEED_MIN_CM_S ||
            contact->impulse_kg_cm_s < CONTACT_EVENT_IMPULSE_MIN_KG_CM_S)
            continue;
        size_t at = count;
        for (; at > 0 && strongest[at - 1]->impulse_kg_cm_s < contact->impulse_kg_cm_s; at--)
            strongest[at] = strongest[at - 1];
        strongest[at] = contact;
        count = MIN(count + 1, CONTACT_EVENTS_PER_FRAME);
    }
    for (size_t i = 0; i < count; i++)
        record_contact(world, strongest[i]);
}

// One of the two actors of a contact.
typedef struct ContactSide {
    EntityId self, other;
    const ContactEvent *contact;
} ContactSide;

static int compare_sides(const void *left, const void *right)
{
    const ContactSide *a = left, *b = right;
    return a->self != b->self ? a->self - b->self : a->other - b->other;
}

static size_t find_first_side(const ContactSide *sides, size_t count, EntityId self)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sides[middle].self < self)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The other actor may have been destroyed by its own OnContact, as a projectile is.
static bool announce(ScriptHost *host, Script *script, const ContactSide *side)
{
    if (!script_push_callback(host, script, "OnContact"))
        return false;
    const ContactEvent *contact = side->contact;
    Vec3 normal = side->self == contact->body ? contact->normal : vec3_scale(contact->normal, -1);
    entity_push(host->lua, side->other);
    vector_push(host->lua, contact->point_cm);
    vector_push(host->lua, vec3_without_negative_zero(normal));
    lua_pushnumber(host->lua, contact->impulse_kg_cm_s);
    budget_attribute_call(script, WORK_CONTACTS);
    return script_call(host->lua, script, 4, 0);
}

void contacts_report(ScriptHost *host)
{
    const World *world = host->world;
    size_t count = 2 * world->contact_count;
    if (count == 0)
        return;
    ContactSide *sides = memory_new(count, sizeof *sides);
    for (size_t i = 0; i < world->contact_count; i++) {
        const ContactEvent *contact = &world->contacts[i];
        sides[2 * i] = (ContactSide){contact->body, contact->other, contact};
        sides[2 * i + 1] = (ContactSide){contact->other, contact->body, contact};
    }
    qsort(sides, count, sizeof *sides, compare_sides);
    for (size_t i = 0; i < host->scripts.count; i++) {
        Script *script = host->scripts.items[i];
        size_t at = find_first_side(sides, count, script->owner);
        while (at < count && sides[at].self == script->owner && announce(host, script, &sides[at]))
            at++;
    }
    free(sides);
}
