func.func @f(%a: memref<?xf32> {weft.readonly}) -> memref<?xf32> attributes {weft.extents = @f_extents} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = memref.dim %a, %c0 : memref<?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %r = memref.alloc(%0) : memref<?xf32>
  %2 = weft.num_threads
  %3 = affine.max affine_map<()[s0] -> (1, s0 ceildiv 87296)>()[%0]
  %num_threads = affine.min affine_map<()[s0, s1] -> (s0, s1)>()[%2, %3]
  %7 = affine.apply affine_map<()[s0] -> (s0 * 87296)>()[%num_threads]
  scf.parallel (%thread) = (%c0) to (%num_threads) step (%c1) {
    %6 = affine.apply affine_map<()[s0] -> (s0 * 87296)>()[%thread]
    scf.for %i0 = %6 to %0 step %7 {
      %i_count = affine.min affine_map<()[s0, s1] -> (87296, s0 - s1)>()[%0, %i0]
      %8 = memref.subview %r[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
      %9 = memref.subview %a[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
      scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
        %10 = memref.load %9[%i] : memref<?xf32, strided<[1], offset: ?>>
        %11 = arith.negf %10 : f32
        memref.store %11, %8[%i] : memref<?xf32, strided<[1], offset: ?>>
      } {weft.simd}
    }
  } {weft.note = "r = -(a); tiles of 87296, cyclic over threads", weft.threads}
  return %r : memref<?xf32>
}
func.func private @f_extents(%0: index) -> index {
  %c0_1 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0_1 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  return %0 : index
}
// ----- --outline=threads --canonicalize
func.func private @compute_r(%a_dim0: index, %thread: index, %thread_count: index, %a: memref<?xf32> {llvm.noalias, weft.readonly}, %r: memref<?xf32> {llvm.noalias}) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = affine.apply affine_map<()[s0] -> (s0 * 87296)>()[%thread]
  %1 = affine.max affine_map<()[s0] -> (1, s0 ceildiv 87296)>()[%a_dim0]
  %num_threads = affine.min affine_map<()[s0, s1] -> (s0, s1)>()[%thread_count, %1]
  %2 = affine.apply affine_map<()[s0] -> (s0 * 87296)>()[%num_threads]
  scf.for %i0 = %0 to %a_dim0 step %2 {
    %i_count = affine.min affine_map<()[s0, s1] -> (87296, s0 - s1)>()[%a_dim0, %i0]
    %3 = memref.subview %r[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    %4 = memref.subview %a[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
      %5 = memref.load %4[%i] : memref<?xf32, strided<[1], offset: ?>>
      %6 = arith.negf %5 : f32
      memref.store %6, %3[%i] : memref<?xf32, strided<[1], offset: ?>>
    } {weft.simd}
  }
  return
}
func.func @f(%a: memref<?xf32> {weft.readonly}) -> memref<?xf32> attributes {weft.extents = @f_extents} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = memref.dim %a, %c0 : memref<?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %r = memref.alloc(%0) : memref<?xf32>
  %2 = weft.num_threads
  %3 = affine.max affine_map<()[s0] -> (1, s0 ceildiv 87296)>()[%0]
  %num_threads = affine.min affine_map<()[s0, s1] -> (s0, s1)>()[%2, %3]
  scf.parallel (%thread) = (%c0) to (%num_threads) step (%c1) {
    func.call @compute_r(%0, %thread, %2, %a, %r) : (index, index, index, memref<?xf32>, memref<?xf32>) -> ()
  } {weft.note = "r = -(a); tiles of 87296, cyclic over threads", weft.threads}
  return %r : memref<?xf32>
}
func.func private @f_extents(%0: index) -> index {
  %c0_1 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0_1 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  return %0 : index
}
