#include "client/dataset/binding/binding.h"

Source *binding_source_open(const char *path, Error *error)
{
    C_LOCALE_SCOPE;
    Choice choice = {0};
    if (source_kind_at(path) == SOURCE_STORE)
        choice.where = "0";
    Source *source = memory_new(1, sizeof *source);
    if (source_open(source, path, choice, error))
        return source;
    binding_source_close(source);
    return NULL;
}

void binding_source_close(Source *source)
{
    source_close(source);
    free(source);
}

void binding_source_rest(const Source *source)
{
    source_rest(source);
}

bool binding_source_is_store(const Source *source)
{
    return source->kind == SOURCE_STORE;
}

void binding_split(SplitRule rule, int64_t split_seed, const int64_t *seeds,
                   char *const *course_hashes, size_t count, int8_t *splits)
{
    Placement *placements = memory_new(count, sizeof *placements);
    Array(Placement *) order = {0};
    for (size_t i = 0; i < count; i++) {
        placements[i] = (Placement){seeds[i], course_hashes[i]};
        array_push(&order, &placements[i]);
    }
    split_place(rule, split_seed, order.items, count);
    for (size_t i = 0; i < count; i++)
        splits[i] = (int8_t)(split_would_leak(&placements[i]) ? -1 : (int)placements[i].split);
    array_free(&order);
    free(placements);
}
