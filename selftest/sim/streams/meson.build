# With -g, so that findings have the host's lines.
orders = executable(
  'orders',
  'orders.cu',
  dependencies: [ktest_sim_dep, ktest_dep],
  cuda_args: ['-g', '-lineinfo', '-gencode=arch=compute_90,code=compute_90'],
  override_options: plain_cuda_options,
)
gpu_programs += executable(
  'orders_on_gpu',
  objects: orders.extract_all_objects(recursive: false),
  link_language: 'cuda',
  override_options: cuda_options,
)

streams_env = selftest_env
streams_env.prepend('PYTHONPATH', meson.current_source_dir())
test('orders', python, args: [harness, 'test_streams'], depends: orders, kwargs: whole_program + {'env': streams_env})
