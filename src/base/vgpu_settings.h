// What passes between the waveport command and the virtual GPU inside a program: environment
// variables one way, and files that they name the other way. Child processes inherit both.
#pragma once

#include <stdint.h>

#define VGPU_DEVICES_VARIABLE "WAVEPORT_DEVICES"
#define VGPU_UNITS_VARIABLE "WAVEPORT_COMPUTE_UNITS"
#define VGPU_THREADS_VARIABLE "WAVEPORT_THREADS"
#define VGPU_POISON_VARIABLE "WAVEPORT_POISON" // 0 leaves fresh device memory zeroed
#define VGPU_COUNT_VARIABLE "WAVEPORT_COUNT"   // 1 prints each launch's wave instructions

enum { VGPU_DEVICE_LIMIT = 8, VGPU_UNIT_LIMIT = 304 };

// The byte that fills fresh device memory. It reads as a large finite number in every type: a NaN
// would pass most programs' checks.
enum { VGPU_POISON = 0xcd };

// The exit status of a program that the virtual GPU ends, after a fault in a kernel.
enum { VGPU_FAULT_STATUS = 1 };

// Names a file to which each message is appended as one line of six fields with tabs between:
// severity (error, warning or note), rule, file, line, column, text. A place that is not known is
// an empty file and zeros.
#define VGPU_JOURNAL_VARIABLE "WAVEPORT_JOURNAL"

// Names a file to which device-to-host copies are appended (base/transfer_log.h).
#define VGPU_TRANSFERS_VARIABLE "WAVEPORT_TRANSFERS"
