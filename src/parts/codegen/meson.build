main_parts += files()
