func.func @f(%a: tensor<8x32xi8>) -> tensor<8x16xi32> {
  %zero = arith.constant 0 : i32
  %weights = arith.constant dense<3> : tensor<32x16xi32>
  %0 = tensor.empty() : tensor<8x32xi32>
  %x = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%a : tensor<8x32xi8>) outs(%0 : tensor<8x32xi32>) {
  ^bb0(%1: i8, %2: i32):
    %3 = arith.extsi %1 : i8 to i32
    linalg.yield %3 : i32
  } -> tensor<8x32xi32>
  %4 = tensor.empty() : tensor<8x16xi32>
  %5 = linalg.fill ins(%zero : i32) outs(%4 : tensor<8x16xi32>) -> tensor<8x16xi32>
  %r = linalg.matmul ins(%x, %weights : tensor<8x32xi32>, tensor<32x16xi32>) outs(%5 : tensor<8x16xi32>) -> tensor<8x16xi32>
  return %r : tensor<8x16xi32>
}
// ----- --quad-products --fold-constants --canonicalize
func.func @f(%a: tensor<8x32xi8>) -> tensor<8x16xi32> {
  %zero = arith.constant 0 : i32
  %weights = arith.constant dense<3> : tensor<32x16xi32>
  %0 = arith.constant 128 : i32
  %1 = arith.constant 255 : i32
  %2 = arith.constant 256 : i32
  %3 = arith.constant 65536 : i32
  %4 = arith.constant 16777216 : i32
  %5 = arith.constant 50529027 : i32
  %6 = tensor.empty() : tensor<8x16xi32>
  %7 = linalg.fill ins(%zero : i32) outs(%6 : tensor<8x16xi32>) -> tensor<8x16xi32>
  %8 = tensor.empty() : tensor<16xi32>
  %9 = linalg.fill ins(%zero : i32) outs(%8 : tensor<16xi32>) -> tensor<16xi32>
  %weight_sums = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>],
      iterator_types = ["parallel", "reduction"]} ins(%weights : tensor<32x16xi32>) outs(%9 : tensor<16xi32>) {
  ^bb0(%10: i32, %11: i32):
    %12 = arith.addi %11, %10 : i32
    linalg.yield %12 : i32
  } -> tensor<16xi32>
  %13 = tensor.empty() : tensor<8x8xi32>
  %x_quads = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} outs(%13 : tensor<8x8xi32>) {
  ^bb0(%14: i32):
    %15 = linalg.index 0 : index
    %16 = linalg.index 1 : index
    %17 = tensor.extract %a[%15, %16] : tensor<8x32xi8>
    %18 = arith.extsi %17 : i8 to i32
    %19 = affine.apply affine_map<()[s0] -> (s0 + 8)>()[%16]
    %20 = tensor.extract %a[%15, %19] : tensor<8x32xi8>
    %21 = arith.extsi %20 : i8 to i32
    %22 = affine.apply affine_map<()[s0] -> (s0 + 16)>()[%16]
    %23 = tensor.extract %a[%15, %22] : tensor<8x32xi8>
    %24 = arith.extsi %23 : i8 to i32
    %25 = affine.apply affine_map<()[s0] -> (s0 + 24)>()[%16]
    %26 = tensor.extract %a[%15, %25] : tensor<8x32xi8>
    %27 = arith.extsi %26 : i8 to i32
    %28 = arith.addi %18, %0 : i32
    %29 = arith.addi %21, %0 : i32
    %30 = arith.addi %24, %0 : i32
    %31 = arith.addi %27, %0 : i32
    %32 = arith.andi %28, %1 : i32
    %33 = arith.andi %29, %1 : i32
    %34 = arith.muli %33, %2 : i32
    %35 = arith.ori %32, %34 : i32
    %36 = arith.andi %30, %1 : i32
    %37 = arith.muli %36, %3 : i32
    %38 = arith.ori %35, %37 : i32
    %39 = arith.muli %31, %4 : i32
    %40 = arith.ori %38, %39 : i32
    linalg.yield %40 : i32
  } -> tensor<8x8xi32>
  %41 = tensor.empty() : tensor<8x16xi32>
  %weights_quads = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} outs(%41 : tensor<8x16xi32>) {
  ^bb0(%42: i32):
    linalg.yield %5 : i32
  } -> tensor<8x16xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%x_quads, %weights_quads : tensor<8x8xi32>, tensor<8x16xi32>) outs(%7 : tensor<8x16xi32>) {
  ^bb0(%43: i32, %44: i32, %45: i32):
    %46 = weft.dot_quads %43, %44, %zero : i32
    %47 = arith.addi %45, %46 : i32
    linalg.yield %47 : i32
  } -> tensor<8x16xi32>
  %48 = tensor.empty() : tensor<8x16xi32>
  %49 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%r, %weight_sums : tensor<8x16xi32>, tensor<16xi32>) outs(%48 : tensor<8x16xi32>) {
  ^bb0(%50: i32, %51: i32, %52: i32):
    %53 = arith.muli %51, %0 : i32
    %54 = arith.subi %50, %53 : i32
    linalg.yield %54 : i32
  } -> tensor<8x16xi32>
  return %49 : tensor<8x16xi32>
}
