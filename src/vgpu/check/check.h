// The checkers and counters, as the runtime calls them. With none turned on (base/vgpu_settings.h)
// each of these returns at once, and kernels run unobserved.
#pragma once

#include "base/vgpu_settings.h"
#include "vgpu/runtime/launch.h"

typedef struct Watch Watch;

// Sets dispatch->observer, and returns what to pass to check_end_launch. NULL in a plain run.
Watch *check_begin_launch(const Launch *launch, MachineDispatch *dispatch);
// Reports what the launch brought to light. Call it after a fault too. Under the counters, it
// adds the launch's memory traffic to `traffic`.
void check_end_launch(Watch *watch, VgpuCounts *traffic);

// Bytes to leave unused after an allocation, so that an overrun does not land in the next one.
size_t check_red_zone(void);
// The host, a copy or a fill has given these bytes a value.
void check_note_written(const void *start, size_t size);
// Returns true if the addresses must not be used again, so that a use after free shows.
bool check_note_freed(Allocation *allocation);
