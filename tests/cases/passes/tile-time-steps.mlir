func.func @f(%a: memref<64xf32>, %b: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c63 = arith.constant 63 : index
  scf.for %t = %c0 to %c5 step %c1 {
    scf.parallel (%i) = (%c0) to (%c63) step (%c1) {
      %next = arith.addi %i, %c1 : index
      %x = memref.load %a[%next] : memref<64xf32>
      memref.store %x, %b[%i] : memref<64xf32>
    }
    scf.parallel (%i) = (%c0) to (%c63) step (%c1) {
      %x = memref.load %b[%i] : memref<64xf32>
      memref.store %x, %a[%i] : memref<64xf32>
    }
  }
  return
}
// ----- --tile-time-steps="steps=2 rows=4" --canonicalize
func.func @f(%a: memref<64xf32>, %b: memref<64xf32>) {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c2 = arith.constant 2 : index
  %c-4 = arith.constant -4 : index
  %c67 = arith.constant 67 : index
  %c4 = arith.constant 4 : index
  %0 = weft.num_threads
  %band_rows = affine.max affine_map<()[s0] -> (12, 71 ceildiv s0)>()[%0]
  scf.for %first_step = %c0 to %c5 step %c2 {
    %end_step = affine.min affine_map<()[s0] -> (5, s0 + 2)>()[%first_step]
    scf.for %phase = %c0 to %c2 step %c1 {
      linalg.tiled_loop (%top) = (%c-4) to (%c67) step (%band_rows) distribution["thread"] {
        %bottom = affine.apply affine_map<()[s0, s1, s2] -> (s0 + s1 * (-s2 + 1))>()[%top, %band_rows, %phase] {weft.variable}
        %shrink = affine.apply affine_map<()[s0] -> (s0 * -2 + 1)>()[%phase] {weft.variable}
        %1 = affine.apply affine_map<()[s0, s1] -> (s0 * 8 + s1)>()[%phase, %bottom]
        scf.for %window = %top to %1 step %c4 {
          scf.for %t = %first_step to %end_step step %c1 {
            %lag = affine.apply affine_map<()[s0, s1] -> (s0 * -2 + s1 * 2 + 1)>()[%first_step, %t] {weft.variable}
            %from = affine.max affine_map<()[s0, s1, s2, s3] -> (0, s0 + s1 * s2, -s2 + s3)>()[%top, %shrink, %lag, %window]
            %to = affine.min affine_map<()[s0, s1, s2, s3] -> (63, s0 - s1 * s2, -s2 + s3 + 4)>()[%bottom, %shrink, %lag, %window]
            scf.parallel (%i) = (%from) to (%to) step (%c1) {
              %next = arith.addi %i, %c1 : index
              %x = memref.load %a[%next] : memref<64xf32>
              memref.store %x, %b[%i] : memref<64xf32>
            }
            %lag_1 = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%lag] {weft.variable}
            %from_1 = affine.max affine_map<()[s0, s1, s2, s3] -> (0, s0 + s1 * s2, -s2 + s3)>()[%top, %shrink, %lag_1, %window]
            %to_1 = affine.min affine_map<()[s0, s1, s2, s3] -> (63, s0 - s1 * s2, -s2 + s3 + 4)>()[%bottom, %shrink, %lag_1, %window]
            scf.parallel (%i) = (%from_1) to (%to_1) step (%c1) {
              %x = memref.load %b[%i] : memref<64xf32>
              memref.store %x, %a[%i] : memref<64xf32>
            }
          }
        }
        linalg.yield
      } {weft.skew = [2, 2, 0]}
    }
  } {weft.note = "2 steps at a time, on bands of rows (phase 0) and then on the gaps between them (phase 1)"}
  return
}
