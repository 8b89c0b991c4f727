// The one episode that the evidence holds in full.
#pragma once

#include "client/dataset/export/evidence.h"

// Reads the episode that the options name, or else the best of the source, and anonymises it. It is
// one of the chosen episodes, is complete and has passed check_rows. It is never foreign: such a
// folder is published as it is, and nothing here can tell what its files give away.
bool evidence_sample_read(const Source *source, const EvidenceOptions *options,
                          LoadedEpisode *sample, Error *error);
