// What the readers of each export share: they add kernels and counters to a Profile, and later
// turn their own counters into Metrics.
#pragma once

#include "profile/profile.h"
#include "profile/sheet.h"

#include <math.h>

// Finds or adds the kernel of that name and launch shape. Sizes may be NAN.
ProfileKernel *profile_kernel(Profile *profile, const char *name, double blocks, double threads);

// A kernel's seconds over all its launches, or its instructions where a profile has no times.
double kernel_weight(const ProfileKernel *kernel);

// A kernel's name without return type, namespaces, template arguments or parameters.
char *profile_short_name(const char *name);

// Counts a launch. An event with no times is kept only if no earlier file had the kernel.
void profile_add_launch(Profile *profile, ProfileEvent event);

// Adds one launch's value to a counter's mean. NAN adds nothing.
void counter_add(ProfileKernel *kernel, const char *name, double value);

// Notes that a counter could not be read, which is an error only if it is asked for.
void counter_spoil(ProfileKernel *kernel, const char *name, const GError *why);

// The mean of the first of several counters, separated by |, that the kernel has, or NAN. A name
// with * stands for the sum of all that match.
double counter_get(Profile *profile, const ProfileKernel *kernel, const char *names);

static inline double either(double first, double second) { return isnan(first) ? second : first; }
static inline double ratio(double part, double whole) { return whole > 0 ? part / whole : NAN; }

// The sum of those that are known.
static inline double known_sum(double a, double b) { return either(a + b, either(a, b)); }

// Readers. Each `derive` fills in the metrics that its counters give, and leaves the rest.

bool ncu_read(Profile *profile, const Sheet *sheet, GError **error);
void ncu_derive(Profile *profile, ProfileKernel *kernel);

bool nsys_read(Profile *profile, const char *path, GError **error);
void nsys_derive(Profile *profile, ProfileKernel *kernel);

ExportKind rocprof_kind(const Sheet *sheet);
bool rocprof_read(Profile *profile, const Sheet *sheet, GError **error);
void rocprof_derive(Profile *profile, ProfileKernel *kernel);

// `report` is the JSON of `waveport run --profile`.
bool virtual_read(Profile *profile, const char *path, const json_t *report, GError **error);

// Stall reasons, ending in one with no name.
extern const StallReason stall_reasons[];

// Finds the kernel's most common stall, from counters that are parts of `total` and are named by
// the reason between a prefix and a suffix.
void stall_find_top(Profile *profile, ProfileKernel *kernel, const char *prefix, const char *suffix,
                    double total);
