#include "common/render/shadows.h"

#include "common/render/renderer.h"
#include "common/render/visibility_buffer.h"

// Of the shadow maps of one image, which then fit in the cache together.
#define SUN_TEXELS_MAX 6291456
#define LAMP_TEXELS_MAX 10485760
_Static_assert((SUN_TEXELS_MAX + LAMP_TEXELS_MAX) * sizeof(float) <= RENDERER_CACHE_BYTES,
               "a still scene draws no map twice");
#define COARSENESS_MAX 256

#define EVERY_PIXEL ((TileMask){.halves = {UINT64_MAX, UINT64_MAX}})
#define NO_BOUNDS ((FloatBounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

// The work for one light.
typedef struct LightPass {
    VisibilityBuffer *vis_buffer;
    Shadows *shadows;
    const ShadowLight *light;
    LightSource source;
    int lamp; // its index, or -1 for the sun
    MapDetail detail;
    bool has_offsets; // of the present tile
    TileRays rays;
} LightPass;

// A node, or on level -1 a tile.
typedef struct Cell {
    int level, x, y;
} Cell;

static Tile tile_at(VisibilityBuffer *vis_buffer, Cell cell)
{
    return (Tile){&vis_buffer->buffer, &vis_buffer->shadows.light.rays, cell.x * TILE_WIDTH,
                  cell.y * TILE_HEIGHT};
}

static TileNode *node_at(const Shadows *shadows, Cell cell)
{
    const TileLevel *level = &shadows->levels[cell.level];
    return &shadows->nodes.items[level->first_node + (size_t)(cell.y * level->across + cell.x)];
}

static Cell child_of(Cell cell, int index)
{
    return (Cell){cell.level - 1, cell.x * NODE_SIDE + index % NODE_SIDE,
                  cell.y * NODE_SIDE + index / NODE_SIDE};
}

static Cell root_of(const Shadows *shadows)
{
    return (Cell){shadows->level_count - 1, 0, 0};
}

static void lay_out_tree(Shadows *shadows)
{
    int across = shadows->tiles_across, down = shadows->tiles_down;
    size_t node_count = 0;
    shadows->level_count = 0;
    do {
        across = howmany(across, NODE_SIDE);
        down = howmany(down, NODE_SIDE);
        shadows->levels[shadows->level_count++] = (TileLevel){node_count, across, down};
        node_count += (size_t)(across * down);
    } while (across * down > 1);
    array_reserve(&shadows->nodes, node_count);
}

static bool is_in_image(const Shadows *shadows, Cell cell)
{
    return cell.x < shadows->levels[cell.level].across && cell.y < shadows->levels[cell.level].down;
}

// Of all its cells.
static FloatBounds bounds_of_node(const TileNode *node)
{
    FloatBounds all = NO_BOUNDS;
    for (int i = 0; i < NODE_CELLS; i++) {
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            all.min[axis] = MIN(all.min[axis], node->min[axis][i]);
            all.max[axis] = MAX(all.max[axis], node->max[axis][i]);
        }
    }
    return all;
}

static FloatBounds bound_node(VisibilityBuffer *vis_buffer, Cell cell)
{
    Shadows *shadows = &vis_buffer->shadows;
    TileNode *node = node_at(shadows, cell);
    if (cell.level == 0) {
        shadows->kernels->bound_tiles(tile_at(vis_buffer, child_of(cell, 0)), node);
        return bounds_of_node(node);
    }
    node->occupied = 0;
    for (int i = 0; i < NODE_CELLS; i++) {
        Cell child = child_of(cell, i);
        FloatBounds bounds =
            is_in_image(shadows, child) ? bound_node(vis_buffer, child) : NO_BOUNDS;
        node->occupied |= (CellSet)(bounds.min[0] <= bounds.max[0]) << i;
        for (int axis = 0; axis < 3; axis++) {
            node->min[axis][i] = bounds.min[axis];
            node->max[axis][i] = bounds.max[axis];
        }
    }
    return bounds_of_node(node);
}

