func.func @f(%q: tensor<8x4xf32>, %k: tensor<6x4xf32>, %v: tensor<6x3xf32>) -> tensor<8x3xf32> {
  %0 = arith.constant 0.0 : f32
  %1 = arith.constant 0xFF800000 : f32
  %2 = tensor.empty() : tensor<8x6xf32>
  %3 = linalg.fill ins(%0 : f32) outs(%2 : tensor<8x6xf32>) -> tensor<8x6xf32>
  %scores = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%q, %k : tensor<8x4xf32>, tensor<6x4xf32>) outs(%3 : tensor<8x6xf32>) {
  ^bb0(%4: f32, %5: f32, %6: f32):
    %7 = arith.mulf %4, %5 : f32
    %8 = arith.addf %6, %7 : f32
    linalg.yield %8 : f32
  } -> tensor<8x6xf32>
  %9 = tensor.empty() : tensor<8x1xf32>
  %10 = linalg.fill ins(%1 : f32) outs(%9 : tensor<8x1xf32>) -> tensor<8x1xf32>
  %largest = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>],
      iterator_types = ["parallel", "reduction"]} ins(%scores : tensor<8x6xf32>) outs(%10 : tensor<8x1xf32>) {
  ^bb0(%11: f32, %12: f32):
    %13 = arith.maximumf %12, %11 : f32
    linalg.yield %13 : f32
  } -> tensor<8x1xf32>
  %14 = tensor.empty() : tensor<8x6xf32>
  %15 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%scores, %largest : tensor<8x6xf32>, tensor<8x1xf32>) outs(%14 : tensor<8x6xf32>) {
  ^bb0(%16: f32, %17: f32, %18: f32):
    %19 = arith.subf %16, %17 : f32
    linalg.yield %19 : f32
  } -> tensor<8x6xf32>
  %20 = tensor.empty() : tensor<8x6xf32>
  %powers = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%15 : tensor<8x6xf32>) outs(%20 : tensor<8x6xf32>) {
  ^bb0(%21: f32, %22: f32):
    %23 = math.exp %21 : f32
    linalg.yield %23 : f32
  } -> tensor<8x6xf32>
  %24 = tensor.empty() : tensor<8x1xf32>
  %25 = linalg.fill ins(%0 : f32) outs(%24 : tensor<8x1xf32>) -> tensor<8x1xf32>
  %total = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>],
      iterator_types = ["parallel", "reduction"]} ins(%powers : tensor<8x6xf32>) outs(%25 : tensor<8x1xf32>) {
  ^bb0(%26: f32, %27: f32):
    %28 = arith.addf %27, %26 : f32
    linalg.yield %28 : f32
  } -> tensor<8x1xf32>
  %29 = tensor.empty() : tensor<8x6xf32>
  %weights = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>],
      iterator_types = ["parallel", "parallel"]} ins(%powers, %total : tensor<8x6xf32>, tensor<8x1xf32>) outs(%29 : tensor<8x6xf32>) {
  ^bb0(%30: f32, %31: f32, %32: f32):
    %33 = arith.divf %30, %31 : f32
    linalg.yield %33 : f32
  } -> tensor<8x6xf32>
  %34 = tensor.empty() : tensor<8x3xf32>
  %35 = linalg.fill ins(%0 : f32) outs(%34 : tensor<8x3xf32>) -> tensor<8x3xf32>
  %y = linalg.matmul ins(%weights, %v : tensor<8x6xf32>, tensor<6x3xf32>) outs(%35 : tensor<8x3xf32>) -> tensor<8x3xf32>
  return %y : tensor<8x3xf32>
}
// ----- --block-attention --canonicalize --cse
func.func @f(%q: tensor<8x4xf32>, %k: tensor<6x4xf32>, %v: tensor<6x3xf32>) -> tensor<8x3xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.constant -3.4028235e+38 : f32
  %1 = arith.constant 0.0 : f32
  %2 = arith.constant 1.0 : f32
  %3 = arith.constant 0x7FC00000 : f32
  %y = tensor.empty() : tensor<8x3xf32>
  %y_1 = linalg.tiled_loop (%tile) = (%c0) to (%c1) step (%c1)
      outs (%4 = %y: tensor<8x3xf32>) {
    %first_query = affine.apply affine_map<()[s0] -> (s0 * 8)>()[%tile] {weft.variable}
    %5 = tensor.extract_slice %q[%first_query, 0] [8, 4] [1, 1] : tensor<8x4xf32> to tensor<8x4xf32>
    %queries = tensor.empty() : tensor<4x8xf32>
    %queries_1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<8x4xf32>) outs(%queries : tensor<4x8xf32>) {
    ^bb0(%6: f32, %7: f32):
      linalg.yield %6 : f32
    } -> tensor<4x8xf32>
    %largest = tensor.empty() : tensor<8xf32>
    %largest_1 = linalg.fill ins(%0 : f32) outs(%largest : tensor<8xf32>) -> tensor<8xf32>
    %total = tensor.empty() : tensor<8xf32>
    %total_1 = linalg.fill ins(%1 : f32) outs(%total : tensor<8xf32>) -> tensor<8xf32>
    %mixed = tensor.empty() : tensor<3x8xf32>
    %mixed_1 = linalg.fill ins(%1 : f32) outs(%mixed : tensor<3x8xf32>) -> tensor<3x8xf32>
    %scores = tensor.empty() : tensor<6x8xf32>
    %scores_1 = linalg.fill ins(%1 : f32) outs(%scores : tensor<6x8xf32>) -> tensor<6x8xf32>
    %scores_2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel", "reduction"]} ins(%k, %queries_1 : tensor<6x4xf32>, tensor<4x8xf32>) outs(%scores_1 : tensor<6x8xf32>) {
    ^bb0(%8: f32, %9: f32, %10: f32):
      %11 = arith.mulf %8, %9 : f32
      %12 = arith.addf %10, %11 : f32
      linalg.yield %12 : f32
    } -> tensor<6x8xf32>
    %new_largest = tensor.empty() : tensor<8xf32>
    %new_largest_1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
        iterator_types = ["parallel"]} ins(%largest_1 : tensor<8xf32>) outs(%new_largest : tensor<8xf32>) {
    ^bb0(%13: f32, %14: f32):
      linalg.yield %13 : f32
    } -> tensor<8xf32>
    %new_largest_2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>],
        iterator_types = ["parallel", "reduction"]} ins(%scores_2 : tensor<6x8xf32>) outs(%new_largest_1 : tensor<8xf32>) {
    ^bb0(%15: f32, %16: f32):
      %17 = weft.larger %16, %15 : f32
      linalg.yield %17 : f32
    } -> tensor<8xf32>
    %powers = tensor.empty() : tensor<6x8xf32>
    %powers_1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel"]} ins(%scores_2, %new_largest_2 : tensor<6x8xf32>, tensor<8xf32>) outs(%powers : tensor<6x8xf32>) {
    ^bb0(%18: f32, %19: f32, %20: f32):
      %21 = arith.subf %18, %19 : f32
      %22 = math.exp %21 : f32
      linalg.yield %22 : f32
    } -> tensor<6x8xf32>
    %decay = tensor.empty() : tensor<8xf32>
    %decay_1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
        iterator_types = ["parallel"]} ins(%largest_1, %new_largest_2 : tensor<8xf32>, tensor<8xf32>) outs(%decay : tensor<8xf32>) {
    ^bb0(%23: f32, %24: f32, %25: f32):
      %26 = arith.subf %23, %24 : f32
      %27 = math.exp %26 : f32
      linalg.yield %27 : f32
    } -> tensor<8xf32>
    %total_2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
        iterator_types = ["parallel"]} ins(%decay_1 : tensor<8xf32>) outs(%total_1 : tensor<8xf32>) {
    ^bb0(%28: f32, %29: f32):
      %30 = arith.mulf %29, %28 : f32
      linalg.yield %30 : f32
    } -> tensor<8xf32>
    %total_3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>],
        iterator_types = ["parallel", "reduction"]} ins(%powers_1 : tensor<6x8xf32>) outs(%total_2 : tensor<8xf32>) {
    ^bb0(%31: f32, %32: f32):
      %33 = arith.addf %32, %31 : f32
      linalg.yield %33 : f32
    } -> tensor<8xf32>
    %mixed_2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel"]} ins(%decay_1 : tensor<8xf32>) outs(%mixed_1 : tensor<3x8xf32>) {
    ^bb0(%34: f32, %35: f32):
      %36 = arith.mulf %35, %34 : f32
      linalg.yield %36 : f32
    } -> tensor<3x8xf32>
    %mixed_3 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel", "reduction"]} ins(%v, %powers_1 : tensor<6x3xf32>, tensor<6x8xf32>) outs(%mixed_2 : tensor<3x8xf32>) {
    ^bb0(%37: f32, %38: f32, %39: f32):
      %40 = arith.mulf %37, %38 : f32
      %41 = arith.addf %39, %40 : f32
      linalg.yield %41 : f32
    } -> tensor<3x8xf32>
    %share = tensor.empty() : tensor<8xf32>
    %share_1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
        iterator_types = ["parallel"]} ins(%total_3 : tensor<8xf32>) outs(%share : tensor<8xf32>) {
    ^bb0(%42: f32, %43: f32):
      %44 = arith.divf %2, %42 : f32
      %45 = arith.cmpf ogt, %42, %1 : f32
      %46 = arith.select %45, %44, %3 : f32
      linalg.yield %46 : f32
    } -> tensor<8xf32>
    %47 = tensor.extract_slice %4[%first_query, 0] [8, 3] [1, 1] : tensor<8x3xf32> to tensor<8x3xf32>
    %48 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>],
        iterator_types = ["parallel", "parallel"]} ins(%mixed_3, %share_1 : tensor<3x8xf32>, tensor<8xf32>) outs(%47 : tensor<8x3xf32>) {
    ^bb0(%49: f32, %50: f32, %51: f32):
      %52 = arith.mulf %49, %50 : f32
      linalg.yield %52 : f32
    } -> tensor<8x3xf32>
    %53 = tensor.insert_slice %48 into %4[%first_query, 0] [8, 3] [1, 1] : tensor<8x3xf32> into tensor<8x3xf32>
    linalg.yield %53 : tensor<8x3xf32>
  } {weft.note = "y = attention, 8 queries at a time"}
  return %y_1 : tensor<8x3xf32>
}
