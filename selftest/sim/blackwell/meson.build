# Vectors of 256 bits came with CUDA 12.9.
if meson.get_compiler('cuda').version().version_compare('<12.9')
  subdir_done()
endif

blackwell = executable(
  'blackwell',
  'blackwell.cu',
  dependencies: ktest_main_dep,
  cuda_args: ['-gencode=arch=compute_100a,code=compute_100a'],
  override_options: plain_cuda_options,
)
if get_option('gpu_arch').startswith('sm_100')
  test('blackwell on a GPU', blackwell, suite: 'gpu', kwargs: tap)
  gpu_programs += blackwell
endif

# It names no device, so this also shows that the simulator chooses the b200.
blackwell_sim = executable('blackwell_sim', objects: blackwell.extract_all_objects(recursive: true), kwargs: twin)
test('blackwell', blackwell_sim, kwargs: tap + {'args': tap['args'] + ['--no-skips']})
