/* --break: replays a job, and has one rank stop at the birth of an object that it lost. */
#pragma once

#include "src/input/campaign.h"

/* `report` is that of the same job. Returns when the replay has ended. */
bool replay_to_break(const Campaign *campaign, const Report *report, GError **error);
