#include "common/store/task_rows.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/store/row_source.h"
#include "common/store/start_snapshot.h"

// Writing

// Takes over `data`.
static void push_row(RowBatch *rows, int32_t sim_frame, const char *prefix, const char *name,
                     char *data)
{
    EventRow row = {sim_frame, .shot_id = -1, .data = data};
    size_t count = rows->events.count;
    if (count > 0 && rows->events.items[count - 1].sim_frame == sim_frame)
        row.sequence = rows->events.items[count - 1].sequence + 1;
    TEXT_FORMAT(row.target_id, "%s%s", prefix, name);
    array_push(&rows->events, row);
}

// Nine digits always read back as the same float32. Most numbers that scripts give need only six.
static void put_number(Bytes *text, float number)
{
    char digits[32];
    if (fabsf(number) < 1e9F && number == truncf(number)) {
        TEXT_FORMAT(digits, "%d", (int)number);
    } else {
        TEXT_FORMAT(digits, "%g", number);
        if ((float)strtod(digits, NULL) != number)
            TEXT_FORMAT(digits, "%.9g", number);
    }
    bytes_append_text(text, digits);
}

static char *format_numbers(const ObservationDef *def, const TaskValues *values)
{
    Bytes text = {0};
    for (int i = 0; i < def->size; i++) {
        array_push(&text, i ? ',' : '[');
        put_number(&text, values->numbers[def->offset + i]);
    }
    bytes_append(&text, "]", sizeof "]");
    return (char *)text.items;
}

static void add_start(TaskRowWriter *writer, const ObservationSet *set, RowBatch *rows)
{
    const char *prefix = TASK_ROW_START_PREFIX;
    for (const ObservationDef *def = set->items; def < set->items + set->count; def++)
        push_row(rows, 0, prefix, def->name, format_numbers(def, &writer->values));
    if (writer->values.instruction[0])
        push_row(rows, 0, prefix, TASK_ROW_INSTRUCTION, text_duplicate(writer->values.instruction));
    if (writer->start_health != 0) {
        char digits[16];
        TEXT_FORMAT(digits, "%d", writer->start_health);
        push_row(rows, 0, prefix, TASK_ROW_HEALTH, text_duplicate(digits));
    }
    if (writer->start_snapshot)
        push_row(rows, 0, prefix, TASK_ROW_SNAPSHOT, writer->start_snapshot);
    writer->start_snapshot = NULL;
}

void task_rows_add(TaskRowWriter *writer, const ObservationSet *set, const TaskValues *values,
                   int32_t sim_frame, RowBatch *rows)
{
    bool adds_all = sim_frame % EPISODE_CHUNK_FRAMES == 0;
    if (sim_frame == 0 && writer->has_start) {
        add_start(writer, set, rows);
        adds_all = false;
    }
    for (const ObservationDef *def = set->items; def < set->items + set->count; def++) {
        float *latest = &writer->values.numbers[def->offset];
        size_t bytes = (size_t)def->size * sizeof *latest;
        if (!adds_all && memcmp(latest, &values->numbers[def->offset], bytes) == 0)
            continue;
        memcpy(latest, &values->numbers[def->offset], bytes);
        push_row(rows, sim_frame, "", def->name, format_numbers(def, values));
    }
    if ((adds_all && values->instruction[0]) ||
        !text_equal(writer->values.instruction, values->instruction)) {
        TEXT_COPY(writer->values.instruction, values->instruction);
        push_row(rows, sim_frame, "", TASK_ROW_INSTRUCTION, text_duplicate(values->instruction));
    }
}

// Reading

static const char *name_of(const EventRow *row, bool *is_start)
{
    size_t length = strlen(TASK_ROW_START_PREFIX);
    *is_start = strncmp(row->target_id, TASK_ROW_START_PREFIX, length) == 0;
    return row->target_id + (*is_start ? length : 0);
}

TaskTexts task_rows_find(const RowBatch *chunk, const ObservationSet *set, int32_t sim_frame)
{
    TaskTexts texts = {0};
    int missing = set->count + 1;
    for (size_t i = ROWS_LOWER_BOUND(&chunk->events, MAX(sim_frame, 0) + 1);
         i-- > 0 && (missing > 0 || sim_frame < 0);) {
        const EventRow *row = &chunk->events.items[i];
        if (!event_is_task_row(row))
            continue;
        bool is_start;
        const char *name = name_of(row, &is_start), **text = &texts.instruction;
        if (sim_frame < 0 && !is_start)
            continue;
        int index = observation_set_find(set, name);
        if (index >= 0)
            text = &texts.observations[index];
        else if (text_equal(name, TASK_ROW_HEALTH))
            texts.start_health = (int32_t)strtol(row->data, NULL, 10);
        else if (text_equal(name, TASK_ROW_SNAPSHOT))
            texts.start_snapshot = row->data;
        if (!*text && (index >= 0 || text_equal(name, TASK_ROW_INSTRUCTION))) {
            *text = row->data;
            missing--;
        }
    }
    texts.instruction = texts.instruction ? texts.instruction : "";
    return texts;
}

// Returns the end of a number in JSON's grammar, which is narrower than strtod's, or NULL.
static const char *skip_number(const char *text)
{
    static const char DIGITS[] = "0123456789";
    text += *text == '-';
    size_t count = strspn(text, DIGITS);
    if (count == 0 || (count > 1 && *text == '0'))
        return NULL;
    text += count;
    if (*text == '.' && (count = strspn(text + 1, DIGITS)) > 0)
        text += 1 + count;
    if (*text == 'e' && (text[1] == '+' || text[1] == '-') &&
        (count = strspn(text + 2, DIGITS)) > 0)
        text += 2 + count;
    return text;
}

bool task_row_parse_numbers(const char *text, const ObservationDef *observation, float *numbers)
{
    for (int i = 0; text && i < observation->size; i++) {
        if (*text++ != (i ? ',' : '['))
            return false;
        double number = strtod(text, NULL);
        if (!observation_admits(observation, number))
            return false;
        numbers[i] = (float)number;
        text = skip_number(text);
    }
    return text && text_equal(text, "]");
}

static bool is_snapshot(const char *text)
{
    Snapshot snapshot = {0};
    bool ok = start_snapshot_parse(text, &snapshot);
    snapshot_free(&snapshot);
    return ok;
}

bool task_row_is_valid(const EventRow *row, const ObservationSet *set)
{
    bool is_start;
    const char *name = name_of(row, &is_start);
    size_t length = strlen(row->data);
    int64_t health;
    if (is_start && row->sim_frame != 0)
        return false;
    if (text_equal(name, TASK_ROW_INSTRUCTION))
        return length < INSTRUCTION_SIZE && text_is_printable(row->data, length);
    if (text_equal(name, TASK_ROW_HEALTH))
        return is_start && text_to_int(row->data, &health) && health > 0 && health <= INT32_MAX;
    if (text_equal(name, TASK_ROW_SNAPSHOT))
        return is_start && is_snapshot(row->data);
    int index = observation_set_find(set, name);
    float numbers[OBSERVATION_NUMBERS_MAX];
    return index >= 0 && task_row_parse_numbers(row->data, &set->items[index], numbers);
}
