// The constants of math_constants.h. A file that asks whether it has them is told that it does, so
// they are there from the start.
#pragma once

#include <hip/hip_math_constants.h>
