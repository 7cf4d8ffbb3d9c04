foreach folder : ['checks', 'engine', 'instructions', 'libraries', 'runtime', 'streams', 'textures']
  subdir(folder)
endforeach
