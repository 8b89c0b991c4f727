#include "common/model/buttons.h"

#include <string.h>
#include <strings.h>

#include "common/base/text.h"

const char *const BUTTON_KEYS[] = {
    "1", "2", "3", "4", "5", "6", "7", "8",     "9",          "0",  "B", "C",
    "E", "F", "G", "H", "I", "J", "K", "L",     "M",          "N",  "O", "P",
    "Q", "T", "U", "V", "X", "Y", "Z", "Shift", "MouseRight", NULL,
};

static const struct {
    const char *key, *use;
} RESERVED_KEYS[] = {
    {"W", "moves"},
    {"A", "moves"},
    {"S", "moves"},
    {"D", "moves"},
    {"R", "ends the episode"},
    {"Space", "jumps"},
    {"Escape", "quits"},
    {"MouseLeft", "fires"},
    {"F11", "gives the full screen"},
};

// They would be taken for an action's standard numbers.
static const char *const RESERVED_NAMES[] = {
    "move_right", "move_forward", "look_yaw",     "look_pitch", "jump",
    "fire",       "jump_pressed", "fire_pressed", NULL,
};

bool button_name_is_valid(const char *name)
{
    return text_is_identifier(name, BUTTON_NAME_SIZE);
}

static const ButtonDef *find_by_key(const ButtonSet *buttons, const char *key)
{
    for (int i = 0; i < buttons->count; i++)
        if (text_equal(buttons->items[i].key, key))
            return &buttons->items[i];
    return NULL;
}

static bool choose_key(const ButtonSet *buttons, const char *key, ButtonDef *button, Error *error)
{
    for (size_t i = 0; key && i < sizeof RESERVED_KEYS / sizeof *RESERVED_KEYS; i++)
        if (strcasecmp(key, RESERVED_KEYS[i].key) == 0)
            return error_input(error, "the key %s already %s. Give the button '%s' another",
                               RESERVED_KEYS[i].key, RESERVED_KEYS[i].use, button->name);
    for (const char *const *known = BUTTON_KEYS; *known; known++) {
        const ButtonDef *owner = find_by_key(buttons, *known);
        if (key ? strcasecmp(key, *known) != 0 : owner != NULL)
            continue;
        if (owner)
            return error_input(error, "the key %s belongs to the button '%s'. Give '%s' another",
                               *known, owner->name, button->name);
        return TEXT_COPY(button->key, *known);
    }
    return error_input(error, "Key must be a letter, a digit, Shift or MouseRight, not '%.32s'",
                       key);
}

bool button_set_add(ButtonSet *buttons, const char *name, const char *key, const char *help,
                    Error *error)
{
    ButtonDef button = {0};
    if (!button_name_is_valid(name))
        return error_input(error,
                           "a button's name must be a lower-case letter, then such letters, digits "
                           "or _, and at most %d in all, not '%.40s'",
                           BUTTON_NAME_SIZE - 1, name);
    if (text_index(RESERVED_NAMES, name) >= 0)
        return error_input(error, "every action already has '%s'. Give the button another name",
                           name);
    if (button_set_find(buttons, name) >= 0)
        return error_input(error, "there is already a button named '%s'", name);
    if (buttons->count == BUTTONS_MAX)
        return error_input(error, "a world may have at most %d buttons", BUTTONS_MAX);
    if (!text_is_printable(help, strlen(help)) || !TEXT_COPY(button.help, help))
        return error_input(error, "Help must be one line of at most %d bytes",
                           BUTTON_HELP_SIZE - 1);
    TEXT_COPY(button.name, name);
    if (!choose_key(buttons, key, &button, error))
        return false;
    buttons->items[buttons->count++] = button;
    return true;
}

int button_set_find(const ButtonSet *buttons, const char *name)
{
    for (int i = 0; i < buttons->count; i++)
        if (text_equal(buttons->items[i].name, name))
            return i;
    return -1;
}

bool button_set_is_equal(const ButtonSet *a, const ButtonSet *b)
{
    bool is_equal = a->count == b->count;
    for (int i = 0; is_equal && i < a->count; i++)
        is_equal = text_equal(a->items[i].name, b->items[i].name);
    return is_equal;
}

ButtonNames button_set_names(const ButtonSet *buttons)
{
    ButtonNames names = {"none"};
    size_t length = 0;
    for (int i = 0; i < buttons->count; i++) {
        text_format(names.text + length, sizeof names.text - length, "%s%s", i ? ", " : "",
                    buttons->items[i].name);
        length = strlen(names.text);
    }
    return names;
}
