sim_parts += files('sim.cpp')
