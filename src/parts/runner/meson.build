main_parts += files('hot_main.cpp')
