#include "common/script/template.h"

#include <stddef.h>

#include "common/script/templates/actor.lua.h"
#include "common/script/templates/luarc.json.h"
#include "common/script/templates/scenario.lua.h"
#include "common/script/templates/simtrace.d.lua.h"
#include "common/script/templates/spin.lua.h"
#include "common/script/templates/vary.lua.h"

const char *const SCRIPT_TEMPLATE = EMBEDDED_ACTOR_LUA;

const TemplateFile SCENARIO_TEMPLATE[] = {
    {"scenario.lua", EMBEDDED_SCENARIO_LUA}, {"spin.lua", EMBEDDED_SPIN_LUA},
    {"lib/vary.lua", EMBEDDED_VARY_LUA},     {"simtrace.d.lua", EMBEDDED_SIMTRACE_D_LUA},
    {".luarc.json", EMBEDDED_LUARC_JSON},    {NULL},
};

const TemplateFile *const EDITOR_FILES = &SCENARIO_TEMPLATE[3];
