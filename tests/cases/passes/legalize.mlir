func.func @f(%flag: i1, %key: memref<64xi8>, %table: memref<256xf32>, %out: memref<64xf32>) {
  %c0_1 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c1_1 = arith.constant 1 : index
  scf.parallel (%j) = (%c0_1) to (%c64) step (%c1_1) {
    scf.if %flag {
      %k = memref.load %key[%j] : memref<64xi8>
      %at = arith.index_castui %k : i8 to index
      %v = memref.load %table[%at] : memref<256xf32>
      memref.store %v, %out[%j] : memref<64xf32>
    }
  } {weft.simd}
  return
}
// ----- --legalize --canonicalize
func.func @f(%flag: i1, %key: memref<64xi8> {llvm.readonly}, %table: memref<256xf32> {llvm.readonly}, %out: memref<64xf32>) {
  %c0_1 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c1_1 = arith.constant 1 : index
  scf.parallel (%j) = (%c0_1) to (%c64) step (%c1_1) {
    scf.if %flag {
      %k = memref.load %key[%j] : memref<64xi8>
      %at = arith.index_castui %k : i8 to index
      %v = memref.load %table[%at] : memref<256xf32>
      memref.store %v, %out[%j] : memref<64xf32>
    } {weft.keep_branch}
  } {weft.simd}
  return
}
