// Each inner cell of %next becomes the mean of its left and right neighbours in %heat.
func.func @smooth(%heat: memref<1000x1000xf64>, %next: memref<1000x1000xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 1000 : index
  %last = arith.constant 999 : index
  %half = arith.constant 0.5 : f64
  scf.parallel (%y, %x) = (%c0, %c1) to (%rows, %last) step (%c1, %c1) {
    %0 = arith.subi %x, %c1 : index
    %1 = arith.addi %x, %c1 : index
    %west = memref.load %heat[%y, %0] : memref<1000x1000xf64>
    %east = memref.load %heat[%y, %1] : memref<1000x1000xf64>
    %2 = arith.addf %west, %east : f64
    %3 = arith.mulf %2, %half : f64
    memref.store %3, %next[%y, %x] : memref<1000x1000xf64>
  }
  return
}
