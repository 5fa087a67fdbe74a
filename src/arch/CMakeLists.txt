# The virtual GPU links this too, so it uses no library.
waveport_module(arch m)
