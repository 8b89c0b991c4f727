// The carrier of native clients: ENet over UDP, sealed if there is an invite.
#pragma once

#include "client/lib/carrier.h"
#include "proto/invite.h"
#include "proto/transport.h"

// `invite` may be NULL. Its keys are copied.
Carrier *enet_carrier_create(ENetAddress address, const Invite *invite, Error *error);
