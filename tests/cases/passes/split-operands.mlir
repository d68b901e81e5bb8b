func.func @f(%a: tensor<32x8xf32>, %b: tensor<8x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : tensor<32x8xf32>, tensor<8x32xf32>) outs(%c : tensor<32x32xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %squashed = math.tanh %y : f32
    %term = arith.mulf %x, %squashed : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
// ----- --split-operands --canonicalize
func.func @f(%a: tensor<32x8xf32>, %b: tensor<8x32xf32>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %0 = tensor.empty() : tensor<8x32xf32>
  %squashed = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%b : tensor<8x32xf32>) outs(%0 : tensor<8x32xf32>) {
  ^bb0(%1: f32, %2: f32):
    %squashed = math.tanh %1 : f32
    linalg.yield %squashed : f32
  } -> tensor<8x32xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%squashed, %a : tensor<8x32xf32>, tensor<32x8xf32>) outs(%c : tensor<32x32xf32>) {
  ^bb0(%3: f32, %x: f32, %sum: f32):
    %term = arith.mulf %x, %3 : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<32x32xf32>
  return %r : tensor<32x32xf32>
}
