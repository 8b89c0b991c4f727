// Narrows a source down to the episodes that a Choice asks for.
#pragma once

#include "client/dataset/read/source.h"

// Sets the source's names. For anything but a store, they hold every episode beforehand.
bool choice_apply(Choice choice, Source *source, Error *error);
