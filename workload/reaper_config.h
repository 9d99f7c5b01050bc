/* The `reaper` section of the config file. */
#pragma once

#include "workload/settings.h"

typedef struct {
    int64_t hand_back_after_seconds;
} ReaperConfig;

extern const ReaperConfig reaper_config_defaults;
extern const Setting reaper_config_settings[];
