// The carrier of native clients: ENet over UDP, sealed if there is an invite.
#pragma once

#include "client/lib/transport.h"
#include "proto/crypto/invite.h"
#include "proto/wire/enet_host.h"

// `invite` may be NULL. Its keys are copied.
Transport *enet_carrier_create(ENetAddress address, const Invite *invite, Error *error);
