// Tells the user where and why a kernel failed.
#pragma once

#include "vgpu/runtime/launch.h"

// Ends the program, as a fault on a real GPU does. To return an error would let a program that does
// not look for one exit as if all were well.
_Noreturn void fault_report(const Launch *launch, const MachineFault *fault);

// The line on which a kernel begins.
bool fault_kernel_place(const Kernel *kernel, CodeobjPlace *place);
