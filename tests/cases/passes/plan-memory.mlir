func.func @f(%a: memref<8xf32> {weft.readonly}) -> memref<8xf32> {
  %0 = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  %running = memref.alloc() : memref<f32>
  memref.store %0, %running[] : memref<f32>
  %r = memref.alloc() : memref<8xf32>
  %1 = arith.constant true
  %2 = memref.load %running[] : memref<f32>
  %3 = scf.for %i = %c0 to %c8 step %c1 iter_args(%running_element = %2) -> (f32) {
    %4 = memref.load %a[%i] : memref<8xf32>
    %3 = arith.addf %running_element, %4 : f32
    memref.store %3, %r[%i] : memref<8xf32>
    scf.yield %3 : f32
  } {weft.note = "c from a"}
  memref.store %3, %running[] : memref<f32>
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %4 = memref.load %r[%i] : memref<8xf32>
    %5 = arith.negf %4 : f32
    memref.store %5, %r[%i] : memref<8xf32>
  } {weft.note = "r = -(c)", weft.simd}
  return %r : memref<8xf32>
}
// ----- --plan-memory --canonicalize
func.func @f(%a: memref<8xf32> {weft.readonly}) -> memref<8xf32> {
  %0 = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  %r = memref.alloc() : memref<8xf32>
  %running = scf.for %i = %c0 to %c8 step %c1 iter_args(%running_element = %0) -> (f32) {
    %4 = memref.load %a[%i] : memref<8xf32>
    %3 = arith.addf %running_element, %4 : f32
    memref.store %3, %r[%i] : memref<8xf32>
    scf.yield %3 : f32
  } {weft.note = "c from a"}
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %4 = memref.load %r[%i] : memref<8xf32>
    %5 = arith.negf %4 : f32
    memref.store %5, %r[%i] : memref<8xf32>
  } {weft.note = "r = -(c)", weft.simd}
  return %r : memref<8xf32>
}
