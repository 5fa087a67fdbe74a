// The pass that ports inline PTX. Each asm statement stays for NVIDIA, and gains a HIP branch that
// calls the amd/ptx_*.h support headers.
#pragma once

#include "port/unit.h"

void port_asm(PortUnit *unit);