// Tracing

static inline TileMask mask_without(TileMask mask, TileMask removed)
{
    return (TileMask){
        .halves = {mask.halves[0] & ~removed.halves[0], mask.halves[1] & ~removed.halves[1]}};
}

static inline bool mask_is_empty(TileMask mask)
{
    return (mask.halves[0] | mask.halves[1]) == 0;
}

static FloatBounds bounds_of_tile(const Shadows *shadows, Cell tile)
{
    const TileNode *node = node_at(shadows, (Cell){0, tile.x / NODE_SIDE, tile.y / NODE_SIDE});
    int i = tile.y % NODE_SIDE * NODE_SIDE + tile.x % NODE_SIDE;
    return (FloatBounds){{node->min[0][i], node->min[1][i], node->min[2][i]},
                         {node->max[0][i], node->max[1][i], node->max[2][i]}};
}

// The faces of the lamp's cube that may see a part of the tile.
static uint32_t faces_toward(const LightPass *pass, const FloatBounds *tile)
{
    float reaches[CUBE_FACES], gap = 0;
    for (int face = 0; face < CUBE_FACES; face++) {
        int axis = face / 2;
        float position = pass->source.position[axis];
        reaches[face] = face % 2 ? position - tile->min[axis] : tile->max[axis] - position;
        gap = MAX(gap, -reaches[face]);
    }
    uint32_t faces = 0;
    for (int face = 0; face < CUBE_FACES; face++)
        faces |= (uint32_t)(reaches[face] >= gap) << face;
    return faces;
}

// A map fits its mesh more closely than the bounds that were culled.
static bool map_may_cover(const MapProjection *map, const FloatBounds *tile)
{
    const AffineRow *rows[] = {&map->column, &map->row};
    const float sizes[] = {(float)map->width, (float)map->height};
    for (int side = 0; side < 4; side++) {
        // How far inside that edge of the map a point is, times its divisor.
        const AffineRow *row = rows[side / 2];
        float sign = side % 2 ? -1 : 1, edge = side % 2 ? sizes[side / 2] : 0;
        float most = sign * row->offset + edge * map->divisor.offset;
        for (int axis = 0; axis < 3; axis++) {
            float slope = sign * row->slope[axis] + edge * map->divisor.slope[axis];
            most += MAX(slope * tile->min[axis], slope * tile->max[axis]);
        }
        if (most < 0)
            return false;
    }
    return true;
}

static TileMask trace_mesh(LightPass *pass, Cell tile, uint32_t index, TileMask lit)
{
    Shadows *shadows = pass->shadows;
    VisibilityBuffer *vis_buffer = pass->vis_buffer;
    Caster *caster = &shadows->lights.casters.items[index];
    if (caster->shape < 0) {
        caster->shape = (int32_t)shadows->caster_maps.count;
        array_push(&shadows->caster_maps, (CasterMaps){index});
    }
    CasterMaps *maps = &shadows->caster_maps.items[caster->shape];
    FloatBounds bounds = bounds_of_tile(shadows, tile);
    for (uint32_t faces = pass->lamp < 0 ? 1 : faces_toward(pass, &bounds); faces;
         faces &= faces - 1) {
        int face = __builtin_ctz(faces);
        if (!(maps->fetched >> face & 1)) {
            maps->fetched |= 1u << face;
            MapRequest request = {pass->detail, pass->light, caster,
                                  poser_actor(&vis_buffer->poser, caster->actor), face};
            maps->faces[face] =
                shadow_map_get(&shadows->map_cache, &vis_buffer->rasteriser, &request);
        }
        if (!maps->faces[face].texels || !map_may_cover(&maps->faces[face], &bounds))
            continue;
        if (!pass->has_offsets)
            shadows->kernels->find_offsets(tile_at(vis_buffer, tile), &pass->rays);
        pass->has_offsets = true;
        lit = mask_without(lit, shadows->kernels->trace_map(&pass->rays, &maps->faces[face]));
    }
    return lit;
}

