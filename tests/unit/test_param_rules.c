// What a scenario takes as parameters, and how it is stored.
#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "proto/messages/params.h"
#include "server/core/param_rules.h"
#include "server/scenario/shipped_scenarios.h"
#include "tests/unit/support/check.h"

#define BUILD(body) "function Build(World, seed, params)\n" body "\nend\n"
#define IDIOM "if params.vary and params.vary ~= 0 then end"

typedef struct Case {
    const char *script, *assignment;
    const char *outcome; // the stored JSON, or a part of the error
} Case;

static Asset *open_script(void *script, const AssetRequest *request, Error *error)
{
    (void)request;
    (void)error;
    return script;
}

static void check_cases(const Case *cases, size_t count)
{
    for (const Case *each = cases; each < cases + count; each++) {
        Error error = {0};
        Asset *script =
            asset_create((Span){(const uint8_t *)each->script, strlen(each->script)}, &error);
        Scenario scenario = {"yard", "yard.lua", {script, open_script}};
        char params[SETTINGS_SIZE] = "";
        assert_true(!each->assignment[0] || params_set(params, each->assignment, &error));
        ParamRules rules = param_rules_read(&scenario, params);
        bool ok = param_rules_apply(&rules, scenario.name, params, &error);
        require(each->outcome[0] == '{' ? ok && text_equal(params, each->outcome)
                                        : !ok && strstr(error.message, each->outcome),
                "%s\nwith %s gave %s", each->script, each->assignment, ok ? params : error.message);
        param_rules_free(&rules);
        asset_release(script);
    }
}

TEST(the_default_gives_the_type_and_each_value_has_one_spelling)
{
    const char *flag = "Params = { x = { Default = false } }";
    const char *whole = "Params = { x = { Default = 4, Min = 2, Max = 10 } }";
    const char *real = "Params = { x = { Default = 2 / 3, Max = 2 / 3 } }";
    const char *text = "Params = { x = { Default = '7' } }";
    const Case cases[] = {
        {flag, "", "{\"x\":false}"},
        {flag, "x=1", "{\"x\":true}"},
        {flag, "x=TRUE", "{\"x\":true}"},
        {flag, "x=Yes", "{\"x\":true}"},
        {flag, "x = oN", "{\"x\":true}"},
        {flag, "x=0", "{\"x\":false}"},
        {flag, "x=False", "{\"x\":false}"},
        {flag, "x=NO", "{\"x\":false}"},
        {flag, "x=off", "{\"x\":false}"},
        {flag, "x=2", "x must be on or off"},
        {flag, "x=", "x must be on or off"},
        {whole, "x=010", "{\"x\":10}"},
        {whole, "x=2.0", "{\"x\":2}"},
        {whole, "x=1", "x must be a whole number from 2 to 10, not '1'"},
        {whole, "x=11", "from 2 to 10"},
        {whole, "x=2.5", "whole number"},
        {whole, "x=true", "whole number"},
        {real, "", "{\"x\":0.666666666666667}"},
        {real, "x=-3", "{\"x\":-3.0}"},
        {real, "x=.50", "{\"x\":0.5}"},
        {real, "x=-0.0", "{\"x\":0.0}"},
        {real, "x=0,5", "x must be a number of at most 0.666666666666667"},
        {real, "x=nan", "a number"},
        {text, "", "{\"x\":\"7\"}"},
        {text, "x=1.50", "{\"x\":\"1.50\"}"},
        {text, "x=true", "{\"x\":\"true\"}"},
        {text, "X=1", "X is not a parameter of yard. The nearest name is x"},
    };
    check_cases(cases, COUNT_OF(cases));
}

TEST(a_bad_declaration_is_named_with_its_line)
{
#define THIRD_LINE(entry) "-- size = 1\nParams = { a = { Default = 1 },\n" entry " }"
    const Case cases[] = {
        {THIRD_LINE("size = { Min = 1 }"), "", "yard.lua:3: Params.size needs a Default"},
        {THIRD_LINE("size = { Defualt = 1 }"), "", "yard.lua:3: Params.size has the key Defualt"},
        {THIRD_LINE("size = 4"), "", "yard.lua:3: Params.size must be a table"},
        {THIRD_LINE("size = { 4 }"), "", "yard.lua:3: Params.size has a value without a key"},
        {THIRD_LINE("size = { Default = {} }"), "", "yard.lua:3: Params.size needs a Default"},
        {THIRD_LINE("size = { Default = 0 / 0 }"), "", "yard.lua:3: Params.size needs a Default"},
        {THIRD_LINE("size = { Default = 1, Min = 2 }"), "",
         "yard.lua:3: Params.size has a Default"},
        {THIRD_LINE("size = { Default = 1, Max = '2' }"), "", "yard.lua:3: Params.size has a Max"},
        {THIRD_LINE("size = { Default = true, Min = 0 }"), "", "yard.lua:3: Params.size has a Min"},
        {THIRD_LINE("size = { Default = 1, Help = 2 }"), "", "yard.lua:3: Params.size has a Help"},
        {THIRD_LINE("['a=b'] = { Default = 1 }"), "", "yard.lua:2: each key of Params"},
        {THIRD_LINE("size = { Default = ('x'):rep(600) }"), "", "yard.lua:2: a scenario takes"},
        {"Params = {} for i = 1, 33 do Params['p' .. i] = { Default = 1 } end", "", "yard.lua:1:"},
        {"\nParams = { size = { default = 4 } }", "",
         "yard.lua:2: Params.size has the key default"},
        {"Params = {\n", "size=1", "yard.lua:2:"},
    };
    check_cases(cases, COUNT_OF(cases));
}

