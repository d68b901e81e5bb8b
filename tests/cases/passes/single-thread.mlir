func.func @f(%m: memref<3xindex>) {
  %c3 = arith.constant 3 : index
  weft.on_processors ["x"] (%c3) {
    %x = weft.proc_id "x"
    memref.store %x, %m[%x] : memref<3xindex>
  }
  return
}
// ----- --single-thread --canonicalize
func.func @f(%m: memref<3xindex>) {
  %c3 = arith.constant 3 : index
  weft.on_processors ["x"] (%c3) {
    %x = weft.proc_id "x"
    memref.store %x, %m[%x] : memref<3xindex>
  } {weft.serial}
  return
}
