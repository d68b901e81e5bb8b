func.func @f(%a: memref<?xf32>, %s: memref<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %1 = arith.cmpi sge, %n, %c0 : index
  weft.check %1, "an extent is negative: {}"(%n) {premise}
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : memref<?xf32>
    %t = memref.load %s[] : memref<f32>
    %p = arith.mulf %x, %x : f32
    %u = arith.addf %t, %p : f32
    memref.store %u, %s[] : memref<f32>
  }
  return
}
// ----- --contract-products --canonicalize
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
  }
  return
}
