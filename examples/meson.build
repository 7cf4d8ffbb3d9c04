mykernels = executable(
  'mykernels',
  'mykernels.cu',
  dependencies: ktest_main_dep,
  cuda_args: gpu_args + track_headers.format('examples/mykernels', 'mykernels.cu').split(),
  override_options: cuda_options,
)
test('mykernels', mykernels, suite: ['examples', 'gpu'], kwargs: tap)
gpu_programs += mykernels