// Returns those of the lit pixels that the caster leaves lit.
static TileMask trace_caster(LightPass *pass, Cell tile, uint32_t index, TileMask lit)
{
    Shadows *shadows = pass->shadows;
    const ShadowKernels *kernels = shadows->kernels;
    Caster *caster = &shadows->lights.casters.items[index];
    if (caster->kind == CASTER_ALIGNED_BOX)
        return mask_without(lit, kernels->trace_box(&pass->rays, &caster->bounds));
    if (caster->kind == CASTER_MESH)
        return trace_mesh(pass, tile, index, lit);
    Vec3 eye_cm = pass->vis_buffer->view.eye_cm;
    if (caster->kind == CASTER_POLYHEDRON) {
        if (caster->shape < 0) {
            caster->shape = (int32_t)shadows->polyhedra.count;
            array_push(&shadows->polyhedra, caster_polyhedron(caster->actor, eye_cm));
        }
        return mask_without(
            lit, kernels->trace_polyhedron(&pass->rays, &shadows->polyhedra.items[caster->shape]));
    }
    if (caster->shape < 0) {
        caster->shape = (int32_t)shadows->round_shapes.count;
        array_push(&shadows->round_shapes, caster_round_shape(caster->actor, eye_cm));
    }
    const RoundShape *shape = &shadows->round_shapes.items[caster->shape];
    for (int i = 0; i < shape->part_count; i++)
        lit = mask_without(lit, kernels->trace_quadric(&pass->rays, &shape->parts[i]));
    return lit;
}

static void set_tile(const LightPass *pass, Cell tile, TileMask lit)
{
    Shadows *shadows = pass->shadows;
    if (pass->lamp < 0) {
        TileMask shadowed = mask_without(EVERY_PIXEL, lit);
        if (!mask_is_empty(shadowed))
            shadows->kernels->mark_shadowed(tile_at(pass->vis_buffer, tile), shadowed);
    } else if (!mask_is_empty(lit)) {
        size_t index = (size_t)tile.y * (size_t)shadows->tiles_across + (size_t)tile.x;
        shadows->tile_lamps.items[index] |= (LampSet)1 << pass->lamp;
        shadows->lit.items[(size_t)pass->lamp * shadows->tile_lamps.count + index] = lit;
    }
}

// The cell is wholly lit, or wholly in shadow.
static void set_cell(const LightPass *pass, Cell cell, TileMask lit)
{
    if (cell.level < 0) {
        set_tile(pass, cell, lit);
        return;
    }
    for (CellSet set = node_at(pass->shadows, cell)->occupied; set; set &= set - 1)
        set_cell(pass, child_of(cell, __builtin_ctz(set)), lit);
}

static void trace_tile(LightPass *pass, Cell tile, const uint32_t *indices, size_t count)
{
    TileMask lit = pass->shadows->kernels->start_rays(tile_at(pass->vis_buffer, tile),
                                                      &pass->source, &pass->rays);
    pass->has_offsets = false;
    Shadows *shadows = pass->shadows;
    uint16_t *spent =
        pass->lamp < 0 ? NULL
                       : &shadows->tile_lamp_casters.items[tile.y * shadows->tiles_across + tile.x];
    size_t allowed = spent ? TILE_LAMP_CASTERS_MAX - *spent : TILE_SUN_CASTERS_MAX, traced = 0;
    for (; traced < MIN(count, allowed) && !mask_is_empty(lit); traced++)
        lit = trace_caster(pass, tile, indices[traced], lit);
    if (spent)
        *spent += (uint16_t)traced;
    if (!spent || traced == count)
        set_tile(pass, tile, lit);
}

