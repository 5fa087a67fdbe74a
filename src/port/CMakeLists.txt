waveport_module(port source ptx arch)
