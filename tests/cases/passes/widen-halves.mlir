func.func @f(%a: tensor<4xf16>, %b: tensor<4xf16>, %start: tensor<f16>, %x: bf16) -> (tensor<f16>, bf16) {
  %dot = linalg.dot ins(%a, %b : tensor<4xf16>, tensor<4xf16>) outs(%start : tensor<f16>) -> tensor<f16>
  %square = arith.mulf %x, %x : bf16
  return %dot, %square : tensor<f16>, bf16
}
// ----- --widen-halves
func.func @f(%a: tensor<4xf16>, %b: tensor<4xf16>, %start: tensor<f16>, %x: bf16) -> (tensor<f16>, bf16) {
  %totals = tensor.empty() : tensor<f32>
  %0 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>],
      iterator_types = []} ins(%start : tensor<f16>) outs(%totals : tensor<f32>) {
  ^bb0(%1: f16, %2: f32):
    %3 = arith.extf %1 : f16 to f32
    linalg.yield %3 : f32
  } -> tensor<f32>
  %4 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>],
      iterator_types = ["reduction"]} ins(%a, %b : tensor<4xf16>, tensor<4xf16>) outs(%0 : tensor<f32>) {
  ^bb0(%5: f16, %6: f16, %7: f32):
    %8 = arith.extf %5 : f16 to f32
    %9 = arith.extf %6 : f16 to f32
    %10 = arith.mulf %8, %9 : f32
    %11 = arith.addf %7, %10 : f32
    linalg.yield %11 : f32
  } -> tensor<f32>
  %12 = tensor.empty() : tensor<f16>
  %dot = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>],
      iterator_types = []} ins(%4 : tensor<f32>) outs(%12 : tensor<f16>) {
  ^bb0(%13: f32, %14: f16):
    %15 = arith.truncf %13 : f32 to f16
    linalg.yield %15 : f16
  } -> tensor<f16>
  %16 = arith.extf %x : bf16 to f32
  %17 = arith.extf %x : bf16 to f32
  %18 = arith.mulf %16, %17 : f32
  %square = arith.truncf %18 : f32 to bf16
  return %dot, %square : tensor<f16>, bf16
}
