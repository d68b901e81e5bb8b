func.func @f(%x: tensor<2x8xf32>) -> tensor<2x2xf32> {
  %bytes = arith.constant dense<[[1, 2], [3, 4], [5, 6], [7, 8], [9, 10], [11, 12], [13, 14], [15, 0]]> : tensor<8x2xi8>
  %scales = arith.constant dense<[0.5, 2.0]> : tensor<2xf32>
  %low = arith.constant 15 : i8
  %0 = arith.constant 0.0 : f32
  %1 = tensor.empty() : tensor<8x2xi8>
  %nibbles = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> ()>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%bytes, %low : tensor<8x2xi8>, i8) outs(%1 : tensor<8x2xi8>) {
  ^bb0(%2: i8, %3: i8, %4: i8):
    %5 = arith.andi %2, %3 : i8
    linalg.yield %5 : i8
  } -> tensor<8x2xi8>
  %6 = tensor.empty() : tensor<8x2xf32>
  %steps = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%nibbles : tensor<8x2xi8>) outs(%6 : tensor<8x2xf32>) {
  ^bb0(%7: i8, %8: f32):
    %9 = arith.sitofp %7 : i8 to f32
    linalg.yield %9 : f32
  } -> tensor<8x2xf32>
  %10 = tensor.empty() : tensor<8x2xf32>
  %w = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%steps, %scales : tensor<8x2xf32>, tensor<2xf32>) outs(%10 : tensor<8x2xf32>) {
  ^bb0(%11: f32, %12: f32, %13: f32):
    %14 = arith.mulf %11, %12 : f32
    linalg.yield %14 : f32
  } -> tensor<8x2xf32>
  %15 = tensor.empty() : tensor<2x2xf32>
  %16 = linalg.fill ins(%0 : f32) outs(%15 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = linalg.matmul ins(%x, %w : tensor<2x8xf32>, tensor<8x2xf32>) outs(%16 : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
// ----- --narrow-weights --canonicalize --fold-constants
func.func @f(%x: tensor<2x8xf32>) -> tensor<2x2xf32> {
  %bytes = arith.constant dense<[[1, 2], [3, 4], [5, 6], [7, 8], [9, 10], [11, 12], [13, 14], [15, 0]]> : tensor<8x2xi8>
  %scales = arith.constant dense<[0.5, 2.0]> : tensor<2xf32>
  %low = arith.constant 15 : i8
  %0 = arith.constant 0.0 : f32
  %1 = arith.constant 4 : i32
  %2 = arith.constant 8 : i32
  %3 = arith.constant 12 : i32
  %4 = arith.constant 16 : i32
  %5 = arith.constant 20 : i32
  %6 = arith.constant 24 : i32
  %7 = arith.constant 28 : i32
  %shifts = arith.constant dense<[0, 4, 8, 12, 16, 20, 24, 28]> : tensor<8xi32>
  %8 = arith.constant 15 : i32
  %15 = tensor.empty() : tensor<2x2xf32>
  %16 = linalg.fill ins(%0 : f32) outs(%15 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %bytes_1 = arith.constant dense<[[[-38177487]], [[248153666]]]> : tensor<2x1x1xi32>
  %y = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d1, d2, d3)>, affine_map<(d0, d1, d2, d3, d4) -> (d1)>, affine_map<(d0, d1, d2, d3, d4) -> ()>, affine_map<(d0, d1, d2, d3, d4) -> (d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%bytes_1, %scales, %0, %shifts, %x : tensor<2x1x1xi32>, tensor<2xf32>, f32, tensor<8xi32>, tensor<2x8xf32>) outs(%16 : tensor<2x2xf32>) attrs = {weft.decodes} {
  ^bb0(%9: i32, %10: f32, %11: f32, %12: i32, %13: f32, %14: f32):
    %17 = arith.shrui %9, %12 : i32
    %18 = arith.andi %17, %8 : i32
    %19 = arith.sitofp %18 : i32 to f32
    %20 = arith.subf %19, %11 : f32
    %weight = arith.mulf %20, %10 : f32
    %21 = arith.mulf %13, %weight : f32
    %22 = arith.addf %14, %21 : f32
    linalg.yield %22 : f32
  } -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
