sim_parts += files('hot_engine.cpp')
