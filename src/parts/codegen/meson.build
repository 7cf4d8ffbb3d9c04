main_parts += files('codegen.cpp', 'hot_text.cpp')
