// The files that SimTrace writes for a user to start from. They are in templates/.
#pragma once

// An actor's script with every callback. It only prints, so it leaves any world as it is.
extern const char *const SCRIPT_TEMPLATE;

typedef struct TemplateFile {
    const char *path, *text;
} TemplateFile;

// A working world, with the editor's definitions. The scenario is first, and a NULL path is last.
extern const TemplateFile SCENARIO_TEMPLATE[];
// Those of them that only an editor reads.
extern const TemplateFile *const EDITOR_FILES;
