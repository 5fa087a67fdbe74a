// What the diagnosis finds, before it is ranked and written as findings.
#pragma once

#include "profile/readers.h"

typedef struct {
  const char *rule;
  const ProfileKernel *kernel; // NULL if it is about the whole run.
  double gain; // A rough ceiling on what a fix saves, as a share of the whole profile's time.
  bool advice; // A possibility on this architecture, and not a measured fault.
  char *message;
  const char *fix;
  Place place; // Its file is NULL unless the profile itself gives the line.
} ProfileFault;

typedef struct {
  const Profile *profile;
  const ProfileKernel *kernel; // The one being examined.
  double total;                // The profile's weight: its span, or the sum over its kernels.
  GPtrArray *faults;
} Diagnosis;

// What limits a kernel: "DRAM bandwidth", "latency" and so on. NULL if the profile does not tell.
const char *kernel_bound(const ProfileKernel *kernel);

// Records a fault of diagnosis->kernel, or of the run. `gain` is a share of the time of whichever.
ProfileFault *fault_add(Diagnosis *diagnosis, const char *rule, double gain, const char *fix,
                        const char *format, ...) G_GNUC_PRINTF(5, 6);

// Adds the timeline's table and faults, and sets diagnosis->total to its span if there is one.
void timeline_examine(Diagnosis *diagnosis, Report *report);

// Both examine diagnosis->kernel: for faults on any GPU, and for what its architecture offers.
void rules_examine(Diagnosis *diagnosis);
void features_examine(Diagnosis *diagnosis);

// `review` comes from profile_review, and may be NULL. These give its finding of the same fault,
// and the place of a kernel's definition, or NULL.
const Finding *join_cause(const Report *review, const ProfileFault *fault);
const Finding *join_definition(const Report *review, const ProfileKernel *kernel);

// Where the profile cannot judge diagnosis->kernel, takes the review's faults for it.
void join_examine(Diagnosis *diagnosis, const Report *review);

// The hardware features that a kernel uses and leaves unused, such as "TMA, no wgmma", or NULL.
char *features_describe(const ProfileDevice *device, const ProfileKernel *kernel);
