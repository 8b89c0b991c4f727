#include "common/codec/scene_codec.h"

#include <sodium.h>

#include "common/scene/shot_shapes.h"

static Cursor array_of_at_most(Cursor *cursor, uint32_t count)
{
    Cursor items = cursor_array(cursor);
    if (items.remaining > count)
        *cursor->failed = true;
    return items;
}

static void put_point(Bytes *out, Vec3 point)
{
    wire_put_array(out, 3);
    wire_put_vec3(out, point);
}

static inline Vec3 read_lengths(Cursor *items)
{
    Vec3 lengths = cursor_vec3(items);
    if (!lengths_are_valid(lengths))
        *items->failed = true;
    return lengths;
}

static Vec3 read_point(Cursor *cursor)
{
    Cursor items = cursor_array(cursor);
    return read_lengths(&items);
}

static void put_color(Bytes *out, Color color)
{
    wire_put_int(out, color_to_rgb(color));
}

static Color read_color(Cursor *cursor)
{
    return color_from_rgb(cursor_int(cursor, 0, 0xffffff));
}

// What was added after the first release comes last in its array, where older readers ignore it,
// and is left out unless it is set, so that a scene without it keeps its bytes.

// A scene's numbers are all doubles, because its bytes are hashed. A snapshot's are short.
typedef void PutNumber(Bytes *out, double number);

// In 1, 5 or 9 bytes, whichever is the fewest that lose nothing.
static void put_short_number(Bytes *out, double number)
{
    if ((number == 0 && !signbit(number)) || number == 1)
        wire_put_int(out, number == 1);
    else if ((float)number == number)
        wire_put_float(out, (float)number);
    else
        wire_put_double(out, number);
}

static void put_pose(Bytes *out, const Pose *pose, Posture posture, PutNumber *put_number)
{
    Vec3 at = pose->location_cm, scale = pose->scale;
    Quat turn = pose->rotation;
    const double numbers[] = {at.x,   at.y,   at.z,    turn.x,  turn.y,
                              turn.z, turn.w, scale.x, scale.y, scale.z};
    wire_put_array(out, COUNT_OF(numbers) + (posture != 0));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_number(out, numbers[i]);
    if (posture)
        wire_put_int(out, posture);
}

static Posture read_posture(Cursor *items)
{
    return items->remaining > 0 ? (Posture)cursor_int(items, INT32_MIN, INT32_MAX) : 0;
}

static void read_pose(Cursor *cursor, ActorSnapshot *actor)
{
    Cursor items = cursor_array(cursor);
    Pose pose = {.location_cm = read_lengths(&items)};
    Vec3 axis = cursor_vec3(&items);
    pose.rotation = (Quat){axis.x, axis.y, axis.z, cursor_finite(&items)};
    pose.scale = read_lengths(&items);
    if (!pose_is_valid(&pose))
        *cursor->failed = true;
    actor->pose = pose;
    actor->posture = read_posture(&items);
}

static void put_light(Bytes *out, const Light *light)
{
    wire_put_array(out, light->radius_cm > 0 ? 3 : 0);
    if (light->radius_cm > 0)
        wire_put_vec3(out, (Vec3){light->intensity, light->radius_cm, light->angle_deg});
}

static Light read_light(Cursor *cursor)
{
    Cursor items = cursor_array(cursor);
    Vec3 numbers = items.remaining > 0 ? cursor_vec3(&items) : (Vec3){0, 0, 0};
    return (Light){.intensity = numbers.x, .radius_cm = numbers.y, .angle_deg = numbers.z};
}

static void put_playback(Bytes *out, const ClipPlayback *playback)
{
    wire_put_array(out, 5);
    wire_put_int(out, playback->clip);
    wire_put_int(out, playback->start_frame);
    wire_put_double(out, playback->speed);
    wire_put_bool(out, playback->loops);
    wire_put_double(out, playback->offset_s);
}

static ClipPlayback read_playback(Cursor *cursor)
{
    Cursor items = cursor_array(cursor);
    ClipPlayback playback = {.clip = (int32_t)cursor_int(&items, 0, ANIMATION_CLIP_MAX)};
    playback.start_frame = (int32_t)cursor_int(&items, INT32_MIN, INT32_MAX);
    playback.speed = cursor_finite(&items);
    playback.loops = cursor_bool(&items);
    playback.offset_s = cursor_finite(&items);
    return playback;
}