static void trace_node(LightPass *pass, Cell cell, const uint32_t *indices, size_t count)
{
    Shadows *shadows = pass->shadows;
    const TileNode *node = node_at(shadows, cell);
    size_t start = (size_t)cell.level * shadows->lights.casters.count;
    Candidate *candidates = shadows->candidates.items + start;
    uint32_t *child_indices = shadows->indices.items + start;
    CellSet open = node->occupied, doubtful = 0;
    count = shadows->kernels->cull_casters(node, &pass->source, shadows->lights.casters.items,
                                           indices, count, &open, candidates);
    for (size_t i = 0; i < count; i++)
        doubtful |= candidates[i].cells;

    // Pixels start lit by the sun, and by no lamp.
    CellSet settled = pass->lamp < 0 ? node->occupied & ~open : open & ~doubtful;
    for (; settled; settled &= settled - 1)
        set_cell(pass, child_of(cell, __builtin_ctz(settled)),
                 pass->lamp < 0 ? (TileMask){0} : EVERY_PIXEL);

    for (CellSet set = open & doubtful; set; set &= set - 1) {
        int index = __builtin_ctz(set);
        size_t child_count = 0;
        for (size_t i = 0; i < count; i++) {
            child_indices[child_count] = candidates[i].caster;
            child_count += candidates[i].cells >> index & 1;
        }
        if (cell.level > 0)
            trace_node(pass, child_of(cell, index), child_indices, child_count);
        else
            trace_tile(pass, child_of(cell, index), child_indices, child_count);
    }
}

static void trace_light(LightPass *pass, const ShadowLight *light, int lamp)
{
    Shadows *shadows = pass->shadows;
    pass->light = light;
    pass->lamp = lamp;
    pass->source = light_source_of(light, pass->vis_buffer->view.eye_cm);
    pass->rays.end = pass->source.ray_end;
    for (int axis = 0; lamp < 0 && axis < 3; axis++) {
        float direction = pass->source.position[axis] + DIRECTION_MIN, inverse = 1 / direction;
        for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
            pass->rays.directions[axis][pixel] = direction;
            pass->rays.inverse_directions[axis][pixel] = inverse;
        }
    }
    trace_node(pass, root_of(shadows), shadows->lights.reached.items + light->first_caster,
               light->caster_count);
    array_for_each (maps, &shadows->caster_maps)
        shadows->lights.casters.items[maps->caster].shape = -1;
    shadows->caster_maps.count = 0;
}

// The finest at which the maps of those lights take no more than so many texels.
static MapDetail detail_for(const VisibilityBuffer *vis_buffer, const ShadowLight *lights,
                            size_t count, double texels_max)
{
    const Lights *all = &vis_buffer->shadows.lights;
    MapDetail detail = {&vis_buffer->view, 1};
    for (; all->has_meshes && detail.coarseness < COARSENESS_MAX; detail.coarseness *= 2) {
        double texels = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t *indices = all->reached.items + lights[i].first_caster;
            for (size_t j = 0; j < lights[i].caster_count; j++)
                if (all->casters.items[indices[j]].kind == CASTER_MESH)
                    texels +=
                        shadow_map_texels(detail, &lights[i], &all->casters.items[indices[j]]);
        }
        if (texels <= texels_max)
            break;
    }
    return detail;
}

static Vec3 ambient_of(const Sky *sky)
{
    return vec3_scale(shading_ambient_tint(sky->ambient), sky->ambient);
}

