func.func @f(%x: tensor<1x24x24x32xf32>) -> tensor<1x22x22x32xf32> {
  %w = arith.constant dense<0.5> : tensor<2x3x3x32x16xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1x22x22x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x22x22x32xf32>) -> tensor<1x22x22x32xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(n, y, x, f, p, q, c) -> (n, y + p, x + q, c)>,
      affine_map<(n, y, x, f, p, q, c) -> (f floordiv 16, p, q, c, f mod 16)>, affine_map<(n, y, x, f, p, q, c) -> (n, y, x, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]}
      ins(%x, %w : tensor<1x24x24x32xf32>, tensor<2x3x3x32x16xf32>) outs(%zeros : tensor<1x22x22x32xf32>) {
  ^bb0(%pixel: f32, %tap: f32, %sum: f32):
    %term = arith.mulf %pixel, %tap : f32
    %next = arith.addf %sum, %term fastmath<reassoc> : f32
    linalg.yield %next : f32
  } -> tensor<1x22x22x32xf32>
  return %y : tensor<1x22x22x32xf32>
}
// ----- --winograd=target=x86-64 --canonicalize --cse
func.func @f(%x: tensor<1x24x24x32xf32>) -> tensor<1x22x22x32xf32> {
  %w = arith.constant dense<0.5> : tensor<2x3x3x32x16xf32>
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = arith.constant 0.0 : f32
  %1 = arith.constant 0.25 : f32
  %2 = arith.constant 0 : i32
  %3 = arith.constant 2147483647 : i32
  %4 = arith.constant 1 : i32
  %5 = arith.constant 1065353216 : i32
  %6 = arith.constant 1.1920929e-07 : f32
  %7 = arith.constant 1.0 : f32
  %8 = arith.constant 11.0 : f32
  %9 = arith.constant 2030043135 : i32
  %10 = tensor.empty() : tensor<4x4x2x32x16xf32>
  %filter_points = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, 0, 0, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, 0, 1, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, 0, 2, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, 1, 0, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, 1, 1, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, 1, 2, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, 2, 0, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, 2, 1, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, 2, 2, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d3, d4, d0, d1, d2)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%w, %w, %w, %w, %w, %w, %w, %w, %w : tensor<2x3x3x32x16xf32>, tensor<2x3x3x32x16xf32>, tensor<2x3x3x32x16xf32>, tensor<2x3x3x32x16xf32>, tensor<2x3x3x32x16xf32>, tensor<2x3x3x32x16xf32>, tensor<2x3x3x32x16xf32>, tensor<2x3x3x32x16xf32>, tensor<2x3x3x32x16xf32>) outs(%10 : tensor<4x4x2x32x16xf32>) attrs = {weft.unroll_and_jam = 16} {
  ^bb0(%11: f32, %12: f32, %13: f32, %14: f32, %15: f32, %16: f32, %17: f32, %18: f32, %19: f32, %20: f32):
    %21 = arith.addf %11, %13 : f32
    %22 = arith.addf %11, %11 : f32
    %23 = arith.addf %12, %21 : f32
    %24 = arith.subf %12, %21 : f32
    %25 = arith.addf %13, %13 : f32
    %26 = linalg.index 4 : index
    %27 = arith.cmpi eq, %26, %c2 : index
    %28 = arith.select %27, %24, %25 : f32
    %29 = arith.cmpi eq, %26, %c1 : index
    %30 = arith.select %29, %23, %28 : f32
    %31 = arith.cmpi eq, %26, %c0 : index
    %32 = arith.select %31, %22, %30 : f32
    %33 = arith.addf %14, %16 : f32
    %34 = arith.addf %14, %14 : f32
    %35 = arith.addf %15, %33 : f32
    %36 = arith.subf %15, %33 : f32
    %37 = arith.addf %16, %16 : f32
    %38 = arith.select %27, %36, %37 : f32
    %39 = arith.select %29, %35, %38 : f32
    %40 = arith.select %31, %34, %39 : f32
    %41 = arith.addf %17, %19 : f32
    %42 = arith.addf %17, %17 : f32
    %43 = arith.addf %18, %41 : f32
    %44 = arith.subf %18, %41 : f32
    %45 = arith.addf %19, %19 : f32
    %46 = arith.select %27, %44, %45 : f32
    %47 = arith.select %29, %43, %46 : f32
    %48 = arith.select %31, %42, %47 : f32
    %49 = arith.addf %32, %48 : f32
    %50 = arith.addf %32, %32 : f32
    %51 = arith.addf %40, %49 : f32
    %52 = arith.subf %40, %49 : f32
    %53 = arith.addf %48, %48 : f32
    %54 = linalg.index 3 : index
    %55 = arith.cmpi eq, %54, %c2 : index
    %56 = arith.select %55, %52, %53 : f32
    %57 = arith.cmpi eq, %54, %c1 : index
    %58 = arith.select %57, %51, %56 : f32
    %59 = arith.cmpi eq, %54, %c0 : index
    %60 = arith.select %59, %50, %58 : f32
    linalg.yield %60 : f32
  } -> tensor<4x4x2x32x16xf32>
  %61 = tensor.empty() : tensor<4x1x11x11x4x32xf32>
  %patch_points = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + (d4 + 2) floordiv 3, d2 * 2 + (d5 + 2) floordiv 3, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + (d4 + 2) floordiv 3, d2 * 2 + d5 floordiv 3 + 2, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4 floordiv 3 + 2, d2 * 2 + (d5 + 2) floordiv 3, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4 floordiv 3 + 2, d2 * 2 + d5 floordiv 3 + 2, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%x, %x, %x, %x : tensor<1x24x24x32xf32>, tensor<1x24x24x32xf32>, tensor<1x24x24x32xf32>, tensor<1x24x24x32xf32>) outs(%61 : tensor<4x1x11x11x4x32xf32>) attrs = {weft.unroll_and_jam = 16} {
  ^bb0(%62: f32, %63: f32, %64: f32, %65: f32, %66: f32):
    %67 = arith.subf %62, %63 : f32
    %68 = arith.addf %62, %63 : f32
    %69 = linalg.index 5 : index
    %70 = arith.cmpi eq, %69, %c1 : index
    %71 = arith.select %70, %68, %67 : f32
    %72 = arith.cmpi eq, %69, %c0 : index
    %73 = arith.select %72, %67, %71 : f32
    %74 = arith.subf %64, %65 : f32
    %75 = arith.addf %64, %65 : f32
    %76 = arith.select %70, %75, %74 : f32
    %77 = arith.select %72, %74, %76 : f32
    %78 = arith.subf %73, %77 : f32
    %79 = arith.addf %73, %77 : f32
    %80 = linalg.index 4 : index
    %81 = arith.cmpi eq, %80, %c1 : index
    %82 = arith.select %81, %79, %78 : f32
    %83 = arith.cmpi eq, %80, %c0 : index
    %84 = arith.select %83, %78, %82 : f32
    linalg.yield %84 : f32
  } -> tensor<4x1x11x11x4x32xf32>
  %85 = tensor.empty() : tensor<4x1x11x11x4x32xf32>
  %86 = linalg.fill ins(%0 : f32) outs(%85 : tensor<4x1x11x11x4x32xf32>) -> tensor<4x1x11x11x4x32xf32>
  %products = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d4, d0, d1, d2, d5, d6)>, affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d4, d5, d3 floordiv 16, d6, d3 mod 16)>, affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d4, d0, d1, d2, d5, d3)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "parallel", "reduction"]} ins(%patch_points, %filter_points : tensor<4x1x11x11x4x32xf32>, tensor<4x4x2x32x16xf32>) outs(%86 : tensor<4x1x11x11x4x32xf32>) {
  ^bb0(%87: f32, %88: f32, %89: f32):
    %90 = arith.mulf %87, %88 : f32
    %91 = arith.addf %89, %90 : f32
    linalg.yield %91 : f32
  } -> tensor<4x1x11x11x4x32xf32>
  %92 = tensor.extract_slice %products[0, 0, 0, 0, 0, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %93 = tensor.extract_slice %products[0, 0, 0, 0, 1, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %94 = tensor.extract_slice %products[0, 0, 0, 0, 2, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %95 = tensor.extract_slice %products[1, 0, 0, 0, 0, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %96 = tensor.extract_slice %products[1, 0, 0, 0, 1, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %97 = tensor.extract_slice %products[1, 0, 0, 0, 2, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %98 = tensor.extract_slice %products[2, 0, 0, 0, 0, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %99 = tensor.extract_slice %products[2, 0, 0, 0, 1, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %100 = tensor.extract_slice %products[2, 0, 0, 0, 2, 0] [2, 1, 11, 11, 2, 32] [1, 1, 1, 1, 1, 1] : tensor<4x1x11x11x4x32xf32> to tensor<2x1x11x11x2x32xf32>
  %101 = tensor.empty() : tensor<1x11x2x11x2x32xf32>
  %results = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d0, d1, d2, d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d4, d2, d5, d3)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%92, %93, %94, %95, %96, %97, %98, %99, %100 : tensor<2x1x11x11x2x32xf32>, tensor<2x1x11x11x2x32xf32>, tensor<2x1x11x11x2x32xf32>, tensor<2x1x11x11x2x32xf32>, tensor<2x1x11x11x2x32xf32>, tensor<2x1x11x11x2x32xf32>, tensor<2x1x11x11x2x32xf32>, tensor<2x1x11x11x2x32xf32>, tensor<2x1x11x11x2x32xf32>) outs(%101 : tensor<1x11x2x11x2x32xf32>) attrs = {weft.unroll_and_jam = 4} {
  ^bb0(%102: f32, %103: f32, %104: f32, %105: f32, %106: f32, %107: f32, %108: f32, %109: f32, %110: f32, %111: f32):
    %112 = arith.addf %102, %103 : f32
    %113 = arith.addf %112, %104 : f32
    %114 = arith.subf %102, %103 : f32
    %115 = arith.subf %114, %104 : f32
    %116 = linalg.index 5 : index
    %117 = arith.cmpi eq, %116, %c0 : index
    %118 = arith.select %117, %113, %115 : f32
    %119 = arith.addf %105, %106 : f32
    %120 = arith.addf %119, %107 : f32
    %121 = arith.subf %105, %106 : f32
    %122 = arith.subf %121, %107 : f32
    %123 = arith.select %117, %120, %122 : f32
    %124 = arith.addf %108, %109 : f32
    %125 = arith.addf %124, %110 : f32
    %126 = arith.subf %108, %109 : f32
    %127 = arith.subf %126, %110 : f32
    %128 = arith.select %117, %125, %127 : f32
    %129 = arith.addf %118, %123 : f32
    %130 = arith.addf %129, %128 : f32
    %131 = arith.subf %118, %123 : f32
    %132 = arith.subf %131, %128 : f32
    %133 = linalg.index 4 : index
    %134 = arith.cmpi eq, %133, %c0 : index
    %135 = arith.select %134, %130, %132 : f32
    %136 = arith.mulf %135, %1 : f32
    linalg.yield %136 : f32
  } -> tensor<1x11x2x11x2x32xf32>
  %results_1 = tensor.collapse_shape %results [[0], [1, 2], [3, 4], [5]] : tensor<1x11x2x11x2x32xf32> into tensor<1x22x22x32xf32>
  %137 = tensor.empty() : tensor<i32>
  %138 = linalg.fill ins(%2 : i32) outs(%137 : tensor<i32>) -> tensor<i32>
  %139 = tensor.empty() : tensor<f32>
  %140 = linalg.fill ins(%0 : f32) outs(%139 : tensor<f32>) -> tensor<f32>
  %141 = tensor.empty() : tensor<f32>
  %142 = linalg.fill ins(%0 : f32) outs(%141 : tensor<f32>) -> tensor<f32>
  %143 = tensor.empty() : tensor<f32>
  %144 = linalg.fill ins(%0 : f32) outs(%143 : tensor<f32>) -> tensor<f32>
  %largest_bits, %num_nonzero, %sum_of_logs, %sum_of_squares = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> ()>, affine_map<(d0, d1, d2, d3) -> ()>, affine_map<(d0, d1, d2, d3) -> ()>, affine_map<(d0, d1, d2, d3) -> ()>],
      iterator_types = ["reduction", "reduction", "reduction", "reduction"]} ins(%x : tensor<1x24x24x32xf32>) outs(%138, %140, %142, %144 : tensor<i32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  ^bb0(%145: f32, %146: i32, %147: f32, %148: f32, %149: f32):
    %150 = arith.bitcast %145 : f32 to i32
    %151 = arith.andi %150, %3 : i32
    %152 = arith.minsi %151, %4 : i32
    %153 = arith.sitofp %152 : i32 to f32
    %154 = arith.subi %151, %5 : i32
    %155 = arith.sitofp %154 : i32 to f32
    %156 = arith.mulf %155, %6 : f32
    %157 = arith.mulf %156, %153 : f32
    %158 = arith.maxsi %146, %151 : i32
    %159 = arith.addf %147, %153 : f32
    %160 = arith.addf %148, %157 : f32
    %161 = arith.mulf %157, %157 : f32
    %162 = arith.addf %149, %161 : f32
    linalg.yield %158, %159, %160, %162 : i32, f32, f32, f32
  } -> (tensor<i32>, tensor<f32>, tensor<f32>, tensor<f32>)
  %163 = tensor.extract %largest_bits[] : tensor<i32>
  %164 = tensor.extract %num_nonzero[] : tensor<f32>
  %165 = tensor.extract %sum_of_logs[] : tensor<f32>
  %166 = tensor.extract %sum_of_squares[] : tensor<f32>
  %167 = arith.maximumf %164, %7 : f32
  %mean_log = arith.divf %165, %167 : f32
  %168 = arith.mulf %mean_log, %mean_log : f32
  %169 = arith.divf %166, %167 : f32
  %170 = arith.subf %169, %168 : f32
  %171 = math.absf %170 : f32
  %172 = math.sqrt %171 : f32
  %173 = arith.subf %mean_log, %172 : f32
  %174 = arith.addf %173, %8 : f32
  %175 = arith.cmpi sle, %163, %9 : i32
  %176 = arith.subi %163, %5 : i32
  %177 = arith.sitofp %176 : i32 to f32
  %178 = arith.mulf %177, %6 : f32
  %179 = arith.cmpf ole, %178, %174 : f32
  %has_no_outlier = arith.andi %175, %179 : i1
  %y = scf.if %has_no_outlier -> (tensor<1x22x22x32xf32>) {
    scf.yield %results_1 : tensor<1x22x22x32xf32>
  } else {
    %180 = linalg.fill ins(%0 : f32) outs(%results_1 : tensor<1x22x22x32xf32>) -> tensor<1x22x22x32xf32>
    %y = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 + d4, d2 + d5, d6)>, affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d3 floordiv 16, d4, d5, d6, d3 mod 16)>, affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1, d2, d3)>],
        iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%x, %w : tensor<1x24x24x32xf32>, tensor<2x3x3x32x16xf32>) outs(%180 : tensor<1x22x22x32xf32>) attrs = {weft.cold} {
    ^bb0(%pixel: f32, %tap: f32, %sum: f32):
      %term = arith.mulf %pixel, %tap : f32
      %next = arith.addf %sum, %term fastmath<reassoc> : f32
      linalg.yield %next : f32
    } -> tensor<1x22x22x32xf32>
    scf.yield %y : tensor<1x22x22x32xf32>
  }
  return %y : tensor<1x22x22x32xf32>
}
