// Turns the visibility buffer into an image. Each pixel is painted once, in a run with its
// neighbours on the same face, however many surfaces lay behind it.
#include "common/render/visibility_buffer.h"

#define PREFETCHED_PER_ROW_MAX 4u

// Neighbouring runs that are sampled, and wait to be painted together.
typedef struct PixelSpan {
    Run run;
    const ShadedMaterial *material; // NULL if none wait
    bool repeats;
} PixelSpan;

static void shade_face(VisibilityBuffer *vis_buffer, uint32_t face_index, FaceShading *shading)
{
    const Face *face = &vis_buffer->faces.items[face_index];
    const ActorView *seen = &vis_buffer->actor_views.items[face->owner];
    shading_face(seen, vis_buffer->materials.items + seen->first_material, face, shading);
}

static inline const FaceShading *find_shading(VisibilityBuffer *vis_buffer, uint32_t face_index)
{
    ResolveScratch *scratch = vis_buffer->scratch;
    uint32_t slot = face_index % SHADING_CACHE_SLOTS;
    if (scratch->slot_faces[slot] != face_index) {
        scratch->slot_faces[slot] = face_index;
        shade_face(vis_buffer, face_index, &scratch->slot_shadings[slot]);
    }
    return &scratch->slot_shadings[slot];
}

static bool has_few_faces(const VisibilityBuffer *vis_buffer)
{
    return vis_buffer->faces.count <= SHADING_CACHE_SLOTS;
}

static inline void flush_span(VisibilityBuffer *vis_buffer, PixelSpan *span)
{
    if (span->material)
        vis_buffer->texturing->paint_material(vis_buffer->scratch->colors, span->run,
                                              span->material, span->repeats,
                                              &vis_buffer->scratch->samples);
    span->material = NULL;
}

static void extend_span(VisibilityBuffer *vis_buffer, PixelSpan *span, Run run,
                        const FaceShading *shading)
{
    if (shading->material != span->material || shading->repeats != span->repeats) {
        flush_span(vis_buffer, span);
        *span = (PixelSpan){run, shading->material, shading->repeats};
    }
    span->run.right = run.right;
}

// Returns how many runs there are. On a dense mesh each has a face of its own, so its data is
// prefetched.
static int find_runs(VisibilityBuffer *vis_buffer, const Tag *tags)
{
    ResolveScratch *scratch = vis_buffer->scratch;
    int count = vis_buffer->kernels->find_runs(tags, vis_buffer->view.width, scratch->run_ends);
    for (int i = 0; i < count && !has_few_faces(vis_buffer); i++) {
        uint32_t face_index = tags[scratch->run_ends[i] - 1] / 2;
        if (face_index == 0)
            continue;
        const Face *face = &vis_buffer->faces.items[face_index];
        const Mesh *mesh = vis_buffer->actor_views.items[face->owner].actor->mesh;
        __builtin_prefetch(&mesh->clusters.triangles[face->triangle]);
        if (mesh->surfaces) {
            __builtin_prefetch(&mesh->surfaces[face->triangle]);
            __builtin_prefetch(&mesh->surfaces[face->triangle].has_uvs);
        }
    }
    return count;
}