static void put_animation(Bytes *out, const Animation *animation)
{
    wire_put_array(out, 3);
    put_playback(out, &animation->current);
    put_playback(out, &animation->previous);
    wire_put_int(out, animation->fade_frames);
}

static Animation read_animation(Cursor *cursor)
{
    Cursor items = cursor_array(cursor);
    Animation animation = {.current = read_playback(&items)};
    animation.previous = read_playback(&items);
    animation.fade_frames = (int32_t)cursor_int(&items, 0, INT32_MAX);
    return animation;
}

static void put_actor(Bytes *out, const ActorBody *body, const Pose *pose, Posture posture,
                      PutNumber *put_number)
{
    size_t optional = animation_is_set(&body->animation) ? 4
                      : body->light.radius_cm > 0        ? 3
                      : body->class_name[0]              ? 2
                                                         : body->emissive_rgb != 0;
    wire_put_array(out, 9 + optional);
    wire_put_text(out, body->name);
    wire_put_text(out, body->mesh);
    put_point(out, body->size_cm);
    put_pose(out, pose, posture, put_number);
    wire_put_int(out, body->flags);
    wire_put_int(out, body->rgb);
    wire_put_double(out, body->checker_cm);
    wire_put_text(out, body->texture);
    wire_put_double(out, body->texture_cm);
    if (optional >= 1)
        wire_put_int(out, body->emissive_rgb);
    if (optional >= 2)
        wire_put_text(out, body->class_name);
    if (optional >= 3)
        put_light(out, &body->light);
    if (optional >= 4)
        put_animation(out, &body->animation);
}

static void read_actor(Cursor *cursor, ActorSnapshot *actor)
{
    Cursor items = cursor_array(cursor);
    ActorBody *body = &actor->body;
    cursor_text(&items, body->name, sizeof body->name);
    cursor_text(&items, body->mesh, sizeof body->mesh);
    body->size_cm = read_point(&items);
    read_pose(&items, actor);
    body->flags = (int32_t)cursor_int(&items, 0, INT32_MAX);
    body->rgb = (int32_t)cursor_int(&items, 0, 0xffffff);
    body->checker_cm = cursor_finite(&items);
    cursor_text(&items, body->texture, sizeof body->texture);
    body->texture_cm = cursor_finite(&items);
    if (items.remaining > 0)
        body->emissive_rgb = color_to_rgb(read_color(&items));
    if (items.remaining > 0)
        cursor_text(&items, body->class_name, sizeof body->class_name);
    if (items.remaining > 0)
        body->light = read_light(&items);
    if (items.remaining > 0)
        body->animation = read_animation(&items);
}

static void put_sky(Bytes *out, const Sky *sky)
{
    bool has_fog = sky->fog.end_cm > 0;
    wire_put_array(out, has_fog ? 6 : 5);
    put_color(out, sky->zenith);
    put_color(out, sky->horizon);
    put_color(out, sky->ground);
    put_point(out, sky->sun_direction);
    wire_put_double(out, sky->ambient);
    if (has_fog) {
        wire_put_array(out, 3);
        put_color(out, sky->fog.color);
        wire_put_double(out, sky->fog.start_cm);
        wire_put_double(out, sky->fog.end_cm);
    }
}

static Fog read_fog(Cursor *cursor)
{
    Cursor items = cursor_array(cursor);
    Fog fog = {.color = read_color(&items)};
    fog.start_cm = cursor_finite(&items);
    fog.end_cm = cursor_finite(&items);
    if (fog.start_cm < 0 || fog.end_cm < fog.start_cm + FOG_DEPTH_MIN_CM ||
        fog.end_cm > SCENE_LENGTH_MAX_CM)
        *cursor->failed = true;
    return fog;
}

static Sky read_sky(Cursor value)
{
    Cursor items = cursor_array(&value);
    Sky sky = {.zenith = read_color(&items)};
    sky.horizon = read_color(&items);
    sky.ground = read_color(&items);
    sky.sun_direction = read_point(&items);
    sky.ambient = cursor_finite(&items);
    if (items.remaining > 0)
        sky.fog = read_fog(&items);
    if (sky.ambient < 0 || sky.ambient > 1 || fabs(vec3_length(sky.sun_direction) - 1) > 1e-6)
        *value.failed = true;
    return sky;
}

