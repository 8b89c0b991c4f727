#include "common/importer/gltf_animation.h"

#include "common/base/maths.h"
#include "common/base/text.h"
#include "common/importer/parent.h"

#define COMPONENT_FLOAT 5126
#define SPLINE_KEYS_PER_S 60
#define SPLINE_PIECES_MIN 4
#define SPLINE_PIECES_MAX 64
// A step comes this much early, so that rounding cannot put it after the frame that it is meant
// for.
#define STEP_LEAD_S 1e-4
#define HIDDEN_PART_SCALE 1e-3

typedef Array(float) Floats;

typedef struct Curve {
    size_t width; // of a value
    Floats times, values;
} Curve;

static json_t *item_of(const GltfDocument *document, const char *list, const json_t *object,
                       const char *key)
{
    return json_object_get(object, key)
               ? json_array_get(json_object_get(document->root, list), gltf_size(object, key))
               : NULL;
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *shape_name(size_t width)
{
    return width == 1 ? "SCALAR" : width == 3 ? "VEC3" : width == 4 ? "VEC4" : "MAT4";
}

static bool has_floats(const json_t *accessor, size_t width)
{
    return gltf_size(accessor, "componentType") == COMPONENT_FLOAT &&
           text_equal(text_of(accessor, "type"), shape_name(width));
}

// Returns false if they are not simply in a buffer.
static bool read_floats(const GltfDocument *document, const json_t *accessor, size_t width,
                        Floats *floats)
{
    const json_t *view = item_of(document, "bufferViews", accessor, "bufferView");
    if (!view || json_object_get(accessor, "sparse"))
        return false;
    const Bytes *buffer = &document->buffers.items[gltf_size(view, "buffer")];
    floats->count = gltf_size(accessor, "count") * width;
    floats->items = memory_copy(buffer->items + gltf_size(view, "byteOffset") +
                                    gltf_size(accessor, "byteOffset"),
                                floats->count * sizeof(float));
    return true;
}

// Puts them in `added`, which will be the document's last buffer. Returns their accessor's index.
static json_t *add_floats(const GltfDocument *document, Bytes *added, const Floats *floats,
                          size_t width)
{
    json_t *views = json_object_get(document->root, "bufferViews");
    json_t *accessors = json_object_get(document->root, "accessors");
    size_t size = floats->count * sizeof(float);
    json_array_append_new(
        accessors, json_pack("{sI si sI ss}", "bufferView", (json_int_t)json_array_size(views),
                             "componentType", COMPONENT_FLOAT, "count",
                             (json_int_t)(floats->count / width), "type", shape_name(width)));
    json_array_append_new(
        views, json_pack("{sI sI sI}", "buffer", (json_int_t)document->buffers.count, "byteOffset",
                         (json_int_t)added->count, "byteLength", (json_int_t)size));
    bytes_append(added, floats->items, size);
    return json_integer((json_int_t)json_array_size(accessors) - 1);
}

// Clips

static void add_key(Curve *curve, double time_s, const float *value)
{
    array_push(&curve->times, (float)time_s);
    for (size_t i = 0; i < curve->width; i++)
        array_push(&curve->values, value[i]);
}

static void sample_steps(const Curve *steps, Curve *linear)
{
    const float *times = steps->times.items, *values = steps->values.items;
    size_t last = steps->times.count - 1;
    for (size_t i = 1; i <= last; i++) {
        double time_s = greater(times[i] - STEP_LEAD_S, lesser(times[i - 1], times[i]));
        add_key(linear, time_s, values + (i - 1) * steps->width);
        add_key(linear, time_s, values + i * steps->width);
    }
    add_key(linear, times[last], values + last * steps->width);
}

// Each key of the Hermite spline has the slope before it, its value, and the slope after it.
static void sample_spline(const Curve *spline, Curve *linear)
{
    const float *times = spline->times.items;
    size_t width = spline->width, last = spline->times.count - 1;
    for (size_t i = 0; i < last; i++) {
        const float *from = spline->values.items + (3 * i + 1) * width;
        double span_s = (double)times[i + 1] - times[i];
        int pieces = (int)clamp(span_s * SPLINE_KEYS_PER_S, SPLINE_PIECES_MIN, SPLINE_PIECES_MAX);
        for (int piece = 0; piece < pieces; piece++) {
            double t = (double)piece / pieces, rest = 1 - t, arrived = t * t * (3 - 2 * t);
            float value[4];
            for (size_t j = 0; j < width; j++)
                value[j] =
                    (float)((1 - arrived) * from[j] + arrived * from[3 * width + j] +
                            span_s * t * rest * (rest * from[width + j] - t * from[2 * width + j]));
            add_key(linear, times[i] + t * span_s, value);
        }
    }
    add_key(linear, times[last], spline->values.items + (3 * last + 1) * width);
}

// Returns false if the sampler does not fit a channel whose values are that wide.
static bool make_linear(const GltfDocument *document, json_t *sampler, size_t width, Bytes *added)
{
    const json_t *input = item_of(document, "accessors", sampler, "input");
    const json_t *output = item_of(document, "accessors", sampler, "output");
    bool is_spline = text_equal(text_of(sampler, "interpolation"), "CUBICSPLINE");
    size_t count = gltf_size(input, "count");
    if (!has_floats(input, 1) || !has_floats(output, width) || count == 0 ||
        gltf_size(output, "count") != (is_spline ? 3 : 1) * count)
        return false;
    if (!is_spline && !text_equal(text_of(sampler, "interpolation"), "STEP"))
        return true;
    Curve given = {width}, linear = {width};
    if (read_floats(document, input, 1, &given.times) &&
        read_floats(document, output, width, &given.values)) {
        (is_spline ? sample_spline : sample_steps)(&given, &linear);
        json_object_set_new(sampler, "input", add_floats(document, added, &linear.times, 1));
        json_object_set_new(sampler, "output", add_floats(document, added, &linear.values, width));
        json_object_del(sampler, "interpolation");
    } else {
        parent_warn("steps and splines whose keys are sparse are played as straight lines");
    }
    array_free(&given.times);
    array_free(&given.values);
    array_free(&linear.times);
    array_free(&linear.values);
    return true;
}

// With these spelt out, assimp gives each moved node keys for all three.
static void add_default_transform(json_t *node)
{
    if (json_object_get(node, "matrix"))
        return;
    json_t *defaults = json_pack("{s[iii] s[iiii] s[iii]}", "translation", 0, 0, 0, "rotation", 0,
                                 0, 0, 1, "scale", 1, 1, 1);
    json_object_update_missing(node, defaults);
    json_decref(defaults);
}

// A part may rest at a scale of 0 until a clip shows it. Clips move the vertices from where they
// rest, so those must keep their shape.
static void replace_zero_scale(const json_t *node)
{
    json_t *scale = json_object_get(node, "scale");
    for (size_t i = 0; i < json_array_size(scale); i++)
        if (json_number_value(json_array_get(scale, i)) == 0)
            json_array_set_new(scale, i, json_real(HIDDEN_PART_SCALE));
}

// Leaves only the channels that move nodes.
static bool simplify_clip(const GltfDocument *document, json_t *clip, Bytes *added)
{
    static const char *const PATHS[] = {"translation", "scale", "rotation", NULL};
    json_t *kept = json_array(), *channel;
    size_t index;
    bool ok = true;
    json_array_foreach(json_object_get(clip, "channels"), index, channel)
    {
        const json_t *target = json_object_get(channel, "target");
        int path = text_index(PATHS, text_of(target, "path"));
        if (path < 0 || !json_object_get(target, "node")) {
            if (!text_equal(text_of(target, "path"), "weights")) // morph targets have their warning
                parent_warn("its clips move only nodes, and animate nothing else");
            continue;
        }
        json_t *node = item_of(document, "nodes", target, "node");
        json_t *sampler =
            json_array_get(json_object_get(clip, "samplers"), gltf_size(channel, "sampler"));
        ok = ok && node && make_linear(document, sampler, path == 2 ? 4 : 3, added);
        add_default_transform(node);
        if (path == 1)
            replace_zero_scale(node);
        json_array_append(kept, channel);
    }
    json_object_set_new(clip, "channels", kept);
    return ok;
}

// Skins

static void name_nodes_apart(json_t *nodes)
{
    json_t *taken = json_object(), *node;
    size_t index;
    json_array_foreach(nodes, index, node)
    {
        // Assimp drops a name of more than 1023 bytes.
        char name[256];
        TEXT_COPY(name, text_of(node, "name"));
        for (size_t copy = index; !name[0] || json_object_get(taken, name);
             copy += json_array_size(nodes))
            TEXT_FORMAT(name, "%s (node %zu)",
                        strlen(text_of(node, "name")) < 200 ? text_of(node, "name") : "", copy);
        json_object_set_new(taken, name, json_true());
        json_object_set_new(node, "name", json_string(name));
    }
    json_decref(taken);
}

// A node with a skin gets a copy of a mesh that it shares.
static void unshare_skinned_meshes(const GltfDocument *document, json_t *nodes)
{
    json_t *meshes = json_object_get(document->root, "meshes"), *node;
    size_t index, *users = memory_new(json_array_size(meshes) + 1, sizeof *users);
    json_array_foreach(nodes, index, node) if (item_of(document, "meshes", node, "mesh"))
        users[gltf_size(node, "mesh")]++;
    size_t mesh_count = json_array_size(meshes);
    json_array_foreach(nodes, index, node)
    {
        json_t *mesh = item_of(document, "meshes", node, "mesh");
        if (!mesh || gltf_size(node, "mesh") >= mesh_count || !json_object_get(node, "skin") ||
            --users[gltf_size(node, "mesh")] == 0)
            continue;
        json_object_set_new(node, "mesh", json_integer((json_int_t)json_array_size(meshes)));
        json_array_append(meshes, mesh);
    }
    free(users);
}

// Returns false if its inverse bind matrices do not fit its joints. They are the identity if
// absent.
static bool complete_skin(const GltfDocument *document, json_t *skin, Bytes *added)
{
    size_t joint_count = json_array_size(json_object_get(skin, "joints"));
    if (json_object_get(skin, "inverseBindMatrices")) {
        const json_t *matrices = item_of(document, "accessors", skin, "inverseBindMatrices");
        return has_floats(matrices, 16) && gltf_size(matrices, "count") >= joint_count;
    }
    Floats identities = {0};
    for (size_t i = 0; i < 16 * joint_count; i++)
        array_push(&identities, i % 16 % 5 == 0);
    json_object_set_new(skin, "inverseBindMatrices", add_floats(document, added, &identities, 16));
    array_free(&identities);
    return joint_count > 0;
}

bool gltf_simplify_animation(GltfDocument *document, Error *error)
{
    json_t *clips = json_object_get(document->root, "animations"), *item;
    json_t *skins = json_object_get(document->root, "skins");
    if (json_array_size(clips) + json_array_size(skins) == 0)
        return true;
    name_nodes_apart(json_object_get(document->root, "nodes"));
    unshare_skinned_meshes(document, json_object_get(document->root, "nodes"));
    Bytes added = {0};
    size_t index;
    bool ok = true;
    json_array_foreach(skins, index, item) ok =
        ok && (complete_skin(document, item, &added) ||
               error_input(error, "is damaged: its skin %zu lacks a matrix for each joint", index));
    json_array_foreach(clips, index, item) ok =
        ok && (simplify_clip(document, item, &added) ||
               error_input(error,
                           "is damaged: a channel of its animation %zu lacks its node, or a "
                           "value for each time",
                           index));
    if (added.count > 0) {
        json_array_append_new(json_object_get(document->root, "buffers"),
                              json_pack("{sI}", "byteLength", (json_int_t)added.count));
        array_push(&document->buffers, added);
    }
    return ok;
}
