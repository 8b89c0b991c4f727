// The editor's definitions and the real API name the same things.
#include <ctype.h>

#include "common/base/text.h"
#include "common/script/api/actor.h"
#include "common/script/api/character.h"
#include "common/script/api/delegates.h"
#include "common/script/api/game_mode.h"
#include "common/script/api/geometry.h"
#include "common/script/api/globals.h"
#include "common/script/api/pawn.h"
#include "common/script/api/world.h"
#include "common/script/templates/simtrace.d.lua.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scripted.h"

#define NAME_SIZE 64

typedef struct StringList {
    char items[64][NAME_SIZE];
    size_t count;
} StringList;

static void add_word(StringList *names, const char *text)
{
    int length = 0;
    while (isalnum((unsigned char)text[length]))
        length++;
    assert_true(names->count < COUNT_OF(names->items));
    text_format(names->items[names->count++], NAME_SIZE, "%.*s", length, text);
}

static void add_members(StringList *names, const luaL_Reg *members)
{
    for (; members && members->name; members++)
        add_word(names, members->name);
}

static void add_defined_fields(StringList *names, const char *class)
{
    char heading[NAME_SIZE];
    TEXT_FORMAT(heading, "---@class %s", class);
    const char *at = strstr(EMBEDDED_SIMTRACE_D_LUA, heading);
    while (at && isalnum((unsigned char)at[strlen(heading)])) // a longer name
        at = strstr(at + 1, heading);
    require(at, "%s is not defined", class);
    while (at = strchr(at, '\n') + 1, strncmp(at, "---@field ", strlen("---@field ")) == 0)
        add_word(names, at + strlen("---@field "));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void assert_same_names(StringList *defined, StringList *real)
{
    assert_true(real->count > 0);
    qsort(defined->items, defined->count, NAME_SIZE, compare_names);
    qsort(real->items, real->count, NAME_SIZE, compare_names);
    for (size_t i = 0; i < MAX(defined->count, real->count); i++)
        assert_string_equal(defined->items[i], real->items[i]);
}

TEST(each_class_has_the_members_that_are_defined)
{
    const ScriptClass *const classes[] = {&VECTOR_CLASS,    &QUAT_CLASS,      &NAME_CLASS,
                                          &COMPONENT_CLASS, &ACTOR_CLASS,     &PAWN_CLASS,
                                          &WORLD_CLASS,     &GAME_MODE_CLASS, &DELEGATE_CLASS,
                                          &MULTICAST_CLASS, &CHARACTER_CLASS};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        StringList defined = {0}, real = {0};
        add_defined_fields(&defined, classes[i]->name);
        add_members(&real, classes[i]->methods);
        add_members(&real, classes[i]->added_methods);
        add_members(&real, classes[i]->fields);
        assert_same_names(&defined, &real);
    }
}

TEST(the_globals_are_those_that_are_defined)
{
    // The editor knows the first two from Lua itself.
    StringList defined = {{"print", "require"}, 2}, real = {{"MyActor", "Params"}, 2};
    add_members(&real, SCRIPT_GLOBALS);
    for (const char *at = EMBEDDED_SIMTRACE_D_LUA; (at = strchr(at, '\n')); at++)
        if (isupper((unsigned char)at[1]))
            add_word(&defined, at + 1);
    assert_same_names(&defined, &real);
}

// The error for an unknown key lists the known ones.
static void add_accepted_keys(StringList *names, const char *call)
{
    Scripted scripted;
    scripted_open(&scripted, (ScriptFile[]){{"main.lua", call}, {NULL}}, 0, NULL, 0);
    const char *at = strstr(scripted.error.message, ". Use ");
    require(at, "%s", scripted.error.message);
    for (at += 2; (at = strchr(at, ' ')); at++)
        if (isupper((unsigned char)at[1]))
            add_word(names, at + 1);
    scripted_close(&scripted);
}

TEST(the_keys_are_those_that_are_defined)
{
    static const char *const CASES[][4] = {
        {"World:SpawnBox{}:SetStyle{ x = 1 }", "Style"},
        {"World:SpawnBox{ x = 1 }", "Style", "SpawnKeys", "ShapeKeys"},
        {"World:SpawnMesh{ x = 1 }", "Style", "SpawnKeys", "MeshKeys"},
        {"World:SpawnCharacter{ x = 1 }", "Style", "CharacterKeys"},
        {"World:SpawnLight{ x = 1 }", "Light", "LightKeys"},
        {"World:SpawnLight{}:SetLight{ x = 1 }", "Light"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        StringList defined = {0}, real = {0};
        for (int j = 1; j < 4 && CASES[i][j]; j++)
            add_defined_fields(&defined, CASES[i][j]);
        add_accepted_keys(&real, CASES[i][0]);
        assert_same_names(&defined, &real);
    }
}

TEST(the_textures_are_those_that_are_defined)
{
    StringList defined = {0}, real = {0};
    const char *at = strstr(EMBEDDED_SIMTRACE_D_LUA, "BuiltInTexture \"");
    for (; *at != '\n'; at++)
        if (at[0] == '"' && isalpha((unsigned char)at[1]))
            add_word(&defined, at + 1);
    for (const char *const *name = TEXTURE_BUILT_IN_NAMES; *name; name++)
        add_word(&real, *name);
    assert_same_names(&defined, &real);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_class_has_the_members_that_are_defined),
        cmocka_unit_test(the_globals_are_those_that_are_defined),
        cmocka_unit_test(the_keys_are_those_that_are_defined),
        cmocka_unit_test(the_textures_are_those_that_are_defined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
