#include "workload/reaper_config.h"

#include <stddef.h>

const ReaperConfig reaper_config_defaults = {
    .hand_back_after_seconds = 60,
};

const Setting reaper_config_settings[] = {
    {"handBackAfter", SETTING_DURATION, offsetof(ReaperConfig, hand_back_after_seconds), .max = INT32_MAX},
    {0},
};
