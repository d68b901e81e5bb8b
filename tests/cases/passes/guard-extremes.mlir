func.func @f(%a: tensor<?x1x16xf32>, %b: tensor<1x?x16xf32>) -> tensor<?x?xf32> {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = arith.constant 0x7F800000 : f32
  %1 = tensor.dim %b, %c1 : tensor<1x?x16xf32>
  %2 = tensor.dim %a, %c0 : tensor<?x1x16xf32>
  %3 = tensor.empty(%2, %1) : tensor<?x?xf32>
  %4 = linalg.fill ins(%0 : f32) outs(%3 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, 0, d2)>, affine_map<(d0, d1, d2) -> (0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : tensor<?x1x16xf32>, tensor<1x?x16xf32>) outs(%4 : tensor<?x?xf32>) {
  ^bb0(%5: f32, %6: f32, %7: f32):
    %s = arith.addf %5, %6 : f32
    %8 = arith.minimumf %7, %s : f32
    linalg.yield %8 : f32
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
// ----- --guard-extremes --canonicalize
func.func @f(%a: tensor<?x1x16xf32>, %b: tensor<1x?x16xf32>) -> tensor<?x?xf32> {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = arith.constant 0x7F800000 : f32
  %1 = arith.constant 0 : i32
  %2 = arith.constant 0xFF800000 : f32
  %3 = arith.constant 1 : i32
  %4 = arith.constant -2147483648 : i32
  %5 = arith.constant 2 : i32
  %6 = tensor.dim %b, %c1 : tensor<1x?x16xf32>
  %7 = tensor.dim %a, %c0 : tensor<?x1x16xf32>
  %8 = tensor.empty(%7, %6) : tensor<?x?xf32>
  %9 = tensor.empty() : tensor<i32>
  %10 = linalg.fill ins(%1 : i32) outs(%9 : tensor<i32>) -> tensor<i32>
  %special_values = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> ()>],
      iterator_types = ["reduction", "reduction", "reduction"]} ins(%a : tensor<?x1x16xf32>) outs(%10 : tensor<i32>) {
  ^bb0(%11: f32, %12: i32):
    %13 = arith.cmpf ule, %11, %2 : f32
    %14 = arith.select %13, %3, %1 : i32
    %15 = arith.bitcast %11 : f32 to i32
    %16 = arith.cmpi eq, %15, %4 : i32
    %17 = arith.select %16, %5, %1 : i32
    %18 = arith.ori %14, %17 : i32
    %19 = arith.ori %12, %18 : i32
    linalg.yield %19 : i32
  } -> tensor<i32>
  %20 = tensor.extract %special_values[] : tensor<i32>
  %21 = tensor.empty() : tensor<i32>
  %22 = linalg.fill ins(%1 : i32) outs(%21 : tensor<i32>) -> tensor<i32>
  %special_values_1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> ()>],
      iterator_types = ["reduction", "reduction", "reduction"]} ins(%b : tensor<1x?x16xf32>) outs(%22 : tensor<i32>) {
  ^bb0(%23: f32, %24: i32):
    %25 = arith.cmpf ule, %23, %2 : f32
    %26 = arith.select %25, %3, %1 : i32
    %27 = arith.bitcast %23 : f32 to i32
    %28 = arith.cmpi eq, %27, %4 : i32
    %29 = arith.select %28, %5, %1 : i32
    %30 = arith.ori %26, %29 : i32
    %31 = arith.ori %24, %30 : i32
    linalg.yield %31 : i32
  } -> tensor<i32>
  %32 = tensor.extract %special_values_1[] : tensor<i32>
  %33 = arith.ori %20, %32 : i32
  %34 = arith.andi %33, %3 : i32
  %35 = arith.andi %20, %32 : i32
  %36 = arith.andi %35, %5 : i32
  %37 = arith.ori %34, %36 : i32
  %is_plain = arith.cmpi eq, %37, %1 : i32
  %r = scf.if %is_plain -> (tensor<?x?xf32>) {
    %38 = linalg.fill ins(%0 : f32) outs(%8 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %r = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, 0, d2)>, affine_map<(d0, d1, d2) -> (0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : tensor<?x1x16xf32>, tensor<1x?x16xf32>) outs(%38 : tensor<?x?xf32>) {
    ^bb0(%39: f32, %40: f32, %41: f32):
      %s = arith.addf %39, %40 : f32
      %42 = weft.smaller %41, %s : f32
      linalg.yield %42 : f32
    } -> tensor<?x?xf32>
    scf.yield %r : tensor<?x?xf32>
  } else {
    %43 = linalg.fill ins(%0 : f32) outs(%8 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %r = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, 0, d2)>, affine_map<(d0, d1, d2) -> (0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : tensor<?x1x16xf32>, tensor<1x?x16xf32>) outs(%43 : tensor<?x?xf32>) {
    ^bb0(%44: f32, %45: f32, %46: f32):
      %s = arith.addf %44, %45 : f32
      %47 = arith.minimumf %46, %s : f32
      linalg.yield %47 : f32
    } -> tensor<?x?xf32>
    scf.yield %r : tensor<?x?xf32>
  }
  return %r : tensor<?x?xf32>
}
