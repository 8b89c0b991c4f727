// Makes other libraries allocate as memory.h does. Otherwise they would report a failed allocation
// as an error in their input, or return a value with a part missing.
#pragma once

// Call it before the first use of Jansson.
void library_memory_hook_json(void);

// Jansson and SQLite. It is for the start of a program: a library shares SQLite with its host.
void library_memory_hook_all(void);
