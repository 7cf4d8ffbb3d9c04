foreach folder : ['blackwell', 'checks', 'driver', 'engine', 'instructions', 'libraries', 'runtime', 'streams', 'textures']
  subdir(folder)
endforeach
