// Answers a shell's Tab key from the tables that also parse the command line, so that the scripts
// in deploy/completion know no command or option. They run `PROGRAM --complete WORD...`, whose last
// word is the one being typed. Each line of the answer has a candidate, a tab and a description.
// With no line, the shell offers files.
#pragma once

#include "common/config/options.h"

#define COMPLETION_FLAG "--complete"

// Prints the candidate if it starts with what has been typed.
void completion_offer(const char *typed, const char *candidate, const char *description);

// Prints the options, or an option's choices, that fit the last of the words.
void completion_print(const Option *const *tables, int count, char *const *words);
