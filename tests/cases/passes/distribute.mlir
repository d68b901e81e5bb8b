func.func @f(%a: memref<?xf32> {weft.readonly}) -> memref<?xf32> attributes {weft.extents = @f_extents} {
  %c0 = arith.constant 0 : index
  %c87296 = arith.constant 87296 : index
  %c1 = arith.constant 1 : index
  %0 = memref.dim %a, %c0 : memref<?xf32>
  %1 = arith.cmpi sge, %0, %c0 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  %r = memref.alloc(%0) : memref<?xf32>
  linalg.tiled_loop (%i0) = (%c0) to (%0) step (%c87296) distribution["thread"] {
    %i_count = affine.min affine_map<()[s0, s1] -> (87296, s0 - s1)>()[%0, %i0]
    %2 = memref.subview %r[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    %3 = memref.subview %a[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
      %4 = memref.load %3[%i] : memref<?xf32, strided<[1], offset: ?>>
      %5 = arith.negf %4 : f32
      memref.store %5, %2[%i] : memref<?xf32, strided<[1], offset: ?>>
    } {weft.vectors = {}}
    linalg.yield
  } {weft.note = "r = -(a); tiles of 87296"}
  return %r : memref<?xf32>
}
func.func private @f_extents(%0: index) -> index {
  %c0_1 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0_1 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  return %0 : index
}
// ----- --distribute=procs=thread:auto,team:auto --canonicalize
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
  weft.on_processors ["thread"] (%num_threads) {
    %thread = weft.proc_id "thread"
    %4 = affine.apply affine_map<()[s0] -> (s0 * 87296)>()[%thread]
    %5 = affine.apply affine_map<()[s0] -> (s0 * 87296)>()[%num_threads]
    linalg.tiled_loop (%i0) = (%4) to (%0) step (%5) distribution["thread"] {
      %i_count = affine.min affine_map<()[s0, s1] -> (87296, s0 - s1)>()[%0, %i0]
      %6 = memref.subview %r[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
      %7 = memref.subview %a[%i0] [%i_count] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
      scf.parallel (%i) = (%c0) to (%i_count) step (%c1) {
        %8 = memref.load %7[%i] : memref<?xf32, strided<[1], offset: ?>>
        %9 = arith.negf %8 : f32
        memref.store %9, %6[%i] : memref<?xf32, strided<[1], offset: ?>>
      } {weft.vectors = {}}
      linalg.yield
    } {weft.marker = "distributed"}
  } {weft.note = "r = -(a); tiles of 87296, cyclic over threads"}
  return %r : memref<?xf32>
}
func.func private @f_extents(%0: index) -> index {
  %c0_1 = arith.constant 0 : index
  %1 = arith.cmpi sge, %0, %c0_1 : index
  weft.check %1, "an extent is negative: {}"(%0) {premise}
  return %0 : index
}
