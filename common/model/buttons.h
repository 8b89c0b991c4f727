// The buttons that a scenario declares with World:AddButton, beyond jump and fire.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

#define BUTTONS_MAX 16
#define BUTTONS_ALL UINT32_MAX // as a mask
// Buffer sizes, with the terminator.
#define BUTTON_NAME_SIZE 32
#define BUTTON_KEY_SIZE 16
#define BUTTON_HELP_SIZE 64

// Only the name is stored: the key and the help are for a live player, and are empty in an episode
// that has been read back.
typedef struct ButtonDef {
    char name[BUTTON_NAME_SIZE];
    char key[BUTTON_KEY_SIZE]; // one of BUTTON_KEYS
    char help[BUTTON_HELP_SIZE];
} ButtonDef;

// A button's index is its bit in Action.declared.
typedef struct ButtonSet {
    int32_t count;
    ButtonDef items[BUTTONS_MAX];
} ButtonSet;

// The keys that a button may have. NULL-terminated.
extern const char *const BUTTON_KEYS[];

// Whether it is a lower-case letter, then such letters, digits and underscores, and fits.
bool button_name_is_valid(const char *name);

// Checks the button and appends it. The key may be in any case; NULL takes the first that is free.
bool button_set_add(ButtonSet *buttons, const char *name, const char *key, const char *help,
                    Error *error);
// Returns the button's index, or -1.
int button_set_find(const ButtonSet *buttons, const char *name);
// Whether they have the same names in the same order.
bool button_set_is_equal(const ButtonSet *a, const ButtonSet *b);

typedef struct ButtonNames {
    char text[BUTTONS_MAX * (BUTTON_NAME_SIZE + 1)];
} ButtonNames;

// "use, drop", or "none".
ButtonNames button_set_names(const ButtonSet *buttons);
