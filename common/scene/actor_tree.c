#include "common/scene/actor_tree.h"

#define MORTON_BITS 21 // for each axis

static const Bounds NOWHERE = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

typedef struct Leaf {
    uint64_t morton_code;
    size_t slot;
} Leaf;

// Points that are near each other mostly have codes that are.
static uint64_t morton_code(Vec3 point_cm)
{
    const double axes_cm[] = {point_cm.x, point_cm.y, point_cm.z};
    uint64_t code = 0;
    for (int axis = 0; axis < 3; axis++) {
        double share = clamp(axes_cm[axis] / (2 * SCENE_LENGTH_MAX_CM) + 0.5, 0, 1);
        uint64_t cell = (uint64_t)(share * ((1 << MORTON_BITS) - 1));
        for (int bit = 0; bit < MORTON_BITS; bit++)
            code |= (cell >> bit & 1) << (3 * bit + axis);
    }
    return code;
}

static int compare_leaves(const void *left, const void *right)
{
    const Leaf *a = left, *b = right;
    return (a->morton_code > b->morton_code) - (a->morton_code < b->morton_code);
}

static void fit_node(ActorTree *tree, size_t node)
{
    const Bounds *children = &tree->nodes.items[2 * node];
    tree->nodes.items[node] = (Bounds){vec3_min(children[0].min, children[1].min),
                                       vec3_max(children[0].max, children[1].max)};
}

void actor_tree_build(ActorTree *tree, const Scene *scene)
{
    size_t count = scene->actors.count, first_leaf = 1;
    while (first_leaf < count)
        first_leaf *= 2;
    Leaf *sorted = memory_new(first_leaf, sizeof *sorted);
    actor_tree_clear(tree);
    for (size_t slot = 0; slot < count; slot++) {
        sorted[slot] = (Leaf){morton_code(scene->actors.items[slot].pose.location_cm), slot};
        array_push(&tree->leaves, 0);
    }
    qsort(sorted, count, sizeof *sorted, compare_leaves);
    while (tree->nodes.count < 2 * first_leaf)
        array_push(&tree->nodes, NOWHERE);
    for (size_t leaf = 0; leaf < count; leaf++) {
        const Actor *actor = &scene->actors.items[sorted[leaf].slot];
        array_push(&tree->actors, actor->id);
        tree->leaves.items[sorted[leaf].slot] = (int32_t)leaf;
        tree->nodes.items[first_leaf + leaf] = actor->bounds;
    }
    for (size_t node = first_leaf - 1; node > 0; node--)
        fit_node(tree, node);
    free(sorted);
}

void actor_tree_clear(ActorTree *tree)
{
    tree->nodes.count = tree->actors.count = tree->leaves.count = 0;
}

void actor_tree_free(ActorTree *tree)
{
    array_free(&tree->nodes);
    array_free(&tree->actors);
    array_free(&tree->leaves);
}

void actor_tree_refit(ActorTree *tree, const Scene *scene, ActorId id, Bounds bounds)
{
    size_t slot = tree->leaves.count > 0 ? scene_lower_bound(scene, id) : 0;
    if (slot >= tree->leaves.count)
        return;
    size_t node = tree->nodes.count / 2 + (size_t)tree->leaves.items[slot];
    tree->nodes.items[node] = bounds;
    while ((node /= 2) > 0)
        fit_node(tree, node);
}

void actor_tree_query(const ActorTree *tree, const Bounds *reach, ActorVisitor *visit, void *object)
{
    size_t first_leaf = tree->nodes.count / 2;
    for (size_t node = first_leaf > 0; node > 0;) {
        bool is_met = bounds_overlap(reach, &tree->nodes.items[node]);
        if (is_met && node < first_leaf) {
            node *= 2;
            continue;
        }
        if (is_met && !visit(object, tree->actors.items[node - first_leaf]))
            return;
        // Up past every right child, and then to the right. From the root that gives 0.
        node >>= __builtin_ctzll(~(unsigned long long)node);
        node += node > 0;
    }
}