void scene_put(Bytes *out, const Scene *scene)
{
    wire_put_map(out, 6);
    wire_put_text(out, "actors");
    wire_put_array(out, scene->actors.count);
    array_for_each (actor, &scene->actors) {
        ActorBody body = actor_body(actor);
        put_actor(out, &body, &actor->pose, actor->posture, wire_put_double);
    }
    wire_put_text(out, "starts");
    wire_put_array(out, scene->starts.count);
    array_for_each (start, &scene->starts) {
        wire_put_array(out, 4);
        wire_put_vec3(out, start->position_cm);
        wire_put_double(out, start->yaw_deg);
    }
    wire_put_text(out, "goal");
    put_point(out, scene->goal_cm);
    wire_put_text(out, "goal_size");
    put_point(out, scene->goal_size_cm);
    wire_put_text(out, "sky");
    put_sky(out, &scene->sky);
    wire_put_text(out, "time_limit_frames");
    wire_put_int(out, scene->time_limit_frames);
}

static bool read_scene(const msgpack_object *map, const AssetSet *assets, Scene *scene)
{
    bool failed = false;
    Cursor value = cursor_at_key(map, "actors", &failed);
    Cursor actors = array_of_at_most(&value, SCENE_ACTORS_MAX);
    array_reserve(&scene->actors, MIN(actors.remaining, SCENE_ACTORS_MAX));
    while (actors.remaining > 0 && !failed) {
        ActorSnapshot actor = {(ActorId)scene->actors.count};
        read_actor(&actors, &actor);
        failed = failed || !scene_apply(scene, &actor, assets);
        scene_seal(scene);
    }
    value = cursor_at_key(map, "starts", &failed);
    for (Cursor starts = array_of_at_most(&value, WORLD_PAWNS_MAX);
         starts.remaining > 0 && !failed;) {
        Cursor items = cursor_array(&starts);
        Vec3 position_cm = read_lengths(&items);
        array_push(&scene->starts, (Start){position_cm, cursor_finite(&items)});
    }
    value = cursor_at_key(map, "goal", &failed);
    scene->goal_cm = read_point(&value);
    value = cursor_at_key(map, "goal_size", &failed);
    scene->goal_size_cm = read_point(&value);
    scene->sky = read_sky(cursor_at_key(map, "sky", &failed));
    value = cursor_at_key(map, "time_limit_frames", &failed);
    scene->time_limit_frames = (int32_t)cursor_int(&value, 1, INT32_MAX);
    return !failed;
}

bool scene_decode(Span bytes, const AssetSet *assets, Scene *scene, Error *error)
{
    *scene = (Scene){.clock_frames = -1};
    Document document;
    if (document_parse(&document, bytes, error)) {
        bool ok = read_scene(&document.data, assets, scene);
        document_free(&document);
        if (ok)
            return true;
    }
    scene_free(scene);
    return error_input(error, "the scene is malformed, or one of its assets is missing");
}

int32_t scene_count_actors(Span bytes)
{
    Document document;
    if (!document_parse(&document, bytes, &(Error){0}))
        return 0;
    Cursor actors = cursor_at_key(&document.data, "actors", &(bool){false});
    uint32_t count = cursor_array(&actors).remaining;
    document_free(&document);
    return (int32_t)count;
}

void scene_hash_of(Span bytes, char hash[SCENE_HASH_SIZE])
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, bytes.data, bytes.size);
    sodium_bin2hex(hash, SCENE_HASH_SIZE, digest, sizeof digest);
}

static void put_pawn(Bytes *out, const PawnSnapshot *pawn)
{
    const PawnState *state = &pawn->state;
    Vec3 at = state->position_cm, going = state->velocity_cm_s;
    const double numbers[] = {at.x,           at.y,    at.z,    state->pitch_deg,
                              state->yaw_deg, going.x, going.y, going.z};
    wire_put_array(out, COUNT_OF(numbers) + (pawn->has_flash ? 8 : pawn->posture ? 6 : 5));
    wire_put_int(out, pawn->id);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_short_number(out, numbers[i]);
    wire_put_bool(out, state->grounded);
    wire_put_int(out, pawn->body);
    wire_put_int(out, pawn->team);
    wire_put_int(out, pawn->health);
    if (pawn->posture || pawn->has_flash)
        wire_put_int(out, pawn->posture);
    if (pawn->has_flash) {
        wire_put_int(out, pawn->flash);
        wire_put_int(out, pawn->flash_distance_cm);
    }
}

