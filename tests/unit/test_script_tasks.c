// What scripts may say about a task, and how an episode may end.
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/sim/tasks.h"
#include "common/store/task_rows.h"
#include "tests/unit/support/script_checks.h"

#define DECLARATIONS "World:AddObservation('keys', { Size = 3, Min = 0, Max = 1 })"

// Plays one frame, whose Tick runs the code with the pawn as P.
static void tick(int32_t sim_version, const char *code)
{
    static char text[1024];
    static const ScriptFile files[] = {{"main.lua", text}, {NULL}};
    static const ScriptFile FORMAT =
        SCENARIO(DECLARATIONS, "function Tick() P = World:GetPawns()[1] ");
    TEXT_FORMAT(text, "%s %s end", FORMAT.text, code);
    script_open(files);
    scripted.world->sim_version = sim_version;
    step(1, IDLE);
}

TEST(a_wrong_call_names_its_cause_and_changes_nothing)
{
    static const char *const CASES[][2] = {
        {"P:SetObservation('key', 1)", "keys[3]"},
        {"P:SetObservation('keys', 1)", "Size of 3"},
        {"P:SetObservation('keys', { 1, 1, 1, 1 })", "Size of 3"},
        {"P:SetObservation('keys', { 1, 1 })", "number 3 of the observation 'keys'"},
        {"P:SetObservation('keys', { 1, 1, 1.5 })", "from 0 to 1, not 1.5"},
        {"P:SetObservation('keys', { 1, 0 / 0, 1 })", "not nan"},
        {"World:AddObservation('late')", "only from Build"},
        {"P:SetInstruction(('a'):rep(513))", "at most 512 bytes"},
        {"P:SetInstruction('a\\nb')", "one line"},
        {"P:SetInstruction('\\xff')", "UTF-8"},
        {"P:SetObjective{}", "exactly one"},
        {"P:SetObjective{ Carry = World:FindActor('floor') }", "go together"},
        {"P:SetObjective{ Use = World:FindActor('floor') }", "button named 'use'"},
        {"P:SetObjective{ GoTo = 1 }", "an FVector or an actor"},
        {"GameMode:EndEpisode(P, 'io_error')", "outside the world"},
        {"GameMode:EndEpisode(P, 'incomplete')", "outside the world"},
        {"GameMode:EndEpisode(P, 'You won')", "lower-case"},
        {"GameMode:EndEpisode(P, 'won\\0')", "lower-case"},
        {"GameMode:EndEpisode(P, 'won', true)", "{ Success = true }"},
        {"GameMode:EndEpisode(P, 'goal', { Success = false })", "always a success"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        tick(SIM_VERSION, CASES[i][0]);
        assert_contains(scripted_take_events(&scripted), CASES[i][1]);
        const PawnTask *task = world_task(scripted.world, 0);
        assert_true(task->hash == 0 && task->objective.serial == 0);
        assert_int_equal(pawn(0)->end_reason, END_NONE);
    }
}

TEST(a_declaration_must_fit_and_take_no_key_of_a_sample)
{
    ObservationSet set = {0};
    Error error;
    assert_false(observation_set_add(&set, "rgb", 1, 0, 1, &error));
    assert_false(observation_set_add(&set, "Keys", 1, 0, 1, &error));
    assert_false(observation_set_add(&set, "a", 1, 1, 1, &error));
    assert_false(observation_set_add(&set, "a", 1, 0, 1e39, &error));
    assert_true(observation_set_add(&set, "a", OBSERVATION_NUMBERS_MAX - 1, 2, 3, &error));
    assert_false(observation_set_add(&set, "a", 1, 0, 1, &error));
    assert_false(observation_set_add(&set, "b", 2, 0, 1, &error));
    TaskValues values;
    task_values_reset(&values, &set);
    assert_near(values.numbers[0], 2, 0);
}

TEST(check_end_may_give_a_word_and_a_success_which_earns_no_reward)
{
    OPEN(SCENARIO("World.OnPawnEnded:Add(function(_, why) print(why) end)",
                  "function CheckEnd() return 'escaped', { Success = true } end"));
    step(1, IDLE);
    assert_events("escaped\n");
    assert_true(ending_is_success(&pawn(0)->ending));
    assert_near(pawn(0)->reward, 0, 0);
}

TEST(sim_version_1_knows_three_reasons_and_no_options)
{
    tick(1, "GameMode:EndEpisode(P, 'won')");
    assert_contains(scripted_take_events(&scripted), "or \\\"timeout\\\", not won");
    tick(1, "GameMode:EndEpisode(P, 'fell', { Success = true })");
    assert_true(pawn(0)->end_reason == END_FELL && !ending_is_success(&pawn(0)->ending));
}

TEST(any_float_reads_back_from_its_row_with_the_same_bits)
{
    ObservationSet set = {0};
    assert_true(
        observation_set_add(&set, "a", OBSERVATION_NUMBERS_MAX, -INFINITY, INFINITY, &(Error){0}));
    Random random = {7};
    TaskRowWriter writer = {0};
    for (int32_t frame = 0; frame < 20; frame++) {
        TaskValues values = {""}, read;
        for (int i = 0; i < OBSERVATION_NUMBERS_MAX; i++) {
            uint32_t bits = (uint32_t)random_next(&random);
            float number;
            memcpy(&number, &bits, sizeof number);
            values.numbers[i] = isfinite(number) ? number + 0.0F : 1;
        }
        RowBatch rows = {0};
        task_rows_add(&writer, &set, &values, frame, &rows);
        const char *text = task_rows_find(&rows, &set, frame).observations[0];
        assert_true(task_row_parse_numbers(text, set.items, read.numbers));
        assert_memory_equal(read.numbers, values.numbers, sizeof read.numbers);
        row_batch_free(&rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_wrong_call_names_its_cause_and_changes_nothing),
        SCRIPT_TEST(a_declaration_must_fit_and_take_no_key_of_a_sample),
        SCRIPT_TEST(check_end_may_give_a_word_and_a_success_which_earns_no_reward),
        SCRIPT_TEST(sim_version_1_knows_three_reasons_and_no_options),
        SCRIPT_TEST(any_float_reads_back_from_its_row_with_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
