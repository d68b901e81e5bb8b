func.func @f(%a: tensor<4x32xf32>) -> tensor<4x32xf32> {
  %0 = arith.constant 0xFF800000 : f32
  %16 = arith.constant 0.0 : f32
  %1 = tensor.empty() : tensor<4x1xf32>
  %2 = linalg.fill ins(%0 : f32) outs(%1 : tensor<4x1xf32>) -> tensor<4x1xf32>
  %largest = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<4x32xf32>) outs(%2 : tensor<4x1xf32>) {
  ^bb0(%3: f32, %4: f32):
    %5 = arith.maximumf %4, %3 : f32
    linalg.yield %5 : f32
  } -> tensor<4x1xf32>
  %6 = tensor.empty() : tensor<4x32xf32>
  %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%a, %largest : tensor<4x32xf32>, tensor<4x1xf32>) outs(%6 : tensor<4x32xf32>) {
  ^bb0(%8: f32, %9: f32, %10: f32):
    %11 = arith.subf %8, %9 : f32
    linalg.yield %11 : f32
  } -> tensor<4x32xf32>
  %12 = tensor.empty() : tensor<4x32xf32>
  %powers = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%7 : tensor<4x32xf32>) outs(%12 : tensor<4x32xf32>) {
  ^bb0(%13: f32, %14: f32):
    %15 = math.exp %13 : f32
    linalg.yield %15 : f32
  } -> tensor<4x32xf32>
  %17 = tensor.empty() : tensor<4x1xf32>
  %18 = linalg.fill ins(%16 : f32) outs(%17 : tensor<4x1xf32>) -> tensor<4x1xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>],
      iterator_types = ["parallel", "reduction"]} ins(%powers : tensor<4x32xf32>) outs(%18 : tensor<4x1xf32>) {
  ^bb0(%19: f32, %20: f32):
    %21 = arith.addf %20, %19 : f32
    linalg.yield %21 : f32
  } -> tensor<4x1xf32>
  %22 = tensor.empty() : tensor<4x32xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%powers, %total : tensor<4x32xf32>, tensor<4x1xf32>) outs(%22 : tensor<4x32xf32>) {
  ^bb0(%23: f32, %24: f32, %25: f32):
    %26 = arith.divf %23, %24 : f32
    linalg.yield %26 : f32
  } -> tensor<4x32xf32>
  return %r : tensor<4x32xf32>
}
// ----- --simplify-softmax --canonicalize
func.func @f(%a: tensor<4x32xf32>) -> tensor<4x32xf32> {
  %0 = arith.constant 0xFF800000 : f32
  %16 = arith.constant 0.0 : f32
  %1 = arith.constant 1.0 : f32
  %2 = tensor.empty() : tensor<4x1xf32>
  %3 = linalg.fill ins(%0 : f32) outs(%2 : tensor<4x1xf32>) -> tensor<4x1xf32>
  %largest = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>],
      iterator_types = ["parallel", "reduction"]} ins(%a : tensor<4x32xf32>) outs(%3 : tensor<4x1xf32>) {
  ^bb0(%4: f32, %5: f32):
    %6 = weft.larger %5, %4 : f32
    linalg.yield %6 : f32
  } -> tensor<4x1xf32>
  %6 = tensor.empty() : tensor<4x32xf32>
  %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%a, %largest : tensor<4x32xf32>, tensor<4x1xf32>) outs(%6 : tensor<4x32xf32>) {
  ^bb0(%8: f32, %9: f32, %10: f32):
    %11 = arith.subf %8, %9 : f32
    linalg.yield %11 : f32
  } -> tensor<4x32xf32>
  %12 = tensor.empty() : tensor<4x32xf32>
  %powers = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%7 : tensor<4x32xf32>) outs(%12 : tensor<4x32xf32>) {
  ^bb0(%13: f32, %14: f32):
    %15 = math.exp %13 : f32
    linalg.yield %15 : f32
  } -> tensor<4x32xf32>
  %17 = tensor.empty() : tensor<4x1xf32>
  %18 = linalg.fill ins(%16 : f32) outs(%17 : tensor<4x1xf32>) -> tensor<4x1xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>],
      iterator_types = ["parallel", "reduction"]} ins(%powers : tensor<4x32xf32>) outs(%18 : tensor<4x1xf32>) {
  ^bb0(%19: f32, %20: f32):
    %21 = arith.addf %20, %19 : f32
    linalg.yield %21 : f32
  } -> tensor<4x1xf32>
  %22 = tensor.empty() : tensor<4x32xf32>
  %8 = tensor.empty() : tensor<4x1xf32>
  %share = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%total : tensor<4x1xf32>) outs(%8 : tensor<4x1xf32>) {
  ^bb0(%9: f32, %10: f32):
    %11 = arith.divf %1, %9 : f32
    linalg.yield %11 : f32
  } -> tensor<4x1xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%powers, %share : tensor<4x32xf32>, tensor<4x1xf32>) outs(%22 : tensor<4x32xf32>) {
  ^bb0(%23: f32, %24: f32, %25: f32):
    %13 = arith.mulf %23, %24 : f32
    linalg.yield %13 : f32
  } -> tensor<4x32xf32>
  return %r : tensor<4x32xf32>
}
