/* Reads a campaign file. Everything is checked here, before anything is launched. */
#pragma once

#include "src/input/campaign.h"
#include "src/input/yaml_file.h"

bool campaign_read(Campaign *campaign, const YamlFile *file, GError **error);