static void paint_run(VisibilityBuffer *vis_buffer, PixelSpan *span, Run run,
                      const FaceShading *shading, Row row, int y)
{
    static const Gradient NO_SUN = {0};
    const Kernels *kernels = vis_buffer->kernels;
    ResolveScratch *scratch = vis_buffer->scratch;
    bool is_shadowed = shading->receives_shadows & row.tags[run.left] & TAG_SHADOWED;
    if (vis_buffer->light_model == LIGHT_LAMPS) {
        if (shading->is_smooth)
            vis_buffer->lighting->paint_normals(scratch->normals, run, shading->normals,
                                                row.inverse_depths, y);
        else
            kernels->paint_plain(scratch->normals, run, shading->normal);
    }
    if (shading->kind == MATERIAL_SAMPLED) {
        bool is_unlit = vis_buffer->light_model == LIGHT_PLANAR_SHADOWS && is_shadowed;
        extend_span(vis_buffer, span, run, shading);
        vis_buffer->texturing->sample_face(&scratch->samples, run, &shading->mapping,
                                           is_unlit ? &NO_SUN : &shading->facing, is_shadowed,
                                           row.inverse_depths, y);
        return;
    }
    flush_span(vis_buffer, span);
    PackedColor color = shading->colors[is_shadowed];
    if (shading->kind == MATERIAL_ATLAS)
        vis_buffer->atlas->sample_run(&scratch->atlas_samples, scratch->colors, run,
                                      &shading->atlas, color, row.inverse_depths, y);
    else if (shading->kind == MATERIAL_CHECKER)
        kernels->paint_checker(scratch->colors, run, color, &shading->mapping, row.inverse_depths,
                               y);
    else
        kernels->paint_plain(scratch->colors, run, color);
}

// What is done to a run once its whole row is painted.
typedef void RunPass(VisibilityBuffer *vis_buffer, Run run, const FaceShading *shading, Row row,
                     int y);

static void tint_run(VisibilityBuffer *vis_buffer, Run run, const FaceShading *shading, Row row,
                     int y)
{
    if (shading->is_tinted)
        vis_buffer->lighting->tint_run(vis_buffer->scratch->colors, run, shading->tint,
                                       row.inverse_depths, y);
}

static void paint_emission(VisibilityBuffer *vis_buffer, Run run, const FaceShading *shading,
                           Emission emission, Row row, int y)
{
    ResolveScratch *scratch = vis_buffer->scratch;
    if (!emission.texture) {
        vis_buffer->kernels->paint_plain(scratch->emission, run, emission.color);
        return;
    }
    Mapping mapping = shading->mapping;
    mapping.width = (float)emission.texture->width;
    mapping.height = (float)emission.texture->height;
    ShadedMaterial unlit = {emission.texture, .sunlit = emission.color, .shaded = emission.color,
                            .far_side = emission.color};
    vis_buffer->texturing->sample_face(&scratch->samples, run, &mapping, &(Gradient){0}, false,
                                       row.inverse_depths, y);
    vis_buffer->texturing->paint_material(scratch->emission, run, &unlit, shading->repeats,
                                          &scratch->samples);
}

static void emit_run(VisibilityBuffer *vis_buffer, Run run, const FaceShading *shading, Row row,
                     int y)
{
    for (size_t i = 0; shading->is_emissive && i < COUNT_OF(shading->material->emissions); i++) {
        if (shading->material->emissions[i].color == 0)
            continue;
        paint_emission(vis_buffer, run, shading, shading->material->emissions[i], row, y);
        vis_buffer->lighting->emit_run(vis_buffer->scratch->colors, run,
                                       vis_buffer->scratch->emission);
    }
}

static void revisit_runs(VisibilityBuffer *vis_buffer, int count, Row row, int y, RunPass *pass)
{
    Run run = {0, 0};
    for (int i = 0; i < count; i++) {
        run = (Run){run.right, vis_buffer->scratch->run_ends[i]};
        if (row.tags[run.left] != TAG_SKY)
            pass(vis_buffer, run, find_shading(vis_buffer, row.tags[run.left] / 2), row, y);
    }
}

