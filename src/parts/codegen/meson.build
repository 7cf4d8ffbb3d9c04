main_parts += files('codegen.cpp')
