foreach folder : ['checks', 'engine', 'instructions', 'libraries', 'runtime', 'textures']
  subdir(folder)
endforeach
