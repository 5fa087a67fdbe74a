waveport_module(repair base report review port verify)
