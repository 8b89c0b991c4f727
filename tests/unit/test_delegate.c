// Who hears a delegate, and in what order, even if the listeners change it meanwhile.
#include "common/base/delegate.h"
#include "tests/unit/support/check.h"

typedef struct Roll {
    char heard[32];
} Roll;

DECLARE_DELEGATE(Single, single, Roll)
DECLARE_MULTICAST_DELEGATE(Many, many, Roll)

// A listener, with what it does when it is first called.
typedef struct Ear {
    const char *removes, *adds;
    bool broadcasts;
    DelegateHandle handle;
} Ear;

static Many many;
static Ear ears[26]; // named a to z

static void add(const char *names);

static void hear(void *object, Roll *roll)
{
    Ear *ear = object, plan = *ear;
    *ear = (Ear){.handle = plan.handle};
    roll->heard[strlen(roll->heard)] = (char)('a' + (ear - ears));
    for (const char *name = plan.removes; name && *name; name++)
        assert_true(many_remove(&many, ears[*name - 'a'].handle));
    add(plan.adds);
    if (plan.broadcasts)
        many_broadcast(&many, roll);
}

static void add(const char *names)
{
    for (; names && *names; names++)
        ears[*names - 'a'].handle = many_add(&many, hear, &ears[*names - 'a']);
}

static void assert_heard(const char *expected)
{
    Roll roll = {0};
    many_broadcast(&many, &roll);
    assert_string_equal(roll.heard, expected);
}

// Of the listeners a to e, c follows the plan.
static void assert_plan(Ear plan, const char *heard_first, const char *heard_next)
{
    ears[2] = plan;
    add("abcde");
    assert_heard(heard_first);
    assert_heard(heard_next);
    many_free(&many);
}

TEST(a_single_delegate_calls_its_latest_listener)
{
    Single single = {0};
    Roll roll = {0};
    assert_false(single_is_bound(&single) || single_execute(&single, &roll));
    single_bind(&single, hear, &ears[0]);
    single_bind(&single, hear, &ears[1]);
    assert_true(single_is_bound(&single) && single_execute(&single, &roll));
    single_unbind(&single);
    assert_false(single_execute(&single, &roll));
    assert_string_equal(roll.heard, "b");
}

TEST(listeners_are_called_in_the_order_added)
{
    assert_heard("");
    add("cabac");
    assert_heard("cabac");
    many_remove_all(&many, &ears[0]);
    assert_heard("cbc");
    many_free(&many);
}

TEST(a_handle_is_never_reused)
{
    add("a");
    assert_true(many_remove(&many, ears[0].handle));
    add("b");
    assert_false(many_remove(&many, ears[0].handle) || many_remove(&many, 0));
    assert_heard("b");
    many_free(&many);
}

TEST(a_removal_during_a_broadcast_skips_nobody_else)
{
    assert_plan((Ear){.removes = "c"}, "abcde", "abde");
    assert_plan((Ear){.removes = "ab"}, "abcde", "cde");
    assert_plan((Ear){.removes = "d"}, "abce", "abce");
    assert_plan((Ear){.removes = "abcde"}, "abc", "");
}

TEST(a_listener_added_during_a_broadcast_hears_the_next)
{
    assert_plan((Ear){.adds = "fghijklm"}, "abcde", "abcdefghijklm");
    assert_plan((Ear){.removes = "acd", .adds = "dc"}, "abce", "bedc");
}

TEST(a_listener_may_broadcast_again)
{
    assert_plan((Ear){.broadcasts = true}, "abcabcdede", "abcde");
    assert_plan((Ear){.removes = "ad", .adds = "f", .broadcasts = true}, "abcbcefe", "bcef");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_single_delegate_calls_its_latest_listener),
        cmocka_unit_test(listeners_are_called_in_the_order_added),
        cmocka_unit_test(a_handle_is_never_reused),
        cmocka_unit_test(a_removal_during_a_broadcast_skips_nobody_else),
        cmocka_unit_test(a_listener_added_during_a_broadcast_hears_the_next),
        cmocka_unit_test(a_listener_may_broadcast_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
