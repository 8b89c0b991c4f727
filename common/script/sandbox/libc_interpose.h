// Lua's virtual machine calls the C library for `^`, and to write a number for `..`.
// libc_interpose.c replaces those two functions, which works because an executable's own symbols
// come first. The Makefile links it into each program, and keeps it out of libsimtrace.so and so
// out of its users'. libsimtrace-local.so has it and Lua inside, and exports neither.
#pragma once

#include <stdint.h>

// Does nothing. A program that runs Lua without the overrides fails to link.
void libc_interpose_must_be_linked(void);

// What those calls on this thread are worth in instructions, since this was last asked. Lua counts
// each as one.
int64_t libc_interpose_take_cost(void);
