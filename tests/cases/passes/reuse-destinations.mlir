func.func @f(%a: tensor<8xf32>) -> tensor<8xf32> {
  %0 = arith.constant 0.0 : f32
  %running = tensor.empty() : tensor<f32>
  %1 = linalg.fill ins(%0 : f32) outs(%running : tensor<f32>) -> tensor<f32>
  %2 = tensor.empty() : tensor<8xf32>
  %c, %3 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>],
      iterator_types = ["reduction"]} ins(%a : tensor<8xf32>) outs(%2, %1 : tensor<8xf32>, tensor<f32>) attrs = {weft.note = "c from a"} {
  ^bb0(%4: f32, %5: f32, %6: f32):
    %7 = arith.addf %6, %4 : f32
    linalg.yield %7, %7 : f32, f32
  } -> (tensor<8xf32>, tensor<f32>)
  %8 = tensor.empty() : tensor<8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%c : tensor<8xf32>) outs(%8 : tensor<8xf32>) attrs = {weft.note = "r = -(c)"} {
  ^bb0(%9: f32, %10: f32):
    %11 = arith.negf %9 : f32
    linalg.yield %11 : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
// ----- --reuse-destinations --canonicalize
func.func @f(%a: tensor<8xf32>) -> tensor<8xf32> {
  %0 = arith.constant 0.0 : f32
  %running = tensor.empty() : tensor<f32>
  %1 = linalg.fill ins(%0 : f32) outs(%running : tensor<f32>) -> tensor<f32>
  %2 = tensor.empty() : tensor<8xf32>
  %c, %3 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>],
      iterator_types = ["reduction"]} ins(%a : tensor<8xf32>) outs(%2, %1 : tensor<8xf32>, tensor<f32>) attrs = {weft.note = "c from a"} {
  ^bb0(%4: f32, %5: f32, %6: f32):
    %7 = arith.addf %6, %4 : f32
    linalg.yield %7, %7 : f32, f32
  } -> (tensor<8xf32>, tensor<f32>)
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
      iterator_types = ["parallel"]} ins(%c : tensor<8xf32>) outs(%c : tensor<8xf32>) attrs = {weft.note = "r = -(c)"} {
  ^bb0(%9: f32, %10: f32):
    %11 = arith.negf %9 : f32
    linalg.yield %11 : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
