#include "proto/messages/state_messages.h"

static const Field SAVE_FIELDS[] = {
    FIELD(SaveState, state, .required = true),
    FIELD(SaveState, seat, .required = true),
    {0},
};

static const Field RESTORE_FIELDS[] = {
    FIELD(RestoreState, state, .required = true),
    FIELD(RestoreState, first_seat, .required = true),
    FIELD(RestoreState, seat_count, .required = true),
    FIELD(RestoreState, events),
    {0},
};

static const Field RESTORED_FIELDS[] = {
    FIELD(Restored, seat, .required = true),
    FIELD(Restored, token, .required = true),
    {0},
};

static const Field FORGET_FIELDS[] = {
    FIELD(ForgetStates, states, .required = true),
    {0},
};

const MessageType MESSAGE_SAVE = {"save", SAVE_FIELDS};
const MessageType MESSAGE_RESTORE = {"restore", RESTORE_FIELDS};
const MessageType MESSAGE_RESTORED = {"restored", RESTORED_FIELDS};
const MessageType MESSAGE_FORGET = {"forget", FORGET_FIELDS};