static void put_scores(Bytes *out, const int32_t scores[TEAMS_MAX])
{
    size_t count = TEAMS_MAX;
    while (count > 0 && scores[count - 1] == 0)
        count--;
    wire_put_array(out, count);
    for (size_t i = 0; i < count; i++)
        wire_put_int(out, scores[i]);
}

void snapshot_put(Bytes *out, const Snapshot *snapshot)
{
    bool is_complete = snapshot->complete_end > 0;
    wire_put_array(out, is_complete ? 6 : 4);
    wire_put_int(out, snapshot->world_frame);
    wire_put_array(out, snapshot->pawns.count);
    array_for_each (pawn, &snapshot->pawns)
        put_pawn(out, pawn);
    wire_put_array(out, snapshot->actors.count);
    array_for_each (actor, &snapshot->actors) {
        bool has_body = actor->body.mesh[0];
        wire_put_array(out, 2 + has_body);
        wire_put_int(out, actor->id);
        put_pose(out, &actor->pose, actor->posture, put_short_number);
        if (has_body)
            put_actor(out, &actor->body, &actor->pose, actor->posture, put_short_number);
    }
    put_scores(out, snapshot->scores);
    if (is_complete) {
        wire_put_int(out, snapshot->complete_from);
        wire_put_int(out, snapshot->complete_end);
    }
}

static void read_pawn(Cursor *pawns, PawnSnapshot *pawn)
{
    Cursor items = cursor_array(pawns);
    pawn->id = (PawnId)cursor_int(&items, 0, WORLD_PAWNS_MAX - 1);
    pawn->state.position_cm = read_lengths(&items);
    pawn->state.pitch_deg = cursor_finite(&items);
    pawn->state.yaw_deg = cursor_finite(&items);
    pawn->state.velocity_cm_s = cursor_vec3(&items);
    pawn->state.grounded = cursor_bool(&items);
    pawn->body = (ActorId)cursor_int(&items, ACTOR_NONE, ACTOR_ID_MAX);
    pawn->team = (int32_t)cursor_int(&items, 0, TEAMS_MAX);
    pawn->health = (int32_t)cursor_int(&items, INT32_MIN, INT32_MAX);
    pawn->posture = read_posture(&items);
    pawn->has_flash = items.remaining > 0;
    pawn->flash = pawn->has_flash ? (ActorId)cursor_int(&items, 0, ACTOR_ID_MAX) : ACTOR_NONE;
    pawn->flash_distance_cm =
        pawn->has_flash ? (int32_t)cursor_int(&items, 0, FLASH_DISTANCE_MAX_CM) : 0;
}

void snapshot_read(Cursor *cursor, Snapshot *snapshot)
{
    Cursor items = cursor_array(cursor);
    snapshot->world_frame = (int32_t)cursor_int(&items, -1, INT32_MAX);
    snapshot->pawns.count = 0;
    for (Cursor pawns = array_of_at_most(&items, WORLD_PAWNS_MAX);
         pawns.remaining > 0 && !*cursor->failed;) {
        array_reserve(&snapshot->pawns, 1);
        read_pawn(&pawns, &snapshot->pawns.items[snapshot->pawns.count++]);
    }
    snapshot->actors.count = 0;
    for (Cursor actors = array_of_at_most(&items, SCENE_SLOTS_MAX);
         actors.remaining > 0 && !*cursor->failed;) {
        Cursor actor = cursor_array(&actors);
        ActorId id = (ActorId)cursor_int(&actor, 0, ACTOR_ID_MAX);
        ActorSnapshot change = {id};
        read_pose(&actor, &change);
        if (actor.remaining > 0)
            read_actor(&actor, &change);
        array_push(&snapshot->actors, change);
    }
    Cursor scores = cursor_array(&items);
    for (size_t i = 0; i < TEAMS_MAX; i++)
        snapshot->scores[i] =
            scores.remaining > 0 ? (int32_t)cursor_int(&scores, INT32_MIN, INT32_MAX) : 0;
    bool is_complete = items.remaining >= 2;
    snapshot->complete_from = is_complete ? (ActorId)cursor_int(&items, 0, ACTOR_ID_MAX) : 0;
    snapshot->complete_end = is_complete ? (ActorId)cursor_int(&items, 0, ACTOR_ID_MAX + 1) : 0;
}
