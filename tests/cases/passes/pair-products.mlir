func.func @f(%a: tensor<8x16xi8>) -> tensor<8x16xi32> {
  %8 = arith.constant 0 : i32
  %1 = arith.constant 3 : i32
  %0 = tensor.empty() : tensor<8x16xi32>
  %x = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<8x16xi8>) outs(%0 : tensor<8x16xi32>) {
  ^bb0(%2: i8, %3: i32):
    %4 = arith.extsi %2 : i8 to i32
    linalg.yield %4 : i32
  } -> tensor<8x16xi32>
  %4 = tensor.empty() : tensor<16x16xi32>
  %y = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} outs(%4 : tensor<16x16xi32>) {
  ^bb0(%6: i32):
    linalg.yield %1 : i32
  } -> tensor<16x16xi32>
  %9 = tensor.empty() : tensor<8x16xi32>
  %10 = linalg.fill ins(%8 : i32) outs(%9 : tensor<8x16xi32>) -> tensor<8x16xi32>
  %r = linalg.matmul ins(%x, %y : tensor<8x16xi32>, tensor<16x16xi32>) outs(%10 : tensor<8x16xi32>) -> tensor<8x16xi32>
  return %r : tensor<8x16xi32>
}
// ----- --pair-products --canonicalize
func.func @f(%a: tensor<8x16xi8>) -> tensor<8x16xi32> {
  %8 = arith.constant 0 : i32
  %0 = arith.constant 65535 : i32
  %1 = arith.constant 65536 : i32
  %2 = arith.constant 771 : i16
  %9 = tensor.empty() : tensor<8x16xi32>
  %10 = linalg.fill ins(%8 : i32) outs(%9 : tensor<8x16xi32>) -> tensor<8x16xi32>
  %3 = tensor.empty() : tensor<8x8xi32>
  %x_pairs = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} outs(%3 : tensor<8x8xi32>) {
  ^bb0(%4: i32):
    %5 = linalg.index 0 : index
    %6 = linalg.index 1 : index
    %7 = tensor.extract %a[%5, %6] : tensor<8x16xi8>
    %11 = arith.extsi %7 : i8 to i32
    %12 = affine.apply affine_map<()[s0] -> (s0 + 8)>()[%6]
    %13 = tensor.extract %a[%5, %12] : tensor<8x16xi8>
    %14 = arith.extsi %13 : i8 to i32
    %15 = arith.andi %11, %0 : i32
    %16 = arith.muli %14, %1 : i32
    %17 = arith.ori %15, %16 : i32
    linalg.yield %17 : i32
  } -> tensor<8x8xi32>
  %18 = tensor.empty() : tensor<8x16xi16>
  %y_pairs = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} outs(%18 : tensor<8x16xi16>) {
  ^bb0(%19: i16):
    linalg.yield %2 : i16
  } -> tensor<8x16xi16>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%x_pairs, %y_pairs : tensor<8x8xi32>, tensor<8x16xi16>) outs(%10 : tensor<8x16xi32>) {
  ^bb0(%20: i32, %21: i16, %22: i32):
    %23 = weft.dot_pairs %20, %21, %8 {weft.headroom} : i32, i16
    %24 = arith.addi %22, %23 : i32
    linalg.yield %24 : i32
  } -> tensor<8x16xi32>
  return %r : tensor<8x16xi32>
}
