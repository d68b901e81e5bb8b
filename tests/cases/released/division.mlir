func.func @f(%x: tensor<?x?xf32>, %bounds: tensor<?x2xf32>) -> tensor<?x?xf32> {
  %divisors = array.reduce_max %bounds {axes = [1], keepdims = true}
  %y = array.div %x, %divisors
  return %y : tensor<?x?xf32>
}
// -----
// with a schedule for its loops, as 19db508 printed it
func.func @f(%x: memref<?x?xf32> {weft.readonly}, %bounds: memref<?x2xf32> {weft.readonly}) -> memref<?x?xf32> attributes {weft.extents = @f_extents} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = memref.dim %bounds, %c0 : memref<?x2xf32>
  %1 = memref.dim %x, %c1 : memref<?x?xf32>
  %2 = memref.dim %x, %c0 : memref<?x?xf32>
  %3 = arith.ori %2, %1 : index
  %4 = arith.ori %3, %0 : index
  %5 = arith.cmpi sge, %4, %c0 : index
  weft.check %5, "an extent is negative: {}, {}, {}"(%2, %1, %0)
  %y = memref.alloc(%2, %1) : memref<?x?xf32>
  %6 = arith.cmpi eq, %2, %0 : index
  weft.check %6, "axis 0 of %x has the extent {}, but axis 0 of %divisors has {}"(%2, %0)
  %7 = affine.max affine_map<()[s0] -> (1, s0)>()[%1]
  %i_step = affine.max affine_map<()[s0] -> (1, 4080 floordiv s0)>()[%7]
  %8 = weft.num_threads
  %9 = affine.max affine_map<()[s0, s1] -> (1, s0 ceildiv s1)>()[%2, %i_step]
  %num_threads = affine.min affine_map<()[s0, s1] -> (s0, s1)>()[%8, %9]
  weft.on_processors ["thread"] (%num_threads) {
    %thread = weft.proc_id "thread"
    %10 = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%thread, %i_step]
    %11 = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%i_step, %num_threads]
    linalg.tiled_loop (%i0) = (%10) to (%2) step (%11) distribution["thread"] {
      %i_count = affine.min affine_map<()[s0, s1, s2] -> (s0, s1 - s2)>()[%i_step, %2, %i0]
      %12 = memref.subview %y[%i0, 0] [%i_count, %1] [1, 1] : memref<?x?xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
      %13 = memref.subview %bounds[%i0, 0] [%i_count, 2] [1, 1] : memref<?x2xf32> to memref<?x2xf32, strided<[2, 1], offset: ?>>
      %divisors = memref.alloc(%i_count) : memref<?x1xf32>
      scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
        %14 = memref.load %13[%i, %c0] : memref<?x2xf32, strided<[2, 1], offset: ?>>
        %15 = memref.load %13[%i, %c1] : memref<?x2xf32, strided<[2, 1], offset: ?>>
        %16 = arith.maximumf %14, %15 : f32
        memref.store %16, %divisors[%i, %c0] : memref<?x1xf32>
      } {weft.note = "divisors = max(bounds, bounds)", weft.vectors = {}}
      %17 = memref.subview %x[%i0, 0] [%i_count, %1] [1, 1] : memref<?x?xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
      scf.parallel (%i, %j) = (%c0, %c0) to (%i_count, %1) step (%c1, %c1) {
        %18 = memref.load %17[%i, %j] : memref<?x?xf32, strided<[?, 1], offset: ?>>
        %19 = memref.load %divisors[%i, %c0] : memref<?x1xf32>
        %20 = arith.divf %18, %19 : f32
        memref.store %20, %12[%i, %j] : memref<?x?xf32, strided<[?, 1], offset: ?>>
      } {weft.note = "y = x / divisors", weft.vectors = {invert_divisors, lanes = 16}}
      linalg.yield
    } {weft.marker = "distributed"}
  } {weft.note = "y; tiles of i_step, cyclic over threads"}
  return %y : memref<?x?xf32>
}
func.func private @f_extents(%0: index, %1: index, %2: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %3 = arith.ori %0, %1 : index
  %4 = arith.ori %3, %2 : index
  %5 = arith.cmpi sge, %4, %c0 : index
  weft.check %5, "an extent is negative: {}, {}, {}"(%0, %1, %2)
  %6 = arith.cmpi eq, %0, %2 : index
  weft.check %6, "axis 0 of %x has the extent {}, but axis 0 of %divisors has {}"(%0, %2)
  return %0, %1 : index, index
}
// -----
// lowered, as 19db508 printed it
func.func @f(%x: memref<?x?xf32> {weft.readonly}, %bounds: memref<?x2xf32> {weft.readonly}) -> memref<?x?xf32> attributes {weft.extents = @f_extents} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c4096 = arith.constant 4096 : index
  %c4 = arith.constant 4 : index
  %0 = arith.constant dense<0.0> : vector<16xf32>
  %1 = memref.dim %bounds, %c0 : memref<?x2xf32>
  %2 = memref.dim %x, %c1 : memref<?x?xf32>
  %3 = memref.dim %x, %c0 : memref<?x?xf32>
  %4 = arith.ori %3, %2 : index
  %5 = arith.ori %4, %1 : index
  %6 = arith.cmpi sge, %5, %c0 : index
  weft.check %6, "an extent is negative: {}, {}, {}"(%3, %2, %1)
  %7 = arith.cmpi eq, %3, %1 : index
  weft.check %7, "axis 0 of %x has the extent {}, but axis 0 of %divisors has {}"(%3, %1)
  %8 = affine.max affine_map<()[s0] -> (1, s0)>()[%2]
  %i_step = affine.max affine_map<()[s0] -> (1, 4080 floordiv s0)>()[%8]
  %9 = weft.num_threads
  %10 = affine.max affine_map<()[s0, s1] -> (1, s0 ceildiv s1)>()[%3, %i_step]
  %num_threads = affine.min affine_map<()[s0, s1] -> (s0, s1)>()[%9, %10]
  %11 = weft.mul_sizes %c4, %i_step : index
  %divisors_bytes = affine.apply affine_map<()[s0] -> ((s0 ceildiv 64) * 64)>()[%11]
  %12 = weft.add_sizes %divisors_bytes, %c4096 : index
  %scratch_bytes = weft.mul_sizes %12, %num_threads : index
  %scratch = weft.arena %scratch_bytes
  %y = memref.alloc(%3, %2) : memref<?x?xf32>
  %13 = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%i_step, %num_threads]
  %whole = affine.apply affine_map<()[s0] -> ((s0 floordiv 16) * 16)>()[%2]
  scf.parallel (%thread) = (%c0) to (%num_threads) step (%c1) {
    %14 = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%thread, %i_step]
    scf.for %i0 = %14 to %3 step %13 {
      %i_count = affine.min affine_map<()[s0, s1, s2] -> (s0, s1 - s2)>()[%i_step, %3, %i0]
      %15 = memref.subview %y[%i0, 0] [%i_count, %2] [1, 1] : memref<?x?xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
      %16 = memref.subview %bounds[%i0, 0] [%i_count, 2] [1, 1] : memref<?x2xf32> to memref<?x2xf32, strided<[2, 1], offset: ?>>
      %17 = affine.apply affine_map<()[s0, s1] -> (s0 * s1)>()[%thread, %12]
      %divisors = memref.view %scratch[%17][%i_count] : memref<?xi8> to memref<?x1xf32>
      scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
        %18 = memref.load %16[%i, %c0] : memref<?x2xf32, strided<[2, 1], offset: ?>>
        %19 = memref.load %16[%i, %c1] : memref<?x2xf32, strided<[2, 1], offset: ?>>
        %20 = arith.maximumf %18, %19 : f32
        memref.store %20, %divisors[%i, %c0] : memref<?x1xf32>
      } {weft.note = "divisors = max(bounds, bounds)", weft.simd}
      %21 = memref.subview %x[%i0, 0] [%i_count, %2] [1, 1] : memref<?x?xf32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
      scf.for %i = %c0 to %i_count step %c1 {
        scf.for %j = %c0 to %whole step %c16 {
          %22 = vector.load %21[%i, %j] : memref<?x?xf32, strided<[?, 1], offset: ?>>, vector<16xf32>
          %23 = memref.load %divisors[%i, %c0] : memref<?x1xf32>
          %24 = vector.broadcast %23 : f32 to vector<16xf32>
          %25 = weft.div_invariant %22, %24 : vector<16xf32>
          vector.store %25, %15[%i, %j] : memref<?x?xf32, strided<[?, 1], offset: ?>>, vector<16xf32>
        }
        scf.for %j = %whole to %2 step %c16 {
          %26 = affine.apply affine_map<()[s0, s1] -> (s0 - s1)>()[%2, %j]
          %27 = vector.create_mask %26 : vector<16xi1>
          %28 = vector.maskedload %21[%i, %j], %27, %0 : memref<?x?xf32, strided<[?, 1], offset: ?>>, vector<16xi1>, vector<16xf32> into vector<16xf32>
          %29 = memref.load %divisors[%i, %c0] : memref<?x1xf32>
          %30 = vector.broadcast %29 : f32 to vector<16xf32>
          %31 = arith.divf %28, %30 : vector<16xf32>
          vector.maskedstore %15[%i, %j], %27, %31 : memref<?x?xf32, strided<[?, 1], offset: ?>>, vector<16xi1>, vector<16xf32>
        }
      } {weft.note = "y = x / divisors"}
    }
  } {weft.note = "y; tiles of i_step, cyclic over threads", weft.threads}
  return %y : memref<?x?xf32>
}
func.func private @f_extents(%0: index, %1: index, %2: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %3 = arith.ori %0, %1 : index
  %4 = arith.ori %3, %2 : index
  %5 = arith.cmpi sge, %4, %c0 : index
  weft.check %5, "an extent is negative: {}, {}, {}"(%0, %1, %2)
  %6 = arith.cmpi eq, %0, %2 : index
  weft.check %6, "axis 0 of %x has the extent {}, but axis 0 of %divisors has {}"(%0, %2)
  return %0, %1 : index, index
}
