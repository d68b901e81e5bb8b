func.func @f(%a: tensor<?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %product = array.matmul %a, %w
  %largest = array.reduce_max %product {axes = [1], keepdims = true}
  %scaled = array.div %product, %largest
  return %scaled : tensor<?x?xf32>
}
// -----
// scheduled, as 19db508 printed it
func.func @f(%a: tensor<?x?xf32>, %w: tensor<?x?xf32>) -> tensor<?x?xf32> attributes {weft.extents = @f_extents} {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = arith.constant 0.0 : f32
  %1 = arith.constant 0xFF800000 : f32
  %2 = tensor.dim %w, %c1 : tensor<?x?xf32>
  %3 = tensor.dim %w, %c0 : tensor<?x?xf32>
  %4 = tensor.dim %a, %c1 : tensor<?x?xf32>
  %5 = tensor.dim %a, %c0 : tensor<?x?xf32>
  %6 = arith.ori %5, %4 : index
  %7 = arith.ori %6, %3 : index
  %8 = arith.ori %7, %2 : index
  %9 = arith.cmpi sge, %8, %c0 : index
  weft.check %9, "an extent is negative: {}, {}, {}, {}"(%5, %4, %3, %2)
  %10 = tensor.empty(%5, %2) : tensor<?x?xf32>
  %11 = linalg.fill {weft.fused} ins(%0 : f32) outs(%10 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %12 = arith.cmpi eq, %4, %3 : index
  weft.check %12, "axis 1 of %a has the extent {}, but axis 0 of %w has {}"(%4, %3)
  %product = linalg.matmul {weft.note = "product = sum(a * w)", weft.order = [0, 2, 1], weft.registers = {depth = 512, few_rows = 96, lanes = 16, pack_columns, prefetch, prefetch_results, rows = 6, vectors = 4}, weft.tiles = {distribution = ["team", "thread", "none"], multiples = [6, 64, 0], sizes = [1020, 256, 0]}} ins(%a, %w : tensor<?x?xf32>, tensor<?x?xf32>) outs(%11 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %13 = arith.cmpi sle, %c1, %2 : index
  weft.check %13, "'array.reduce_max' needs an element to pick, but axis 1 of %product is empty"()
  %14 = tensor.empty(%5) : tensor<?x1xf32>
  %15 = linalg.fill {weft.fused, weft.order = [1, 0]} ins(%1 : f32) outs(%14 : tensor<?x1xf32>) -> tensor<?x1xf32>
  %largest = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>],
      iterator_types = ["parallel", "reduction"]} ins(%product : tensor<?x?xf32>) outs(%15 : tensor<?x1xf32>) attrs = {weft.fused, weft.note = "largest = max(product)"} {
  ^bb0(%16: f32, %17: f32):
    %18 = arith.maximumf %17, %16 : f32
    linalg.yield %18 : f32
  } -> tensor<?x1xf32>
  %scaled = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%product, %largest : tensor<?x?xf32>, tensor<?x1xf32>) outs(%product : tensor<?x?xf32>) attrs = {weft.note = "scaled = product / largest", weft.tiles = {distribution = ["thread", "none"], divided_by = [1], sizes = [32768, 0]}} {
  ^bb0(%19: f32, %20: f32, %21: f32):
    %22 = arith.divf %19, %20 : f32
    linalg.yield %22 : f32
  } -> tensor<?x?xf32>
  return %scaled : tensor<?x?xf32>
}
func.func private @f_extents(%0: index, %1: index, %2: index, %3: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %4 = arith.ori %0, %1 : index
  %5 = arith.ori %4, %2 : index
  %6 = arith.ori %5, %3 : index
  %7 = arith.cmpi sge, %6, %c0 : index
  weft.check %7, "an extent is negative: {}, {}, {}, {}"(%0, %1, %2, %3)
  %8 = arith.cmpi eq, %1, %2 : index
  weft.check %8, "axis 1 of %a has the extent {}, but axis 0 of %w has {}"(%1, %2)
  %9 = arith.cmpi sle, %c1, %3 : index
  weft.check %9, "'array.reduce_max' needs an element to pick, but axis 1 of %product is empty"()
  return %0, %3 : index, index
}
