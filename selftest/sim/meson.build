foreach folder : ['checks', 'driver', 'engine', 'instructions', 'libraries', 'runtime', 'streams', 'textures']
  subdir(folder)
endforeach
