func.func @f(%a: memref<?x8xf32> {weft.readonly}) -> memref<8xf32> {
  %c0 = arith.constant 0 : index
  %2 = arith.constant 0.0 : f32
  %0 = memref.dim %a, %c0 : memref<?x8xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %r = memref.alloc() : memref<8xf32>
  linalg.fill ins(%2 : f32) outs(%r : memref<8xf32>)
  linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>],
      iterator_types = ["reduction", "parallel"]} ins(%a : memref<?x8xf32>) outs(%r : memref<8xf32>) attrs = {weft.note = "r = sum(a)", weft.registers = {depth = 512, lanes = 8}} {
  ^bb0(%3: f32, %4: f32):
    %7 = arith.addf %4, %3 : f32
    linalg.yield %7 : f32
  }
  return %r : memref<8xf32>
}
// ----- --block-long-sums --canonicalize
func.func @f(%a: memref<?x8xf32> {weft.readonly}) -> memref<8xf32> {
  %c0 = arith.constant 0 : index
  %2 = arith.constant 0.0 : f32
  %c1 = arith.constant 1 : index
  %0 = arith.constant 0.0 : f64
  %c128 = arith.constant 128 : index
  %1 = memref.dim %a, %c0 : memref<?x8xf32>
  %3 = arith.cmpi sge, %1, %c0 : index
  weft.check %3, "an extent is negative: {}"(%1) {premise}
  %r = memref.alloc() : memref<8xf32>
  linalg.fill ins(%2 : f32) outs(%r : memref<8xf32>)
  %totals = memref.alloc() : memref<8xf64>
  linalg.copy ins(%r : memref<8xf32>) outs(%totals : memref<8xf64>)
  %4 = affine.max affine_map<()[s0] -> (1, (s0 * 8) floordiv 131072)>()[%1]
  %num_parts = affine.min affine_map<()[s0] -> (16, s0)>()[%4]
  %part_length = affine.apply affine_map<()[s0, s1] -> ((s0 ceildiv (s1 * 128)) * 128)>()[%1, %num_parts] {weft.variable}
  %parts = memref.alloc() : memref<16x8xf64>
  linalg.tiled_loop (%part) = (%c0) to (%num_parts) step (%c1) distribution["thread"] {
    %subtotals = memref.alloc() : memref<8xf64>
    linalg.fill ins(%0 : f64) outs(%subtotals : memref<8xf64>)
    %part_end = affine.min affine_map<()[s0, s1, s2] -> (s0, s1 + s1 * s2)>()[%1, %part_length, %part]
    %sums = memref.alloc() : memref<8xf32>
    %5 = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%part_length, %part]
    scf.for %block = %5 to %part_end step %c128 {
      %block_length = affine.min affine_map<()[s0, s1] -> (128, s0 - s1)>()[%part_end, %block]
      %6 = memref.subview %a[%block, 0] [%block_length, 8] [1, 1] : memref<?x8xf32> to memref<?x8xf32, strided<[8, 1], offset: ?>>
      linalg.fill ins(%2 : f32) outs(%sums : memref<8xf32>)
      linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>],
          iterator_types = ["reduction", "parallel"]} ins(%6 : memref<?x8xf32, strided<[8, 1], offset: ?>>) outs(%sums : memref<8xf32>) attrs = {weft.note = "r = sum(a)", weft.registers = {depth = 512, lanes = 8}} {
      ^bb0(%7: f32, %8: f32):
        %9 = arith.addf %8, %7 : f32
        linalg.yield %9 : f32
      }
      linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
          iterator_types = ["parallel"]} ins(%sums : memref<8xf32>) outs(%subtotals : memref<8xf64>) {
      ^bb0(%10: f32, %11: f64):
        %12 = arith.extf %10 : f32 to f64
        %13 = arith.addf %11, %12 : f64
        linalg.yield %13 : f64
      }
    }
    %14 = memref.subview %parts[%part, 0] [1, 8] [1, 1] : memref<16x8xf64> to memref<8xf64, strided<[1], offset: ?>>
    linalg.copy ins(%subtotals : memref<8xf64>) outs(%14 : memref<8xf64, strided<[1], offset: ?>>)
    linalg.yield
  }
  scf.for %part = %c0 to %num_parts step %c1 {
    %15 = memref.subview %parts[%part, 0] [1, 8] [1, 1] : memref<16x8xf64> to memref<8xf64, strided<[1], offset: ?>>
    linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>],
        iterator_types = ["parallel"]} ins(%15 : memref<8xf64, strided<[1], offset: ?>>) outs(%totals : memref<8xf64>) {
    ^bb0(%16: f64, %17: f64):
      %18 = arith.addf %17, %16 : f64
      linalg.yield %18 : f64
    }
  }
  linalg.copy ins(%totals : memref<8xf64>) outs(%r : memref<8xf32>)
  return %r : memref<8xf32>
}
