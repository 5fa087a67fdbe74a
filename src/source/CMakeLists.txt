waveport_module(source report)