static void start_light(Shadows *shadows, const View *view, const Sky *sky)
{
    SceneLight *light = &shadows->light;
    PixelRays rays = view_rays(view);
    floats_from_vec3(rays.first, light->rays.first);
    floats_from_vec3(rays.per_x, light->rays.per_x);
    floats_from_vec3(rays.per_y, light->rays.per_y);
    floats_from_vec3(vec3_scale(sky->sun_direction, 1.0 / NORMAL_LENGTH), light->sun_direction);
    Vec3 ambient = vec3_scale(ambient_of(sky), LIGHT_ONE);
    floats_from_vec3(ambient, light->ambient);
    floats_from_vec3(vec3_sub((Vec3){LIGHT_ONE, LIGHT_ONE, LIGHT_ONE}, ambient),
                     light->sunlit_gain);
    floats_from_vec3(vec3_scale(ambient, FAR_SIDE_DIMMING), light->far_side_gain);
    light->tiles_across = shadows->tiles_across = howmany(view->width, TILE_WIDTH);
    shadows->tiles_down = howmany(view->height, TILE_HEIGHT);
    if (!shadows->lights.has_lamps)
        return;
    size_t tile_count = (size_t)shadows->tiles_across * (size_t)shadows->tiles_down;
    shadows->tile_lamps.count = 0;
    array_reserve(&shadows->tile_lamps, tile_count);
    shadows->tile_lamps.count = tile_count;
    memset(shadows->tile_lamps.items, 0, tile_count * sizeof(LampSet));
    array_reserve(&shadows->tile_lamp_casters, tile_count);
    memset(shadows->tile_lamp_casters.items, 0, tile_count * sizeof(uint16_t));
    light->tile_lamps = shadows->tile_lamps.items;
}

void visibility_buffer_trace_shadows(VisibilityBuffer *vis_buffer, const Scene *scene)
{
    Shadows *shadows = &vis_buffer->shadows;
    Lights *lights = &shadows->lights;
    start_light(shadows, &vis_buffer->view, &scene->sky);
    if (lights->casters.count == 0 && lights->lamps.count == 0)
        return;
    lay_out_tree(shadows);
    FloatBounds seen = bound_node(vis_buffer, root_of(shadows));
    lights_choose_lamps(lights, vis_buffer->view.eye_cm, &seen);
    size_t room = (size_t)shadows->level_count * lights->casters.count + 1;
    array_reserve(&shadows->indices, room);
    array_reserve(&shadows->candidates, room);
    array_reserve(&shadows->lit, lights->lamps.count * shadows->tile_lamps.count);
    shadows->polyhedra.count = shadows->round_shapes.count = 0;

    LightPass pass;
    pass.vis_buffer = vis_buffer;
    pass.shadows = shadows;
    pass.detail = detail_for(vis_buffer, &lights->sun, 1, SUN_TEXELS_MAX);
    trace_light(&pass, &lights->sun, -1);
    pass.detail = detail_for(vis_buffer, lights->lamps.items, lights->lamps.count, LAMP_TEXELS_MAX);
    for (size_t i = 0; i < lights->lamps.count; i++) {
        Lamp *lamp = &shadows->light.lamps[i];
        *lamp =
            lamp_of(lights->lamps.items[i].lamp, vis_buffer->view.eye_cm, ambient_of(&scene->sky));
        lamp->lit = shadows->lit.items + i * shadows->tile_lamps.count;
        trace_light(&pass, &lights->lamps.items[i], (int)i);
    }
    shadow_map_cache_trim(&shadows->map_cache);
}

size_t shadows_bytes(const Shadows *shadows)
{
    return lights_bytes(&shadows->lights) + ARRAY_BYTES(&shadows->nodes) +
           ARRAY_BYTES(&shadows->indices) + ARRAY_BYTES(&shadows->candidates) +
           ARRAY_BYTES(&shadows->polyhedra) + ARRAY_BYTES(&shadows->round_shapes) +
           ARRAY_BYTES(&shadows->caster_maps) + ARRAY_BYTES(&shadows->tile_lamps) +
           ARRAY_BYTES(&shadows->tile_lamp_casters) + ARRAY_BYTES(&shadows->lit) +
           shadow_map_cache_bytes(&shadows->map_cache);
}

void shadows_free(Shadows *shadows)
{
    lights_free(&shadows->lights);
    array_free(&shadows->nodes);
    array_free(&shadows->indices);
    array_free(&shadows->candidates);
    array_free(&shadows->polyhedra);
    array_free(&shadows->round_shapes);
    array_free(&shadows->caster_maps);
    array_free(&shadows->tile_lamps);
    array_free(&shadows->tile_lamp_casters);
    array_free(&shadows->lit);
    shadow_map_cache_free(&shadows->map_cache);
}
