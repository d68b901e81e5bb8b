func.func @f() -> tensor<3xf32> {
  %w = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %0 = tensor.empty() : tensor<3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%w, %w : tensor<3xf32>, tensor<3xf32>) outs(%0 : tensor<3xf32>) {
  ^bb0(%1: f32, %2: f32, %3: f32):
    %4 = arith.mulf %1, %2 : f32
    linalg.yield %4 : f32
  } -> tensor<3xf32>
  return %r : tensor<3xf32>
}
// ----- --fuse-elementwise --canonicalize
func.func @f() -> tensor<3xf32> {
  %w = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %0 = tensor.empty() : tensor<3xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%w : tensor<3xf32>) outs(%0 : tensor<3xf32>) {
  ^bb0(%1: f32, %3: f32):
    %4 = arith.mulf %1, %1 : f32
    linalg.yield %4 : f32
  } -> tensor<3xf32>
  return %r : tensor<3xf32>
}
