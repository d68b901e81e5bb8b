func.func @f(%x: tensor<4x?xf32>, %w: tensor<32x4xf32>) -> tensor<?x32xf32> attributes {weft.extents = @f_extents} {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = tensor.dim %x, %c1 : tensor<4x?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %2 = tensor.empty(%0) : tensor<?x32xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, 0)>, affine_map<(d0, d1) -> (0, d0)>, affine_map<(d0, d1) -> (d1, 1)>, affine_map<(d0, d1) -> (1, d0)>, affine_map<(d0, d1) -> (d1, 2)>, affine_map<(d0, d1) -> (2, d0)>, affine_map<(d0, d1) -> (d1, 3)>, affine_map<(d0, d1) -> (3, d0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%w, %x, %w, %x, %w, %x, %w, %x : tensor<32x4xf32>, tensor<4x?xf32>, tensor<32x4xf32>, tensor<4x?xf32>, tensor<32x4xf32>, tensor<4x?xf32>, tensor<32x4xf32>, tensor<4x?xf32>) outs(%2 : tensor<?x32xf32>) {
  ^bb0(%3: f32, %4: f32, %5: f32, %6: f32, %7: f32, %8: f32, %9: f32, %10: f32, %11: f32):
    %12 = arith.mulf %4, %3 fastmath<contract> : f32
    %13 = arith.mulf %6, %5 fastmath<contract> : f32
    %14 = arith.addf %12, %13 : f32
    %15 = arith.mulf %8, %7 fastmath<contract> : f32
    %16 = arith.addf %14, %15 : f32
    %17 = arith.mulf %10, %9 fastmath<contract> : f32
    %18 = arith.addf %16, %17 : f32
    linalg.yield %18 : f32
  } -> tensor<?x32xf32>
  return %r : tensor<?x32xf32>
}
func.func private @f_extents(%0: index) -> index {
  %c0 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  return %0 : index
}
// ----- --choose-layout=target=x86-64-v3 --canonicalize
func.func @f(%x: tensor<4x?xf32>, %w: tensor<32x4xf32>) -> tensor<?x32xf32> attributes {weft.extents = @f_extents} {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = tensor.dim %x, %c1 : tensor<4x?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %2 = tensor.empty(%0) : tensor<?x32xf32>
  %3 = tensor.empty() : tensor<4x32xf32>
  %w_1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<32x4xf32>) outs(%3 : tensor<4x32xf32>) {
  ^bb0(%4: f32, %5: f32):
    linalg.yield %4 : f32
  } -> tensor<4x32xf32>
  %6 = tensor.empty() : tensor<4x32xf32>
  %w_2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<32x4xf32>) outs(%6 : tensor<4x32xf32>) {
  ^bb0(%7: f32, %8: f32):
    linalg.yield %7 : f32
  } -> tensor<4x32xf32>
  %9 = tensor.empty() : tensor<4x32xf32>
  %w_3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<32x4xf32>) outs(%9 : tensor<4x32xf32>) {
  ^bb0(%10: f32, %11: f32):
    linalg.yield %10 : f32
  } -> tensor<4x32xf32>
  %12 = tensor.empty() : tensor<4x32xf32>
  %w_4 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%w : tensor<32x4xf32>) outs(%12 : tensor<4x32xf32>) {
  ^bb0(%13: f32, %14: f32):
    linalg.yield %13 : f32
  } -> tensor<4x32xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> (0, d0)>, affine_map<(d0, d1) -> (1, d1)>, affine_map<(d0, d1) -> (1, d0)>, affine_map<(d0, d1) -> (2, d1)>, affine_map<(d0, d1) -> (2, d0)>, affine_map<(d0, d1) -> (3, d1)>, affine_map<(d0, d1) -> (3, d0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%w_1, %x, %w_2, %x, %w_3, %x, %w_4, %x : tensor<4x32xf32>, tensor<4x?xf32>, tensor<4x32xf32>, tensor<4x?xf32>, tensor<4x32xf32>, tensor<4x?xf32>, tensor<4x32xf32>, tensor<4x?xf32>) outs(%2 : tensor<?x32xf32>) {
  ^bb0(%15: f32, %4: f32, %5: f32, %16: f32, %7: f32, %8: f32, %17: f32, %10: f32, %11: f32):
    %18 = arith.mulf %4, %15 fastmath<contract> : f32
    %13 = arith.mulf %16, %5 fastmath<contract> : f32
    %14 = arith.addf %18, %13 : f32
    %19 = arith.mulf %8, %7 fastmath<contract> : f32
    %20 = arith.addf %14, %19 : f32
    %21 = arith.mulf %10, %17 fastmath<contract> : f32
    %22 = arith.addf %20, %21 : f32
    linalg.yield %22 : f32
  } -> tensor<?x32xf32>
  return %r : tensor<?x32xf32>
}
func.func private @f_extents(%0: index) -> index {
  %c0 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  return %0 : index
}
