func.func @f(%a: tensor<?x600xf32>, %w: tensor<600x?xf32>, %v: tensor<600xf32>)
    -> (tensor<?x?xf32>, tensor<?xf32>, tensor<?x600xf32>) {
  %product = array.matmul %a, %w
  %dots = array.matmul %a, %v
  %shifted = array.add %a, %v
  %top = array.reduce_max %shifted {axes = [1], keepdims = true}
  %below = array.sub %shifted, %top
  return %product, %dots, %below : tensor<?x?xf32>, tensor<?xf32>, tensor<?x600xf32>
}
// -----
// scheduled, as 29d274b printed it
func.func @f(%a: tensor<?x600xf32>, %w: tensor<600x?xf32>, %v: tensor<600xf32>) -> (tensor<?x?xf32>, tensor<?xf32>, tensor<?x600xf32>) attributes {weft.extents = @f_extents} {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = arith.constant 0.0 : f32
  %1 = arith.constant 0xFF800000 : f32
  %2 = tensor.dim %w, %c1 : tensor<600x?xf32>
  %3 = tensor.dim %a, %c0 : tensor<?x600xf32>
  %4 = tensor.empty(%3, %2) : tensor<?x?xf32>
  %5 = linalg.fill {weft.fused} ins(%0 : f32) outs(%4 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.matmul {weft.note = "product = sum(a * w)", weft.order = [0, 2, 1], weft.registers = {depth = 300, lanes = 8, pack_columns, prefetch, rows = 6, vectors = 2}, weft.tiles = {distribution = ["team", "thread", "none"], granules = [0, 16, 0], sizes = [1020, 128, 0]}} ins(%a, %w : tensor<?x600xf32>, tensor<600x?xf32>) outs(%5 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %6 = tensor.empty(%3) : tensor<?xf32>
  %7 = linalg.fill {weft.fused} ins(%0 : f32) outs(%6 : tensor<?xf32>) -> tensor<?xf32>
  %dots = linalg.matvec {weft.abreast = 8, weft.note = "dots = sum(a * v)", weft.tiles = {distribution = ["thread", "none"], sizes = [96, 0]}} ins(%a, %v : tensor<?x600xf32>, tensor<600xf32>) outs(%7 : tensor<?xf32>) -> tensor<?xf32>
  %8 = tensor.empty(%3) : tensor<?x600xf32>
  %shifted = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%a, %v : tensor<?x600xf32>, tensor<600xf32>) outs(%8 : tensor<?x600xf32>) attrs = {weft.fused, weft.note = "shifted = a + v"} {
  ^bb0(%9: f32, %10: f32, %11: f32):
    %12 = arith.addf %9, %10 : f32
    linalg.yield %12 : f32
  } -> tensor<?x600xf32>
  %13 = tensor.empty(%3) : tensor<?x1xf32>
  %14 = linalg.fill {weft.fused, weft.order = [1, 0]} ins(%1 : f32) outs(%13 : tensor<?x1xf32>) -> tensor<?x1xf32>
  %top = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>],
      iterator_types = ["parallel", "reduction"]} ins(%shifted : tensor<?x600xf32>) outs(%14 : tensor<?x1xf32>) attrs = {weft.fused, weft.note = "top = max(shifted)"} {
  ^bb0(%15: f32, %16: f32):
    %17 = arith.maximumf %16, %15 : f32
    linalg.yield %17 : f32
  } -> tensor<?x1xf32>
  %18 = tensor.empty(%3) : tensor<?x600xf32>
  %below = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%shifted, %top : tensor<?x600xf32>, tensor<?x1xf32>) outs(%18 : tensor<?x600xf32>) attrs = {weft.note = "below = shifted - top", weft.tiles = {distribution = ["thread", "none"], piece = 1, sizes = [40, 0]}} {
  ^bb0(%19: f32, %20: f32, %21: f32):
    %22 = arith.subf %19, %20 : f32
    linalg.yield %22 : f32
  } -> tensor<?x600xf32>
  return %product, %dots, %below : tensor<?x?xf32>, tensor<?xf32>, tensor<?x600xf32>
}
func.func private @f_extents(%0: index, %1: index) -> (index, index, index, index) {
  return %0, %1, %0, %0 : index, index, index, index
}
