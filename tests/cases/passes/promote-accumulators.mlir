func.func @f(%a: memref<?xf32>, %s: memref<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %1 = arith.cmpi sge, %n, %c0 : index
  weft.check %1, "an extent is negative: {}"(%n) {premise}
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : memref<?xf32>
    %t = memref.load %s[] : memref<f32>
    %p = arith.mulf %x, %x fastmath<contract> : f32
    %u = arith.addf %t, %p : f32
    memref.store %u, %s[] : memref<f32>
  } {weft.dependence = "the store to %s at line 12 and the load of %s at line 9 may reach one element 1 trip or more later"}
  return
}
// ----- --promote-accumulators --canonicalize
func.func @f(%a: memref<?xf32>, %s: memref<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %1 = arith.cmpi sge, %n, %c0 : index
  weft.check %1, "an extent is negative: {}"(%n) {premise}
  %0 = arith.cmpi slt, %c0, %n : index
  scf.if %0 {
    %2 = memref.load %s[] : memref<f32>
    %3 = scf.for %i = %c0 to %n step %c1 iter_args(%s_element = %2) -> (f32) {
      %x = memref.load %a[%i] : memref<?xf32>
      %p = arith.mulf %x, %x fastmath<contract> : f32
      %u = arith.addf %s_element, %p : f32
      scf.yield %u : f32
    } {weft.dependence = "the store to %s at line 12 and the load of %s at line 9 may reach one element 1 trip or more later"}
    memref.store %3, %s[] : memref<f32>
  }
  return
}
