// The array, the map and the list, against plain models.
#include "common/base/array.h"
#include "common/base/list.h"
#include "common/base/map.h"
#include "common/base/random.h"
#include "tests/unit/support/check.h"

#define ITEM_COUNT 40

TEST(an_array_keeps_its_items_as_it_grows)
{
    Array(int) numbers = {0};
    array_for_each (number, &numbers)
        fail();
    for (int i = 0; i < 1000; i++)
        array_push(&numbers, i);
    int expected = 0;
    array_for_each (number, &numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 1000);
    array_free(&numbers);
    assert_int_equal(numbers.count, 0);
}

TEST(bytes_are_consumed_from_the_front)
{
    Bytes bytes = {0};
    bytes_append(&bytes, NULL, 0);
    bytes_consume(&bytes, 0);
    bytes_append(&bytes, "abcdef", 6);
    bytes_consume(&bytes, 4);
    bytes_append(&bytes, "g", 1);
    assert_int_equal(bytes.count, 3);
    assert_memory_equal(bytes.items, "efg", 3);
    array_free(&bytes);
}

// Includes 0 and keys that differ only in their high bits.
static uint64_t key_of(size_t index)
{
    return index % 2 ? ~(uint64_t)index : (uint64_t)index << 48;
}

TEST(a_map_agrees_with_a_table)
{
    static char values[7];
    Random random = random_seeded(1, 0);
    for (size_t key_count = 1; key_count <= 200; key_count += 1 + key_count / 4) {
        Map map = {0};
        void *model[200] = {0};
        for (int step = 0; step < 2000; step++) {
            size_t index = random_next(&random) % key_count, count = 0;
            bool filling = step / 500 % 2 == 0;
            model[index] = random_chance(&random, filling ? 0.8 : 0.2) ? &values[step % 7] : NULL;
            if (model[index])
                map_put(&map, key_of(index), model[index]);
            else
                map_remove(&map, key_of(index));
            for (size_t i = 0; i < key_count; i++) {
                assert_ptr_equal(map_get(&map, key_of(i)), model[i]);
                count += model[i] != NULL;
            }
            assert_int_equal(map.count, count);
        }
        map_free(&map);
        assert_null(map_get(&map, 0));
    }
}

// The model of a list is the items that name it, in the order of their tickets.
typedef struct Item {
    const List *owner;
    int ticket;
    Link link;
} Item;

static Item *next_in_model(Item *items, const List *list, int after_ticket)
{
    Item *next = NULL;
    for (Item *item = items; item < items + ITEM_COUNT; item++)
        if (item->owner == list && item->ticket > after_ticket &&
            (!next || item->ticket < next->ticket))
            next = item;
    return next;
}

static void assert_list_matches(Item *items, const List *list)
{
    Link *previous = NULL;
    size_t count = 0;
    int ticket = 0;
    list_for_each (item, list, Item, link) {
        assert_ptr_equal(item, next_in_model(items, list, ticket));
        assert_ptr_equal(item->link.previous, previous);
        previous = &item->link;
        ticket = item->ticket;
        count++;
    }
    assert_null(next_in_model(items, list, ticket));
    assert_ptr_equal(list->last, previous);
    assert_int_equal(list->count, count);
}

TEST(lists_agree_with_numbered_sessions)
{
    Random random = random_seeded(2, 0);
    Item items[ITEM_COUNT] = {0};
    List lists[2] = {0};
    int sessions = 0;
    for (int step = 0; step < 5000; step++) {
        Item *item = &items[random_next(&random) % ITEM_COUNT];
        size_t side = random_next(&random) % 2, choice = random_next(&random) % 20;
        List *list = &lists[side], *other = &lists[1 - side];
        if (choice == 0) {
            list_splice(list, other);
            while ((item = next_in_model(items, other, 0)))
                *item = (Item){list, ++sessions, item->link};
        } else if (choice < 5) {
            item = next_in_model(items, list, 0);
            assert_ptr_equal(LIST_ITEM(list_pop(list), Item, link), item);
            if (item)
                item->owner = NULL;
        } else {
            list_unlink(&item->link);
            *item = (Item){choice < 10 ? NULL : list, ++sessions, item->link};
            if (item->owner)
                list_append(list, &item->link);
        }
        assert_list_matches(items, list);
        assert_list_matches(items, other);
    }
}

TEST(a_walk_may_unlink_its_current_item)
{
    Item items[5] = {0};
    List list = {0};
    for (int i = 0; i < 5; i++)
        list_append(&list, &items[i].link);
    list_for_each (item, &list, Item, link)
        if (item != &items[3])
            list_unlink(&item->link);
    assert_int_equal(list.count, 1);
    assert_ptr_equal(list.first, &items[3].link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows),
        cmocka_unit_test(bytes_are_consumed_from_the_front),
        cmocka_unit_test(a_map_agrees_with_a_table),
        cmocka_unit_test(lists_agree_with_numbered_sessions),
        cmocka_unit_test(a_walk_may_unlink_its_current_item),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
