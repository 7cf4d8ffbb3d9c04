foreach folder : [
  'blackwell',
  'checks',
  'driver',
  'engine',
  'hopper',
  'instructions',
  'libraries',
  'runtime',
  'streams',
  'textures',
]
  subdir(folder)
endforeach
