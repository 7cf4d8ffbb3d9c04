main_parts += files('doctest.cpp', 'execution.cpp', 'hot_data.cpp', 'main.cpp', 'supervisor.cpp')