TEST(a_global_params_of_the_scripts_own_declares_nothing)
{
    const Case cases[] = {
        {"Params = { size = 3 }" BUILD("print(params.n)"), "n=2", "{\"n\":2}"},
        {"Params = 'x'" BUILD("print(params.n)"), "n=2", "{\"n\":2}"},
        {"Params = {}" BUILD("Params = params print(Params.n)"), "n=2", "{\"n\":2}"},
        {"Params = World:GetParams() print(Params.n + 1)", "n=2", "{\"n\":2}"},
        {"Params = { h = { Min = 1, Max = 2 } }" BUILD("print(Params.h.Min, params.n)"), "n=2",
         "{\"n\":2}"},
        {"Params = { h = { Default = 1 } }" BUILD("print(Params.h.Default, params.n)"), "n=2",
         "{\"h\":1,\"n\":2}"},
    };
    check_cases(cases, COUNT_OF(cases));
}

TEST(an_undeclared_key_must_be_one_that_a_script_can_read)
{
    const char *plain = BUILD("local Size = params.size, 'wall' -- params.old\n" IDIOM);
    const Case cases[] = {
        {plain, "size=8", "{\"size\":8}"},
        {plain, "szie=8", "none of its scripts reads it. The nearest name is size"},
        {plain, "vray=1", "The nearest name is vary"},
        {plain, "Size=8", "The nearest name is size"},
        {plain, "seed=1", "seed is not a parameter"},
        {plain, "wall=1", "wall is not a parameter"},
        {plain, "old=1", "old is not a parameter"},
        {"function Build(w, s, p) print(p['top-speed']) end", "top-speed=1", "{\"top-speed\":1}"},
        {"function Tick() print(World:GetParams().n) end", "n=1", "{\"n\":1}"},
        {"function Build(...) local _, _, p = ... print(p.n) end", "n=1", "{\"n\":1}"},
        {"Build = function(w, s, p) print(p.n) end", "n=1", "{\"n\":1}"},
        {BUILD("get(params, 'count')"), "count=1", "{\"count\":1}"},
        {BUILD("get(params, 'count')"), "cuont=1", "The nearest name is count"},
        {BUILD("merge({ rooms = 3 }, params)"), "rooms=1", "{\"rooms\":1}"},
        {BUILD("print(params['door' .. 1])"), "door12=1", "{\"door12\":1}"},
        {BUILD("print(params[('w%02d_cm'):format(1)])"), "w01_cm=1", "{\"w01_cm\":1}"},
        {BUILD("for k, v in pairs(params) do _G[k] = v end print(SIZE)"), "SIZE=1", "{\"SIZE\":1}"},
    };
    check_cases(cases, COUNT_OF(cases));
}

TEST(an_undeclared_switch_is_known_by_its_test_and_a_text_stays_a_text)
{
    const Case cases[] = {
        {BUILD(IDIOM), "vary=off", "{\"vary\":false}"},
        {BUILD(IDIOM), "vary=False", "{\"vary\":false}"},
        {BUILD(IDIOM), "vary=1", "{\"vary\":true}"},
        {BUILD(IDIOM), "vary=of", "vary must be on or off"},
        {BUILD("if params.hard then end"), "hard=0", "{\"hard\":false}"},
        {BUILD("local vary = params.vary if vary and vary ~= 0 then end"), "vary=no",
         "{\"vary\":false}"},
        {BUILD(IDIOM " print(params.vary * 2)"), "vary=1", "{\"vary\":1}"},
        {BUILD(IDIOM " print(params.vary == 'off')"), "vary=off", "{\"vary\":\"off\"}"},
        {BUILD("if params.lights == 'off' then end"), "lights=off", "{\"lights\":\"off\"}"},
        {BUILD("if 'no' == params.lang then end"), "lang=no", "{\"lang\":\"no\"}"},
        {BUILD("if params.lang then print(params.lang) end"), "lang=no", "{\"lang\":\"no\"}"},
        {BUILD("print(params.n or 3)"), "n=0", "{\"n\":0}"},
        {BUILD("print(params.n)"), "n=1.50", "{\"n\":1.5}"},
    };
    check_cases(cases, COUNT_OF(cases));
}

TEST(every_shipped_scenario_declares_seconds)
{
    for (size_t i = 0; scenario_shipped_at(i); i++) {
        const ParamRules *rules = scenario_shipped_at(i)->param_rules;
        require(rules->failure.kind == ERROR_NONE, "%s", rules->failure.message);
        assert_false(rules->takes_undeclared);
        assert_non_null(param_declarations_find(&rules->declared, "seconds"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_gives_the_type_and_each_value_has_one_spelling),
        cmocka_unit_test(a_bad_declaration_is_named_with_its_line),
        cmocka_unit_test(a_global_params_of_the_scripts_own_declares_nothing),
        cmocka_unit_test(an_undeclared_key_must_be_one_that_a_script_can_read),
        cmocka_unit_test(an_undeclared_switch_is_known_by_its_test_and_a_text_stays_a_text),
        cmocka_unit_test(every_shipped_scenario_declares_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
