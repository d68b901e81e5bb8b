func.func @f(%x: tensor<6x6x8xf32>, %w: tensor<8x16xf32>) -> tensor<8x8x16xf32> {
  %0 = arith.constant 0.0 : f32
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %1 = tensor.empty() : tensor<6x6x16xf32>
  %2 = linalg.fill ins(%0 : f32) outs(%1 : tensor<6x6x16xf32>) -> tensor<6x6x16xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>, affine_map<(d0, d1, d2, d3) -> (d3, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%x, %w : tensor<6x6x8xf32>, tensor<8x16xf32>) outs(%2 : tensor<6x6x16xf32>) attrs = {weft.note = "y = sum(x * w)"} {
  ^bb0(%3: f32, %4: f32, %5: f32):
    %6 = arith.mulf %3, %4 : f32
    %7 = arith.addf %5, %6 : f32
    linalg.yield %7 : f32
  } -> tensor<6x6x16xf32>
  %107 = tensor.empty() : tensor<8x8x16xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>],
      iterator_types = ["parallel", "parallel", "parallel"]} outs(%107 : tensor<8x8x16xf32>) attrs = {weft.note = "r from y"} {
  ^bb0(%111: f32):
    %3 = linalg.index 0 : index
    %4 = arith.subi %3, %c1 : index
    %5 = arith.cmpi slt, %4, %c6 : index
    %8 = arith.cmpi sge, %4, %c0 : index
    %9 = arith.andi %5, %8 : i1
    %10 = linalg.index 1 : index
    %11 = arith.subi %10, %c1 : index
    %12 = arith.cmpi slt, %11, %c6 : index
    %15 = arith.cmpi sge, %11, %c0 : index
    %16 = arith.andi %12, %15 : i1
    %17 = arith.andi %9, %16 : i1
    %20 = arith.minsi %4, %c5 : index
    %21 = arith.maxsi %20, %c0 : index
    %24 = arith.minsi %11, %c5 : index
    %25 = arith.maxsi %24, %c0 : index
    %26 = linalg.index 2 : index
    %27 = tensor.extract %y[%21, %25, %26] : tensor<6x6x16xf32>
    %112 = arith.select %17, %27, %0 : f32
    linalg.yield %112 : f32
  } -> tensor<8x8x16xf32>
  return %r : tensor<8x8x16xf32>
}
// ----- --lower-pads --canonicalize
func.func @f(%x: tensor<6x6x8xf32>, %w: tensor<8x16xf32>) -> tensor<8x8x16xf32> {
  %0 = arith.constant 0.0 : f32
  %1 = tensor.empty() : tensor<8x8x16xf32>
  %2 = tensor.extract_slice %1[0, 0, 0] [2, 8, 16] [7, 1, 1] : tensor<8x8x16xf32> to tensor<2x8x16xf32>
  %3 = linalg.fill {weft.note = "the border of r", weft.serial} ins(%0 : f32) outs(%2 : tensor<2x8x16xf32>) -> tensor<2x8x16xf32>
  %4 = tensor.insert_slice %3 into %1[0, 0, 0] [2, 8, 16] [7, 1, 1] {weft.serial} : tensor<2x8x16xf32> into tensor<8x8x16xf32>
  %5 = tensor.extract_slice %4[1, 0, 0] [6, 2, 16] [1, 7, 1] : tensor<8x8x16xf32> to tensor<6x2x16xf32>
  %6 = linalg.fill {weft.note = "the border of r", weft.serial} ins(%0 : f32) outs(%5 : tensor<6x2x16xf32>) -> tensor<6x2x16xf32>
  %7 = tensor.insert_slice %6 into %4[1, 0, 0] [6, 2, 16] [1, 7, 1] {weft.serial} : tensor<6x2x16xf32> into tensor<8x8x16xf32>
  %8 = tensor.extract_slice %7[1, 1, 0] [6, 6, 16] [1, 1, 1] : tensor<8x8x16xf32> to tensor<6x6x16xf32>
  %9 = linalg.fill ins(%0 : f32) outs(%8 : tensor<6x6x16xf32>) -> tensor<6x6x16xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>, affine_map<(d0, d1, d2, d3) -> (d3, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%x, %w : tensor<6x6x8xf32>, tensor<8x16xf32>) outs(%9 : tensor<6x6x16xf32>) attrs = {weft.note = "y = sum(x * w)"} {
  ^bb0(%10: f32, %11: f32, %12: f32):
    %13 = arith.mulf %10, %11 : f32
    %14 = arith.addf %12, %13 : f32
    linalg.yield %14 : f32
  } -> tensor<6x6x16xf32>
  %r = tensor.insert_slice %y into %7[1, 1, 0] [6, 6, 16] [1, 1, 1] {weft.serial} : tensor<6x6x16xf32> into tensor<8x8x16xf32>
  return %r : tensor<8x8x16xf32>
}
