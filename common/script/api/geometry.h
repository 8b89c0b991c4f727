// FVector and FQuat. An FQuat always has unit length.
#pragma once

#include "common/script/api/class.h"

extern const ScriptClass VECTOR_CLASS, QUAT_CLASS;

// Each returns 1, for a Lua function to return.
int vector_push(lua_State *lua, Vec3 vector);
int quat_push(lua_State *lua, Quat quat);
int vector_push_library(lua_State *lua);
int quat_push_library(lua_State *lua);

// Pushes "X=1.000 Y=2.000 Z=3.000", and W too if there are four.
int components_push_text(lua_State *lua, const double *components, int count);
