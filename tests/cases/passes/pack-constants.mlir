func.func @f(%x: tensor<?x2xf32>, %y: tensor<?x16xf32>) -> tensor<?x16xf32> {
  %w = arith.constant dense<[[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0], [2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0]]> : tensor<2x16xf32>
  %r = linalg.matmul ins(%x, %w : tensor<?x2xf32>, tensor<2x16xf32>) outs(%y : tensor<?x16xf32>) -> tensor<?x16xf32>
  return %r : tensor<?x16xf32>
}
// ----- --pack-constants=target=x86-64 --fold-constants --canonicalize
func.func @f(%x: tensor<?x2xf32>, %y: tensor<?x16xf32>) -> tensor<?x16xf32> {
  %w = arith.constant dense<[[[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0], [2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0]], [[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 1.0], [3.0, 4.0, 5.0, 6.0, 0.0, 1.0, 2.0, 3.0]]]> : tensor<2x2x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1 floordiv 8, d2, d1 mod 8)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%x, %w : tensor<?x2xf32>, tensor<2x2x8xf32>) outs(%y : tensor<?x16xf32>) {
  ^bb0(%0: f32, %1: f32, %2: f32):
    %3 = arith.mulf %0, %1 : f32
    %4 = arith.addf %2, %3 : f32
    linalg.yield %4 : f32
  } -> tensor<?x16xf32>
  return %r : tensor<?x16xf32>
}
