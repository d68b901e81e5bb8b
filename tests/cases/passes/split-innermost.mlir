func.func @f(%a: memref<4x32xf32> {weft.readonly}) -> memref<4x32xf32> {
  %0 = arith.constant 0xFF800000 : f32
  %16 = arith.constant 0.0 : f32
  %11 = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %largest = memref.alloc() : memref<4x1xf32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %1 = scf.parallel (%j) = (%c0) to (%c32) step (%c1) init (%0) -> (f32) {
      %2 = memref.load %a[%i, %j] : memref<4x32xf32>
      scf.reduce(%2 : f32) {
      ^bb0(%3: f32, %4: f32):
        %5 = weft.larger %3, %4 : f32
        scf.reduce.return %5 : f32
      }
    } {weft.vectors = {lanes = 8}}
    memref.store %1, %largest[%i, %c0] : memref<4x1xf32>
  } {weft.note = "largest = max(a)"}
  %r = memref.alloc() : memref<4x32xf32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c32) step (%c1, %c1) {
    %6 = memref.load %a[%i, %j] : memref<4x32xf32>
    %7 = memref.load %largest[%i, %c0] : memref<4x1xf32>
    %8 = arith.subf %6, %7 : f32
    %9 = math.exp %8 : f32
    memref.store %9, %r[%i, %j] : memref<4x32xf32>
  } {weft.note = "powers = exp(a - largest)", weft.vectors = {lanes = 8}}
  %share = memref.alloc() : memref<4x1xf32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %10 = scf.parallel (%j) = (%c0) to (%c32) step (%c1) init (%16) -> (f32) {
      %12 = memref.load %r[%i, %j] : memref<4x32xf32>
      scf.reduce(%12 : f32) {
      ^bb0(%13: f32, %14: f32):
        %15 = arith.addf %13, %14 : f32
        scf.reduce.return %15 : f32
      }
    } {weft.vectors = {block = 1024, lanes = 8}}
    memref.store %10, %share[%i, %c0] : memref<4x1xf32>
  } {weft.note = "total = sum(powers)"}
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %17 = memref.load %share[%i, %c0] : memref<4x1xf32>
    %18 = arith.divf %11, %17 : f32
    memref.store %18, %share[%i, %c0] : memref<4x1xf32>
  } {weft.note = "share = 1.0 / total"}
  scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c32) step (%c1, %c1) {
    %19 = memref.load %r[%i, %j] : memref<4x32xf32>
    %20 = memref.load %share[%i, %c0] : memref<4x1xf32>
    %21 = arith.mulf %19, %20 : f32
    memref.store %21, %r[%i, %j] : memref<4x32xf32>
  } {weft.note = "r = powers * share", weft.vectors = {}}
  return %r : memref<4x32xf32>
}
// ----- --split-innermost --canonicalize
func.func @f(%a: memref<4x32xf32> {weft.readonly}) -> memref<4x32xf32> {
  %0 = arith.constant 0xFF800000 : f32
  %16 = arith.constant 0.0 : f32
  %11 = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %largest = memref.alloc() : memref<4x1xf32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %1 = scf.parallel (%j) = (%c0) to (%c32) step (%c1) init (%0) -> (f32) {
      %2 = memref.load %a[%i, %j] : memref<4x32xf32>
      scf.reduce(%2 : f32) {
      ^bb0(%3: f32, %4: f32):
        %5 = weft.larger %3, %4 : f32
        scf.reduce.return %5 : f32
      }
    } {weft.vectors = {lanes = 8}}
    memref.store %1, %largest[%i, %c0] : memref<4x1xf32>
  } {weft.note = "largest = max(a)"}
  %r = memref.alloc() : memref<4x32xf32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    scf.parallel (%j) = (%c0) to (%c32) step (%c1) {
      %1 = memref.load %a[%i, %j] : memref<4x32xf32>
      %2 = memref.load %largest[%i, %c0] : memref<4x1xf32>
      %3 = arith.subf %1, %2 : f32
      %4 = math.exp %3 : f32
      memref.store %4, %r[%i, %j] : memref<4x32xf32>
    } {weft.vectors = {lanes = 8}}
  } {weft.note = "powers = exp(a - largest)"}
  %share = memref.alloc() : memref<4x1xf32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %10 = scf.parallel (%j) = (%c0) to (%c32) step (%c1) init (%16) -> (f32) {
      %12 = memref.load %r[%i, %j] : memref<4x32xf32>
      scf.reduce(%12 : f32) {
      ^bb0(%13: f32, %14: f32):
        %15 = arith.addf %13, %14 : f32
        scf.reduce.return %15 : f32
      }
    } {weft.vectors = {block = 1024, lanes = 8}}
    memref.store %10, %share[%i, %c0] : memref<4x1xf32>
  } {weft.note = "total = sum(powers)"}
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %17 = memref.load %share[%i, %c0] : memref<4x1xf32>
    %18 = arith.divf %11, %17 : f32
    memref.store %18, %share[%i, %c0] : memref<4x1xf32>
  } {weft.note = "share = 1.0 / total"}
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    scf.parallel (%j) = (%c0) to (%c32) step (%c1) {
      %5 = memref.load %r[%i, %j] : memref<4x32xf32>
      %6 = memref.load %share[%i, %c0] : memref<4x1xf32>
      %7 = arith.mulf %5, %6 : f32
      memref.store %7, %r[%i, %j] : memref<4x32xf32>
    } {weft.vectors = {}}
  } {weft.note = "r = powers * share"}
  return %r : memref<4x32xf32>
}