static void paint_row(VisibilityBuffer *vis_buffer, const Sky *sky, int y)
{
    const View *view = &vis_buffer->view;
    ResolveScratch *scratch = vis_buffer->scratch;
    Row row = visibility_row(&vis_buffer->buffer, y);
    SkyRow sky_row = {0}; // until it is needed
    PixelSpan span = {0};
    Run run = {0, 0}, atlas_span = {view->width, 0};
    bool has_tints = false, has_emission = false;
    int count = find_runs(vis_buffer, row.tags);
    for (int i = 0; i < count; i++) {
        run = (Run){run.right, scratch->run_ends[i]};
        Tag tag = row.tags[run.left];
        if (tag == TAG_SKY) {
            flush_span(vis_buffer, &span);
            if (!sky_row.lengths)
                sky_row = shading_sky_row(view, &vis_buffer->ray_lengths, sky, y);
            if (view->axes.right.z == 0)
                vis_buffer->kernels->paint_sky(scratch->colors, run, &sky_row);
            else
                shading_paint_rolled_sky(scratch->colors, run, view, &vis_buffer->ray_lengths, sky,
                                         y);
            continue;
        }
        const FaceShading *shading = find_shading(vis_buffer, tag / 2);
        has_tints |= shading->is_tinted;
        has_emission |= shading->is_emissive;
        if (shading->kind == MATERIAL_ATLAS)
            atlas_span = (Run){MIN(atlas_span.left, run.left), run.right};
        paint_run(vis_buffer, &span, run, shading, row, y);
    }
    flush_span(vis_buffer, &span);
    if (atlas_span.left < atlas_span.right)
        vis_buffer->atlas->apply_texels(scratch->colors, atlas_span, &scratch->atlas_samples);

    if (has_tints)
        revisit_runs(vis_buffer, count, row, y, tint_run);
    if (vis_buffer->light_model == LIGHT_LAMPS)
        vis_buffer->lighting->light_row(scratch->colors, scratch->normals, row, view->width, y,
                                        &vis_buffer->shadows.light);
    if (has_emission)
        revisit_runs(vis_buffer, count, row, y, emit_run);
    if (sky->fog.end_cm > 0) {
        FogRow fog = shading_fog_row(view, &vis_buffer->ray_lengths, &sky->fog, y);
        vis_buffer->lighting->fog_row(scratch->colors, row.inverse_depths, view->width, &fog);
    }
}

// What culling reads of the row's share of the actors.
static void prefetch_actors(const Scene *scene, int y, int height)
{
    size_t share = MIN(howmany(scene->actors.count, (size_t)height), PREFETCHED_PER_ROW_MAX);
    for (size_t i = share * y; i < MIN(share * (y + 1), scene->actors.count); i++) {
        const Actor *actor = &scene->actors.items[i];
        memory_prefetch(&actor->mesh, offsetof(Actor, pose) - offsetof(Actor, mesh));
        memory_prefetch(&actor->stretch, offsetof(Actor, animation) - offsetof(Actor, stretch));
    }
}

void visibility_buffer_resolve(VisibilityBuffer *vis_buffer, const Sky *sky,
                               const Scene *prefetched, Image *image)
{
    if (!vis_buffer->scratch) {
        vis_buffer->scratch_memory = memory_new(1, sizeof(ResolveScratch) + CACHE_LINE_BYTES);
        vis_buffer->scratch = next_cache_line(vis_buffer->scratch_memory);
    }
    ResolveScratch *scratch = vis_buffer->scratch;
    memset(scratch->slot_faces, TAG_SKY,
           MIN(vis_buffer->faces.count, SHADING_CACHE_SLOTS) * sizeof *scratch->slot_faces);
    for (int y = 0; y < image->height; y++) {
        size_t start = (size_t)y * (size_t)image->width;
        if (prefetched)
            prefetch_actors(prefetched, y, image->height);
        if (image->rgb) {
            // A batch's images are far larger than the cache.
            for (int byte = 0; byte < 3 * image->width; byte += CACHE_LINE_BYTES)
                __builtin_prefetch(image->rgb + 3 * start + byte, 1);
            paint_row(vis_buffer, sky, y);
        }
        vis_buffer->kernels->finish_row(scratch->colors, visibility_row(&vis_buffer->buffer, y),
                                        image->width, image->rgb ? image->rgb + 3 * start : NULL,
                                        image->depth ? image->depth + start : NULL);
    }
}
