engine_parts += files(
  'decoding.cpp',
  'findings.cpp',
  'hot_alu.cpp',
  'hot_execution.cpp',
  'hot_memory.cpp',
  'hot_tensor.cpp',
  'hot_tools.cpp',
  'hot_tracking.cpp',
  'measuring.cpp',
)
