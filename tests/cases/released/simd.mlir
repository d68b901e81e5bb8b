func.func @f(%x: tensor<?x3xf32>, %m: tensor<3x3xf32>) -> tensor<?x3xf32> {
  %y = array.matmul %x, %m
  return %y : tensor<?x3xf32>
}
// -----
// lowered, as 19db508 printed it
func.func @f(%x: memref<?x3xf32> {weft.readonly}, %m: memref<3x3xf32> {weft.readonly}) -> memref<?x3xf32> attributes {weft.extents = @f_extents} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = memref.dim %x, %c0 : memref<?x3xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0)
  %y = memref.alloc(%0) : memref<?x3xf32>
  %2 = weft.num_threads
  %3 = affine.max affine_map<()[s0] -> (1, s0 ceildiv 7280)>()[%0]
  %num_threads = affine.min affine_map<()[s0, s1] -> (s0, s1)>()[%2, %3]
  %4 = affine.apply affine_map<()[s0] -> (s0 * 7280)>()[%num_threads]
  scf.parallel (%thread) = (%c0) to (%num_threads) step (%c1) {
    %5 = affine.apply affine_map<()[s0] -> (s0 * 7280)>()[%thread]
    scf.for %i0 = %5 to %0 step %4 {
      %i_count = affine.min affine_map<()[s0, s1] -> (7280, s0 - s1)>()[%0, %i0]
      %6 = memref.subview %y[%i0, 0] [%i_count, 3] [1, 1] : memref<?x3xf32> to memref<?x3xf32, strided<[3, 1], offset: ?>>
      %7 = memref.subview %x[%i0, 0] [%i_count, 3] [1, 1] : memref<?x3xf32> to memref<?x3xf32, strided<[3, 1], offset: ?>>
      %coefficient = memref.load %m[%c0, %c0] : memref<3x3xf32>
      %coefficient_1 = memref.load %m[%c1, %c0] : memref<3x3xf32>
      %coefficient_2 = memref.load %m[%c2, %c0] : memref<3x3xf32>
      %coefficient_3 = memref.load %m[%c0, %c1] : memref<3x3xf32>
      %coefficient_4 = memref.load %m[%c1, %c1] : memref<3x3xf32>
      %coefficient_5 = memref.load %m[%c2, %c1] : memref<3x3xf32>
      %coefficient_6 = memref.load %m[%c0, %c2] : memref<3x3xf32>
      %coefficient_7 = memref.load %m[%c1, %c2] : memref<3x3xf32>
      %coefficient_8 = memref.load %m[%c2, %c2] : memref<3x3xf32>
      scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
        %8 = memref.load %7[%i, %c0] : memref<?x3xf32, strided<[3, 1], offset: ?>>
        %9 = memref.load %7[%i, %c1] : memref<?x3xf32, strided<[3, 1], offset: ?>>
        %10 = memref.load %7[%i, %c2] : memref<?x3xf32, strided<[3, 1], offset: ?>>
        %11 = arith.mulf %8, %coefficient fastmath<contract> : f32
        %12 = arith.mulf %9, %coefficient_1 fastmath<contract> : f32
        %13 = arith.addf %11, %12 : f32
        %14 = arith.mulf %10, %coefficient_2 fastmath<contract> : f32
        %15 = arith.addf %13, %14 : f32
        %16 = arith.mulf %8, %coefficient_3 fastmath<contract> : f32
        %17 = arith.mulf %9, %coefficient_4 fastmath<contract> : f32
        %18 = arith.addf %16, %17 : f32
        %19 = arith.mulf %10, %coefficient_5 fastmath<contract> : f32
        %20 = arith.addf %18, %19 : f32
        %21 = arith.mulf %8, %coefficient_6 fastmath<contract> : f32
        %22 = arith.mulf %9, %coefficient_7 fastmath<contract> : f32
        %23 = arith.addf %21, %22 : f32
        %24 = arith.mulf %10, %coefficient_8 fastmath<contract> : f32
        %25 = arith.addf %23, %24 : f32
        memref.store %15, %6[%i, %c0] : memref<?x3xf32, strided<[3, 1], offset: ?>>
        memref.store %20, %6[%i, %c1] : memref<?x3xf32, strided<[3, 1], offset: ?>>
        memref.store %25, %6[%i, %c2] : memref<?x3xf32, strided<[3, 1], offset: ?>>
      } {weft.simd, weft.simd_length = 4}
    }
  } {weft.note = "y = x * m + x * m + x * m; tiles of 7280, cyclic over threads", weft.threads}
  return %y : memref<?x3xf32>
}
func.func private @f_extents(%0: index) -> index {
  %c0 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0)
  return %0 : index
}
