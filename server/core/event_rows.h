// Turns what happens in a world into rows of `events`.
#pragma once

#include "common/model/rows.h"
#include "common/sim/world.h"
#include "common/store/task_rows.h"

// Appends the shot's three events: fire, shot, and then hit or miss.
void event_rows_add_script_event(RowBatch *rows, const World *world, PawnId pawn,
                                 const ScriptEvent *note);
// Follows one pawn's task from its starting state on. It holds no memory until there is a task.
typedef struct TaskLog {
    TaskRowWriter *writer;
} TaskLog;

TaskLog task_log_begin(const World *world, PawnId pawn);
// After the step's events have been added.
void task_log_add_frame(TaskLog *log, const World *world, PawnId pawn, RowBatch *rows);
void task_log_free(TaskLog *log);

void event_rows_add_shot(RowBatch *rows, const Scene *scene, const Shot *shot);
