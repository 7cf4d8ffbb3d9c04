sim_hip_parts += files('hot_waves.cpp', 'runtime.cpp', 'translation.cpp')
