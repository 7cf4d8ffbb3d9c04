sim_parts += files()
