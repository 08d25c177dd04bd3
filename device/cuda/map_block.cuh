// What a block does for a Program without a reduction. NVRTC compiles it after tile_values.cuh.

void store(const Tile& tile, const Values& values, const unsigned long* scalars) {
  Value* outputs[per_thread];  // outside the branch of each element, they share their arithmetic
#pragma unroll
  for (int i = 0; i < per_thread; ++i) outputs[i] = tile.address<Value>(0, place_of(i));
  for_each_result(tile, values, scalars, [&](int i, Result result) { *outputs[i] = result.of[0]; });
}

void run_block(const Piece& piece, const Piece& mirror, const unsigned long* scalars) {
  const Tile tile = locate(piece, blockIdx.x, 0);
  if (is_left_to_mirror(tile, mirror)) return;
  Values values = read(tile, scalars);
  Values mirror_values;
  if constexpr (mirrored) mirror_values = read_mirror(tile.mirrored_in(mirror), scalars, values);
  straighten(values, mirror_values);
  store(tile, values, scalars);
  if constexpr (mirrored) store(tile.mirrored_in(mirror), mirror_values, scalars);
}
